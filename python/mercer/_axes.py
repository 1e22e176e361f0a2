"""Where the readings of signals lie, as a frame's header, a pandas index or an array's shape tells it."""

import datetime
from collections.abc import Sequence
from typing import Any

import numpy as np

from mercer import _core
from mercer._arrays import Array, float_array, is_frame, numeric_axis
from mercer._kinds import Signal
from mercer._session import warn

#: This many signals show which way round an array is.
_SIGNALS_TO_LOOK_AT = 16


def header_axis(table: Any) -> Array | None:
    """The names of a frame's columns as numbers, if they are numbers or dates that rise or fall throughout."""
    axis = _as_numbers(table.columns) if is_frame(table) else None
    return axis if axis is not None and _is_monotonic(axis) else None


def with_axes(items: list[Any]) -> list[Any]:
    """`items`, where those that carry an axis, or have a row a channel, are put as the packing expects."""
    if all(hasattr(item, "iloc") for item in items):
        axes = _index_axes([item.index for item in items])
        return items if axes is None else list(map(Signal, axes, items))
    if all(isinstance(item, np.ndarray) and item.ndim == 2 for item in items) and _are_channels_first(items):
        return [item.T for item in items]
    return items


def _as_numbers(labels: Any) -> Array | None:
    """Labels that are numbers, numbers with a unit, dates or durations."""
    array = np.asarray(labels.to_timestamp() if hasattr(labels, "to_timestamp") else labels)
    if array.ndim != 1 or not len(array):
        return None
    if array.dtype.kind in "Mm" or isinstance(array[0], datetime.date):
        is_uniform = array.dtype != object or all(isinstance(label, datetime.date) for label in array)
        return numeric_axis(array) if is_uniform else None
    try:
        return np.array([float(label) for label in array])
    except (TypeError, ValueError):
        numbers = _core.numbers_with_unit([str(label) for label in array])
        return None if numbers is None else np.array(numbers)


def _is_monotonic(axis: Array) -> bool:
    steps = np.diff(axis)
    return bool(len(steps) and (np.all(steps > 0) or np.all(steps < 0)))


def _index_axes(indexes: Sequence[Any]) -> list[Array] | None:
    """The axis that each pandas index is, unless they only name rows."""
    if all(index.name is None and index.dtype.kind in "iu" for index in indexes) and _are_row_numbers(indexes):
        return None
    axes = []
    for index in indexes:
        axis = _as_numbers(index)
        # One label on every row is the signal's id.
        if axis is None or (len(axis) > 1 and np.all(axis == axis[0])):
            return None
        axes.append(axis)
    return axes


def _are_row_numbers(indexes: Sequence[Any]) -> bool:
    """Whether whole numbers are what is left of a longer frame's row numbers, after slicing, grouping or sorting."""
    labels = [np.asarray(index, dtype=np.int64) for index in indexes if len(index) > 1]
    if not all(map(_is_monotonic, labels)) or all(np.median(np.abs(np.diff(rows))) == 1 for rows in labels):
        return True
    # The rows of several signals may take turns in one frame. Together they then fill it, and none comes twice.
    joined = np.concatenate(labels)
    return len(np.unique(joined)) == len(joined) and 2 * len(joined) > int(np.ptp(joined)) + 1


def _are_channels_first(arrays: Sequence[Array]) -> bool:
    """Whether the arrays have a row a channel, as aeon, sktime and PyTorch lay signals out."""
    rows, columns = arrays[0].shape
    if any(len(array) != rows for array in arrays):
        return False
    if any(array.shape[1] != columns for array in arrays):
        return True
    sample = np.concatenate([float_array(array).ravel() for array in arrays[:_SIGNALS_TO_LOOK_AT]], dtype=np.float64)
    if not _core.are_channels_first(sample, (rows, columns)):
        return False
    if rows > 1:
        warn(
            f"each signal is taken as {rows} channels of {columns} readings; transpose them to say so, "
            f"or pass mercer.Signal objects if they have {columns} channels"
        )
    return True
