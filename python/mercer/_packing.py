"""Examples as people hold them, packed into the few flat forms that the core takes."""

import json
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from mercer import embeddings
from mercer._arrays import (
    Array,
    axis,
    by_name,
    column,
    header_axis,
    is_frame,
    is_named,
    names_of,
    numbers,
    text_columns,
)
from mercer._batch import INPUT, Batch, Packable
from mercer._kinds import Bag, Graph, Histogram, Signal

_CLASSES = [getattr(embeddings, name) for name in embeddings.__all__]
_KIND_OF = {cls.name: cls.kind for cls in _CLASSES if hasattr(cls, "kind")} | {"precomputed": "precomputed"}


def pack(X: Any, kind: str | None = None, embedding: str | None = None, columns: list[str] | None = None) -> Batch:
    """Pack any examples. `kind`, or else the `embedding`, says what bare arrays are; frames give these `columns`."""
    if kind not in (None, "mixed", *_KIND_OF.values()):
        raise ValueError(f"unknown kind {kind!r}; use one of {', '.join(dict.fromkeys(_KIND_OF.values()))}")
    if isinstance(X, Packable):
        return X._pack()
    if is_named(X):
        return _named(X, embedding)
    kind = _hint(embedding) if kind in (None, "mixed") else kind
    if sparse.issparse(X) or is_frame(X):
        # The columns of a signal or a histogram are its channels or axes, and not those of a wide frame.
        return _matrix(X if kind in ("signal", "histogram") else by_name(X, columns), kind)
    if hasattr(X, "obs") or isinstance(X, str | bytes | os.PathLike):
        raise TypeError(f"X must hold examples, but it is a {type(X).__name__}; pass it to mercer.read first")
    if hasattr(X, "__array__"):
        X = np.asanyarray(X)
        if X.ndim in (0, 2) or (X.ndim == 1 and X.dtype.kind not in "OUST"):
            return _matrix(X, kind)
    if not isinstance(X, Iterable):
        raise TypeError(f"X must be an array, a frame, a list of examples or a dict of inputs, not {X!r}")
    items = list(X)
    if not items:
        raise ValueError("there are no examples (0 samples); at least one is needed")
    return _items(items, kind, embedding, columns)


def _hint(embedding: str | None, name: str | None = None) -> str | None:
    """The kind that an embedding is for, or that its term for the input `name` is for."""
    for term in re.split("[(;)]", (embedding or "").replace(" ", "")):
        head, *keys = term.split(":")
        if head.lower() in _KIND_OF and (name is None or f"input={name}" in keys):
            has_quadrature = head == "l2" and any(key.startswith("weights=") for key in keys)
            return "vector" if has_quadrature else _KIND_OF[head.lower()]
    return None


def _named(inputs: Mapping[Any, Any], embedding: str | None) -> Batch:
    parts = {}
    for name, X in inputs.items():
        if not isinstance(name, str) or not re.fullmatch(r"[^\s:;,=()\[\]]+", name):
            raise ValueError(f"{name!r} cannot name an input; use text without spaces, brackets or any of : ; , =")
        try:
            parts[name] = pack(as_rows(X), _hint(embedding, name))
        except (TypeError, ValueError) as error:
            raise type(error)(f"input `{name}`: {error}") from None
    named = [part.columns or [] for part in parts.values()]
    width, columns = sum(part.width for part in parts.values()), [name for names in named for name in names]
    count = next((part.count for part in parts.values()), 0)
    inputs_ = ("named", [(name, part.inputs) for name, part in parts.items()])
    recipe = {INPUT + name: json.dumps(part.recipe) for name, part in parts.items() if part.recipe}
    return Batch(inputs_, count, width, columns if columns and len(columns) == width else None, recipe)


def as_rows(X: Any) -> Any:
    """A list of numbers as vectors of one coordinate. Any other examples stay as they are."""
    if isinstance(X, Packable) or is_frame(X) or sparse.issparse(X) or not isinstance(X, Collection):
        return X
    return numbers(X)[:, None] if isinstance(next(iter(X), None), int | float | np.number | np.bool_) else X


def _matrix(X: Any, kind: str | None) -> Batch:
    """Pack a row an example."""
    if sparse.issparse(X) and kind == "precomputed":
        raise TypeError("sparse precomputed kernels are not supported; pass X.toarray()")
    names, places = names_of(X), header_axis(X) if kind == "signal" else None
    X = numbers(X) if isinstance(X, np.ma.MaskedArray) else X
    try:
        X = check_array(X, accept_sparse="csr", dtype=[np.float64, np.float32], ensure_all_finite=False, input_name="X")
    except ValueError as error:
        if not is_frame(X) or not (odd := text_columns(X)):
            raise
        cure = "drop them, or encode them with mercer.read(X)"
        raise ValueError(f"the columns {', '.join(odd)} do not hold numbers ({error}); {cure}") from None
    count, width = X.shape
    if kind == "distribution" and width == 1:
        raise ValueError("X looks like one bag, but a list of bags is needed; pass [X]")
    if kind == "signal" and not sparse.issparse(X):
        offsets = np.arange(count + 1, dtype=np.intp) * width
        places = np.arange(width, dtype=float) if places is None else places
        return Batch(("signals", numbers(X).reshape(-1, 1), offsets, places), count, 1)
    if kind in ("distribution", "histogram", "signal"):
        return _items(list(X.toarray() if sparse.issparse(X) else X), kind, None, None)
    if not sparse.issparse(X):
        return (
            Batch((kind, numbers(X)), count)
            if kind == "precomputed"
            else Batch(("dense", numbers(X)), count, width, names)
        )
    if width > 2**32:
        raise ValueError(f"X has {width} columns, over the limit of {2**32}; drop those that are empty")
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    entries = X.indices[: X.nnz].astype(np.uint32), X.data[: X.nnz].astype(np.float64, copy=False)
    return Batch(("sparse", X.indptr.astype(np.intp), *entries, width), count)


def _items(items: list[Any], kind: str | None, embedding: str | None, columns: list[str] | None) -> Batch:
    """Pack a list of examples, which must all be like the first."""
    first = items[0]
    if hasattr(first, "nodes") and hasattr(first, "edges"):
        return Batch(("graphs", _each(items, _graph)), len(items))
    if is_named(first):
        rows = _each(items, lambda item: [item[name] for name in first])
        return _named(dict(zip(first, map(list, zip(*rows, strict=True)), strict=True)), embedding)
    if isinstance(first, str | bytes):
        texts = _each(items, _text)
        trees = kind == "tree" or (kind is None and all(text[:1] + text[-1:] == "()" for text in map(str.strip, texts)))
        return Batch(("trees" if trees else "strings", texts), len(items))
    if sparse.issparse(first):
        if kind in (None, "vector") and all(item.ndim == 1 or item.shape[0] == 1 for item in items):
            return _matrix(sparse.vstack([item.reshape(1, -1) for item in items]), kind)
        items = [item.toarray() for item in items]
    if _is_plain(items[0]) and (np.ndim(items[0]) == 0 or (np.ndim(items[0]) == 1 and _are_rows(items, kind))):
        return _matrix(items, kind)
    examples = _each(items, lambda item: _example(item, kind))
    table = {Bag: "points", Signal: "values"}.get(type(examples[0]))
    columns = columns or (names_of(getattr(examples[0], table)) if table else None)
    return _stack(examples, columns)


def _each(items: Sequence[Any], convert: Callable[[Any], Any]) -> list[Any]:
    """Convert each item, and name the place of one that fails."""
    converted: list[Any] = []
    try:
        converted.extend(map(convert, items))
    except KeyError as error:
        raise ValueError(f"example {len(converted)} lacks the input {error}") from None
    except (TypeError, ValueError) as error:
        sort = TypeError if isinstance(error, TypeError) else ValueError
        raise sort(f"example {len(converted)}: {error}") from None
    return converted


def _text(item: Any) -> str:
    if not isinstance(item, str | bytes):
        raise TypeError(f"{item!r} is not text, as the first example is; drop it or fill it in")
    return item.decode() if isinstance(item, bytes) else item


def _graph(item: Any) -> tuple[list[str], list[tuple[int, int, str]]]:
    if not hasattr(item, "nodes"):
        raise TypeError(f"a {type(item).__name__} is not a graph, as the first example is")
    graph = item if isinstance(item, Graph) else Graph.from_networkx(item)
    edges = [(edge[0], edge[1], str(edge[2]) if len(edge) == 3 else "") for edge in graph.edges]
    if any(min(a, b) < 0 for a, b, _ in edges):
        raise ValueError("an edge names a node below 0; count the nodes from 0")
    return list(map(str, graph.nodes)), edges


def _is_pair(item: Any) -> bool:
    return isinstance(item, tuple) and len(item) == 2 and np.ndim(item[0]) > 0 and hasattr(item[0], "__array__")


def _is_axis_and_values(item: Any) -> bool:
    """Whether two lists are a signal's axis and its values, and not two readings of as many channels."""
    if not isinstance(item, tuple | list) or len(item) != 2 or np.ndim(item[0]) != 1:
        return False
    return isinstance(item, tuple) or (len(item[0]) > 2 and bool(np.all(np.diff(axis(item[0])) > 0)))


def are_samples(X: Any) -> bool:
    """Whether `X` is a list of bare 1-D arrays."""
    return isinstance(X, list | tuple) and len(X) > 0 and _is_plain(X[0]) and np.ndim(X[0]) == 1


def _is_plain(item: Any) -> bool:
    return not isinstance(item, Bag | Signal | Histogram) and not _is_pair(item)


def _are_rows(items: list[Any], kind: str | None) -> bool:
    if kind is None:
        return all(hasattr(item, "__len__") and len(item) == len(items[0]) for item in items)
    return kind not in ("distribution", "histogram", "signal")


def _example(item: Any, kind: str | None) -> Bag | Signal | Histogram:
    """What a bare array, or a pair of arrays, stands for."""
    if isinstance(item, Bag | Signal | Histogram):
        return item
    if _is_pair(item):
        if kind == "histogram" or (kind != "signal" and len(item[0]) != len(item[1])):
            return Histogram.from_edges(*item)
        return Bag(*item) if kind == "distribution" or np.ndim(item[0]) == 2 else Signal(*item)
    if kind == "signal" and _is_axis_and_values(item):
        return Signal(*item)
    if kind == "signal":
        return Signal(np.arange(len(item)), item)
    if kind == "histogram" and np.ndim(item) == 1:
        return Histogram.from_edges(item, np.arange(len(item) + 1) - 0.5)
    return Bag(item)


def _stack(examples: list[Any], columns: list[str] | None) -> Batch:
    """Pack bags, signals or histograms: the rows of all in one table, with the offsets that cut it."""
    sort, widths = type(examples[0]), []

    def table(values: Any) -> Array:
        rows = numbers(by_name(values, columns))
        if rows.ndim not in (1, 2):
            raise ValueError(f"it has the shape {rows.shape}; give it a row a point or reading, and a column a value")
        rows = rows[:, None] if rows.ndim == 1 else rows
        widths.append(rows.shape[1])
        if widths[-1] != widths[0]:
            raise ValueError(f"it has {widths[-1]} columns, but example 0 has {widths[0]}")
        return rows

    def parts(example: Any) -> tuple[Array, ...]:
        if type(example) is not sort:
            raise TypeError(f"it is a {type(example).__name__}, but example 0 is a {sort.__name__}")
        if sort is Signal:
            return (values := table(example.values)), column("t", axis(example.t), len(values))
        if sort is Histogram:
            low, high = table(example.low).astype(np.float64), table(example.high).astype(np.float64)
            return (low + high) / 2, column("the counts", example.counts, len(low)), high - low
        points = table(example.points)
        if not weighted:
            return (points,)
        return points, np.ones(len(points)) if example.weights is None else column(
            "the weights", example.weights, len(points)
        )

    weighted = any(getattr(example, "weights", None) is not None for example in examples)
    tables, *others = zip(*_each(examples, parts), strict=True)
    offsets = np.cumsum([0, *map(len, tables)], dtype=np.intp)
    form = {Bag: "bags", Signal: "signals", Histogram: "histograms"}[sort]
    inputs = (form, np.concatenate(tables), offsets, *(map(np.concatenate, others) if others else [None]))
    return Batch(inputs, len(examples), widths[0], columns if columns and len(columns) == widths[0] else None)
