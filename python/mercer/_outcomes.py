"""Times to an event that may be censored, as the structured array that scikit-survival also uses."""

from typing import Any

import numpy as np

from mercer._arrays import Array, float_array

_FORMS = "give y as the times with event= beside it, or as a structured array or table of `event` and `time`"


def survival_labels(time: Any, event: Any) -> Array:
    """A record for each example, with the fields `event` and `time`."""
    time, event = float_array(time), np.asarray(event)
    if time.ndim != 1 or event.shape != time.shape:
        raise ValueError(f"the times have the shape {time.shape} and the events {event.shape}; give one of each")
    if not np.isin(event, (0, 1)).all():
        raise ValueError("each event must be 1 or True where it was seen, and 0 or False where it was censored")
    labels = np.empty(len(time), dtype=[("event", bool), ("time", float)])
    labels["event"], labels["time"] = event, time
    return labels


def as_survival_labels(y: Any) -> Array:
    """`y` in the form of `survival_labels`. Its two columns are told apart by name, or else by which holds 0 and 1."""
    names = getattr(getattr(y, "dtype", None), "names", None) or getattr(y, "columns", None)
    if names is not None:
        columns = {name: np.asarray(y[name]) for name in names}
    elif np.ndim(y) == 2:
        columns = dict(enumerate(np.transpose(y)))
    else:
        raise ValueError(f"y does not say which examples had their event; {_FORMS}")
    events = [name for name in columns if name == "event" or columns[name].dtype == bool]
    events = events or [name for name in columns if np.isin(columns[name], (0, 1)).all()]
    if len(columns) != 2 or len(events) != 1:
        raise ValueError(f"cannot tell the times from the events in y; {_FORMS}")
    event = columns.pop(events[0])
    (time,) = columns.values()
    return survival_labels(time, event)
