"""Examples as people hold them, packed into the few flat forms that the core takes. `_batch.py` lists the forms."""

import json
import os
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from mercer import _core
from mercer._arrays import (
    column_names,
    float_array,
    is_anndata,
    is_frame,
    is_named,
    select_columns,
    text_columns,
)
from mercer._axes import header_axis
from mercer._batch import INPUT_PREFIX, Batch, Packable
from mercer._graphs import pack_graphs
from mercer._stacking import convert_each, is_bare, stack

#: The kinds whose examples each have several rows.
_STACKED_KINDS = ("distribution", "histogram", "signal")
#: The core holds a sparse vector's indices in 32 bits.
_MAX_SPARSE_WIDTH = 2**32


def pack(X: Any, kind: str | None = None, embedding: str | None = None, columns: list[str] | None = None) -> Batch:
    """Pack any examples. `kind`, or else the `embedding`, says what bare arrays are; frames give these `columns`."""
    if kind is not None:
        _core.check_kind(str(kind))
    if isinstance(X, Packable):
        return X._pack()
    if is_named(X):
        return _pack_named(X, embedding)
    if kind in (None, "mixed"):
        kind = implied_kind(embedding)
    if sparse.issparse(X) or is_frame(X):
        # The columns of a signal or a histogram are its channels or axes, and not those of a wide frame.
        return _pack_matrix(X if kind in ("signal", "histogram") else select_columns(X, columns), kind)
    if is_anndata(X) or isinstance(X, str | bytes | os.PathLike):
        raise TypeError(f"X must hold examples, but it is a {type(X).__name__}; pass it to mercer.read first")
    if hasattr(X, "__array__"):
        X = np.asanyarray(X)
        # Arrays of numbers in fewer than two dimensions go there too, to be refused in scikit-learn's words.
        holds_objects_or_text = X.dtype.kind in "OUST"
        if X.ndim in (0, 2) or (X.ndim == 1 and not holds_objects_or_text):
            return _pack_matrix(X, kind)
    if not isinstance(X, Iterable):
        raise TypeError(f"X must be an array, a frame, a list of examples or a dict of inputs, not {X!r}")
    items = list(X)
    if not items:
        raise ValueError("there are no examples (0 samples); at least one is needed")
    return _pack_list(items, kind, embedding, columns)


def as_rows(X: Any) -> Any:
    """A list of numbers as vectors of one coordinate. Any other examples stay as they are."""
    if isinstance(X, Packable) or is_frame(X) or sparse.issparse(X) or not isinstance(X, Collection):
        return X
    first = next(iter(X), None)
    return float_array(X)[:, None] if isinstance(first, int | float | np.number | np.bool_) else X


def are_samples(X: Any) -> bool:
    """Whether `X` is a list of bare 1-D arrays."""
    return isinstance(X, list | tuple) and len(X) > 0 and is_bare(X[0]) and np.ndim(X[0]) == 1


def implied_kind(embedding: str | None, input_name: str | None = None) -> str | None:
    """The kind that an embedding is for, or that its term for the named input is for."""
    if embedding is None:
        return None
    spec = _core.Spec(embedding)
    if spec.name == "precomputed":
        return "precomputed"
    terms = [term for term in spec.terms or [spec] if input_name in (None, term.get("input"))]
    return next((term.implied_kind for term in terms if term.implied_kind), None)


def _pack_named(inputs: Mapping[Any, Any], embedding: str | None) -> Batch:
    """Pack several inputs, each of which has a value for every example."""
    batches = {}
    for name, X in inputs.items():
        # The name has to fit into a spec, as `input=NAME`.
        if not isinstance(name, str) or not re.fullmatch(r"[^\s:;,=()\[\]]+", name):
            raise ValueError(f"{name!r} cannot name an input; use text without spaces, brackets or any of : ; , =")
        kind = implied_kind(embedding, name)
        try:
            batches[name] = pack(as_rows(X), kind)
        except (TypeError, ValueError) as error:
            raise type(error)(f"input `{name}`: {error}") from None
    width = sum(batch.width for batch in batches.values())
    columns = [column for batch in batches.values() for column in batch.columns or []]
    return Batch(
        inputs=("named", [(name, batch.inputs) for name, batch in batches.items()]),
        count=next((batch.count for batch in batches.values()), 0),
        width=width,
        columns=columns if columns and len(columns) == width else None,
        recipe={INPUT_PREFIX + name: json.dumps(batch.recipe) for name, batch in batches.items() if batch.recipe},
    )


def _pack_matrix(X: Any, kind: str | None) -> Batch:
    """Pack a row an example."""
    is_sparse = sparse.issparse(X)
    if is_sparse and kind == "precomputed":
        raise TypeError("sparse precomputed kernels are not supported; pass X.toarray()")
    matrix = _checked_matrix(X)
    count, width = matrix.shape
    if kind == "distribution" and width == 1:
        raise ValueError("X looks like one bag, but a list of bags is needed; pass [X]")
    if kind == "signal" and not is_sparse:
        axis = header_axis(X)
        axis = np.arange(width, dtype=float) if axis is None else axis
        offsets = np.arange(count + 1, dtype=np.intp) * width
        # The core takes an axis as short as one signal to be shared by all.
        return Batch(("signals", float_array(matrix).reshape(-1, 1), offsets, axis), count, width=1)
    if kind in _STACKED_KINDS:
        return _pack_list(list(matrix.toarray() if is_sparse else matrix), kind, None, None)
    if is_sparse:
        return _pack_sparse(matrix)
    if kind == "precomputed":
        return Batch(("precomputed", float_array(matrix)), count)
    return Batch(("dense", float_array(matrix)), count, width, column_names(X))


def _checked_matrix(X: Any) -> Any:
    """A 2-D array or a CSR matrix of floats. The core checks the values, and can name the place of a bad one."""
    if isinstance(X, np.ma.MaskedArray):
        X = float_array(X)
    dtypes = [np.float64, np.float32]
    try:
        return check_array(X, accept_sparse="csr", dtype=dtypes, ensure_all_finite=False, input_name="X")
    except ValueError as error:
        if not is_frame(X) or not (names := text_columns(X)):
            raise
        cure = "drop them, or encode them with mercer.read(X)"
        raise ValueError(f"the columns {', '.join(names)} do not hold numbers ({error}); {cure}") from None


def _pack_sparse(matrix: Any) -> Batch:
    count, width = matrix.shape
    if width > _MAX_SPARSE_WIDTH:
        raise ValueError(f"X has {width} columns, over the limit of {_MAX_SPARSE_WIDTH}; drop those that are empty")
    if not matrix.has_canonical_format:
        # Sorting in place would change the caller's matrix.
        matrix = matrix.copy()
        matrix.sum_duplicates()
    indices = matrix.indices[: matrix.nnz].astype(np.uint32)
    values = matrix.data[: matrix.nnz].astype(np.float64, copy=False)
    return Batch(("sparse", matrix.indptr.astype(np.intp), indices, values, width), count)


def _pack_list(items: list[Any], kind: str | None, embedding: str | None, columns: list[str] | None) -> Batch:
    """Pack a list of examples, which must all be like the first."""
    first = items[0]
    if hasattr(first, "nodes") and hasattr(first, "edges"):
        return Batch(pack_graphs(items), len(items))
    if is_named(first):
        rows = convert_each(items, lambda item: [item[name] for name in first])
        return _pack_named({name: [row[i] for row in rows] for i, name in enumerate(first)}, embedding)
    if isinstance(first, str | bytes):
        texts = convert_each(items, _decoded)
        # The only graphs that strings can spell are molecules.
        if kind in ("molecule", "graph"):
            return Batch(("molecules", texts), len(items))
        are_trees = kind == "tree" or (kind is None and all(map(_is_bracketed, texts)))
        return Batch(("trees" if are_trees else "strings", texts), len(items))
    if sparse.issparse(first):
        if kind in (None, "vector") and all(item.ndim == 1 or item.shape[0] == 1 for item in items):
            return _pack_matrix(sparse.vstack([item.reshape(1, -1) for item in items]), kind)
        items = [item.toarray() for item in items]
    return _pack_matrix(items, kind) if _are_rows(items, kind) else stack(items, kind, columns)


def _are_rows(items: list[Any], kind: str | None) -> bool:
    """Whether the items are the rows of one matrix, and not each a bag, a histogram or a signal."""
    first = items[0]
    if not is_bare(first) or np.ndim(first) > 1:
        return False
    if np.ndim(first) == 0:
        return True
    if kind is None:
        return all(hasattr(item, "__len__") and len(item) == len(first) for item in items)
    return kind not in _STACKED_KINDS


def _decoded(item: Any) -> str:
    if not isinstance(item, str | bytes):
        raise TypeError(f"{item!r} is not text, as the first example is; drop it or fill it in")
    return item.decode() if isinstance(item, bytes) else item


def _is_bracketed(text: str) -> bool:
    text = text.strip()
    return text.startswith("(") and text.endswith(")")
