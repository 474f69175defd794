"""Hitgrid against itself: awkward layouts beside the even swarm, and queries beside a pick."""

from itertools import cycle

import numpy as np
import ours
import scenes
from timing import Contender, race

COUNT = 100_000
SWARM = scenes.swarm(COUNT)
rng = np.random.default_rng(5)


def _ticking(scene, ids=None, order=slice(None), patch=None) -> Contender:
    ids = np.arange(len(scene.centres)) if ids is None else ids
    world, moved = ours.world_of(scene, ids), ids[: scene.movers][order]
    world.update(patch=patch)
    moved = moved.tolist() if moved.dtype.kind == "U" else moved
    return Contender(
        lambda centres: world.tick(update={"move": {"ids": moved, "positions": centres}}),
        scenes.walk(scene.centres[: scene.movers][order]),
    )


def _with_bullets(count: int, step: float) -> Contender:
    """Each flies `step` a tick, in a new direction."""
    world, ids = ours.world_of(SWARM), np.arange(COUNT + count)
    bullets = {"shape": {"type": "sphere", "radius": 0.01}, "fast": True, "ids": ids[COUNT:]}
    world.update(spawn=[bullets | {"positions": (at := rng.uniform(30, 130, (count, 3)))}])

    def frames(at):
        for centres in scenes.walk(SWARM.centres):
            heading = rng.normal(size=(count, 3)) + (80 - at) / 80  # homewards, so that they stay
            at = at + step * heading / np.linalg.norm(heading, axis=1, keepdims=True)
            yield np.vstack((centres, at))

    return Contender(
        lambda at: world.tick(update={"move": {"ids": ids, "positions": at}}), frames(at)
    )


def layouts() -> dict[str, Contender]:
    sparse, shuffled = rng.choice(2**53, COUNT, replace=False), rng.permutation(COUNT)
    groups = [{"id": at, "group": at // 4} for at in range(COUNT)]
    lists = [{"id": at, "ignore": [at ^ 1, at ^ 2, at ^ 3]} for at in range(COUNT)]
    layouts = (
        scenes.flat,
        scenes.line,
        scenes.islands,
        scenes.lattice,
        scenes.on_a_floor,
        scenes.with_rods,
    )
    return {
        "even swarm": _ticking(SWARM),
        **{layout.__name__.replace("_", " "): _ticking(layout(COUNT)) for layout in layouts},
        "sparse ids, in another order": _ticking(SWARM, sparse, shuffled),
        "string ids, in another order": _ticking(SWARM, np.char.mod("fish-%x", sparse), shuffled),
        "in groups of four": _ticking(SWARM, patch=groups),
        "each ignoring three": _ticking(SWARM, patch=lists),
        "and 1,000 bullets, 1 a tick": _with_bullets(1000, 1.0),
        "and 1,000 bullets, 10 a tick": _with_bullets(1000, 10.0),
    }


def _points():
    while True:
        yield rng.uniform(0, SWARM.centres.max(), 3).tolist()


def _after_small_updates(world):
    for point in _points():
        world.update(
            move={
                "ids": rng.choice(COUNT, 10, replace=False),
                "positions": rng.uniform(0, 150, (10, 3)),
            }
        )
        yield point


def _with_history(movers: int):
    world, ids = ours.world_of(SWARM, history=16), np.arange(movers)
    for _, centres in zip(range(20), scenes.walk(SWARM.centres[:movers]), strict=False):
        world.tick(update={"move": {"ids": ids, "positions": centres}})
    return world


def queries() -> dict[str, Contender]:
    camera, still, busy = ours.camera_on(SWARM), ours.world_of(SWARM), ours.world_of(SWARM)
    busy.tick()
    mice = cycle({"x": x, "y": y} for x, y in rng.uniform(0, 1080, (5000, 2)).tolist())

    def picks(world, **options) -> Contender:
        return Contender(
            lambda m: world.pick(camera=camera, viewport=ours.VIEWPORT, mouse=m, **options), mice
        )

    found = {"pick": picks(still)}
    for name, world, inputs in (
        ("", still, _points()),
        (" after an update", busy, _after_small_updates(busy)),
    ):
        found[f"nearest{name}"] = Contender(lambda at, w=world: w.nearest(point=at), inputs)
        found[f"overlap{name}"] = Contender(
            lambda at, w=world: w.overlap(shape=ours.BALL, position=at), inputs
        )
    for movers in (1000, 10_000, COUNT):
        found[f"pick 10 ticks back, {movers:,} moving"] = picks(_with_history(movers), at_tick=10)
    return found


def report(contenders: dict[str, Contender], steps: int) -> None:
    timings = race(contenders, steps)
    first = next(iter(timings.values())).milliseconds
    for name, (milliseconds, _) in timings.items():
        print(f"| {name:<36} | {milliseconds:8.3f} ms | {milliseconds / first:4.1f} |", flush=True)


if __name__ == "__main__":
    report(layouts(), 60)
    print()
    report(queries(), 1000)
