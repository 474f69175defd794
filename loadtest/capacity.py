"""How soon a large mesh is ready, and what objects cost in memory, also over a long churn.

Each figure is taken in a fresh process. Memory is the resident set, as Linux reports it.
"""

import argparse
import ctypes
import gc
import mmap
from concurrent.futures import ProcessPoolExecutor
from itertools import count, islice
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter

import numpy as np
import ours
from scenes import swarm, walk

import hitgrid

SPHERE = {"type": "sphere", "radius": 1}
MESH = {"type": "mesh", "mesh": "model"}
INSTANCES = 100_000


def bumpy_ring(around, across):
    """A closed mesh within the unit ball, with its triangles in no useful order."""
    i, j = np.indices((around, across)).reshape(2, -1)
    u, v = 2 * np.pi * i / around, 2 * np.pi * j / across
    tube = 0.25 + 0.05 * np.sin(9 * u) * np.sin(5 * v)
    out = 0.7 + tube * np.cos(v)
    steps = (0, 0), (0, 1), (1, 1), (1, 0)
    quads = np.column_stack([(i + di) % around * across + (j + dj) % across for di, dj in steps])
    return {
        "vertices": np.column_stack([out * np.cos(u), tube * np.sin(v), out * np.sin(u)]),
        "triangles": np.random.default_rng(0).permutation(
            quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
        ),
    }


def fill(mesh, shape, total):
    """A world of instances that has answered a ray and a tick."""
    world, scene = hitgrid.World(), swarm(total)
    centres, radii = scene.centres, scene.radii
    if shape is MESH:
        world.put_mesh("model", **mesh)
    columns = {"ids": np.arange(total), "positions": centres, "scales": np.tile(radii, (3, 1)).T}
    world.update(spawn=[{"shape": shape} | columns])
    origin = centres[0] + (0.7 * radii[0], 1, 0)
    assert world.raycast(origins=[origin], directions=[[0, -1, 0]]).ids[0] >= 0
    world.tick()
    return world


def load_kernels():
    for shape in (SPHERE, MESH):
        fill(bumpy_ring(20, 10), shape, 2000)


def seconds_until_ready():
    load_kernels()
    mesh, start = bumpy_ring(1000, 500), perf_counter()
    fill(mesh, MESH, 1)
    return perf_counter() - start


def resident_bytes():
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE


def bytes_in_use():
    """Once glibc has given back what is free."""
    ctypes.CDLL(None).malloc_trim(0)
    return resident_bytes()


def megabytes_of(kind):
    load_kernels()
    mesh, before = bumpy_ring(100, 50), resident_bytes()
    _world = fill(mesh, MESH if kind == "mesh" else SPHERE, INSTANCES)
    return (resident_bytes() - before) / 1e6


def hills(side):
    x, z = np.indices((side, side))
    heights = 20 * np.sin(x / 37) * np.cos(z / 23) + np.sin(x * z)
    return {"heights": heights.ravel(), "size": (side, side), "spacing": (1, 1)}


def cost_of_terrain(is_field):
    """The megabytes that it keeps and the seconds that it takes, as heights or as triangles."""
    load_kernels()
    world, mesh = hitgrid.World(), {"heightfield": hills(512)}
    world.put_mesh("first", **mesh)
    if is_field:
        mesh["heightfield"]["heights"] += 1  # an equal one would be shared, and cost nothing
    else:
        read = world.get_mesh("first")
        mesh = {"vertices": read.vertices, "triangles": read.triangles}
    before, start = bytes_in_use(), perf_counter()
    world.put_mesh("model", **mesh)
    seconds = perf_counter() - start
    return (bytes_in_use() - before) / 1e6, seconds


def seconds_to_weld():
    """Every triangle has vertices of its own, each a rounding away from its neighbours'."""
    world, rng = hitgrid.World(), np.random.default_rng(0)
    for ring in (bumpy_ring(20, 10), bumpy_ring(1000, 500)):  # the first loads the kernels
        vertices = ring["vertices"][ring["triangles"].ravel()]
        vertices += rng.uniform(-1e-7, 1e-7, vertices.shape)
        triangles, start = np.arange(len(vertices)).reshape(-1, 3), perf_counter()
        assert world.put_mesh("model", vertices=vertices, triangles=triangles, weld=True).closed
    return perf_counter() - start


def bytes_a_sphere(total):
    """At spawn, at most between ticks, and once glibc has given back what those left free."""
    load_kernels()
    scene, before = swarm(total), resident_bytes()
    step, most = ours.ticks(scene), 0
    spawned = resident_bytes() - before
    for centres in islice(walk(scene.centres), 40):
        step(centres)
        most = max(most, resident_bytes() - before - centres.nbytes)
    return spawned / total, most / total, (bytes_in_use() - before - centres.nbytes) / total


def churn(minutes):
    """Megabytes after each tenth of the time. Ids, hulls and a mesh come and go on every tick."""
    world, rng = ours.world_of(scene := swarm(20_000), history=8), np.random.default_rng(0)
    frames, ticks, ids, readings = walk(scene.centres), count(), np.arange(20_000), []
    start, born = perf_counter(), []
    while len(readings) < 10:
        gone, tick = born, next(ticks)
        born = [
            *range(10**6 + 200 * tick, 10**6 + 200 * tick + 100),
            *(f"{tick}/{n}" for n in range(100)),
        ]
        shape = {"type": "hull", "points": rng.normal(size=(8, 3))} if tick % 2 else MESH
        if tick % 20 == 0:
            world.put_mesh("model", **bumpy_ring(20, 10))
        spawn = {
            "shape": shape,
            "ids": born,
            "positions": rng.uniform(0, 90, (200, 3)),
            "data": tick,
        }
        move = {"ids": ids, "positions": next(frames) % 90}
        world.tick(update={"remove": gone, "spawn": [spawn], "move": move}, request_id=str(tick))
        world.nearest(point=(-500, 0, 0))
        if perf_counter() - start > 6 * minutes * (len(readings) + 1):
            readings.append(round(resident_bytes() / 1e6))
    return tick, readings


def apart(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--churn", type=float, metavar="MINUTES", help="run only the churn")
    if minutes := parser.parse_args().churn:
        print("{:,} ticks of churn; MB along the way: {}".format(*churn(minutes)))
        return
    each = apart(bytes_a_sphere, 10**6)
    print("1,000,000 spheres, bytes each: {:.0f} new, {:.0f} ticking, {:.0f} in use".format(*each))
    print(f"1,000,000 triangles, from arrays to first query: {apart(seconds_until_ready):.2f} s")
    print(f"1,000,000 loose triangles, uploaded with weld: {apart(seconds_to_weld):.2f} s")
    for is_field, form in ((True, "a height field"), (False, "triangles")):
        megabytes, seconds = apart(cost_of_terrain, is_field)
        print(f"512 by 512 heights, as {form}: {megabytes:.1f} MB, in {seconds:.2f} s")
    spheres, meshes = apart(megabytes_of, "sphere"), apart(megabytes_of, "mesh")
    print(f"{INSTANCES:,} spheres: {spheres:.1f} MB")
    print(f"{INSTANCES:,} instances of one mesh: {meshes:.1f} MB ({meshes / spheres:.2f} times)")


if __name__ == "__main__":
    main()
