"""Handing the core's jobs to a Dask client, or to an executor of `concurrent.futures`.

The core cuts its work into *parts*, which are bytes, and *jobs*, each a list of indices into the parts. Several jobs
may share a part, such as a block of bags.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from mercer import _core

#: A finished job's number and result, or `None` while there is none.
Results = Iterator[tuple[int, bytes] | None]
#: What the core calls with its parts and jobs.
JobRunner = Callable[[list[bytes], list[list[int]]], Results]

#: The seconds between chances for the core to stop.
_POLL_INTERVAL = 0.05


def job_runner(executor: Any) -> JobRunner | None:
    """What the core calls to have jobs done by `executor`."""
    if executor is None:
        return None
    if not callable(getattr(executor, "submit", None)):
        raise TypeError(f"executor must be a Dask client or a concurrent.futures executor, not {executor!r}")
    return partial(_run_jobs, executor)


def _perform(*parts: bytes) -> bytes:
    return _core.perform(list(parts))


def _run_jobs(executor: Any, parts: list[bytes], jobs: list[list[int]]) -> Results:
    """Submit the jobs, and yield them as they finish. Closing this cancels those that are not done."""
    if isinstance(executor, Executor):
        submit = executor.submit
        shared_parts = parts
    else:
        # A part is a task, so it is sent once and Dask can make it again. Scattered data dies with its worker.
        submit = partial(executor.submit, pure=False)
        shared_parts = [submit(bytes, part) for part in parts]
    finished: SimpleQueue[int] = SimpleQueue()
    pending: dict[int, Any] = {}
    try:
        for number, job in enumerate(jobs):
            pending[number] = submit(_perform, *(shared_parts[index] for index in job))
            pending[number].add_done_callback(lambda _, number=number: finished.put(number))
        while pending:
            try:
                number = finished.get(timeout=_POLL_INTERVAL)
            except Empty:
                yield None
            else:
                yield number, pending.pop(number).result()
    finally:
        for future in pending.values():
            future.cancel()
