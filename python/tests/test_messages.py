"""Errors, warnings and notes name options as Python users pass them, and never as the command's flags."""

import ast
import logging
import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from releases import record

import mercer

ROOT = Path(__file__).parents[2]
FLAG = re.compile(r"(?<![\w-])--[a-z]")
X = np.random.default_rng(0).normal(size=(12, 2))
Y = np.arange(12) % 2

# A call, and what it must say in an error, a warning or a note.
CALLS: dict[str, tuple[Callable[[], Any], str]] = {
    "a value": (lambda: mercer.SVC(kernel="exponential:gamma=1").fit(1e3 * X, Y), 'scale="standard"'),
    "no value": (lambda: mercer.gram(["ab", "cd"], scale="range"), "leave out scale="),
    "a stall": (lambda: mercer.SVC(max_iter=1).fit(X, Y), 'scale="standard"'),
    "a hard margin": (lambda: mercer.SVC(C=np.inf, rank=4).fit(X, Y), 'rank="exact"'),
    "memory": (lambda: mercer.gram(np.ones((1000, 1)), memory="1M"), "memory="),
    "device": (lambda: mercer.gram(X, device="tpu"), "device="),
    "level": (lambda: mercer.KernelQuantileRegressor().fit(X, X[:, 0]).predict_interval(X, 0.5), "level="),
    "groups": (lambda: mercer.two_sample_test(X, labels=Y, groups=np.zeros(12)), "group"),
    "kind": (lambda: mercer.gram(mercer.Examples(X), embedding="wl"), "kind="),
    "a guess": (lambda: mercer.read(pd.DataFrame({"a": [1, 5], "b": [4, 2]})), "(see kind=)"),
    "a gap": (lambda: mercer.read(pd.DataFrame({"a": [1, None], "b": [4, 2]}), missing="refuse"), 'missing="drop"'),
    "a bad value": (lambda: mercer.read(__file__, missing="guess"), "missing= cannot be"),
    "the seed of reading": (lambda: mercer.read(__file__, seed=-1), "seed= takes"),
    "two words": (
        lambda: mercer.read(ROOT / "python/tests/models/v1/train.txt", example_weight="w"),
        "example_weight=",
    ),
    "several files": (lambda: mercer.read(ROOT / "python/tests/models/v1/study.csv"), "covariates="),
}


def everything_said(call: Callable[[], Any], caplog: pytest.LogCaptureFixture) -> str:
    said = []
    with caplog.at_level(logging.INFO, "mercer"), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            call()
        except (ValueError, MemoryError) as error:
            said.append(str(error))
    return "\n".join([*caplog.messages, *(str(warning.message) for warning in caught), *said])


@pytest.mark.parametrize("name", CALLS)
def test_options_are_spelled_as_arguments(name: str, caplog: pytest.LogCaptureFixture) -> None:
    call, words = CALLS[name]
    said = everything_said(call, caplog)
    assert words in said
    assert not FLAG.search(said)


def test_the_users_own_text_is_left_alone() -> None:
    with pytest.raises(ValueError, match="column `--scale`"):
        mercer.read(pd.DataFrame({"--scale": [1, None], "b": [4, 2]}), missing="refuse")


def test_no_string_of_the_package_names_a_flag() -> None:
    for path in (ROOT / "python" / "mercer").glob("*.py"):
        nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        strings = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
        assert [text for text in strings if FLAG.search(text)] == [], path.name


def test_no_string_of_the_library_crates_names_a_flag() -> None:
    """No test can provoke every message, so this one looks at the code that could say them."""
    flags = record.read(ROOT / "python/tests/releases/0.1.0/flags.txt")
    names = {flag for listed in flags.values() for flag in listed if flag.startswith("--")}
    # A report's styles have variables such as `--text`, which stand in `var(...)` or before a colon.
    pattern = re.compile(rf"(?<![\w-])(?<!var\()(?:{'|'.join(names)}|--\{{\w*\}})(?![\w:-])")
    found = []
    for crate in ("mercer", "mercer-io", "mercer-py"):
        for path in (ROOT / "crates" / crate / "src").rglob("*.rs"):
            code = (
                ""
                if path.stem == "tests"
                else path.read_text(encoding="utf-8").partition("\n#[cfg(test)]\nmod tests {")[0]
            )
            lines = (line.strip() for line in code.splitlines())
            found += [f"{path.name}: {line}" for line in lines if not line.startswith("//") and pattern.search(line)]
    assert found == []
