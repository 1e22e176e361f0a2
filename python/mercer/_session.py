"""What a call into the core takes beside data: choices, resources, and a listener for progress and warnings."""

import logging
import os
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
from mercer._dask import job_runner

#: Work that ends within this many seconds shows no progress.
_PATIENCE = 1.0
#: The characters of a full progress bar.
_BAR_WIDTH = 24


class MercerWarning(UserWarning):
    """The result may not be what you want. The message names a cure.

    Examples
    --------
    To stop at the first one:

    >>> import warnings
    >>> import numpy as np
    >>> import mercer
    >>> rng = np.random.default_rng(0)
    >>> bags = [rng.normal(size=(size, 2)) for size in [20, 60] * 10]
    >>> with warnings.catch_warnings(action="error", category=mercer.MercerWarning):  # doctest: +ELLIPSIS
    ...     mercer.Classifier().fit(bags, ["few", "many"] * 10)
    Traceback (most recent call last):
    mercer.MercerWarning: [size] ...
    """


class StallWarning(MercerWarning, ConvergenceWarning):
    """A solver stopped before it reached its tolerance."""


@dataclass(kw_only=True)
class Choices:
    """The core's options. `None` leaves the core's default, which is often to choose from the data."""

    embedding: str | None = None
    kernel: str | None = None
    learner: str | None = None
    task: str | None = None
    scale: str | None = None
    class_weights: list[tuple[str, float]] | None = None
    metric: str | None = None
    positive: str | None = None
    rank: str | None = None
    search: bool | None = None
    folds: int | None = None
    calibrate: bool | None = None
    precision: str | None = None
    seed: int | None = None
    describes_by_views: bool = False


def warn(message: str, category: type[Warning] = MercerWarning) -> None:
    """Warn, and point at the first caller outside this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_globals.get("__package__") in (__package__, "contextlib"):
        frame = frame.f_back
        level += 1
    warnings.warn(message, category, stacklevel=level)


class Listener:
    """Turns what the core says into warnings, log records and a line of progress."""

    def __init__(self, verbose: bool | None) -> None:
        self.verbose = _is_interactive() if verbose is None else bool(verbose)
        self.stalled = False
        self._started = time.monotonic()
        self._line = ""
        self._warnings: set[str] = set()

    def progress(self, stage: str, fraction: float) -> None:
        if self.verbose and time.monotonic() - self._started > _PATIENCE:
            bar = "#" * round(_BAR_WIDTH * fraction)
            self._draw(f"[{bar:<{_BAR_WIDTH}}] {fraction:4.0%} {stage}")

    def note(self, message: str) -> None:
        logging.getLogger("mercer").info(message)
        if self.verbose:
            self.clear()
            print(f"mercer: {message}", file=sys.stderr)

    def warn(self, message: str) -> None:
        # Several views of the same examples may each find the same fault.
        if message not in self._warnings:
            self._warnings.add(message)
            self.clear()
            warn(message)

    def stall(self, message: str) -> None:
        self.clear()
        self.stalled = True
        warn(message, StallWarning)

    def clear(self) -> None:
        self._draw("")

    def _draw(self, line: str) -> None:
        """Write over the last line. Spaces cover what a shorter line would leave of it."""
        if line != self._line:
            print("\r" + line.ljust(len(self._line)), end="" if line else "\r", file=sys.stderr, flush=True)
            self._line = line


def _is_interactive() -> bool:
    """Whether standard error is a terminal or a notebook's cell."""
    return sys.stderr is not None and (type(sys.stderr).__module__.startswith("ipykernel") or sys.stderr.isatty())


@contextmanager
def open_session(
    listener: Listener,
    *,
    n_jobs: int | None = None,
    memory: int | str | None = None,
    device: str = "auto",
    executor: Any = None,
) -> Iterator[_core.Session]:
    """The resources for some calls into the core."""
    device = str(device)
    try:
        yield _core.Session(_threads(n_jobs), _memory_bytes(memory), device, listener, job_runner(executor))
    finally:
        listener.clear()


def _threads(n_jobs: int | None) -> int | None:
    """The number of threads by scikit-learn's convention, or `None` for one a core."""
    if n_jobs is None:
        # joblib sets this in its workers, so that together they use each core once.
        limit = os.environ.get("OMP_NUM_THREADS", "")
        return int(limit) if limit.isdecimal() and int(limit) > 0 else None
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be a number of threads, or -1 for all cores, not {n_jobs!r}")
    if n_jobs == -1:
        return None
    if n_jobs < 0:
        # -2 spares one core, -3 spares two, and so on.
        return max(1, (os.cpu_count() or 1) + 1 + n_jobs)
    return n_jobs


def _memory_bytes(memory: int | str | None) -> int | None:
    if memory is None:
        return None
    try:
        return _core.parse_memory(str(memory))
    except ValueError:
        message = f"memory must be a number of bytes, or a size such as '500M' or '2G', not {memory!r}"
        raise ValueError(message) from None


def whole_number(name: str, value: Any) -> int:
    """The value of a parameter that counts something. The core holds it in 64 bits."""
    if not isinstance(value, Integral) or not 0 <= int(value) < 2**64:
        raise ValueError(f"{name} must be a whole number from 0 up, not {value!r}")
    return int(value)


def seed(random_state: Any) -> int | None:
    """The core's seed. `None` is the command's default seed, so results always repeat."""
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(4), "little")
    return None if random_state is None else whole_number("random_state", random_state)
