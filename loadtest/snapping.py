"""Times picks that snap to vertices and edges beside plain picks of the same pixels.

    python loadtest/snapping.py                     # a generated building, and three other scenes
    python loadtest/snapping.py model.obj           # a building of your own, with Z up

The first snap near a large mesh builds a table, which is timed apart.
"""

import argparse
from collections import Counter
from itertools import cycle
from pathlib import Path
from time import perf_counter

import numpy as np
from clashes import generated, imported
from scipy.spatial.transform import Rotation
from timing import Contender, race

import hitgrid

CLICKS, VIEWPORT = 500, {"width": 1280, "height": 720}
SNAPPING = {"radius": 10, "snap": ["vertex", "edge"]}


def terrain(roughness):
    """A million triangles."""
    side, world = 708, hitgrid.World()
    x, z = np.indices((side, side)) / 40
    heights = 12 * np.sin(x) * np.cos(z) + np.random.default_rng(0).normal(0, roughness, x.shape)
    land = {"heights": heights.ravel(), "size": [side, side], "spacing": [1, 1]}
    world.put_mesh("land", heightfield=land)
    shape = {"type": "mesh", "mesh": "land"}
    world.update(upsert=[{"id": 0, "shape": shape, "rotation": [1, 0, 0, 1]}])
    return world


def boxes(count=100_000):
    rng, world = np.random.default_rng(0), hitgrid.World()
    poses = {"positions": rng.uniform(0, 200, (count, 3)), "rotations": rng.normal(size=(count, 4))}
    shape = {"type": "box", "half_extents": [0.5, 0.5, 0.5]}
    world.update(spawn=[{"shape": shape, "ids": np.arange(count)} | poses])
    return world


def clicks_on(world):
    """Pixels that show something, in a view of the whole world from above one corner."""
    reaches = [
        [world.nearest(point=way).hits[0].point[axis] for axis, way in enumerate(side * np.eye(3))]
        for side in (-1e6, 1e6)
    ]
    centre, size = np.mean(reaches, axis=0), np.linalg.norm(np.ptp(reaches, axis=0))
    position = centre + size * np.array([0.5, -0.6, 0.45])
    camera = {
        "position": position.tolist(),
        "target": centre.tolist(),
        "up": [0, 0, 1],
        "fov_y": 50,
    }
    rng, clicks = np.random.default_rng(1), []
    while len(clicks) < CLICKS:
        x, y = rng.uniform(0, list(VIEWPORT.values())).tolist()
        click = {"camera": camera, "viewport": VIEWPORT, "mouse": {"x": x, "y": y}}
        if world.pick(**click).id is not None:
            clicks.append(click)
    return clicks


def report(name, world):
    clicks, start = clicks_on(world), perf_counter()
    snaps = [world.pick(**click, **SNAPPING).snap for click in clicks]
    first = perf_counter() - start
    kinds = Counter(snap and snap.kind for snap in snaps)
    contenders = {
        "plain": Contender(lambda click: world.pick(**click), cycle(clicks)),
        "snapping": Contender(lambda click: world.pick(**click, **SNAPPING), cycle(clicks)),
    }
    plain, snapping = (1000 * each.milliseconds for each in race(contenders, CLICKS).values())
    print(
        f"{name:16}{plain:6.1f} µs plain{snapping:7.1f} µs snapping{snapping / plain:5.1f} times; "
        f"{kinds['vertex']} vertices and {kinds['edge']} edges; first round {first:.2f} s"
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("model", nargs="?", type=Path)
    model = parser.parse_args().model
    report("building", imported(model) if model else generated(Rotation.identity()))
    report("smooth terrain", terrain(0))
    report("rough terrain", terrain(0.3))
    report("100k boxes", boxes())


if __name__ == "__main__":
    main()
