"""`at_tick`, against a second world that was stopped at that tick."""

import gc
import tracemalloc

import numpy as np
import pytest
from oracle.meshes import STOCK, block, torus

import hitgrid

from .examples import pick_centre, sphere, world_of
from .scenes import ALL_KINDS, Play, Scene

BALL = {"type": "sphere", "radius": 0.5}


class Recording:
    """A world, and the writes from which it can be made again."""

    def __init__(self, **settings):
        self.world, self.writes, self.answers = hitgrid.World(**settings), [], {}
        rng = np.random.default_rng(0)
        self.rays = {
            "origins": rng.uniform(-9, 9, (300, 3)),
            "directions": rng.normal(size=(300, 3)),
        }

    def write(self, method, *args, **request):
        self.writes.append((method, args, request))
        return getattr(self.world, method)(*args, **request)

    def ask(self, world, **when):
        rays = world.raycast(**self.rays, **when, mask=3, exclude=[3, 5])
        ids = [None if key == -1 else key for key in rays.ids.tolist()]
        pick = pick_centre(world, max_hits=9, radius=2, inside="exit", **when)
        return ids, rays.distances.tolist(), rays.triangles.tolist(), pick

    def stopped_at(self, tick):
        if tick not in self.answers:
            second, writes = hitgrid.World(), iter(self.writes)
            while second.info().tick < tick:
                method, args, request = next(writes)
                getattr(second, method)(*args, **request)
            self.answers[tick] = self.ask(second)
        return self.answers[tick]

    def check(self, *ticks):
        present = self.ask(self.world)
        for tick in ticks:
            assert self.ask(self.world, at_tick=tick) == self.stopped_at(tick), tick
        assert self.ask(self.world) == present


@pytest.mark.parametrize(
    ("ids", "objects", "domain_size"), [("dense", 8, None), ("mixed", 250, 0.7)]
)
def test_random_histories(ids, objects, domain_size):
    scene = Scene(distorted=True, kinds=ALL_KINDS, volumes=("exact", "aabb", "hull"))
    play, kept = Play(scene, 4, ids), Recording(history=4, domain_size=domain_size)
    model, names = play.twin.model, list(STOCK)
    for name in names:
        kept.write("put_mesh", name, **STOCK[name])

    def update(**parts):
        model.update(**parts)
        kept.write("update", **parts)

    update(**play.upsert(objects))
    for tick in range(1, 15):
        for _ in range(tick % 4):
            update(**play.any_update())
        update(
            patch=[{"id": key, "data": [tick]} for key in list(model.bodies)[:: 1 + tick % 2 * 19]]
        )
        with pytest.raises(hitgrid.InvalidInputError):
            kept.world.tick(
                update=play.remove() | play.spawn(20 * tick) | {"patch": [{"id": "none"}]}
            )
        kept.check(*range(max(tick - 5, 1), tick))
        if tick % 3 == 0:
            kept.write("put_mesh", names[tick % 4], **STOCK[names[(tick + 1) % 4]])
        model.tick(dt=0.5)
        kept.write("tick", dt=0.5)
        kept.check(tick)
    assert len({key for answer in kept.answers.values() for key in answer[0]}) > 20


@pytest.mark.parametrize(("rows", "writes"), [(1, 150), (2400, 3), (20_000, 1)])
def test_few_and_many_changes_in_a_growing_world(rows, writes):
    kept, rng = Recording(history=3), np.random.default_rng(1)

    def spawn(ids):
        return [{"shape": BALL, "ids": ids, "positions": rng.uniform(-30, 30, (len(ids), 3))}]

    kept.write("tick", update={"spawn": spawn(np.arange(20_000))})
    for tick in range(2, 6):
        for _ in range(writes):
            ids = rng.choice(20_000, rows, replace=False)
            kept.write("update", move={"ids": ids, "positions": rng.uniform(-9, 9, (rows, 3))})
        kept.write("tick", update={"spawn": spawn(np.arange(4000) + 20_000 * tick)})
    kept.check(4, 2, 3, 5, 2)
    kept.write("update", move={"ids": ids, "positions": rng.uniform(-20, 20, (rows, 3))})
    kept.check(2, 5)
    kept.write("tick", update={"spawn": spawn(np.arange(30_000) + 10**6)})
    kept.check(3, 5)


@pytest.mark.parametrize("key", [7, "seven"])
def test_an_id_outlives_its_object_for_as_long_as_its_ticks_are_kept(key):
    world, expected = hitgrid.World(history=2), {}
    for tick in range(1, 13):
        name = key if tick % 4 == 1 else 100 + tick
        gone = [item.id for item in world.objects().objects]
        world.tick(update={"remove": gone, "upsert": [sphere(name, (0, 0, 5 + tick), data=tick)]})
        world.update(upsert=[sphere(f"brief {tick}", (0, 0, 3))])
        expected[tick] = name, tick, 4 + tick, 2 * tick - 1
        for past in range(max(tick - 2, 1), tick + 1):
            hit = pick_centre(world, at_tick=past)
            assert (hit.id, hit.data, hit.distance, hit.version) == expected[past]


def test_a_deleted_mesh_is_still_hit_in_the_past():
    world = hitgrid.World(history=1)
    world.put_mesh("crate", **block((-1, -1, 4), (1, 2, 6)))
    world.tick(update={"upsert": [{"id": 1, "shape": {"type": "mesh", "mesh": "crate"}}]})
    world.update(remove=[1])
    world.delete_mesh("crate")
    gc.collect()
    for _ in range(20):  # these would take over its memory
        world.put_mesh("other", **block((-1, -1, 8), (1, 2, 9)))
    assert (pick_centre(world).id, pick_centre(world, at_tick=1).distance) == (None, 4)


def test_a_tick_that_is_not_kept_is_refused_with_those_that_are():
    world = world_of(sphere(1, (0, 0, 5)))

    def refused(tick, words):
        with pytest.raises(hitgrid.InvalidInputError, match=words):
            pick_centre(world, at_tick=tick)

    world.tick()
    refused(1, "the world's `history` is set")
    for history, ticks, kept in [(3, 6, "4 to 7"), (1, 0, "6 to 7"), (5, 2, "6 to 9")]:
        world.configure(history=history, margin=history)
        for _ in range(ticks):
            world.tick()
        first, last = map(int, kept.split(" to "))
        for tick in (*range(1, first), last + 1):  # some were looked at while they were kept
            refused(tick, kept)
        assert pick_centre(world, at_tick=first).id == 1
    world.configure(history=0)
    refused(9, "no tick is kept")


def growth(step, count):
    """The bytes that stay allocated after some steps."""
    step(0)
    tracemalloc.start()
    try:
        for number in range(1, count):
            step(number)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()


def test_a_write_after_a_look_back_does_not_change_the_past():
    world = world_of(sphere(1, (0, 0, 5)), sphere(2, (9, 0, 0)), history=1)
    world.tick()
    for key in (2, 1):
        world.update(patch=[{"id": key, "position": [0, 0, 3]}])
        hit = pick_centre(world, at_tick=1)
        assert (hit.id, hit.distance) == (1, 4)


def test_memory_is_bounded_in_a_world_that_is_written_but_never_ticked():
    world, ids = hitgrid.World(history=5), np.arange(1000)
    places = np.add(np.outer(ids, [0, 0, 2]), (0, 0, 5))
    world.tick(update={"spawn": [{"shape": BALL, "ids": ids, "positions": places}]})

    def step(number):
        moves = {"ids": ids[:100], "positions": places[:100] + number + 1}
        world.update(move=moves, patch=[{"id": 0, "data": [number, "x" * 4000]}])

    assert growth(step, 300) < 400_000  # all the old positions would be 720,000
    hit = pick_centre(world, at_tick=1)
    assert (hit.distance, hit.data) == (4.5, None)


@pytest.mark.parametrize("load", ["data", "meshes"])
def test_all_that_history_holds_counts_against_its_limit(load):
    world = hitgrid.World(history=1000, limits=hitgrid.Limits(max_history_bytes=1 << 20))
    world.put_mesh("ring", **(ring := torus(around=40, across=20)))
    world.update(spawn=[{"shape": {"type": "mesh", "mesh": "ring"}, "ids": range(30), "group": 1}])

    def step(number):
        if load == "meshes":
            world.put_mesh("ring", **ring)
        else:
            world.update(patch=[{"id": key, "data": [number, "x" * 4000]} for key in range(30)])
        world.tick()

    assert growth(step, 50) < 2 << 20
    with pytest.raises(hitgrid.InvalidInputError, match="to 50 are"):
        pick_centre(world, at_tick=1)


def test_looking_back_keeps_within_the_limit_too():
    world = hitgrid.World(history=1000, limits=hitgrid.Limits(max_history_bytes=1 << 20))
    places = np.add(np.outer(np.arange(20_000), [0, 0, 2]), (0, 0, 5))
    world.update(spawn=[{"shape": BALL, "ids": np.arange(20_000), "positions": places}])
    for tick in range(1, 42):
        world.tick(update={"move": {"ids": [0], "positions": [[0, 0, 5 + tick * 1e-6]]}})
    world.update(move={"ids": np.arange(2400), "positions": places[:2400]})  # on every way back

    def step(number):
        hit = pick_centre(world, at_tick=40 - number)
        assert hit.distance == pytest.approx(4.5 + (40 - number) * 1e-6, abs=1e-9)

    assert growth(step, 40) < 1 << 20
    world.update(patch=[{"id": 0, "pickable": False}])
    assert pick_centre(world, at_tick=1).id == 0
