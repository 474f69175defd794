"""Seeded random writes of every kind, and questions that show the whole of a world."""

import msgspec
import numpy as np
import orjson

from hitgrid.errors import HitgridError
from hitgrid.schema.operations import OPERATIONS
from hitgrid.schema.wire import Format, encode

CORNERS = np.eye(4, 3)
FACES = [[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]]
IDS = [*range(14), 2**53 - 1, "7", "a", "é🐬", "boat/sail"]


def answer(world, name, fields, reply_format=Format.JSON):
    """The reply as plain data, or the status of the error. `world` is anything with `perform`."""
    operation = OPERATIONS[name]
    try:
        body = encode(world.perform(operation, operation.request.parse(fields)), reply_format)
    except HitgridError as error:
        return error.status
    return orjson.loads(body) if reply_format is Format.JSON else msgspec.msgpack.decode(body)


def questions():
    rng = np.random.default_rng(0)
    origins = rng.normal(0, 9, (40, 3))
    aims = rng.normal(0, 2, (40, 3)) - origins
    camera = {"position": [0, 0, -20], "target": [0, 0, 0], "fov_y": 20}
    click = {"viewport": {"width": 80, "height": 80}, "mouse": {"x": 40, "y": 40}, "radius": 9}
    return [
        ("info", {}),
        ("objects", {}),
        ("meshes", {}),
        ("get_mesh", {"name": "rock"}),
        ("collisions", {"contacts": True, "static": True}),
        ("raycast", {"origins": origins.tolist(), "directions": aims.tolist()}),
        ("nearest", {"point": [0, 1, 2], "k": 5}),
        ("pick", {"camera": camera, "max_hits": 3} | click),
    ]


class History:
    """Some of its writes are refused, which must leave no trace either."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.requests = 0

    def _one_of(self, *options):
        return options[self.rng.integers(len(options))]

    def _ids(self, count):
        return [IDS[row] for row in self.rng.permutation(len(IDS))[:count]]

    def _vectors(self, *shape, width=3):
        return self.rng.normal(0, 1.5, (*shape, width)).tolist()

    def _shape(self):
        return self._one_of(
            {"type": "sphere", "radius": 1.1},
            {"type": "box", "half_extents": [1, 0.5, 2]},
            {"type": "capsule", "radius": 0.5, "half_height": 1},
            {"type": "cylinder", "radius": 0.7, "half_height": 1},
            {"type": "hull", "points": self._vectors(12)},
            {"type": "mesh", "mesh": "rock", "solid": self._one_of(True, False)},
        )

    def _traits(self):
        traits = {
            "volume": self._one_of("sphere", "aabb", "obb", "hull", "exact"),
            "pickable": False,
            "static": self._one_of(True, False),
            "fast": True,
            "sweep_rotation": True,
            "layer": self._one_of(3, 2**31 + 1),
            "mask": self._one_of(1, 2),
            "group": self._one_of(None, 0, -5),
            "ignore": self._one_of([], self._ids(2), self._ids(6)),
            "velocity": self._vectors(),
            "data": self._one_of(None, 0, "", {"n": [2**63, 1.0, None], "dtype": "é"}),
        }
        return {name: value for name, value in traits.items() if self.rng.random() < 0.25}

    def _pose(self):
        sheared = [1, 0.3, 0, 0, 0, -1, 0, 0, 0, 0, 2, 0, *self._vectors(), 1]
        turned = {"position": self._vectors(), "rotation": self._vectors(width=4)}
        return self._one_of({"matrix": sheared}, turned, turned | {"scale": [1, -2, 0.5]})

    def _update(self):
        rows = [{"id": key, "shape": self._shape()} | self._pose() for key in self._ids(3)]
        batch = {"shape": self._shape(), "ids": self._ids(4), "positions": self._vectors(4)}
        teleport = {"teleport": self._one_of(True, False)}
        parts = {
            "remove": self._ids(4),
            "upsert": [row | self._traits() for row in rows],
            "spawn": [batch | self._traits()],
            "patch": [{"id": key} | self._traits() | teleport for key in self._ids(3)],
            "move": {"ids": self._ids(6), "positions": self._vectors(6)} | teleport,
        }
        chosen = {name: part for name, part in parts.items() if self.rng.random() < 0.5}
        return chosen | {"missing": self._one_of("skip", "skip", "skip", "error")}

    def _guard(self):
        self.requests += 1
        return self._one_of({}, {"request_id": f"request {self.requests}"})

    def mesh(self):
        vertices = CORNERS * self.rng.uniform(1, 3)
        return "put_mesh", {"name": "rock", "vertices": vertices.tolist(), "triangles": FACES}

    def update(self):
        return "update", self._update() | self._guard()

    def tick(self):
        return "tick", {"update": self._update(), "dt": self._one_of(0, 0.5)} | self._guard()

    def file(self):
        size = self._one_of(1, 2, 3)
        text = f"o sail\nv 0 0 0\nv {size} 0 0\nv 0 1 0\nf 1 2 3\no mast\nv 0 0 2\nf 1 2 4\n"
        scene = {"prefix": self._one_of("boat/", ""), "static": size == 1}
        return self._one_of(
            ("import_file", scene | {"file": text.encode()}),
            ("put_mesh", {"name": "spare", "file": text.encode()}),
            ("delete_mesh", {"name": "spare"}),
        )

    def settings(self):
        return "configure", self._one_of(
            {"margin": self._one_of(0, 0.4)},
            {"domain_size": self._one_of(None, 3)},
            {"picking_enabled": self._one_of(True, False)},
            {"history": self._one_of(0, 3)},
        )

    def write(self):
        others = self.mesh, self.file, self.file, self.settings
        return self._one_of(*[self.update, self.tick] * 3, *others)()
