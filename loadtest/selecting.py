"""Times `select` with `mode: "visible"` on a building, and Embree casting the same pixels' rays.

    python loadtest/selecting.py                # a generated building
    python loadtest/selecting.py model.obj      # with z up

Embree gets one mesh and ready-made rays, and its answers are left as triangles. It runs on one
core, so hitgrid is timed on one as well as on all.
"""

import argparse
import os
from itertools import repeat
from pathlib import Path

import numpy as np
from clashes import generated, imported
from peers import engines
from scipy.spatial.transform import Rotation
from timing import Contender, race

import hitgrid
from hitgrid.jit import set_threads

VIEWPORT = {"width": 800, "height": 600}
RECT = {"x": 150, "y": 100, "width": 500, "height": 400}


def as_one_mesh(world):
    """Every object's triangles, where they are in the world."""
    corners, poses = [], world.poses()
    parts = world.objects(limit=poses.objects).objects
    for part, rows in zip(parts, poses.matrices.reshape(-1, 4, 4), strict=True):
        mesh = world.get_mesh(part.shape.mesh)
        corners.append((mesh.vertices @ rows[:3, :3] + rows[3, :3])[mesh.triangles])
    vertices = np.concatenate(corners).reshape(-1, 3)
    return {"vertices": vertices, "triangles": np.arange(len(vertices)).reshape(-1, 3)}


def views(vertices):
    low, high = vertices.min(axis=0), vertices.max(axis=0)

    def camera(position, target):
        ends = {"position": low + (high - low) * position, "target": low + (high - low) * target}
        return {name: point.tolist() for name, point in ends.items()} | {
            "up": [0, 0, 1],
            "fov_y": 60,
        }

    above, level = camera((1.4, -0.3, 1.6), (0.5, 0.5, 0.4)), low[2] + 0.55 * (high - low)[2]
    cut = {"camera": above, "clip_planes": [[0, 0, -1, level]]}
    return {
        "outside": {"camera": above},
        "inside": {"camera": camera((0.3, 0.3, 0.42), (0.7, 0.8, 0.4))},
        "cut": cut,
        "capped": cut | {"caps": True},
    }


def pixel_rays(camera):
    rays = [
        hitgrid.pick_ray(camera, VIEWPORT, {"x": RECT["x"] + x + 0.5, "y": RECT["y"] + y + 0.5})
        for y in range(RECT["height"])
        for x in range(RECT["width"])
    ]
    return np.array([ray.origin for ray in rays]), np.array([ray.direction for ray in rays])


def ours(world, view, threads):
    def step(_):
        return len(world.select(**view, viewport=VIEWPORT, rect=RECT, mode="visible").ids)

    return Contender(step, repeat(None), lambda: set_threads(threads))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("model", nargs="?", type=Path)
    model = parser.parse_args().model
    world = imported(model) if model else generated(Rotation.identity())
    mesh = as_one_mesh(world)
    embree = engines.embree(mesh)
    print(f"{len(mesh['triangles']):,} triangles, {RECT['width']} x {RECT['height']} pixels")
    for name, view in views(mesh["vertices"]).items():
        contenders = {"one core": ours(world, view, 1), "all": ours(world, view, os.cpu_count())}
        if "clip_planes" not in view:
            contenders["Embree"] = Contender(embree, repeat(pixel_rays(view["camera"])))
        timings = race(contenders, steps=5)
        times = "".join(
            f"{who:>12}{timing.milliseconds:6.1f} ms" for who, timing in timings.items()
        )
        print(f"{name:8}{timings['all'].answers[-1]:5} objects{times}")


if __name__ == "__main__":
    main()
