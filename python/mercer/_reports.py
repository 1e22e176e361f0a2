"""Explanations, and the pages that a notebook shows."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mercer import _core
from mercer._arrays import Floats


@dataclass(frozen=True)
class Report:
    """A page of `html` that opens offline, with its result as the sentence `lead`. A notebook shows it sandboxed."""

    lead: str
    html: str = field(repr=False)
    _framed: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page to a file."""
        _core.save_page(path, self.html)

    def _repr_html_(self) -> str:
        return self._framed


@dataclass(frozen=True)
class Contrast:
    """A `column`'s mean over the `top` 5% of points by contribution and over the `rest`, in bags predicted as `label`.

    `effect` is the difference, in deviations within a bag.
    """

    label: Any
    column: str
    top: float
    rest: float
    effect: float


@dataclass(frozen=True, eq=False)
class Explanation:
    """Why a model scored each example as it did.

    Attributes
    ----------
    contributions
        For each example, an array with what each point, bin, reading, character, node or coordinate adds to its score.
        Positive is towards the predicted class. With several inputs, a dict of such arrays.
    labels
        The predicted classes; `None` for a regressor.
    scores, references
        The predicted class's mean margin over the others, or the predicted value; and the same at the mean training
        embedding. An example's contributions add up to the difference.
    similar
        For each example, the most similar training examples that the model holds, as (id, cosine). For a model that
        was fitted in Python, the id is the 0-based place.
    contrasts
        For bags, the columns that set the points with the highest contributions apart, strongest first.
    report
        The examples with their contributions drawn on them.
    """

    contributions: list[Any] = field(repr=False)
    labels: list[Any] = field(repr=False)
    scores: Floats
    references: Floats
    similar: list[list[tuple[str, float]]] = field(repr=False)
    contrasts: list[Contrast] = field(repr=False)
    report: Report

    def _repr_html_(self) -> str:
        return self.report._repr_html_()


def explanation(found: dict[str, Any], named: bool, typed: Callable[[Any], Any]) -> Explanation:
    """What the core `found`, for examples whose inputs are `named` or else single. `typed` gives a label its type."""
    parts, labels, scores, references, similar = map(list, zip(*found["examples"], strict=True))
    contributions = [dict(zip(found["inputs"], own, strict=True)) if named else own[0] for own in parts]
    contrasts = [Contrast(typed(label), *rest) for label, *rest in found["contrasts"]]
    labels, report = list(map(typed, labels)), Report(*found["report"])
    return Explanation(contributions, labels, np.array(scores), np.array(references), similar, contrasts, report)
