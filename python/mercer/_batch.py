"""A data set on its way into the core."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, Self

from mercer._arrays import Array

#: What the key of an input's own recipe begins with, in the recipe of several inputs.
INPUT = "input:"
# The kind of each packed form that is not named after it.
_FORMS = {"dense": "vector", "sparse": "vector", "bags": "distribution", "named": "mixed"}


@dataclass
class Batch:
    """Examples with what is known about them. `inputs` is the name of a form, followed by its arrays."""

    inputs: tuple[Any, ...]
    count: int
    #: The number of value columns, for the kinds that have them.
    width: int = 0
    columns: list[str] | None = None
    recipe: dict[str, str] = field(default_factory=dict)
    classes: list[str] | None = None
    targets: Array | None = None
    weights: Array | None = None
    groups: list[str] | None = None

    @property
    def kind(self) -> str:
        form = self.inputs[0]
        return self.inputs[1].kind if form == "held" else _FORMS.get(form, form.removesuffix("s"))

    def require(self, kind: str | None) -> Self:
        """Refuse a `kind` that the user stated, and that these examples turned out not to have."""
        if kind in (None, self.kind) or (kind, self.kind) == ("distribution", "histogram"):
            return self
        cure = "give one input its kind as Examples(input, kind=...)" if self.kind == "mixed" else "leave out kind="
        raise ValueError(f"X holds examples of kind {self.kind}, not {kind}; {cure}")

    @property
    def features(self) -> int | None:
        """The number of columns, if the examples are the rows of one matrix."""
        form = self.inputs[0]
        return (
            self.inputs[-1]
            if form == "sparse"
            else self.inputs[1].shape[1]
            if form in ("dense", "precomputed")
            else None
        )


class Packable(ABC):
    """Examples that know their own packed form."""

    @abstractmethod
    def _pack(self) -> Batch: ...
