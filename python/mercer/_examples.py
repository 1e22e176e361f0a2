"""A list of examples of any kind that scikit-learn can index, and the way back from the packed forms."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from mercer import _core
from mercer._arrays import Array, float_array, is_frame, is_named
from mercer._batch import Batch, Packable, Packed
from mercer._kinds import Bag, Graph, Histogram, Signal
from mercer._packing import pack
from mercer._session import Listener, open_session

#: What a pickle holds: the packed examples, their column names, their recipe and, since release 0.1, their batches.
_State = tuple[Any, ...]


def unpack(packed: Packed, min_width: int = 0) -> Any:
    """Packed examples as a matrix, or as a list of objects. A sparse matrix has at least `min_width` columns."""
    match packed:
        case ("sparse", offsets, indices, values, *_):
            shape = (len(offsets) - 1, max(min_width, int(indices.max(initial=0)) + 1))
            # scikit-learn takes only 32-bit indices.
            dtype = np.int32 if max(*shape, len(values)) < 2**31 else np.int64
            return sparse.csr_matrix((values, indices.astype(dtype), offsets.astype(dtype)), shape=shape)
        case ("bags", points, offsets, None):
            return [points[rows] for rows in _slices(offsets)]
        case ("bags", points, offsets, weights):
            return [Bag(points[rows], weights[rows]) for rows in _slices(offsets)]
        case ("histograms", centres, offsets, counts, widths):
            low = centres - widths / 2
            high = centres + widths / 2
            counts = np.ones(len(centres)) if counts is None else counts
            return [Histogram(counts[rows], low[rows], high[rows]) for rows in _slices(offsets)]
        case ("signals", readings, offsets, axis):
            return [Signal(axis[rows], readings[rows]) for rows in _slices(offsets)]
        case ("graphs", graphs):
            return [Graph(nodes, edges) for nodes, edges in graphs]
        case ("attributed-graphs", graphs, attributes):
            return [Graph(*graph, *numbers) for graph, numbers in zip(graphs, attributes, strict=True)]
        case ("named", inputs):
            return list(iter_examples({name: unpack(part) for name, part in inputs}))
    # A dense matrix, or a list of texts, is as the user would hold it already.
    return packed[1]


def _slices(offsets: Array) -> list[slice]:
    return [slice(start, end) for start, end in pairwise(offsets)]


def iter_examples(X: Any) -> Iterator[Any]:
    """Each example of `X` in turn. One of several inputs is a dict."""
    if is_named(X):
        rows = zip(*map(iter_examples, X.values()), strict=True)
        return (dict(zip(X, row, strict=True)) for row in rows)
    if is_frame(X):
        return iter(float_array(X))
    return iter(X.tocsr() if sparse.issparse(X) else X)


class Examples(Packable):
    """Examples of any kind, checked and held by the core, with their column names and the way they were read.

    It acts as a list: an integer gives one example, and a slice, a mask or a list of places gives `Examples`.
    `read` returns one. Make your own so that `cross_val_score` and `GridSearchCV` can split a dict of named inputs.

    Parameters
    ----------
    X
        Anything that an estimator's `fit` takes as its examples.
    kind
        What bare arrays stand for, as for `Machine`.

    Attributes
    ----------
    columns
        The names of the value columns, if they have any.

    Examples
    --------
    >>> import numpy as np
    >>> import mercer
    >>> rng = np.random.default_rng(0)
    >>> bags = [rng.normal(0, spread, (50, 2)) for spread in [1, 3] * 10]
    >>> y = ["narrow", "wide"] * 10
    >>> study = mercer.Examples({"cells": bags, "age": rng.uniform(30, 70, 20)})
    >>> study[:5]
    <Examples: 5 of kind mixed>
    >>> list(study[0])
    ['cells', 'age']
    """

    columns: list[str] | None
    _held: _core.Held
    _recipe: dict[str, str]
    #: The batch of each example, if they were read with any.
    _batches: Array | None = None

    def __init__(self, X: Any, kind: str | None = None) -> None:
        batch = pack(X, kind)
        batch.require_kind(kind)
        self.__setstate__((batch.inputs, batch.columns, batch.recipe))
        self._batches = None if batch.batches is None else np.array(batch.batches)

    @classmethod
    def _from_held(
        cls, held: _core.Held, columns: list[str] | None, recipe: dict[str, str], batches: Array | None
    ) -> "Examples":
        examples = cls.__new__(cls)
        examples._held = held
        examples.columns = columns
        examples._recipe = recipe
        examples._batches = batches
        return examples

    def __getstate__(self) -> _State:
        return self._held.pack(), self.columns, self._recipe, self._batches

    def __setstate__(self, state: _State) -> None:
        packed, self.columns, self._recipe, *batches = state
        self._batches = batches[0] if batches else None
        with open_session(Listener(verbose=False)) as session:
            self._held = _core.Held(packed, session)

    def _pack(self) -> Batch:
        # Dense vectors come out as a matrix, because scikit-learn's checks and its rule for gamma need the values.
        is_dense = self.kind == "vector" and self._held.width > 0
        inputs = self._held.pack() if is_dense else ("held", self._held)
        batch = Batch(inputs, len(self), self._held.width, self.columns, dict(self._recipe))
        batch.set_batches(self._batches)
        return batch

    @property
    def kind(self) -> str:
        """What one example is, such as `"distribution"`."""
        return self._held.kind

    @property
    def shape(self) -> tuple[int]:
        """The number of examples. With it, scikit-learn indexes this as an array and so keeps the column names."""
        return (len(self),)

    def __len__(self) -> int:
        return len(self._held)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, int | np.integer):
            # A range resolves a negative index, and refuses one that is too large.
            index = range(len(self))[key]
            return unpack(self._held.select(np.array([index], dtype=np.intp)).pack())[0]
        indices = np.arange(len(self), dtype=np.intp)[key]
        batches = None if self._batches is None else self._batches[indices]
        return self._from_held(self._held.select(indices), self.columns, self._recipe, batches)

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __repr__(self) -> str:
        return f"<Examples: {len(self)} of kind {self.kind}>"
