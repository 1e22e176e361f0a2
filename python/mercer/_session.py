"""What a call into the core takes beside data: choices, threads, memory, and someone to tell how it is going."""

import logging
import os
import re
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Integral
from types import FrameType
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from mercer import _core
from mercer._dask import spreader

# Work that ends within this many seconds shows no progress.
_PATIENCE = 1.0


class MercerWarning(UserWarning):
    """The result may not be what you want. The message names a cure."""


class StallWarning(MercerWarning, ConvergenceWarning):
    """A solver stopped before it reached its tolerance."""


@dataclass(kw_only=True)
class Choices:
    """The core's options. `None` leaves a choice to the data."""

    embedding: str | None = None
    kernel: str | None = None
    learner: str | None = None
    task: str | None = None
    scale: str | None = None
    class_weights: list[tuple[str, float]] | None = None
    rank: str = "exact"
    search: bool = True
    folds: int = 5
    calibrate: bool = False
    precision: str = "single"
    seed: int = 0


def warn(message: str, category: type[Warning] = MercerWarning) -> None:
    """Warn, and point at the first caller outside this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_globals.get("__package__") in (__package__, "contextlib"):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


class Listener:
    """Turns the core's news into warnings, log records and a line of progress."""

    def __init__(self, verbose: bool | None) -> None:
        self.shows = _is_watched() if verbose is None else bool(verbose)
        self.stalled = False
        self._started = time.monotonic()
        self._line = ""

    def progress(self, stage: str, fraction: float) -> None:
        if self.shows and time.monotonic() - self._started > _PATIENCE:
            self._draw(f"[{'#' * round(24 * fraction):<24}] {fraction:4.0%} {stage}")

    def note(self, message: str) -> None:
        logging.getLogger("mercer").info(message)
        if self.shows:
            self.clear()
            print(f"mercer: {message}", file=sys.stderr)

    def warn(self, message: str) -> None:
        self.clear()
        stalled = "solver stalled" in message
        self.stalled |= stalled
        warn(message, StallWarning if stalled else MercerWarning)

    def clear(self) -> None:
        self._draw("")

    def _draw(self, line: str) -> None:
        if line != self._line:
            print("\r" + line.ljust(len(self._line)), end="" if line else "\r", file=sys.stderr, flush=True)
            self._line = line


def _is_watched() -> bool:
    """Whether standard error is a terminal or a notebook's cell."""
    return sys.stderr is not None and (type(sys.stderr).__module__.startswith("ipykernel") or sys.stderr.isatty())


@contextmanager
def session(
    listener: Listener, n_jobs: int | None = None, memory: int | str | None = None, executor: Any = None
) -> Iterator[_core.Session]:
    """The resources for some calls into the core."""
    try:
        yield _core.Session(_threads(n_jobs), budget(memory), listener, spreader(executor))
    finally:
        listener.clear()


def _threads(n_jobs: int | None) -> int | None:
    if n_jobs is None:
        # joblib sets this in its workers, so that together they use each core once.
        limit = os.environ.get("OMP_NUM_THREADS", "")
        return int(limit) if limit.isdecimal() and int(limit) > 0 else None
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be a number of threads, or -1 for all cores, not {n_jobs!r}")
    return None if n_jobs == -1 else max(1, n_jobs if n_jobs > 0 else (os.cpu_count() or 1) + 1 + n_jobs)


def budget(memory: int | str | None) -> int | None:
    """A number of bytes, from that number or from text such as `2G`."""
    if memory is None:
        return None
    size = re.fullmatch(r"(\d+\.?\d*) *([KMGT]?)(?:I?B)?", str(memory).strip().upper())
    if size is None:
        raise ValueError(f"memory must be a number of bytes, or a size such as '500M' or '2G', not {memory!r}")
    return min(int(float(size[1]) * 1024 ** " KMGT".index(size[2] or " ")), sys.maxsize)


def whole(name: str, value: Any) -> int:
    """The value of a parameter that counts something."""
    if not isinstance(value, Integral) or not 0 <= int(value) < 2**64:
        raise ValueError(f"{name} must be a whole number from 0 up, not {value!r}")
    return int(value)


def seed(random_state: Any) -> int:
    """The core's seed. `None` is the command's default, so results always repeat."""
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(4), "little")
    return 0 if random_state is None else whole("random_state", random_state)
