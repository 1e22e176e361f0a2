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
        if like is None and (grouped := from_table(source, kind, options)) is not None:
            return grouped
    elif not isinstance(source, str | os.PathLike):
        raise TypeError(f"read takes a path, a frame or an AnnData-like object, not a {type(source).__name__}")
    elif source != "-":
        os.stat(source)
    options |= {} if kind is None else {"kind": kind}
    with session(Listener(verbose), memory=memory) as resources:
        if is_frame(source):
            return _as_text(source, options, like, resources)
        return _data(_core.read(source, _settings(options), None if like is None else like._fitted(), resources), like)


def _settings(options: dict[str, Any]) -> list[tuple[str, str]]:
    return [(name, str(it) if isinstance(it, os.PathLike | Choice) else text(it)) for name, it in options.items()]


def _data(found: dict[str, Any], like: Machine | None) -> Data:
    """What the core has read."""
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


def _as_text(frame: Any, options: dict[str, Any], like: Machine | None, resources: _core.Session) -> Data:
    """Read a frame as the CSV file that it saves as. An index in front keeps a row of gaps from counting as blank."""
    is_polars, names = hasattr(frame, "write_csv"), {str(name).lower(): name for name in frame.columns}
    if (files := names.get(options.get("file", "file").lower())) is None:
        options = {"delimiter": ",", "decimal": "point", "skip": 0, "header": True, **options}
    else:
        # Those options would describe the files of a sample sheet too, and its paths are relative to the sheet.
        paths = [os.path.abspath(path) for path in frame[files]]
        frame = frame.with_columns(type(frame[files])(files, paths)) if is_polars else frame.assign(**{files: paths})
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "frame.csv")
        if is_polars:
            frame.with_row_index("").write_csv(path)
        else:
            frame.reset_index(drop=True).to_csv(path)
        try:
            found = _core.read(path, _settings(options), None if like is None else like._fitted(), resources)
        except ValueError as error:
            raise ValueError(str(error).replace(path, "the frame, saved as CSV")) from None
    label = names.get(found["recipe"].get("label", "label").lower())
    if label is not None and isinstance(found["labels"], list):
        own = np.asarray(frame[label].to_numpy())
        place = {str(value).lower() if own.dtype == bool else str(value): i for i, value in enumerate(own)}
        places = [place.get(word, place.get(word.lower(), -1)) for word in found["labels"]]
        found["labels"] = found["labels"] if -1 in places else own[places]
    return _data(found, like)
