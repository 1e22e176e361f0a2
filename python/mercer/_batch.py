"""A data set on its way into the core.

Examples cross in a *packed form*: a tuple of the form's name and a few flat arrays. Pickles of `Examples` hold these
tuples, so no form may change. Example i has the rows from `offsets[i]` up to `offsets[i + 1]`.

    ("dense", matrix)
    ("precomputed", matrix)
    ("sparse", offsets, indices, values[, width])
    ("bags", points, offsets, weights or None)
    ("histograms", centres, offsets, counts or None, widths)
    ("signals", readings, offsets, axis)
    ("strings", texts)
    ("trees", texts)
    ("graphs", [(node labels, [(from, to, label), ...]), ...])
    ("attributed-graphs", the same list, [(rows for the nodes or None, rows for the edges or None), ...])
    ("molecules", SMILES strings)
    ("named", [(name, packed form), ...])
    ("held", examples that the core already has)
"""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from mercer._arrays import Array

Packed: TypeAlias = tuple[Any, ...]

#: In the recipe of several inputs, the key of an input's own recipe is this followed by its name.
INPUT_PREFIX = "input:"

_KIND_OF_FORM = {
    "dense": "vector",
    "precomputed": "precomputed",
    "sparse": "vector",
    "bags": "distribution",
    "histograms": "histogram",
    "signals": "signal",
    "strings": "string",
    "trees": "tree",
    "graphs": "graph",
    "attributed-graphs": "graph",
    "molecules": "molecule",
    "named": "mixed",
}


@dataclass
class Batch:
    """Examples with what is known about them."""

    inputs: Packed
    count: int
    #: The number of value columns, for the kinds that have them.
    width: int = 0
    columns: list[str] | None = None
    #: How the examples were read, which a model keeps so that new ones can be read alike.
    recipe: dict[str, str] = field(default_factory=dict)
    classes: list[str] | None = None
    #: Indices into `classes`; or without those, a row of numbers for each example; or with `events`, times.
    targets: Array | None = None
    events: list[bool] | None = None
    weights: Array | None = None
    groups: list[str] | None = None
    #: The run, plate or site of each example.
    batches: list[str] | None = None
    #: The fold in which `evaluate` holds out each example, or else its time.
    folds: list[str] | None = None
    order: list[float] | None = None
    #: Where the reader filled gaps or encoded categories, which `evaluate` does anew in each fold.
    feature_marks: list[dict[str, Any]] = field(default_factory=list)

    @property
    def kind(self) -> str:
        form, first, *_ = self.inputs
        return first.kind if form == "held" else _KIND_OF_FORM[form]

    @property
    def n_features(self) -> int | None:
        """The number of columns, if the examples are the rows of one matrix."""
        match self.inputs:
            case ("sparse", *_, width):
                return width
            case ("dense" | "precomputed", matrix):
                return matrix.shape[1]
        return None

    def require_kind(self, kind: str | None) -> None:
        """Refuse a `kind` that the user stated, and that these examples turned out not to have."""
        if kind in (None, self.kind) or (kind == "distribution" and self.kind == "histogram"):
            return
        # The reader takes the kind to be that of the main input, and may add the columns beside it.
        if self.kind == "mixed" and json.loads(self.recipe.get("learned", "{}")).get("kind") == kind:
            return
        cure = "give one input its kind as Examples(input, kind=...)" if self.kind == "mixed" else "leave out kind="
        raise ValueError(f"X holds examples of kind {self.kind}, not {kind}; {cure}")

    def set_classes(self, labels: Any) -> Array:
        """Take these labels as the targets, and give the distinct ones in the order of `classes`."""
        classes, self.targets = np.unique(np.ravel(labels), return_inverse=True)
        self.classes = [str(label) for label in classes]
        return classes

    def set_groups(self, groups: Any) -> None:
        self.groups = None if groups is None else [str(group) for group in np.ravel(groups)]

    def set_batches(self, batches: Any) -> None:
        self.batches = None if batches is None else [str(name) for name in np.ravel(batches)]


class Packable(ABC):
    """Examples that know their own packed form."""

    @abstractmethod
    def _pack(self) -> Batch: ...
