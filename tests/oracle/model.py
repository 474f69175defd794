"""A world as a dict of objects. It takes valid writes only, and refuses nothing."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from .solids import place, stand_in

COLUMNS = {
    "positions": "position",
    "rotations": "rotation",
    "scales": "scale",
    "velocities": "velocity",
    "matrices": "matrix",
}


def id_order(key):
    """Integers by value, then strings by code point."""
    return isinstance(key, str), key


def pair_order(pair):
    return tuple(map(id_order, pair))


@dataclass(frozen=True, eq=False)
class Body:
    shape: dict
    position: Any = (0, 0, 0)
    rotation: Any = (0, 0, 0, 1)
    scale: Any = (1, 1, 1)
    basis: Any = None
    """The linear part of a `matrix`, in place of rotation and scale."""
    pickable: bool = True
    static: bool = False
    fast: bool = False
    layer: int = 1
    mask: int = 2**32 - 1
    group: int | None = None
    ignore: Any = None
    velocity: Any = (0, 0, 0)
    data: Any = None
    volume: str = "exact"
    meshes: Any = None
    """Those of its world, by name."""

    def changed(self, *, matrix=None, **fields):
        if matrix is not None:
            affine = np.reshape(matrix, (4, 4)).T
            fields |= {"basis": affine[:3, :3], "position": affine[:3, 3]}
        return replace(self, **fields)

    @cached_property
    def solid(self):
        linear = self.basis
        if linear is None:
            linear = Rotation.from_quat(self.rotation).as_matrix() * self.scale
        solid = place(self.shape, linear, np.array(self.position, float), self.meshes)
        return stand_in(solid, self.volume)


def _rows(part):
    """The columns and shared fields of a `spawn` or a `move`, as a dict for each object."""
    shared = {name: value for name, value in part.items() if name not in {"ids", *COLUMNS}}
    for row, key in enumerate(np.array(part["ids"], object).tolist()):
        own = {field: part[column][row] for column, field in COLUMNS.items() if column in part}
        yield {"id": key} | shared | own


def _split(row):
    return row["id"], {name: value for name, value in row.items() if name != "id"}


class Model:
    def __init__(self):
        self.bodies = {}
        self.meshes = {}
        self.origins = {}
        """Where each body was at the last tick, or has been put since."""

    def put_mesh(self, name, **mesh):
        self.meshes = self.meshes | {name: mesh}
        for key, body in self.bodies.items():
            self.bodies[key] = body.changed(meshes=self.meshes)

    def update(self, remove=(), upsert=(), spawn=(), patch=(), move=None, missing="error"):
        for key in remove:
            self.bodies.pop(key, None)
        for key, fields in map(_split, [*upsert, *(row for part in spawn for row in _rows(part))]):
            self.bodies[key] = Body(fields["shape"], meshes=self.meshes).changed(**fields)
            self.origins[key] = self.bodies[key].position
        for key, fields in map(_split, [*patch, *(_rows(move) if move else ())]):
            if key in self.bodies or missing == "error":
                teleport = fields.pop("teleport", False)
                self.bodies[key] = self.bodies[key].changed(**fields)
                if teleport:
                    self.origins[key] = self.bodies[key].position

    def tick(self, update=None, dt=0.0):
        """Returns how far each body has come."""
        self.update(**update or {})
        for key, body in self.bodies.items():
            if dt and any(body.velocity):
                step = np.multiply(body.velocity, dt)
                self.bodies[key] = body.changed(position=body.position + step)
        origins, self.origins = self.origins, {k: b.position for k, b in self.bodies.items()}
        return {
            key: np.subtract(now, origins[key], dtype=float) for key, now in self.origins.items()
        }
