"""Timing of calls and of whole commands."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple, TypeVar

T = TypeVar("T")
# A child's peak memory starts from its parent's, so a small process stands between a benchmark and its command.
WATCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), file=sys.stderr)
sys.exit(status != 0)
"""


def best(work: Callable[[], T], repeats: int = 3) -> tuple[float, T]:
    """The least seconds of several runs, and the last result. A run of over five seconds is not repeated."""
    times = []
    while True:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
        if len(times) == repeats or times[-1] > 5:
            return min(times), result


class Measured(NamedTuple):
    """What a command took, and what it printed."""

    seconds: float
    megabytes: float
    output: str


def measure(*command: object) -> Measured:
    """Runs a command to its end."""
    done = subprocess.run([sys.executable, "-S", "-c", WATCHER, *map(str, command)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    seconds, megabytes = map(float, done.stderr.split()[-2:])
    return Measured(seconds, megabytes, done.stdout)


def cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0))
