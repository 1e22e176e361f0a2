"""The way in from files and frames."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from mercer import _core
from mercer._anndata import is_h5ad, read_anndata, read_h5ad
from mercer._arrays import is_anndata, is_frame, typed_labels
from mercer._base import Machine
from mercer._data import Data
from mercer._examples import Examples, unpack
from mercer._frames import ColumnNames, columns_of, in_type_of_column
from mercer._origins import FileOrigins
from mercer._outcomes import survival_labels
from mercer._session import Listener, open_session
from mercer._spec import Choice, as_text

_BYTES_PER_VALUE = 8


def read(
    source: Any,
    *,
    kind: str | None = None,
    like: Machine | None = None,
    memory: int | str | None = None,
    verbose: bool | None = None,
    **options: Any,
) -> Data:
    r"""Read a file, a folder of graphs or FCS files, a pandas or polars frame, or an AnnData-like object.

    Parameters
    ----------
    source
        A path to anything that the command reads, or to an `.h5ad` file; or a frame or AnnData-like object with a row
        a point.
    kind
        What one example is. It is guessed if absent.
    like
        A fitted model. The source is then read and prepared as that model's training file was.
    memory, verbose
        As for the estimators.
    **options
        The command's reading options, with `_` for `-`. AnnData takes `id`, `label`, `time`, `weight`,
        `example_weight`, `group`, `batch`, `columns`, `drop`, and `layer` or `obsm`.

    Returns
    -------
    Data
        The examples with their labels, ids and groups, which an estimator's `fit` takes whole.

    Examples
    --------
    >>> from pathlib import Path
    >>> import mercer
    >>> _ = Path("growth.csv").write_text("child,sex,age,cm\nann,f,1,75\nann,f,2,86\nbob,m,1.5,83\nbob,m,3,97\n")
    >>> mercer.read("growth.csv", id="child", label="sex", time="age")
    <Data: 2 examples of kind signal>
    """
    options = {name: value for name, value in options.items() if value is not None}
    if is_anndata(source) and not is_frame(source):
        return read_anndata(source, kind, options, _model_of(like))
    if is_h5ad(source):
        return read_h5ad(source, kind, options, _model_of(like))
    if kind is not None:
        options["kind"] = kind
    if is_frame(source):
        return read_frame(source, options, like, memory, Listener(verbose))
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"read takes a path, a frame or an AnnData-like object, not a {type(source).__name__}")
    is_pattern = any(character in os.fspath(source) for character in "*?[")
    if source != "-" and not is_pattern:
        # This raises the exact subclass of OSError, such as FileNotFoundError.
        os.stat(source)
    with open_session(Listener(verbose), memory=memory) as session:
        contents = _core.read(source, _settings(options), _model_of(like), session)
    return _data(contents, like)


def read_frame(
    frame: Any,
    options: dict[str, Any],
    like: Machine | None,
    memory: int | str | None,
    listener: Listener,
    rows_are_examples: bool = False,
) -> Data:
    """Read a frame as the same table in a file is read. Its ids, labels and groups keep their types."""
    if memory is None:
        # The frame fits in memory already, so its own values do not count against the default budget.
        memory = _core.default_memory() + _BYTES_PER_VALUE * len(frame) * len(frame.columns)
    names = ColumnNames(frame, options)
    columns = [replace(column, name=names.for_reader(column.name)) for column in columns_of(frame)]
    with open_session(listener, memory=memory) as session:
        contents = _core.read_frame(
            columns, names.are_positional, rows_are_examples, _settings(names.options), _model_of(like), session
        )
    contents["columns"] = [names.restored(name) for name in contents["columns"] or []]
    contents["recipe"] = {key: names.restored(value) for key, value in contents["recipe"].items()}
    data = _data(contents, like)

    def from_column(role: str, texts: Any) -> Any:
        # The recipe names the column, unless it has the role's own name.
        name = contents["recipe"].get(role, role)
        return in_type_of_column(texts, frame, name) if name and isinstance(texts, list) else None

    ids = from_column("id", contents["ids"])
    if ids is None and np.char.isdigit(data.ids).all():
        # These are the numbers of the rows.
        ids = typed_labels(contents["ids"])
    # A file of labels may hold the groups too.
    labels = None if options.get("labels") else from_column("label", contents["labels"])
    groups = None if options.get("labels") else from_column("group", contents["groups"])
    retyped = {"ids": ids, "y": labels, "groups": groups}
    return replace(data, **{field: values for field, values in retyped.items() if values is not None})


def _model_of(estimator: Machine | None) -> _core.Model | None:
    return None if estimator is None else estimator._fitted_model()


def _settings(options: dict[str, Any]) -> list[tuple[str, str]]:
    return [
        (name, str(value) if isinstance(value, os.PathLike | Choice) else as_text(value))
        for name, value in options.items()
    ]


def _data(contents: "_core.Contents", like: Machine | None) -> Data:
    held = contents["examples"]
    columns = contents["columns"] or None
    labels = contents["labels"]
    if isinstance(labels, np.ndarray) and labels.shape[1] == 1:
        labels = labels[:, 0]
    if isinstance(labels, tuple):
        labels = survival_labels(*labels)
    batches = None if contents["batches"] is None else np.array(contents["batches"])
    if held.kind in ("vector", "precomputed"):
        # A sparse file is only as wide as its largest index, which may be less than the model's.
        X = unpack(held.pack(), min_width=getattr(like, "n_features_in_", 0))
    else:
        X = Examples._from_held(held, columns, contents["recipe"], batches)
    return Data(
        X=X,
        y=typed_labels(labels) if isinstance(labels, list) else labels,
        ids=np.array(contents["ids"]),
        groups=None if contents["groups"] is None else np.array(contents["groups"]),
        batches=batches,
        folds=None if contents["folds"] is None else np.array(contents["folds"]),
        order=None if contents["order"] is None else np.array(contents["order"]),
        weights=None if contents["weights"] is None else np.array(contents["weights"]),
        kind=held.kind,
        columns=columns,
        _recipe=contents["recipe"],
        _feature_marks=tuple(contents["feature_marks"]),
        _marked_X=X,
        _origins=FileOrigins(contents["files"], contents["places"]) if contents["files"] else None,
    )
