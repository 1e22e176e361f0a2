"""Plants circles of imports in small trees, and checks that `check-imports` finds them and nothing else."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).with_name("check-imports")


def check(root: Path, folder: str, files: dict[str, str]) -> str:
    """What the script says of `files`, or nothing if it passes them."""
    (root / "crates").mkdir()
    for name, source in files.items():
        file = root / folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(source, encoding="utf-8")
    result = subprocess.run([sys.executable, SCRIPT, root], capture_output=True, text=True, check=False)
    assert result.stderr == ""
    return result.stdout if result.returncode else ""


def check_rust(root: Path, files: dict[str, str]) -> str:
    return check(root, "crates/demo/src", files)


def check_against_importer(root: Path, source: str) -> str:
    """Checks `source` as the module `a`, beside a module `b` that imports it."""
    files = {
        "lib.rs": "#[macro_use] mod b; mod a; pub use b::{B, B as Renamed};",
        "a.rs": f"pub struct A;\n{source}",
        "a/tests.rs": "use crate::b::B;",
        "b.rs": "use crate::a::A; pub struct B; macro_rules! shout { () => {} }",
    }
    return check_rust(root, files)


@pytest.mark.parametrize(
    "source",
    [
        "use crate::b::B;",
        "use super::b::{self as other};",
        "use crate::{a::A as Same, b::{B}};",
        "use crate::Renamed;",
        "use crate::b::*;",
        "use super::*; fn make() -> B { B }",
        "fn make() { crate::b::B::new(); }",
        "fn make() -> Vec<super::B> {}",
        "fn make<'a>(quote: &'a str) { ('\"', crate::B, '\"'); }",
        "fn make() { shout!(); }",
        "macro_rules! make { () => { $crate::B } }",
        "mod inner { use super::super::B; }",
        "#[cfg(test)] mod tests { fn test() {} } use crate::B;",
        '#[cfg(any(test, feature = "fuzzing"))] use crate::B;',
    ],
)
def test_an_import_closes_the_circle(tmp_path: Path, source: str) -> None:
    report = check_against_importer(tmp_path, source)
    assert "a -> b -> a" in report
    assert "crates/demo/src/a.rs:2: " in report
    assert "crates/demo/src/b.rs:1: " in report


@pytest.mark.parametrize(
    "source",
    [
        "/// See [`crate::b::B`].",
        "/* /* nested */ use crate::b::B; */",
        'const TEXT: &str = "\\" crate::b::B";',
        'const TEXT: &str = r#"" crate::b::B "#;',
        "#[cfg(test)] mod tests;",
        "#[cfg(test)] mod tests { use crate::b::B; }",
        "#[cfg(test)] fn make(sizes: [u8; 2]) -> crate::B {}",
        "use other_crate::b::B;",
        "use super::*;",
    ],
)
def test_other_text_is_no_import(tmp_path: Path, source: str) -> None:
    assert check_against_importer(tmp_path, source) == ""


def test_a_longer_circle(tmp_path: Path) -> None:
    files = {
        "lib.rs": "mod a; mod b; mod c;",
        "a.rs": "use crate::b::B;",
        "b.rs": "use crate::c::C;",
        "c.rs": "use crate::a::A;",
    }
    assert "a -> b -> c -> a" in check_rust(tmp_path, files)


def test_parents_and_children_may_import_each_other(tmp_path: Path) -> None:
    files = {
        "lib.rs": "mod a;",
        "a/mod.rs": "mod child; use child::Child; pub struct Parent;",
        "a/child.rs": "use super::Parent; pub struct Child;",
    }
    assert check_rust(tmp_path, files) == ""


def test_folders_are_judged_as_wholes(tmp_path: Path) -> None:
    files = {
        "lib.rs": "mod a; mod b;",
        "a/mod.rs": "mod high; mod low;",
        "a/high.rs": "use crate::b::low::Low;",
        "a/low.rs": "pub struct Low;",
        "b/mod.rs": "mod high; mod low;",
        "b/high.rs": "use crate::a::low::Low;",
        "b/low.rs": "pub struct Low;",
    }
    report = check_rust(tmp_path, files)
    assert "circle of folders: a -> b -> a" in report
    assert "circle of modules" not in report


@pytest.mark.parametrize(
    ("source", "is_circle"),
    [
        ("from mercer.b import B", True),
        ("from . import b", True),
        ("import mercer.b", True),
        ("from mercer import B", True),
        ("import mercer\nmercer.B()", True),
        ("def late():\n    from .b import B", True),
        ("import mercer", False),
        ("import b\nb.B()", False),
        ("'from mercer.b import B'  # import mercer.b", False),
    ],
)
def test_python(tmp_path: Path, source: str, is_circle: bool) -> None:
    files = {
        "__init__.py": "from mercer.b import *",
        "a.py": source,
        "b.py": "from mercer.a import A\nclass B: ...",
    }
    assert ("a -> b -> a" in check(tmp_path, "python/mercer", files)) == is_circle
