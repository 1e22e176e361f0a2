"""No Python name, flag or JSON key of a release goes. `releases/record.py` made the lists."""

from pathlib import Path

import pytest
from conftest import BINARY
from releases import record
from releases.record import Interface

RELEASES = sorted(path.parent for path in (Path(__file__).parent / "releases").glob("*/python.txt"))
for_each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def lost(released: Interface, present: Interface) -> list[str]:
    """The owners, and the items of the other owners, that were released and are no longer present."""
    owners = [owner for owner in released if owner not in present]
    kept = [owner for owner in released if owner in present]
    return owners + [f"{owner}: {item}" for owner in kept for item in sorted(released[owner] - present[owner])]


def test_a_loss_is_noticed_and_an_addition_is_not() -> None:
    assert RELEASES
    released = {"f()": {"0:a", "1:b"}, "g()": set()}
    assert lost(released, {"f()": {"0:a", "1:b", "2:c"}, "g()": set(), "h()": set()}) == []
    assert lost(released, {"f()": {"0:a", "1:c", "2:b"}}) == ["g()", "f(): 1:b"]


@for_each_release
def test_python_names_stay(release: Path) -> None:
    assert lost(record.read(release / "python.txt"), record.python_names()) == []


@for_each_release
def test_flags_stay(release: Path) -> None:
    assert lost(record.read(release / "flags.txt"), record.flags(BINARY)) == []


@for_each_release
def test_json_keys_stay(release: Path, tmp_path: Path) -> None:
    released = record.read(release / "json.txt")
    assert lost(released, record.json_keys(BINARY, tmp_path, list(released))) == []
