"""What a pick with a `radius` costs, beside a plain one, among 100,000 objects.

`python loadtest/hovering.py`
"""

from statistics import median
from time import process_time

import numpy as np
import ours
import scenes
from calls import seconds

import hitgrid.world

RADIUS, ROUNDS, CLICKS = 32, 21, 100


def layouts():
    """Each with the share of the window in which the mouse hovers."""
    scene = scenes.swarm(100_000)
    camera, world = ours.camera_on(scene), ours.world_of(scene)
    yield "the sky about a swarm", world, camera | {"fov_y": 120}, {}, 1.0
    yield "a swarm that the mask hides", world, camera, {"mask": 2}, 0.3
    # The camera looks down a shaft through the swarm, so a miss crosses the whole grid.
    way = np.subtract(camera["target"], camera["position"])
    offsets = scene.centres - camera["position"]
    cosines = offsets @ way / np.linalg.norm(offsets, axis=1) / np.linalg.norm(way)
    shaft = ours.world_of(scene)
    shaft.update(remove=np.flatnonzero(cosines > np.cos(np.radians(4.5))))
    yield "a shaft through a swarm", shaft, camera, {}, 0.02
    specks = hitgrid.World()
    speck = {"type": "sphere", "radius": 1e-4}
    specks.update(spawn=[{"shape": speck, "ids": range(100_000), "positions": scene.centres}])
    yield "specks, of which one is always near", specks, camera, {}, 0.2


def compare(world, camera, options, share, *, is_missed):
    """The median seconds of a plain pick and of one with the radius, at the same places."""
    request, rng = {"camera": camera, "viewport": ours.VIEWPORT} | options, np.random.default_rng(0)
    size, mice = np.array([ours.VIEWPORT["width"], ours.VIEWPORT["height"]]), []
    while len(mice) < CLICKS:
        x, y = (size * (0.5 + share * rng.uniform(-0.5, 0.5, 2))).tolist()
        mouse = {"x": x, "y": y}
        if (world.pick(**request, mouse=mouse, radius=RADIUS).id is None) == is_missed:
            mice.append(mouse)
    calls = [lambda at, r=r: world.pick(**request, mouse=at, radius=r) for r in (0, RADIUS)]
    rounds = [[seconds(call, mice, process_time) for call in calls] for _ in range(ROUNDS)]
    return map(median, zip(*rounds, strict=True))


def main():
    print(f"| layout | a plain pick | with `radius: {RADIUS}` | ratio |")
    for name, *layout in layouts():
        plain, wide = compare(*layout, is_missed=not name.startswith("specks"))
        print(f"| {name} | {plain * 1e6:.0f} µs | {wide * 1e6:.0f} µs | {wide / plain:.1f} |")


if __name__ == "__main__":
    main()
