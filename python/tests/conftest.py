"""Small seeded data of every kind, and the command."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest

Labelled = tuple[Any, Any]
Command = Callable[..., str]
# The native command starts far sooner than the package's, which suits tests that run it often.
BINARY = Path(os.environ.get("MERCER_BIN", Path(__file__).parents[2] / "target" / "debug" / "mercer"))


def native(*arguments: object, code: int = 0, folder: Path | None = None) -> str:
    """Run the native command, and give what it printed, or its message if it is meant to fail with this `code`."""
    line = [BINARY, *map(str, arguments)]
    done = subprocess.run(line, cwd=folder, capture_output=True, encoding="utf-8", timeout=300)
    assert done.returncode == code, done.stderr
    return done.stderr if code else done.stdout


@pytest.fixture
def rng() -> np.random.Generator:
    return np.random.default_rng(0)


@pytest.fixture
def bags(rng: np.random.Generator) -> Labelled:
    """Bags of several sizes with the same mean, so that only their spread tells the classes apart."""
    y = np.array(["narrow", "wide"] * 15)
    return [rng.normal(0, 1 if label == "narrow" else 3, (rng.integers(20, 30), 2)) for label in y], y


@pytest.fixture
def command() -> Command:
    """Run the package's `mercer` command, and give what it printed."""

    def run(*arguments: object) -> str:
        done = subprocess.run([sys.executable, "-m", "mercer", *map(str, arguments)], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
