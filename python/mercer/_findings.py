"""Reasons to doubt a result."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """A reason to doubt a result. Each is a `MercerWarning` too.

    Attributes
    ----------
    code
        `"size"`, `"batch"`, `"leak"`, `"duplicates"`, `"no-skill"` or `"drift"`.
    message
        The evidence and the cure.

    Examples
    --------
    Here the classes differ only in their numbers of points.

    >>> import warnings
    >>> import numpy as np
    >>> import mercer
    >>> rng = np.random.default_rng(0)
    >>> bags = [rng.normal(size=(size, 2)) for size in [20, 60] * 10]
    >>> with warnings.catch_warnings(action="ignore"):
    ...     model = mercer.Classifier().fit(bags, ["few", "many"] * 10)
    >>> [finding.code for finding in model.findings_]
    ['size']
    """

    code: str
    message: str


def make_findings(found: list[dict[str, str]]) -> tuple[Finding, ...]:
    return tuple(Finding(**finding) for finding in found)
