"""hitgrid as a contender. Each function sets up a scene and returns the public call to time."""

import numpy as np
from scenes import Array, Scene

import hitgrid

VIEWPORT = {"width": 1920, "height": 1080}
BALL = {"type": "sphere", "radius": 1}
MESH = {"type": "mesh", "mesh": "model"}


def spawns(scene: Scene, ids=None) -> list[dict]:
    """The `spawn` part of an update that makes a scene."""
    ids, spheres = np.arange(len(scene.centres)) if ids is None else ids, len(scene.radii)
    balls = {"shape": BALL, "scales": np.repeat(scene.radii[:, None], 3, axis=1)}
    boxes = {
        "shape": {"type": "box", "half_extents": [1, 1, 1]},
        "scales": scene.halves,
        "rotations": scene.rotations,
        "static": scene.movers < len(ids),
    }
    parts = (balls, slice(spheres)), (boxes, slice(spheres, None))
    return [part | {"ids": ids[rows], "positions": scene.centres[rows]} for part, rows in parts]


def world_of(scene: Scene, ids=None, **settings) -> hitgrid.World:
    world = hitgrid.World(**settings)
    world.update(spawn=spawns(scene, ids))
    return world


def camera_on(scene: Scene) -> dict:
    """Just outside the scene, which fills the view."""
    middle, extent = scene.centres.mean(axis=0), np.ptp(scene.centres, axis=0)
    position = middle + extent * (0.1, 0.2, 0.9)
    return {"position": position.tolist(), "target": middle.tolist(), "fov_y": 45}


def ticks(scene: Scene):
    """Includes validation, id look-up, sorted pairs, `began` and `ended`."""
    world, ids = world_of(scene), np.arange(scene.movers)
    return lambda centres: world.tick(update={"move": {"ids": ids, "positions": centres}}).pairs


def rays_in(world: hitgrid.World):
    return lambda rays: world.raycast(origins=rays[0], directions=rays[1]).distances


def rays_at_spheres(scene: Scene):
    return rays_in(world_of(scene))


def rays_at_mesh(mesh: dict[str, Array]):
    world = hitgrid.World()
    world.put_mesh("model", **mesh)
    world.update(upsert=[{"id": 0, "shape": MESH}])
    return rays_in(world)


def mesh_couples(mesh: dict[str, Array]):
    """One tick in which the second of each couple is posed anew."""
    world = hitgrid.World()
    world.put_mesh("model", **mesh)

    def step(poses: tuple[Array, Array]) -> Array:
        offsets, rotations = poses
        count = len(offsets)
        homes, ids = (
            10.0 * np.indices((10, 10, count // 100)).reshape(3, -1).T,
            np.arange(2 * count),
        )
        if not world.info().objects:
            world.update(
                spawn=[{"shape": MESH, "ids": ids, "positions": np.vstack((homes, homes))}]
            )
        move = {"ids": ids[count:], "positions": homes + offsets, "rotations": rotations}
        return np.isin(ids[:count], world.tick(update={"move": move}).pairs[:, 0])

    return step
