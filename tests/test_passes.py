"""The team of workers, and the passes that run on it, against numpy."""

import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numba.core.compiler_lock import global_compiler_lock

from hitgrid import jit
from hitgrid.jit import budget, cores, team, threads
from hitgrid.jit.callbacks import callback
from hitgrid.jit.primitives import caller_of


@jit.parallel(8)
def visit(chunk, visits, faulty):
    for row in range(chunk.start, chunk.stop):
        if row == faulty:
            raise ZeroDivisionError
        visits[row] += 1
    return chunk.stop - chunk.start


errands = []
run_errand = caller_of(callback("tests.errand", lambda: errands.pop()() if errands else 1))


@jit.parallel(1)
def meet(chunk, has_come):
    """The first chunk ends only once another thread has taken the last, which runs any errand."""
    has_come[chunk.number] = True
    while not chunk.number and not has_come[-1]:
        jit.spend(100)
    return run_errand() if chunk.number == len(has_come) - 1 else 1


@jit.parallel(1)
def never_end(chunk, first):
    while chunk.number >= first:
        jit.spend(100)
    return 0


@jit.kernel
def is_in_a_pass():
    return team.is_in_a_pass()


@pytest.fixture(params=[2, 7])
def workers(request, monkeypatch):
    """However few cores the machine has."""
    before = threads.thread_count()
    with monkeypatch.context() as patch:
        patch.setattr(threads, "usable_cores", lambda: 64)
        jit.set_threads(request.param)
        yield
    jit.set_threads(before)


def check_visits(rows):
    visits = np.zeros(rows, np.int64)
    assert visit(rows, visits, -1) == rows
    assert (visits == 1).all()


@pytest.mark.usefixtures("workers")
class TestOnATeam:
    def test_each_row_is_visited_once(self):
        for rows in (*range(70), 2047, 2048, 2049, 100_003) * 3:
            check_visits(rows)

    def test_a_worker_takes_part(self):
        assert jit.Budget(15).run(meet, 32, np.zeros(32, np.bool_)) == 32

    def test_the_time_in_which_a_worker_compiles_does_not_count(self, monkeypatch):
        skipped, allowed = [], jit.Budget(15)
        monkeypatch.setattr(budget, "monotonic", lambda: time.monotonic() + sum(skipped))

        def compile_for_an_hour():
            with global_compiler_lock:
                deadline = time.time() + 10
                while not allowed._pauses and time.time() < deadline:
                    time.sleep(0.001)
                skipped.append(3600)
            return 1

        errands.append(compile_for_an_hour)
        assert allowed.run(meet, 32, np.zeros(32, np.bool_)) == 32
        assert skipped
        allowed.check()

    def test_callers_that_come_together_each_get_their_own_answer(self):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(check_visits, range(20_000, 20_200)))

    def test_an_error_in_any_chunk_reaches_the_caller_and_spoils_no_later_pass(self):
        for faulty in (0, 150_000, 299_999) * 5:
            with pytest.raises(ZeroDivisionError):
                visit(300_000, np.zeros(300_000, np.int64), faulty)
            check_visits(50_000)

    @pytest.mark.parametrize("first", [0, 31])
    def test_a_budget_stops_the_workers_too(self, first):
        with pytest.raises(jit.OutOfTimeError):
            jit.Budget(0.05).run(never_end, 32, first)
        assert not is_in_a_pass()
        check_visits(50_000)
        assert team._failures.empty()

    @pytest.mark.skipif(sys.platform != "linux", reason="reads a thread's own clock")
    def test_idle_workers_sleep(self):
        check_visits(100_000)
        idle = [thread for thread in threading.enumerate() if thread.name == "hitgrid-team"]
        clocks, deadline = [time.pthread_getcpuclockid(t.ident) for t in idle], time.time() + 30
        assert clocks
        before, after = None, [time.clock_gettime_ns(clock) for clock in clocks]
        while before != after:
            assert time.time() < deadline
            time.sleep(0.1)
            before, after = after, [time.clock_gettime_ns(clock) for clock in clocks]

    @pytest.mark.parametrize("share", [0, 0.001, 0.5, 1])
    def test_the_bulk_steps_equal_numpys(self, share):
        rng = np.random.default_rng(0)
        for rows in 0, 1, 63, 64, 65, 200_001:
            flags, pairs = rng.random(rows) < share, rng.integers(99, size=(rows, 2), dtype="i4")
            np.testing.assert_equal(slots := jit.raised(flags), np.flatnonzero(flags))
            np.testing.assert_equal(jit.chosen(pairs, flags), pairs[flags])
            np.testing.assert_equal(jit.copy_into(np.empty_like(pairs), pairs), pairs)
            for order in slots, rng.permutation(slots):
                jit.raise_flags(codes := np.ones(rows, np.uint8), order, 2)
                np.testing.assert_equal(codes, 1 + 2 * flags)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_has_a_team_of_its_own_and_both_end():
    """A worker that asks for Python's lock during the exit is ended, so none may be in a pass."""
    program = """
import atexit
atexit.register(lambda: print(team._shared[team._WANTED]))
import os, numpy as np
from hitgrid import jit
from hitgrid.jit import team
team.set_team_size(2)
flags = np.ones(10**6, bool)
jit.raised(flags)
child = os.fork()
assert len(jit.raised(flags)) == len(flags)
assert not child or os.waitpid(child, 0)[1] == 0
"""
    printed = subprocess.check_output([sys.executable, "-c", program], timeout=120)
    assert printed.split() == [b"0", b"0"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000\n"}, 8),
        ({"cpu.max": "250000 100000\n"}, 2),
        ({"cpu.max": "50000 100000\n"}, 1),
        ({"cpu.max": "1600000 100000\n"}, 8),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 8),
        ({"cpu/cpu.cfs_quota_us": "300000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 3),
    ],
)
def test_a_containers_quota_bounds_the_cores(files, expected, tmp_path, monkeypatch):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(cores, "_CGROUP", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    assert cores.usable_cores() == expected
