"""Queries change nothing, share a world, and can be stopped at any moment."""

import ctypes
import mmap
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import numpy as np
import pytest

import hitgrid
from hitgrid.jit import Budget, StoppedError
from hitgrid.schema.operations import OPERATIONS
from hitgrid.schema.wire import Format, encode

COUNT, SIDE = 20_000, 50
BALL = {"type": "sphere", "radius": 0.5}
PILL = {"type": "capsule", "radius": 0.3, "half_height": 0.4}
RNG = np.random.default_rng(0)
PLACES = RNG.uniform(0, SIDE, (3, COUNT, 3))
CLOUD = {"type": "hull", "points": RNG.normal(SIDE / 2, 5, (300, 3))}
VIEW = {
    "camera": {"position": [25, 25, -40], "target": [25, 25, 25], "fov_y": 50},
    "viewport": {"width": 100, "height": 100},
}
RAYS = {"origins": PLACES[1], "directions": PLACES[2] - PLACES[1]}
SOME, INSTANTS = PLACES[2, :600], RNG.uniform(1, 2, 600)
SOUP = {"vertices": PLACES[0, :300] / 5, "triangles": np.arange(300).reshape(-1, 3)}
QUERIES = [
    ("info", {}),
    ("objects", {"limit": 300}),
    ("poses", {"volumes": True}),
    ("domains", {}),
    ("meshes", {}),
    ("get_mesh", {"name": "soup"}),
    ("batch", {"calls": [{"collisions": {}}, {"raycast": RAYS}]}),
    ("collisions", {"contacts": True}),
    ("collisions", {"margin": 0.3}),
    ("pick", VIEW | {"mouse": {"x": 50, "y": 50}, "max_hits": 20, "at_tick": 1}),
    ("raycast", RAYS),
    ("raycast", RAYS | {"at_tick": 1}),
    ("nearest", {"point": [99, 0, 0], "k": 2000}),
    ("distance", {"a": np.arange(COUNT // 2), "b": np.arange(COUNT), "at_tick": 1.5}),
    ("select", VIEW | {"rect": {"x": 20, "y": 20, "width": 50, "height": 50}}),
    ("overlap", {"shape": CLOUD, "contacts": True}),
    ("sweep", {"shape": CLOUD, "position": [-70, 0, 0], "translation": [99, 0, 0]}),
    ("overlap", {"shape": CLOUD, "at_tick": 1.5}),
    ("raycast", {"origins": [[0, 0, 0]], "directions": SOME, "max_hits": 9, "at_tick": INSTANTS}),
    ("sweep_many", {"shape": PILL, "positions": SOME, "translations": SOME / 9, "at_tick": 1.5}),
    ("overlap_many", {"shape": PILL, "positions": SOME, "at_tick": INSTANTS}),
    ("check", {"ids": [0, 1, 2], "positions": SOME, "distances": True}),
    ("nearest_many", {"points": 1.2 * SOME, "signed": True}),
]
WRITES = [
    ("update", {"move": {"ids": np.arange(COUNT), "positions": PLACES[1]}}),
    ("tick", {"update": {"move": {"ids": np.arange(COUNT), "positions": PLACES[2]}}}),
    ("put_mesh", {"name": "soup"} | SOUP),
    ("delete_mesh", {"name": "spare"}),
    ("configure", {"margin": 0.1}),
    ("import_file", {"file": b"v 0 0 0\nv 9 0 0\nv 0 9 0\nf 1 2 3\n"}),
]


def built():
    world, ids = hitgrid.World(history=3), np.arange(COUNT)
    world._engine.state.facts.epoch = "epoch"
    for name in "soup", "spare":
        world.put_mesh(name, **SOUP)
    spawn = [
        {"shape": shape, "ids": ids[at::2], "positions": PLACES[0, at::2]}
        for at, shape in enumerate((BALL, PILL))
    ]
    mesh = {"id": "soup", "shape": {"type": "mesh", "mesh": "soup"}}
    world.tick(update={"spawn": spawn, "upsert": [mesh]})
    world.tick(update={"move": {"ids": ids[-99:], "positions": PLACES[1, -99:]}})
    world.update(move={"ids": ids[:99], "positions": PLACES[1, :99]})
    return world


def ask(world, name, fields):
    return encode(getattr(world, name)(**fields), Format.MSGPACK)


@pytest.fixture(scope="module")
def expected():
    world = built()
    return [ask(world, *query) for query in QUERIES]


def test_every_operation_is_covered():
    assert {name for name, _ in QUERIES + WRITES} == OPERATIONS.keys()


@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
def test_queries_run_with_every_column_read_only(expected):
    """Kernels ignore numpy's flag, so the pages themselves are protected: a write would crash."""

    def protected(column):
        if column.dtype.hasobject:
            copy = column.view()
        else:
            copy = np.frombuffer(mmap.mmap(-1, column.nbytes), column.dtype).reshape(column.shape)
            copy[:] = column
            start, size = ctypes.c_void_p(copy.ctypes.data), ctypes.c_size_t(copy.nbytes)
            assert ctypes.CDLL(None).mprotect(start, size, mmap.PROT_READ) == 0
        copy.flags.writeable = not column.dtype.hasobject  # the flag would make kernels recompile
        return copy

    world = built()
    table = world._engine.state.table
    table.show({name: protected(column) for name, column in table.columns.items()})
    assert [ask(world, *query) for query in QUERIES] == expected


def test_queries_on_many_threads_give_the_answers_of_one(expected):
    world = built()
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda query: ask(world, *query), QUERIES * 2)) == expected * 2


def test_a_write_waits_for_running_queries_and_later_ones_wait_for_it(monkeypatch):
    world, entered, release = hitgrid.World(), threading.Barrier(3), threading.Event()
    state = world._engine.state
    view = state.view

    def held_view(instant):
        if not release.is_set():
            entered.wait(60)  # which takes both queries at once
            assert release.wait(60)
        return view(instant)

    monkeypatch.setattr(state, "view", held_view)
    with ThreadPoolExecutor(4) as pool:
        early = [pool.submit(world.overlap, shape=BALL) for _ in range(2)]
        entered.wait(60)
        write = pool.submit(world.update, upsert=[{"id": 1, "shape": BALL}])
        while world._engine.lock.acquire(blocking=False):
            world._engine.lock.release()
        late = pool.submit(world.overlap, shape=BALL)
        assert not write.done()
        release.set()
        assert [query.result().ids.tolist() for query in (*early, late)] == [[], [], [1]]


@contextmanager
def alarm(seconds, handler):
    earlier = signal.signal(signal.SIGALRM, handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)


def interrupted(work, seconds):
    with alarm(seconds, signal.default_int_handler):
        return work()


def cancelled(work, seconds):
    budget = Budget()
    with alarm(seconds, lambda *_: budget.cancel()):
        return budget.run(work)


def timed_out(work, seconds):
    return Budget(seconds).run(work)


def tried_briefly(work, seconds):
    return Budget(seconds, is_brief=True).run(work)


STOPS = [interrupted, cancelled, timed_out, tried_briefly]
needs_alarms = pytest.mark.skipif(sys.platform == "win32", reason="needs setitimer")


@needs_alarms
@pytest.mark.parametrize("stop", STOPS)
def test_a_query_that_is_stopped_at_a_random_moment_does_no_harm(stop, expected):
    world, rng, stopped = built(), np.random.default_rng(1), 0
    for (name, fields), right in zip(QUERIES, expected, strict=True):
        for seconds in 10 ** rng.uniform(-5, -1.5, 3):
            if rng.random() < 0.3 and name != "info":
                world._engine.state.drop_index()
            try:
                stop(lambda: ask(world, name, fields), seconds)  # noqa: B023
            except (KeyboardInterrupt, StoppedError):
                stopped += 1
        assert name == "domains" or ask(world, name, fields) == right
        world._engine.state.validate()
    assert stopped
    assert ask(world, *WRITES[1]) == ask(built(), *WRITES[1])


@needs_alarms
@pytest.mark.parametrize("stop", STOPS)
def test_a_write_that_is_stopped_at_a_random_moment_is_whole_or_absent(stop):
    world, twin, rng, stopped = built(), built(), np.random.default_rng(2), 0
    for name, fields in WRITES:
        version, seconds = world.info().version, 1e-5
        while world.info().version == version:
            with suppress(KeyboardInterrupt, StoppedError):
                (stop if seconds < 0.1 else timed_out)(lambda: ask(world, name, fields), seconds)  # noqa: B023
            stopped += world.info().version == version
            seconds *= rng.uniform(1, 6)
        ask(twin, name, fields)
        assert ask(world, "tick", {}) == ask(twin, "tick", {})
        world._engine.state.validate()
    assert stopped


@needs_alarms
@pytest.mark.parametrize("stop", STOPS)
def test_a_query_that_would_take_hours_is_stopped(stop):
    """Rays along the axis of a stack of fans meet every triangle of each."""
    world, angles = hitgrid.World(), np.linspace(0, 6, 20_000)
    rim = np.column_stack((np.cos(angles), np.sin(angles), 0 * angles))
    spokes = np.arange(1, len(rim))
    fan = {
        "vertices": np.vstack(([0, 0, 0], rim)),
        "triangles": np.c_[0 * spokes, spokes, spokes + 1],
    }
    world.put_mesh("fan", **fan)
    turns = np.random.default_rng(0).normal(size=(1000, 4)) * (0, 0, 1, 1)
    stack = {"shape": {"type": "mesh", "mesh": "fan"}, "ids": range(1000), "rotations": turns}
    world.update(spawn=[stack])
    rays = {"origins": [[0, 0, -1]] * 5000, "directions": [[0, 0, 1]] * 5000}
    with pytest.raises((KeyboardInterrupt, StoppedError)):
        stop(lambda: world.raycast(**rays), 0.1)
    assert world.raycast(origins=[[0.5, 0, -1]], directions=[[0, 0, 1]]).distances == pytest.approx(
        [1]
    )


@pytest.mark.parametrize(
    ("outer", "step", "inner"), [("tick", "moment", "info"), ("overlap", "view", "tick")]
)
def test_a_call_from_a_signal_handler_is_refused_and_spoils_nothing(
    monkeypatch, outer, step, inner
):
    world, refusals = hitgrid.World(history=1), []
    world.update(spawn=[{"shape": BALL, "ids": [1, 2]}])
    original = getattr(world._engine.state, step)

    def handle(*_):
        with pytest.raises(hitgrid.ConflictError, match="signal handler") as refusal:
            getattr(world, inner)()
        refusals.append(refusal)

    def signalled(*arguments):
        signal.raise_signal(signal.SIGINT)
        return original(*arguments)

    earlier = signal.signal(signal.SIGINT, handle)
    try:
        with monkeypatch.context() as patch:
            patch.setattr(world._engine.state, step, signalled)
            getattr(world, outer)(**({"shape": BALL} if outer == "overlap" else {}))
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert len(refusals) == 1
    assert world.tick().pairs.tolist() == [[1, 2]]
