"""Compiles or loads every kernel, so that no request has to."""

import numpy as np

from hitgrid.domains.bundles import WORTH_SORTING
from hitgrid.geometry.meshes.kd_order import kd_order
from hitgrid.jit import (
    LINKERS,
    compile_in_children,
    copy_into,
    is_warm,
    load_team,
    mark_warm,
    serve_tasks,
)
from hitgrid.schema.operations import OPERATIONS, PICK, SELECT
from hitgrid.world.world import World

_BALL = {"type": "sphere", "radius": 0.5}


def _first_tick() -> None:
    world = World()
    world.tick(update={"spawn": [{"shape": _BALL, "ids": [1, 2]}]})


def _crowd() -> None:
    world, rng, ids = World(history=2), np.random.default_rng(0), np.arange(1, 1001)
    positions = rng.uniform(0, 40, (len(ids), 3))
    positions[:500] *= 0.01
    rod = {"type": "box", "half_extents": [300, 1, 1]}
    world.update(
        spawn=[{"shape": _BALL, "ids": ids, "positions": positions}],
        upsert=[{"id": 0, "shape": rod, "rotation": [1, 2, 3, 4]}],
    )
    world.update(patch=[{"id": 1, "scale": [1, 2, 3]}])
    world.tick(update={"move": {"ids": [4], "velocities": [[1, 0, 0]]}}, dt=1, contacts=True)
    world.tick(update={"move": {"ids": ids[:-3:-1], "positions": positions[:2]}, "remove": [2]})
    world.collisions(margin=1)
    world.update(patch=[{"id": 3, "fast": True, "group": 1, "position": [40, 40, 40]}])
    world.tick(update={"move": {"ids": [3], "positions": [[0, 0, 0]]}})
    turn = {"id": 0, "fast": True, "sweep_rotation": True, "rotation": [1, 2, 3, 5]}
    world.tick(update={"patch": [turn]}, contacts=True)
    world.overlap(shape=_BALL)
    world.sweep(shape=_BALL, translation=[1, 0, 0])
    many = np.ones((WORTH_SORTING, 3))
    world.raycast(origins=many, directions=many)
    world.nearest(point=[999, 0, 0])
    world.distance(a=[0], b=[1])
    world.distance(a=[0], b=ids[2:])
    world.select(**SELECT.example, mode="visible")
    world.pick(**PICK.example, radius=1, mask=0)


def _meshes() -> None:
    world = World()
    corners, faces = np.eye(4, 3), np.array([[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]])
    world.put_mesh(
        "two", vertices=np.vstack((corners, corners + 2)), triangles=np.vstack((faces, faces + 4))
    )
    world.put_mesh("open", vertices=corners, triangles=faces[1:], weld=True)
    twins = np.vstack((corners, [1, 1, 1])), np.vstack((faces, np.where(faces == 3, 4, faces)))
    world.put_mesh("twins", vertices=twins[0], triangles=twins[1], weld=True)
    world.put_mesh("land", heightfield={"heights": [0] * 4, "size": [2, 2], "spacing": [1, 1]})
    kd_order(corners, 1)  # which only a large cloud reaches
    world.update(upsert=[{"id": "two", "shape": {"type": "mesh", "mesh": "two"}, "volume": "obb"}])
    world.update(upsert=[{"id": "land", "shape": {"type": "mesh", "mesh": "land"}}])
    world.collisions(tolerance=0.1)
    world.raycast(origins=[[0, 0, 0]], directions=np.ones((WORTH_SORTING, 3)))


def _snaps() -> None:
    world, land = World(), {"heights": [0] * 64, "size": [8, 8], "spacing": [1, 1]}
    world.put_mesh("land", heightfield=land)
    world.update(upsert=[{"id": 1, "shape": {"type": "mesh", "mesh": "land"}}])
    world.pick(
        camera={"position": [0, 9, 9], "target": [0, 0, 0], "fov_y": 60},
        viewport={"width": 2, "height": 2},
        mouse={"x": 1, "y": 1},
        radius=1,
        snap=["vertex"],
    )


def _walks() -> None:
    spawn = [{"shape": _BALL, "ids": [1]}]
    World().update(spawn=spawn, walk={"ids": [1], "translations": [[1, 0, 0]]})


def _parents() -> None:
    world = World()
    world.update(spawn=[{"shape": _BALL, "ids": [1]}, {"shape": _BALL, "ids": [2], "parent": 1}])
    swung = {"id": 2, "position": [1, 0, 0], "fast": True, "sweep_rotation": True}
    world.tick(update={"patch": [{"id": 1, "rotation": [0, 1, 0, 1]}, swung]}, contacts=True)


def _many() -> None:
    world, ids = World(history=1), np.arange(600)
    places = np.outer(ids, [1, 0, 0])
    world.tick(update={"spawn": [{"shape": _BALL, "ids": ids, "positions": places}]})
    world.tick(update={"move": {"ids": ids, "positions": places[::-1]}})
    world.raycast(origins=places, directions=places + 1, max_hits=2, at_tick=1.5)
    world.overlap(shape=_BALL, at_tick=1.5)
    world.nearest_many(points=[[0, 999, 0]])


def _string_ids() -> None:
    world, names = World(), list(map(str, range(2000)))
    world.update(spawn=[{"shape": _BALL, "ids": names}, {"shape": _BALL, "ids": [1]}])
    for ids in names[1:], names:  # the second are found by their fingerprints
        world.update(move={"ids": ids})
    world.update(remove=[*names, 1])


def _large_worlds() -> None:
    load_team()
    copy_into(np.empty(1 << 17), np.zeros(1 << 17))


def _examples() -> None:
    world = World()
    for operation in OPERATIONS.values():
        getattr(world, operation.name)(**operation.example)


_TASKS = {
    "first tick": _first_tick,
    **dict(reversed(LINKERS.items())),  # callers first, which are the longer ones
    "crowd": _crowd,
    "meshes": _meshes,
    "snaps": _snaps,
    "walks": _walks,
    "parents": _parents,
    "many": _many,
    "examples": _examples,
    "large worlds": _large_worlds,
    "string ids": _string_ids,
}


def warm_up() -> None:
    """Do everything that has a kernel of its own: on every core first, if the cache lacks any."""
    if not is_warm():
        compile_in_children(__name__, _TASKS)
    for task in _TASKS.values():
        task()
    mark_warm()


def serve() -> None:
    """Be one of those children."""
    serve_tasks(_TASKS)
