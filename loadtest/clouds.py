"""How soon a large cloud is ready, what it takes in memory, and its queries beside a mesh's.

The cloud is a noisy scan of the mesh, in no useful order, with balls that nearly close its gaps.
"""

import argparse
from itertools import cycle
from time import perf_counter

import numpy as np
from capacity import MESH, bumpy_ring, bytes_in_use
from scenes import rays
from timing import Contender, race

import hitgrid

AREA = 7.5  # about that of the ring
VIEW = {
    "camera": {"position": [0, 1.2, 1.6], "target": [0, 0, 0], "fov_y": 50},
    "viewport": {"width": 800, "height": 600},
}
RAYS, POSES = 100_000, 5000


def scan(mesh, count):
    rng, radius = np.random.default_rng(0), np.sqrt(AREA / count)
    triangles = rng.choice(mesh["triangles"], count)
    points = rng.normal(0, radius / 4, (count, 3))
    for corners, weights in zip(triangles.T, rng.dirichlet([1, 1, 1], count).T, strict=True):
        points += mesh["vertices"][corners] * weights[:, None]
    return {"vertices": points, "radius": radius}


def picked(world, mouse):
    return world.pick(**VIEW, mouse={"x": mouse[0], "y": mouse[1]})


def ready(mesh):
    """A world that has answered its first pick."""
    world = hitgrid.World()
    world.put_mesh("model", **mesh)
    world.update(upsert=[{"id": 1, "shape": MESH}])
    picked(world, (400, 300))
    return world


def compare(label, worlds, ask, inputs, steps, each=1):
    contenders = {
        name: Contender(lambda given, world=world: ask(world, given), cycle(inputs))
        for name, world in worlds.items()
    }
    times = {name: 1000 * t.milliseconds / each for name, t in race(contenders, steps).items()}
    print(f"{label}: " + ", ".join(f"{name} {time:.2f} µs" for name, time in times.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=10_000_000)
    count, rng = parser.parse_args().points, np.random.default_rng(0)
    mesh = bumpy_ring(1000, 500)
    ready(scan(mesh, 1000))  # loads the kernels
    cloud, before, start = scan(mesh, count), bytes_in_use(), perf_counter()
    worlds = {"cloud": ready(cloud)}
    seconds, size = perf_counter() - start, (bytes_in_use() - before) / count
    print(f"{count:,} points: ready in {seconds:.1f} s, {size:.1f} bytes each")

    worlds["mesh of 1,000,000 triangles"] = ready(mesh)
    compare("a pick", worlds, picked, rng.uniform(0, (800, 600), (5000, 2)).tolist(), 5000)
    batch = dict(zip(("origins", "directions"), rays(mesh["vertices"], RAYS), strict=True))
    compare("a ray of a batch", worlds, lambda world, _: world.raycast(**batch), [None], 3, RAYS)

    worlds = {"cloud of 240,000": ready(scan(mesh, 240_000))}
    worlds["mesh of 240,000"] = ready(bumpy_ring(500, 240))
    for world in worlds.values():
        world.put_mesh("link", **bumpy_ring(30, 12))
    poses = {
        "shape": {"type": "mesh", "mesh": "link"},
        "positions": rng.uniform((-1, -0.5, -1), (1, 0.5, 1), (POSES, 3)),
        "rotations": rng.normal(size=(POSES, 4)),
        "scales": np.full((POSES, 3), 0.15),
    }
    label = "an overlap with a solid of 720 triangles"
    compare(label, worlds, lambda world, _: world.overlap_many(**poses), [None], 2, POSES)


if __name__ == "__main__":
    main()
