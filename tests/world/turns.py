"""Seeded objects that move and turn, and the oracle's view of them."""

import numpy as np
from oracle.meshes import STOCK
from oracle.model import Body
from oracle.turning import Way
from scipy.spatial.transform import Rotation

import hitgrid


def about(axis, degrees):
    return Rotation.from_euler(axis, degrees, degrees=True).as_quat().tolist()


def matrix_of(linear, position=(0, 0, 0)):
    return np.block([[linear, np.c_[list(position)]], [np.eye(4)[3]]]).T.ravel().tolist()


def any_shape(rng, kind):
    half = rng.permutation([1.2, 0.4, 0.1]) * rng.uniform(0.6, 1.2, 3)
    if kind == "mesh":
        return {"type": kind, "mesh": str(rng.choice(["dart", "scoop", "islands"]))}
    round_part = {"radius": half[0] / 2, "half_height": half[1]}
    fields = {
        "sphere": {"radius": half[0]},
        "box": {"half_extents": half.tolist()},
        "hull": {"points": (half * rng.uniform(-0.5, 1.5, (8, 3))).tolist()},
    }
    return {"type": kind} | fields.get(kind, round_part)


def any_way(rng, kind, place, spread=0.9):
    """An object's fields, and the patch that moves and turns it."""
    positions = place + rng.normal(0, spread, 3) + rng.normal(0, rng.choice([0, 0.8]), (2, 3))
    rotations = Rotation.random(2, rng)
    scale = rng.uniform(0.6, 1.4, rng.choice([1, 3])) * rng.choice([1, 1, -1], 3)
    traits = {"shape": any_shape(rng, kind)}
    traits["volume"] = str(rng.choice(["exact", "aabb", "hull"], p=[0.84, 0.08, 0.08]))
    if rng.random() < 0.3:
        sheared = np.diag(scale) + np.triu(rng.normal(0, 0.3, (3, 3)), 1)
        start, end = map(matrix_of, rotations.as_matrix() @ sheared, positions)
        return traits | {"matrix": start}, {"matrix": end}
    start, end = (
        {"position": position.tolist(), "rotation": rotation.tolist()}
        for position, rotation in zip(positions, rotations.as_quat(), strict=True)
    )
    return traits | start | {"scale": scale.tolist()}, end


def stocked_world(**settings):
    world = hitgrid.World(**settings)
    for name, mesh in STOCK.items():
        world.put_mesh(name, **mesh)
    return world


def way_of(fields, patch, origin):
    before = Body(fields["shape"], meshes=STOCK).changed(**fields)
    return Way(before, before.changed(**patch), origin)
