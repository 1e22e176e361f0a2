"""Reasons to doubt a result."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """A reason to doubt a result, whose `message` has the evidence and the cure. Each is a `MercerWarning` too.

    `code` is `size`, `batch`, `leak`, `duplicates`, `no-skill` or `drift`.
    """

    code: str
    message: str


def make_findings(found: list[dict[str, str]]) -> tuple[Finding, ...]:
    return tuple(Finding(**finding) for finding in found)
