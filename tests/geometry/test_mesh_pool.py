"""Worlds with equal meshes share them, and nothing else."""

import gc
import pickle
import weakref

import numpy as np
import pytest
from oracle.meshes import block, torus

import hitgrid

LAND = {"heightfield": {"heights": np.arange(6.0), "size": [2, 3], "spacing": [1, 1]}}


def original(world, name):
    return world._engine.state.facts.meshes[name].original


def distances(world):
    origins = [[0.1, 9, 0.1], [2, 9, 0.1]]
    return world.raycast(origins=origins, directions=[[0, -1, 0]] * 2).distances.tolist()


def world_with(name, mesh):
    world = hitgrid.World()
    world.put_mesh(name, **mesh)
    world.update(upsert=[{"id": 1, "shape": {"type": "mesh", "mesh": name}}])
    return world


@pytest.mark.parametrize("mesh", [torus(2.1), LAND], ids=["triangles", "heights"])
def test_equal_meshes_are_one_until_the_last_world_lets_go(mesh):
    first, second = world_with("a", mesh), world_with("b", mesh)
    loaded, before = pickle.loads(pickle.dumps(first)), distances(second)
    assert original(first, "a") is original(second, "b") is original(loaded, "a")
    assert second.objects().objects[0].shape.mesh == "b"
    shared = weakref.ref(original(first, "a"))
    first.update(patch=[{"id": 1, "volume": "hull"}])
    loaded.put_mesh("a", **block(-1, 1))
    del first
    gc.collect()
    assert distances(second) == before != distances(loaded)
    del second
    gc.collect()
    assert shared() is None


def test_meshes_that_differ_at_all_are_not_shared():
    cube, field = block(-1, 1), LAND["heightfield"]
    changes = {"size": [3, 2]}, {"spacing": [1, 2]}, {"base": -5}, {"heights": np.zeros(6)}
    meshes = [cube, cube | {"weld": True}, cube | {"triangles": cube["triangles"][::-1]}, LAND]
    meshes += [{"heightfield": field | change} for change in changes]
    lines = [{}, {"segments": [[0, 1]]}, {"segments": [[0, 2]]}]
    meshes += [{"vertices": cube["vertices"], "radius": r} | kind for kind in lines for r in (0, 1)]
    worlds = [world_with("m", mesh) for mesh in meshes]
    assert len({original(world, "m") for world in worlds}) == len(meshes)
