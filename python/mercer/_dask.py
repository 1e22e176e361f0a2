"""Handing the core's jobs to a Dask client, or to an executor of `concurrent.futures`."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from mercer import _core

#: A finished job's number and result, or `None` while there is none.
Results = Iterator[tuple[int, bytes] | None]

#: The seconds between chances for the core to stop.
_TICK = 0.05


def spreader(executor: Any) -> Callable[[list[bytes], list[list[int]]], Results] | None:
    """What the core calls to have jobs done by `executor`."""
    if executor is None:
        return None
    if not callable(getattr(executor, "submit", None)):
        raise TypeError(f"executor must be a Dask client or a concurrent.futures executor, not {executor!r}")
    return partial(_spread, executor)


def _perform(*parts: bytes) -> bytes:
    return _core.perform(list(parts))


def _spread(executor: Any, parts: list[bytes], jobs: list[list[int]]) -> Results:
    """Run the jobs, each of which lists places in `parts`. Closing this cancels those that are not done."""
    if isinstance(executor, Executor):
        submit, shared = executor.submit, parts
    else:
        # A part is a task, so it is sent once and Dask can make it again. Scattered data dies with its worker.
        submit = partial(executor.submit, pure=False)
        shared = [submit(bytes, part) for part in parts]
    finished: SimpleQueue[int] = SimpleQueue()
    pending: dict[int, Any] = {}
    try:
        for number, job in enumerate(jobs):
            pending[number] = submit(_perform, *(shared[place] for place in job))
            pending[number].add_done_callback(lambda _, number=number: finished.put(number))
        while pending:
            try:
                number = finished.get(timeout=_TICK)
            except Empty:
                yield None
            else:
                yield number, pending.pop(number).result()
    finally:
        for future in pending.values():
            future.cancel()
