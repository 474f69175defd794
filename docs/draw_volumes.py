"""Draws volumes.png by casting a ray for each pixel. It needs Pillow."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

import hitgrid

VOLUMES = "exact", "hull", "obb", "aabb", "sphere"
SIDE = 400  # of a panel, before it is halved
REACH = 4.3
# Each part of the aeroplane is an ellipsoid: a centre and three radii.
PARTS = [
    ((0, 0, 0), (3, 0.45, 0.45)),
    ((0.6, 0, 0), (0.6, 0.12, 2.6)),
    ((-2.5, 0.1, 0), (0.35, 0.08, 1)),
    ((-2.5, 0.5, 0), (0.35, 0.65, 0.08)),
]


def aeroplane():
    points = np.random.default_rng(0).normal(size=(3000, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    faces = ConvexHull(points).simplices
    return {
        "vertices": np.vstack([centre + points * radii for centre, radii in PARTS]),
        "triangles": np.vstack([faces + row * len(points) for row in range(len(PARTS))]),
    }


def shaded(world, volume):
    """Each pixel's brightness, or NaN where its ray misses."""
    world.update(patch=[{"id": 1, "volume": volume}])
    view = Rotation.from_euler("xy", (-25, 20), degrees=True)
    down, right = (np.indices((SIDE, SIDE)).reshape(2, -1) / SIDE * 2 - 1) * REACH
    origins = view.apply(np.column_stack([right, -down, np.full(SIDE**2, 20)]))
    hits = world.raycast(origins=origins, directions=np.tile(view.apply([0, 0, -1]), (SIDE**2, 1)))
    return (0.62 + 0.38 * hits.normals @ view.apply([-0.48, 0.6, 0.64])).reshape(SIDE, SIDE, 1)


def draw():
    world = hitgrid.World()
    world.put_mesh("aeroplane", **aeroplane())
    turn = Rotation.from_euler("xyz", (15, -20, 22), degrees=True).as_quat().tolist()
    world.update(
        upsert=[{"id": 1, "shape": {"type": "mesh", "mesh": "aeroplane"}, "rotation": turn}]
    )
    model, panels = shaded(world, "exact"), []
    plain = np.where(np.isnan(model), 255, model * (245, 140, 50))
    for volume in VOLUMES:
        light = shaded(world, volume)
        veiled = np.where(np.isnan(light), plain, 0.62 * plain + 0.38 * light**2 * (110, 180, 255))
        panels.append(plain if volume == "exact" else veiled)
    picture = Image.new("RGB", (SIDE * len(VOLUMES), SIDE + 50), "white")
    picture.paste(Image.fromarray(np.hstack(panels).astype(np.uint8)))
    for column, volume in enumerate(VOLUMES):
        place = (column + 0.5) * SIDE, SIDE + 20
        ImageDraw.Draw(picture).text(place, volume, "black", anchor="mm", font_size=32)
    picture.reduce(2).quantize(128).save(Path(__file__).with_name("volumes.png"), optimize=True)


if __name__ == "__main__":
    draw()
