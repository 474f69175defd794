"""A pick at one large mesh, beside three-mesh-bvh in process. Each has one thread.

For three-mesh-bvh, name a folder in which `npm install three three-mesh-bvh` has been run.
"""

import argparse
import json
import subprocess
from pathlib import Path
from statistics import median
from time import perf_counter

import msgspec
import numpy as np
import ours
import scenes
from servers import Link, pack, serving

import hitgrid
from hitgrid import jit

CAMERA = {"position": [0.5, 0.8, 2.8], "target": [0, 0, 0], "fov_y": 45}
VIEW = {"camera": CAMERA, "viewport": ours.VIEWPORT}
# The square in the middle of the picture, most of which the mesh fills.
CLICKS = np.random.default_rng(0).uniform((420, 0), (1500, 1080), (10_000, 2)).tolist()
MICE = [{"x": x, "y": y} for x, y in CLICKS]
OBJECTS = [{"id": 0, "shape": ours.MESH}]
ROUNDS = 5
UNITS = {"build": ("ms", 1e3), "pick": ("µs", 1e6), "ray": ("µs", 1e6)}


def timed(call):
    started = perf_counter()
    answer = call()
    return perf_counter() - started, answer


def in_process(mesh):
    world, rays = hitgrid.World(), [hitgrid.pick_ray(**VIEW, mouse=mouse) for mouse in MICE]
    origins, directions = np.array([(ray.origin, ray.direction) for ray in rays]).swapaxes(0, 1)

    def make_ready():
        world.put_mesh("model", **mesh)
        world.update(upsert=OBJECTS)
        world.pick(**VIEW, mouse=MICE[0])

    build, _ = timed(make_ready)
    pick, distances = timed(lambda: [world.pick(**VIEW, mouse=mouse).distance for mouse in MICE])
    ray, hits = timed(lambda: world.raycast(origins=origins, directions=directions))
    assert not differing(distances, np.where(hits.ids < 0, np.nan, hits.distances))
    return {
        "build": build,
        "pick": pick / len(MICE),
        "ray": ray / len(MICE),
        "distances": distances,
    }


def over_http(mesh, port):
    """One caller, who waits for each reply."""
    link, path = Link(port), "/v1/worlds/picked"

    def ask(mouse):
        reply = link.send("POST", f"{path}/pick", pack(VIEW | {"mouse": mouse}))
        return msgspec.msgpack.decode(reply)["distance"]

    def make_ready():
        link.send("PUT", f"{path}/meshes/model", pack(mesh))
        link.send("POST", f"{path}/update", pack({"upsert": OBJECTS}))
        ask(MICE[0])

    link.send("PUT", path, pack({"persist": False}))
    build, _ = timed(make_ready)
    pick, distances = timed(lambda: list(map(ask, MICE)))
    link.send("DELETE", path)
    return {"build": build, "pick": pick / len(MICE), "distances": distances}


def mesh_bvh(mesh, folder):
    scene = VIEW | {"clicks": CLICKS} | {name: rows.ravel().tolist() for name, rows in mesh.items()}
    script = (Path(__file__).parent / "peers/mesh_bvh.mjs").read_text()
    command = ["node", "--input-type=module", "--eval", script]
    trees = json.loads(
        subprocess.check_output(command, cwd=folder, input=json.dumps(scene).encode())
    )
    return {f"three-mesh-bvh, {tree}": figures for tree, figures in trees.items()}


def differing(distances, others):
    """A miss is None."""
    both = np.array([distances, others], float)
    return np.count_nonzero(~np.isclose(*both, rtol=1e-9, atol=0, equal_nan=True))


def report(rounds):
    mine = rounds[0]["hitgrid"]["distances"]
    print(f"{len(mine):,} clicks, of which {len(mine) - mine.count(None):,} hit")
    for name in rounds[0]:
        runs, figures = [each[name] for each in rounds], []
        for job, (unit, scale) in UNITS.items():
            if times := [scale * run[job] for run in runs if job in run]:
                spread = f"{min(times):.2f} to {max(times):.2f}"
                figures.append(f"{job} {median(times):.2f} {unit} ({spread})")
        wrong = max(differing(mine, run["distances"]) for run in runs)
        print(f"{name}: {', '.join(figures)}; {wrong} answers differ")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mesh-bvh", metavar="FOLDER")
    options, rounds = parser.parse_args(), []
    jit.set_threads(1)
    ball = scenes.bumpy_ball(7)
    vertices = ball["vertices"].astype(np.float32)  # as three.js holds them
    with serving(HITGRID_THREADS="1") as port:
        for turn in range(1 + ROUNDS):
            # In a new order, or hitgrid might know the mesh and share the tree that it has.
            mesh = {"vertices": vertices, "triangles": np.roll(ball["triangles"], turn, axis=0)}
            rounds.append({"hitgrid": in_process(mesh), "hitgrid over HTTP": over_http(mesh, port)})
            if options.mesh_bvh and turn:
                rounds[-1] |= mesh_bvh(mesh, options.mesh_bvh)
    print(f"{len(ball['triangles']):,} triangles")
    report(rounds[1:])  # the first loads the kernels


if __name__ == "__main__":
    main()
