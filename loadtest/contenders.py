"""hitgrid and its peers. Each sets itself up for a scene and returns the call that is timed."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scenes import Floats, Spheres
from scipy.spatial import cKDTree

import hitgrid

Step = Callable[[Any], Any]
VIEWPORT = {"width": 1920, "height": 1080}


def _world(scene: Spheres) -> hitgrid.World:
    world = hitgrid.World()
    spawn = {
        "shape": {"type": "sphere", "radius": 1},
        "ids": np.arange(len(scene.radii)),
        "positions": scene.centres,
        "scales": np.repeat(scene.radii[:, None], 3, axis=1),
    }
    world.update(spawn=[spawn])
    return world


def _camera(scene: Spheres) -> dict[str, Any]:
    """Just outside the scene, which fills the view."""
    middle, extent = scene.centres.mean(axis=0), np.ptp(scene.centres, axis=0)
    position = middle + extent * (0.1, 0.2, 0.9)
    return {"position": position.tolist(), "target": middle.tolist(), "fov_y": 45}


def hitgrid_pairs(scene: Spheres) -> Step:
    """The whole public call: validation, id look-up, sorted pairs, `began` and `ended`."""
    world, ids = _world(scene), np.arange(len(scene.radii))
    return lambda centres: world.tick(update={"move": {"ids": ids, "positions": centres}}).pairs


def ckdtree_pairs(scene: Spheres) -> Step:
    """A tree with the quickest build settings, then an exact filter. Its pairs stay unsorted."""
    radii, reach = scene.radii, 2 * scene.radii.max()

    def step(centres: Floats) -> Any:
        tree = cKDTree(centres, balanced_tree=False, compact_nodes=False)
        near = tree.query_pairs(reach, output_type="ndarray")
        first, second = near.T
        apart = centres.take(first, axis=0) - centres.take(second, axis=0)
        return near[np.einsum("ij,ij->i", apart, apart) <= (radii[first] + radii[second]) ** 2]

    return step


def hitgrid_pick(scene: Spheres) -> Step:
    """The whole public call, from plain dicts."""
    world, camera = _world(scene), _camera(scene)
    return lambda mouse: world.pick(camera=camera, viewport=VIEWPORT, mouse=mouse).id


def numpy_pick(scene: Spheres) -> Step:
    """The same ray against every sphere, with all that depends only on the eye done ahead."""
    camera = _camera(scene)
    offsets = scene.centres - camera["position"]
    clearance = np.einsum("ij,ij->i", offsets, offsets) - scene.radii**2

    def step(mouse: dict[str, float]) -> int | None:
        along = offsets @ hitgrid.pick_ray(camera, VIEWPORT, mouse).direction
        [hit] = np.nonzero((along > 0) & (along**2 >= clearance))
        distances = along[hit] - np.sqrt(along[hit] ** 2 - clearance[hit])
        return int(hit[distances.argmin()]) if len(hit) else None

    return step
