"""Random objects of every kind, and random columns of questions to ask about them."""

import numpy as np
from oracle.meshes import STOCK
from scipy.spatial.transform import Rotation

import hitgrid

SHAPES = [
    {"type": "sphere", "radius": 0.8},
    {"type": "box", "half_extents": [0.3, 0.6, 1.5]},
    {"type": "capsule", "radius": 0.4, "half_height": 0.9},
    {"type": "cylinder", "radius": 0.7, "half_height": 0.5},
    {"type": "hull", "points": np.random.default_rng(0).uniform(-0.5, 1.5, (9, 3)).tolist()},
    *({"type": "mesh", "mesh": name} for name in STOCK),
]
GROUPS = [0, -7, 2**40]


def stocked(objects=(), **settings):
    world = hitgrid.World(**settings)
    for name, mesh in STOCK.items():
        world.put_mesh(name, **mesh)
    world.update(upsert=list(objects))
    return world


def one_of(rng, options):
    return options[rng.integers(len(options))]


def any_pose(rng, spread, *, by_matrix=False):
    position, rotation = rng.uniform(-spread, spread, 3), rng.normal(size=4)
    scale = rng.uniform(0.7, 1.4, one_of(rng, [1, 3])) * one_of(rng, [[1, 1, 1]] * 4 + [[1, -1, 1]])
    if not by_matrix:
        pose = {"position": position, "rotation": rotation, "scale": scale}
        return {name: value.tolist() for name, value in pose.items()}
    matrix = np.eye(4)
    matrix[:3] = np.column_stack((Rotation.from_quat(rotation).as_matrix() * scale, position))
    matrix[:3, 0] += 0.4 * matrix[:3, 1]
    return {"matrix": matrix.T.ravel().tolist()}


def any_object(rng, spread, volumes=("exact",)):
    traits = {"layer": one_of(rng, [1, 2, 3]), "group": one_of(rng, [None, *GROUPS])}
    looks = {"shape": one_of(rng, SHAPES), "volume": one_of(rng, volumes)}
    if looks["volume"] == "sphere":  # around the others, it has no one right answer
        looks["shape"] = one_of(rng, SHAPES[:4])
    return traits | looks | any_pose(rng, spread, by_matrix=rng.random() < 0.2)


def many_questions(rng, rows, spread):
    """By operation: the fields for all rows, and the columns."""

    def places():
        return rng.uniform(-spread, spread, (rows, 3))

    def turns():
        return rng.normal(size=(rows, 4))

    reaches, scales = rng.uniform(0, 3 * spread, rows), rng.uniform(0.3, 2, (rows, 3))
    rays = {"origins": places(), "directions": places(), "max_distance": reaches}
    return {
        "raycast": ({"max_hits": 3}, rays),
        "sweep_many": (
            {"shape": one_of(rng, SHAPES[:5]), "scale": [0.5, 0.5, 0.5]},
            {"positions": places(), "rotations": turns(), "translations": places()},
        ),
        "overlap_many": (
            {"shape": one_of(rng, SHAPES), "margin": 0.2},
            {"positions": places(), "rotations": turns(), "scales": scales},
        ),
        "nearest_many": ({}, {"points": places() * rng.choice([1, 1, 30], (rows, 1))}),
    }


def assert_alike(found, expected, tolerance=1e-6):
    """Two replies, or parts of them."""
    if hasattr(expected, "__dataclass_fields__"):
        for name in expected.__dataclass_fields__.keys() - {"version"}:
            assert_alike(getattr(found, name), getattr(expected, name), tolerance)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_alike(*pair, tolerance)
    elif np.asarray(expected).dtype.kind == "f":
        np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)
    else:
        np.testing.assert_array_equal(found, expected)
