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
    """A page that opens offline. A notebook shows it sandboxed.

    Attributes
    ----------
    lead
        Its result, in a sentence.
    html
        The whole page.

    Examples
    --------
    >>> import numpy as np
    >>> import mercer
    >>> rng = np.random.default_rng(0)
    >>> X = np.vstack([rng.normal(0, 1, (20, 2)), rng.normal(5, 1, (20, 2))])
    >>> y = ["near"] * 20 + ["far"] * 20
    >>> report = mercer.SVC().fit(X, y).report(X, y)
    >>> "<svg" in report.html
    True
    >>> report.save("model.html")
    """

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
    """How one column differs between the points that speak most for a class, and all the others.

    Attributes
    ----------
    label
        The class.
    column, marker
        The column, and what it is stained for, if that is known.
    top, rest
        Its mean over the 5% of points with the highest contributions, and over the rest.
    effect
        The difference, in deviations within a bag.

    Examples
    --------
    A tenth of the points of each sick donor lie apart.

    >>> import numpy as np
    >>> import mercer
    >>> rng = np.random.default_rng(0)
    >>> bags = [rng.normal(size=(200, 2)) for _ in range(16)]
    >>> y = ["sick", "well"] * 8
    >>> for bag in bags[::2]:
    ...     bag[:20] += 6
    >>> model = mercer.SVC().fit(bags, y)
    >>> strongest = model.explain(bags, label="sick").contrasts[0]
    >>> strongest.label, strongest.top > strongest.rest
    ('sick', True)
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

    Examples
    --------
    >>> import numpy as np
    >>> import mercer
    >>> rng = np.random.default_rng(0)
    >>> bags = [rng.normal(0, spread, (50, 2)) for spread in [1, 3] * 10]
    >>> y = ["narrow", "wide"] * 10
    >>> why = mercer.SVC().fit(bags, y).explain(bags[:1])
    >>> why.labels, why.contributions[0].shape
    (['narrow'], (50,))
    >>> np.allclose(why.contributions[0].sum(), why.scores - why.references, atol=1e-3)
    True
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
