"""The groups of points whose share differs between classes, or follows a number."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mercer import _core
from mercer._arrays import Array, Floats, float_vector
from mercer._data import Data
from mercer._origins import Origins, by_cell, write_fcs
from mercer._packing import pack
from mercer._reports import Report
from mercer._session import Choices, Listener, open_session, seed, whole_number


@dataclass(frozen=True, eq=False, kw_only=True)
class Population:
    """One group of points.

    Attributes
    ----------
    population
        Its number, from 1.
    favours, effect
        The class in which its mean share is largest, and the log₂ of that share over the one in the other classes. For
        a number, `"higher"` or `"lower"`, and its share's rank correlation with the number.
    q_value
        The false discovery rate of the list down to this population.
    gate, gate_precision, gate_recall
        A few thresholds, such as `"CD4 > 2.1 and CD25 > 1.7"`, and how well they pick it out.
    mean_shares
        Its mean share in each class. It is empty for a number.
    medians
        The median of each column, by its marker or else its name.
    shares
        Its share of each example.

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
    >>> first = mercer.populations(bags, y)[0]
    >>> first.favours
    'sick'
    >>> round(first.mean_shares["sick"], 1), round(first.mean_shares["well"], 1)
    (0.1, 0.0)
    """

    population: int
    favours: Any
    effect: float
    q_value: float
    gate: str
    gate_precision: float
    gate_recall: float
    mean_shares: dict[Any, float]
    medians: dict[str, float] = field(repr=False)
    shares: Floats = field(repr=False)


@dataclass(frozen=True, eq=False, kw_only=True)
class Populations:
    """What `populations` found. It acts as a list of `Population`, the most significant first.

    Attributes
    ----------
    populations
        That list.
    memberships
        For each example, an array with the number of each point's population, or 0 for none.
    report
        A heat map of their markers, their share of each example, and where each lies.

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
    >>> found = mercer.populations(bags, y)
    >>> found.memberships[0].shape
    (200,)
    >>> found.report.save("populations.html")
    """

    populations: list[Population]
    memberships: list[Array] = field(repr=False)
    report: Report = field(repr=False)
    _origins: Origins = field(default=None, repr=False)

    def to_frame(self) -> Any:
        """The command's table, as a pandas frame."""
        import pandas

        first_columns = ["population", "favours", "effect", "q_value", "gate"]
        rows = []
        for it in self:
            shares = {f"share_{label}": share for label, share in it.mean_shares.items()}
            row = {name: getattr(it, name) for name in first_columns} | (shares or {"share": it.shares.mean()})
            rows.append(row | it.medians | {"gate_precision": it.gate_precision, "gate_recall": it.gate_recall})
        return pandas.DataFrame(rows, columns=None if rows else first_columns)

    def write_obs(self, adata: Any, key: str = "mercer_population") -> None:
        """Put each cell's population into `adata.obs[key]`, as a category. The bags must come from `adata`."""
        import pandas

        numbers = by_cell(self._origins, adata, self.memberships)
        adata.obs[key] = pandas.Categorical.from_codes(numbers, range(len(self) + 1))

    def write_fcs(self, folder: str | os.PathLike[str]) -> None:
        """Copy the examples' FCS files into `folder`, with the further channel `mercer_population`."""
        write_fcs(self._origins, folder, "population", self.memberships)

    def __len__(self) -> int:
        return len(self.populations)

    def __getitem__(self, index: int) -> Population:
        return self.populations[index]

    def __iter__(self) -> Iterator[Population]:
        return iter(self.populations)

    def _repr_html_(self) -> str:
        return self.report._repr_html_()


def populations(
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    batches: Any = None,
    task: str | None = None,
    permutations: int = 999,
    random_state: Any = None,
    n_jobs: int | None = None,
    memory: int | str | None = None,
    verbose: bool | None = None,
) -> Populations:
    """Find the groups of points whose share of a bag differs between classes, or follows a number.

    Parameters
    ----------
    X
        The bags; or what `read` gave, which has the labels, groups and batches too.
    y
        The class, or the number, of each bag.
    groups
        The unit of each bag, such as its donor.
    batches
        The run, plate or site of each bag. They are aligned first.
    task
        `"classify"` or `"regress"`. It is guessed from `y` if absent.
    permutations
        How many times to relabel whole bags, or whole `groups`, within their batch.
    random_state, n_jobs, memory, verbose
        As for `Machine`.

    Returns
    -------
    Populations
        Each with its gate, its effect and its false discovery rate.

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
    >>> found = mercer.populations(bags, y)
    >>> found[0].favours, found[0].q_value < 0.05
    ('sick', True)
    """
    batch = pack(X, None if isinstance(X, Data) else "distribution")
    if isinstance(X, Data):
        y = X.y if y is None else y
        groups = X.groups if groups is None else groups
        if X.weights is not None:
            batch.weights = float_vector("the weights", X.weights, batch.count)
    if y is None:
        raise ValueError("populations need labels; give y, or read the data with label=")
    labels = np.ravel(y).tolist()
    if any(label is None or label != label for label in labels):
        raise ValueError("y has a missing label; label every example, or drop those without a label")
    batch.set_groups(groups)
    if batches is not None:
        batch.set_batches(batches)
    choices = Choices(task=task, seed=seed(random_state))
    count = whole_number("permutations", permutations)
    with open_session(Listener(verbose), n_jobs=n_jobs, memory=memory) as session:
        found = _core.populations(batch, list(map(str, labels)), choices, count, session)

    label_of = {str(label): label for label in labels}
    classes = [label_of[name] for name in found["classes"]]
    listed = []
    for number, fields in enumerate(found["populations"], 1):
        fields["favours"] = label_of.get(fields["favours"], fields["favours"])
        fields["mean_shares"] = dict(zip(classes, fields["mean_shares"], strict=False))
        fields["medians"] = dict(zip(found["columns"], fields["medians"], strict=True))
        listed.append(Population(population=number, **fields))
    return Populations(
        populations=listed,
        memberships=found["memberships"],
        report=Report(**found["report"]),
        _origins=X._origins if isinstance(X, Data) else None,
    )
