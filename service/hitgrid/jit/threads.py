"""Runs long searches over a range in chunks, on several Python threads, under the call's budget.

Numba's own `parallel=True` aborts the process when two threads enter it at once.
"""

import os
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import TypeVar

from hitgrid.jit.budget import Budget, current_budget
from hitgrid.jit.cores import usable_cores
from hitgrid.jit.team import set_team_size

Result = TypeVar("Result")


class _Pool:
    def __init__(self) -> None:
        wanted = os.environ.get("HITGRID_THREADS", "")
        self.resize(int(wanted) if wanted.isdecimal() else usable_cores())

    def resize(self, threads: int) -> None:
        self.threads = max(threads, 1)
        self.helpers = ThreadPoolExecutor(max(threads - 1, 1), "hitgrid-kernel")
        set_team_size(min(self.threads, usable_cores()))  # its polling would only be in the way


_pool = _Pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _pool.resize(_pool.threads))


def set_threads(threads: int) -> None:
    """Bound the threads that one call uses, the caller's included."""
    _pool.resize(threads)


def thread_count() -> int:
    """The most threads that one call may use."""
    return _pool.threads


def hand_over(pool: Executor, work: Callable[[], Result], job: Future[Result]) -> None:
    """Have a pool do some work, unless `job` is cancelled first.

    The caller makes the job, since a pool that cannot start a thread raises with the work queued.
    """

    def run() -> None:
        if job.set_running_or_notify_cancel():
            try:
                job.set_result(work())
            except BaseException as error:  # noqa: BLE001 - raised again by whoever waits
                job.set_exception(error)

    pool.submit(run)


def in_chunks(work: Callable[[int, int], Result], count: int, grain: int) -> list[Result]:
    """The results of `work(start, stop)` over `range(count)`, in order.

    `grain` is the least number of items that is worth waking a thread for. Whatever is raised, no
    chunk is still running when this ends.
    """
    chunks = min(_pool.threads, count // grain)
    if chunks <= 1 or ((budget := current_budget()) and budget.is_brief):
        return [work(0, count)]
    first, *rest = pairwise(count * chunk // chunks for chunk in range(chunks + 1))
    jobs, helpers = [Future[Result]() for _ in rest], Budget(parent=budget)
    try:
        with suppress(RuntimeError):  # there is no memory for a thread, so this one does it all
            for job, bounds in zip(jobs, rest, strict=True):
                hand_over(_pool.helpers, partial(helpers.run, work, *bounds), job)
        results = [work(*first)]
        for job, bounds in zip(jobs, rest, strict=True):
            # The helpers may be busy with another world; this one does not queue behind it.
            results.append(work(*bounds) if job.cancel() else job.result())
    except BaseException:
        helpers.cancel()
        wait([job for job in jobs if not job.cancel()])
        raise
    return results
