"""Timing of calls and of whole commands."""

from __future__ import annotations

import os
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


def best(work: Callable[[], T], repeats: int = 3) -> tuple[float, T]:
    """The least seconds of several runs, and the last result. A run of over five seconds is not repeated."""
    times = []
    while True:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
        if len(times) == repeats or times[-1] > 5:
            return min(times), result


def peak_megabytes(command: Sequence[str | Path]) -> float:
    """Runs a command and gives its peak resident memory, as Linux reports it while the command runs."""
    process, peak = subprocess.Popen(command, stdout=subprocess.DEVNULL), 0.0
    while process.poll() is None:
        lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
        peak = max([peak, *(int(line.split()[1]) / 1024 for line in lines if line.startswith("VmHWM"))])
        time.sleep(0.01)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return peak


def cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0))
