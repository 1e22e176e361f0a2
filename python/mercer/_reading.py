"""The way in from files and frames."""

import os
import tempfile
from typing import Any

import numpy as np

from mercer import _core
from mercer._arrays import is_frame, typed
from mercer._base import Machine
from mercer._data import Data
from mercer._examples import Examples, unpack
from mercer._frames import from_table
from mercer._session import Listener, session
from mercer._spec import Choice, text


def read(
    source: Any,
    *,
    kind: str | None = None,
    like: Machine | None = None,
    memory: int | str | None = None,
    verbose: bool | None = None,
    **options: Any,
) -> Data:
    """Read a file, a folder of graphs, a pandas or polars frame, or an AnnData-like object.

    Parameters
    ----------
    source
        A path to anything that the command reads; or a frame or AnnData-like object with a row a point.
    kind
        What one example is. It is guessed if absent.
    like
        A fitted model. The source is then read and prepared as that model's training file was.
    memory, verbose
        As for the estimators.
    **options
        The command's reading options, with `_` for `-`. AnnData takes `id`, `label`, `time`, `weight`,
        `example_weight`, `group`, `columns`, `drop`, and `layer` or `obsm`.
    """
    options = {name: value for name, value in options.items() if value is not None}
    if hasattr(source, "obs") and like is not None:
        raise TypeError("like= applies to files and frames; pass AnnData with the options that the training data had")
    if is_frame(source) or hasattr(source, "obs"):
        grouped = from_table(source, kind, options) if like is None else None
        if grouped is not None:
            return grouped
        return _as_text(source, {"kind": kind, "like": like, "memory": memory, "verbose": verbose, **options})
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"read takes a path, a frame or an AnnData-like object, not a {type(source).__name__}")
    if source != "-":
        os.stat(source)
    options |= {} if kind is None else {"kind": kind}
    settings = [(name, str(it) if isinstance(it, os.PathLike | Choice) else text(it)) for name, it in options.items()]
    with session(Listener(verbose), memory=memory) as resources:
        found = _core.read(source, settings, None if like is None else like._fitted(), resources)

    held, labels, columns, recipe = found["held"], found["labels"], found["columns"] or None, found["recipe"]
    is_matrix = held.kind in ("vector", "precomputed")
    return Data(
        X=unpack(held.pack(), getattr(like, "n_features_in_", 0)) if is_matrix else Examples._of(held, columns, recipe),
        y=typed(labels) if isinstance(labels, list) else labels,
        ids=np.array(found["ids"]),
        groups=None if found["groups"] is None else np.array(found["groups"]),
        weights=None if found["weights"] is None else np.array(found["weights"]),
        kind=held.kind,
        columns=columns,
        _recipe=recipe,
    )


def _as_text(frame: Any, options: dict[str, Any]) -> Data:
    """Read a frame as the CSV file that it saves as."""
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "frame.csv")
        if hasattr(frame, "write_csv"):
            frame.write_csv(path)
        else:
            frame.to_csv(path, index=False)
        try:
            return read(path, **{"delimiter": ",", "decimal": "point", "skip": 0, "header": True, **options})
        except ValueError as error:
            raise ValueError(str(error).replace(path, "the frame, saved as CSV")) from None
