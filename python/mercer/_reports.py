"""Explanations, and the pages that a notebook shows."""

import os
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mercer import _core
from mercer._arrays import Floats
from mercer._origins import Origins, by_cell, write_fcs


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
    """A `column`'s mean over the `top` 5% of points by contribution and over the `rest`, towards the class `label`.

    `effect` is the difference, in deviations within a bag. `marker` is what the column is stained for, if known.
    """

    label: Any
    column: str
    top: float
    rest: float
    effect: float
    marker: str | None = None


@dataclass(frozen=True, eq=False)
class Explanation:
    """Why a model scored each example as it did.

    Attributes
    ----------
    contributions
        For each example, an array with what each point, bin, reading, character, node or coordinate adds to its score.
        Positive is towards the explained class: the one asked for, or else the predicted one. With several inputs, a
        dict of such arrays.
    labels
        The predicted classes; `None` for a regressor.
    scores, references
        The explained class's mean margin over the others, or the predicted value; and the same at the mean training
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
    _origins: Origins = field(default=None, repr=False)

    def write_obs(self, adata: Any, key: str = "mercer_contribution") -> None:
        """Put each cell's contribution into `adata.obs[key]`. The examples must have been read from `adata`."""
        adata.obs[key] = by_cell(self._origins, adata, self._of_main_input())

    def write_fcs(self, folder: str | os.PathLike[str]) -> None:
        """Copy the examples' FCS files into `folder`, with the further channel `mercer_contribution`."""
        write_fcs(self._origins, folder, "contribution", self._of_main_input())

    def _of_main_input(self) -> list[Floats]:
        return [next(iter(parts.values())) if isinstance(parts, dict) else parts for parts in self.contributions]

    def _repr_html_(self) -> str:
        return self.report._repr_html_()


def make_explanation(
    explained: "_core.Explanation", labels: dict[str | None, Any], origins: Origins, has_named_inputs: bool
) -> Explanation:
    """The core's explanation, with each class's name replaced by its entry in `labels`."""
    examples = explained["examples"]
    contributions: list[Any]
    if has_named_inputs:
        contributions = [dict(zip(explained["inputs"], example["contributions"], strict=True)) for example in examples]
    else:
        contributions = [example["contributions"][0] for example in examples]
    contrasts = [Contrast(**contrast) for contrast in explained["contrasts"]]
    return Explanation(
        contributions=contributions,
        labels=[labels.get(example["label"]) for example in examples],
        scores=np.array([example["score"] for example in examples]),
        references=np.array([example["reference"] for example in examples]),
        similar=[example["similar"] for example in examples],
        contrasts=[replace(contrast, label=labels.get(contrast.label)) for contrast in contrasts],
        report=Report(**explained["report"]),
        _origins=origins,
    )
