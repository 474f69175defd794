"""Seeded changes to hierarchies, and a flat twin that is posed by hand."""

import copy
import pickle

import numpy as np
from scipy.spatial.transform import Rotation

import hitgrid
from hitgrid.world.loading import from_records
from hitgrid.world.stored import recording

IDS = [*range(18), "7", "a", "é🐬", "arm", "hand", "sword"]
SHAPES = [
    {"type": "sphere", "radius": 0.7},
    {"type": "box", "half_extents": [1, 0.3, 0.6]},
    {"type": "capsule", "radius": 0.3, "half_height": 0.8},
    {"type": "mesh", "mesh": "rock"},
]
ROCK = {"vertices": 2 * np.eye(4, 3), "triangles": [[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]]}
COLUMNS = {
    "positions": "position",
    "rotations": "rotation",
    "velocities": "velocity",
    "matrices": "matrix",
    "parents": "parent",
}


class Journalled(hitgrid.World):
    """It keeps the records that a server would store."""

    records = ()

    def _perform(self, operation, request):
        def keep(write):
            self.records = [*self.records, recording.change(write.state, None).data]

        return self._engine.perform(operation, request, keep)

    def restart(self, *, from_snapshot):
        engine = self._engine
        if from_snapshot:
            self.records = [engine.snapshot()]
        self._engine = from_records("world", engine.state.limits, self.records)


def local_matrix(fields):
    matrix = np.reshape(fields.get("matrix", np.eye(4)), (4, 4)).T.copy()
    if "matrix" not in fields:
        rotation = Rotation.from_quat(fields.get("rotation", [0, 0, 0, 1]))
        matrix[:3, :3] = rotation.as_matrix() * fields.get("scale", 1)
    matrix[:3, 3] = fields.get("position", matrix[:3, 3])
    return matrix


def rows_of(part):
    shared = {name: value for name, value in part.items() if name not in ("ids", *COLUMNS)}
    given = COLUMNS.keys() & part.keys()
    return [
        shared | {"id": key} | {COLUMNS[column]: part[column][row] for column in given}
        for row, key in enumerate(part["ids"])
    ]


class RefusedError(Exception):
    pass


class Forest:
    """Objects by id, with their local poses."""

    def __init__(self):
        self.objects = {}

    def line(self, key):
        """An id, and those of its ancestors."""
        line = []
        while key is not None:
            if key in line or key not in self.objects:
                raise RefusedError
            line.append(key)
            key = self.objects[key].get("parent")
        return line

    def matrix(self, key):
        matrix = np.eye(4)
        for each in self.line(key):
            matrix = local_matrix(self.objects[each]) @ matrix
        return matrix

    def beneath(self, keys):
        return [key for key in self.objects if set(keys).intersection(self.line(key))]

    def flat_rows(self, jumped=(), created=()):
        """A new root has jumped already, and is swept from where it was put."""
        children = [key for key in self.beneath(created) if len(self.line(key)) > 1]
        jumped = self.beneath(jumped) + children
        return [
            {"id": key, "matrix": self.matrix(key), "teleport": key in jumped}
            | {"shape": fields["shape"], "fast": fields.get("fast", False)}
            for key, fields in self.objects.items()
        ]

    def _change(self, rows):
        """Returns the ids that jump."""
        jumped = []
        for row in rows:
            if (fields := self.objects.get(row["id"])) is None:
                continue
            if "matrix" in fields and row.keys() & {"rotation", "scale"}:
                raise RefusedError
            parent = fields.get("parent")
            if row.get("teleport") or row.get("parent", parent) != parent:
                jumped.append(row["id"])
            if "matrix" in row:
                fields.pop("position", None)
            fields |= row
        return jumped

    def apply(self, update, dt):
        """Returns updates that do the same to a flat world."""
        removed = self.beneath(update.get("remove", ()))
        self.objects = {key: own for key, own in self.objects.items() if key not in removed}
        new = [*update.get("upsert", ()), *(r for b in update.get("spawn", ()) for r in rows_of(b))]
        self.objects |= {row["id"]: dict(row) for row in new}
        jumped = self._change(update.get("patch", ()))
        created = {row["id"]: {"shape": row["shape"], "matrix": local_matrix(row)} for row in new}
        upsert = [{"id": key} | fields for key, fields in created.items()]
        flat = [{"remove": removed, "upsert": upsert, "patch": self.flat_rows(jumped, created)}]
        jumped = self._change(rows_of(update.get("move", {"ids": []})))
        flat.append({"patch": self.flat_rows(jumped)})
        for fields in self.objects.values():
            step = dt * np.array(fields.get("velocity", [0, 0, 0]))
            fields["position"] = local_matrix(fields)[:3, 3] + step
        return [*flat, {"patch": self.flat_rows()}]


class Changes:
    """Some are refused: for a cycle, an unknown parent, or a rotation for a matrix."""

    def __init__(self, rng):
        self.rng, self.known = rng, []

    def _one_of(self, *options):
        return options[self.rng.integers(len(options))]

    def _ids(self, count):
        return [IDS[row] for row in self.rng.permutation(len(IDS))[:count]]

    def _vectors(self, *shape, width=3):
        return self.rng.normal(0, 1.5, (*shape, width)).tolist()

    def _parent(self):
        return self._one_of(None, *[self._one_of(*self.known, *self._ids(1))] * 2)

    def _matrix(self):
        return [1, 0.3, 0, 0, 0, -1, 0, 0, 0, self.rng.random(), 1.2, 0, *self._vectors(), 1]

    def _fields(self, share):
        fields = {
            "parent": self._parent(),
            "fast": self._one_of(True, False),
            "velocity": self._vectors(),
            "position": self._vectors(),
            "rotation": self._vectors(width=4),
            "scale": self._one_of([1, -1.3, 0.7], [0.8] * 3, [-1.1] * 3),
        }
        if self.rng.random() < 0.08:
            fields = dict(list(fields.items())[:3]) | {"matrix": self._matrix()}
        return {name: value for name, value in fields.items() if self.rng.random() < share}

    def update(self, known):
        self.known = list(known)
        placed = {"position": self._vectors()}
        rows = [(key, self._one_of(*SHAPES), self._fields(0.8)) for key in self._ids(2)]
        batch = {"shape": self._one_of(*SHAPES), "ids": self._ids(3), "fast": True}
        parents = self._one_of(
            {"parent": self._parent()}, {"parents": [self._parent() for _ in "abc"]}
        )
        column = self._one_of(
            {"positions": self._vectors(4), "velocities": self._vectors(4)},
            {"positions": self._vectors(4)},
            {"rotations": self._vectors(4, width=4)},
            {"matrices": [self._matrix() for _ in range(4)]},
        )
        parts = {
            "remove": self._ids(1),
            "upsert": [
                {"id": key, "shape": shape} | ({} if "matrix" in own else placed) | own
                for key, shape, own in rows
            ],
            "spawn": [batch | parents | {"positions": self._vectors(3)}],
            "patch": [
                {"id": key, "teleport": self.rng.random() < 0.2} | self._fields(0.4)
                for key in self._ids(3)
            ],
            "move": {"ids": self._ids(4), "teleport": self.rng.random() < 0.2} | column,
        }
        chosen = {name: part for name, part in parts.items() if self.rng.random() < 0.5}
        return chosen | {"missing": "skip"}


class Twins:
    """A world with parents, and one without."""

    def __init__(self):
        self.forest, self.world, self.flat = Forest(), Journalled(), hitgrid.World()
        self.kept_from = 1
        for world in self.world, self.flat:
            world.configure(history=3)
            world.put_mesh("rock", **ROCK)

    def restart(self, *, from_snapshot):
        self.world.restart(from_snapshot=from_snapshot)
        self.flat = pickle.loads(pickle.dumps(self.flat))
        self.kept_from = self.world.info().tick + 1

    def write(self, update, dt=None):
        """A tick, unless `dt` is None. Returns whether it was accepted."""
        forest, world = copy.deepcopy(self.forest), self.world
        try:
            flat_updates = forest.apply(update, dt or 0)
        except RefusedError:
            flat_updates = None
        try:
            own = (
                world.update(**update)
                if dt is None
                else world.tick(update=update, dt=dt, contacts=True)
            )
        except hitgrid.InvalidInputError:
            assert flat_updates is None
            return False
        self.forest = forest
        for each in flat_updates:
            self.flat.update(**each)
        if dt is not None:
            flat = self.flat.tick(contacts=True)
            for name in "pairs", "began", "ended":
                assert getattr(own, name).tolist() == getattr(flat, name).tolist()
            np.testing.assert_allclose(own.contacts.times, flat.contacts.times, atol=1e-6)
        return True

    def check(self, rng):
        own, flat = self.world.poses(), self.flat.poses()
        assert own.ids.tolist() == flat.ids.tolist()
        np.testing.assert_allclose(own.matrices, flat.matrices, atol=1e-9)
        for listed in self.world.objects().objects:
            fields = self.forest.objects[listed.id]
            assert listed.parent == fields.get("parent")
            pose = listed.model_dump(exclude_unset=True)
            np.testing.assert_allclose(local_matrix(pose), local_matrix(fields), atol=1e-9)
        origins, tick = rng.normal(0, 9, (20, 3)), self.world.info().tick
        rays = {"origins": origins, "directions": rng.normal(0, 2, (20, 3)) - origins}
        for at_tick in None, *range(max(self.kept_from, tick - 3), tick + 1):
            own, flat = (
                world.raycast(**rays, at_tick=at_tick) for world in (self.world, self.flat)
            )
            np.testing.assert_allclose(own.distances, flat.distances, atol=1e-7)
        self.world._engine.state.validate()
