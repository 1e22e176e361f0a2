"""A list of examples of any kind that scikit-learn can index, and the way back from the packed forms."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from mercer import _core
from mercer._arrays import is_frame, is_named, numbers
from mercer._batch import Batch, Packable
from mercer._kinds import Bag, Graph, Histogram, Signal
from mercer._packing import pack
from mercer._session import Listener, session

# The packed examples, their column names and their recipe.
_State = tuple[tuple[Any, ...], list[str] | None, dict[str, str]]


def unpack(inputs: tuple[Any, ...], width: int = 0) -> Any:
    """Packed examples as a matrix, or as a list of objects. A sparse matrix has at least `width` columns."""
    match inputs:
        case ("sparse", offsets, indices, values, *_):
            shape = len(offsets) - 1, max(width, int(indices.max(initial=0)) + 1)
            index = np.int32 if max(*shape, len(values)) < 2**31 else np.int64
            return sparse.csr_matrix((values, indices.astype(index), offsets.astype(index)), shape=shape)
        case ("bags", points, offsets, weights):
            return [points[a:b] if weights is None else Bag(points[a:b], weights[a:b]) for a, b in pairwise(offsets)]
        case ("histograms", centres, offsets, counts, widths):
            low, high = centres - widths / 2, centres + widths / 2
            counts = np.ones(len(centres)) if counts is None else counts
            return [Histogram(counts[a:b], low[a:b], high[a:b]) for a, b in pairwise(offsets)]
        case ("signals", readings, offsets, axis):
            return [Signal(axis[a:b], readings[a:b]) for a, b in pairwise(offsets)]
        case ("graphs", graphs):
            return [Graph(nodes, edges) for nodes, edges in graphs]
        case ("named", parts):
            return list(one_by_one({name: unpack(part) for name, part in parts}))
    return inputs[1]


def one_by_one(X: Any) -> Iterator[Any]:
    """Each example of `X` in turn."""
    if is_named(X):
        return (dict(zip(X, row, strict=True)) for row in zip(*map(one_by_one, X.values()), strict=True))
    return iter(numbers(X) if is_frame(X) else X.tocsr() if sparse.issparse(X) else X)


class Examples(Packable):
    """Examples of any kind, checked and held by the core, with their column names and the way they were read.

    It acts as a list: an integer gives one example, and a slice, a mask or a list of places gives `Examples`.
    `read` returns one. Make your own so that `cross_val_score` and `GridSearchCV` can split a dict of named inputs.
    """

    def __init__(self, X: Any, kind: str | None = None) -> None:
        batch = pack(X, kind).require(kind)
        self.__setstate__((batch.inputs, batch.columns, batch.recipe))

    @classmethod
    def _of(cls, held: _core.Held, columns: list[str] | None, recipe: dict[str, str]) -> "Examples":
        examples = cls.__new__(cls)
        examples._held, examples.columns, examples._recipe = held, columns, recipe
        return examples

    def __getstate__(self) -> _State:
        return self._held.pack(), self.columns, self._recipe

    def __setstate__(self, state: _State) -> None:
        with session(Listener(False)) as resources:
            self._held = _core.Held(state[0], resources)
        self.columns: list[str] | None = state[1]
        self._recipe: dict[str, str] = state[2]

    def _pack(self) -> Batch:
        inputs = self._held.pack() if self.kind == "vector" and self._held.width else ("held", self._held)
        return Batch(inputs, len(self), self._held.width, self.columns, dict(self._recipe))

    @property
    def kind(self) -> str:
        """What one example is, as `--kind` names it."""
        return self._held.kind

    @property
    def shape(self) -> tuple[int]:
        """The number of examples. With it, scikit-learn indexes this as an array and so keeps the column names."""
        return (len(self),)

    def __len__(self) -> int:
        return len(self._held)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, int | np.integer):
            return unpack(self._held.select(np.array([range(len(self))[key]], dtype=np.intp)).pack())[0]
        return self._of(self._held.select(np.arange(len(self), dtype=np.intp)[key]), self.columns, self._recipe)

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __repr__(self) -> str:
        return f"<Examples: {len(self)} of kind {self.kind}>"
