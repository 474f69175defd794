"""How an object's fields are kept in columns."""

from collections.abc import Sequence
from typing import Any, NoReturn, get_args

import numpy as np
import orjson

from hitgrid.arrays import Array, Quaternions, Slots, Vectors
from hitgrid.errors import InvalidInputError
from hitgrid.geometry.bodies import (
    BOX,
    CAPSULE,
    CYLINDER,
    EXACT,
    HULL,
    MESH,
    NO_MODEL,
    SPHERE,
    Bodies,
)
from hitgrid.geometry.bounds import fit
from hitgrid.geometry.models import HullModel, MeshModel, ShapeModel
from hitgrid.geometry.motion import find_starts
from hitgrid.geometry.soundness import REACH_PER_COORDINATE
from hitgrid.geometry.vectors import ZERO, Vec, length, load, quotient, splat
from hitgrid.jit import Chunk, parallel, refuse_if_brief
from hitgrid.limits import MAX_LENGTH, MIN_LENGTH
from hitgrid.schema.objects import Object, Traits
from hitgrid.schema.shapes import Box, Capsule, Cylinder, Hull, Mesh, Shape, Sphere, Volume
from hitgrid.world.state.state import State
from hitgrid.world.state.table import DERIVED, LOCAL_POSE, POSE, UNTIL_THE_TICK

# A matrix comes after the position, which it overrides. `sweep_rotation` comes before any turn,
# since it decides whether that is noted.
# `parent` is not one of them, as it waits for the whole update.
_TRAITS = (name for name in Traits.model_fields if name != "parent")
FIELDS = tuple(dict.fromkeys(("shape", "sweep_rotation", *_TRAITS)))
GEOMETRIC = {"parent", "shape", "volume", "rotation", "scale", "matrix"}
"""The fields that bounds depend on."""
SHAPE_COLUMNS = ("shape", "size", "model", "solid")
VOLUMES: tuple[Volume, ...] = get_args(Volume)


class Writer:
    """Writes fields of some slots. Values come one for each slot, or one for all."""

    _prefix = ""

    def __init__(self, state: State, slots: Slots, where: str, *, save: bool = True) -> None:
        self._state, self._slots, self._where, self._save = state, slots, where, save

    def set(self, field: str, values: Sequence[Any] | Array) -> None:
        """Write one of `FIELDS`."""
        match field:
            case "shape":
                self._set_shapes(values)
            case "volume":
                self._write("volume", list(map(VOLUMES.index, values)))
            case "position":
                self._set_positions(self._slots, np.asarray(values, np.float64))
            case "rotation":
                self._write("rotation", unit_quaternions(np.asarray(values, np.float64)))
            case "matrix":
                self._set_matrices(values)
            case "velocity":
                self._write("velocity", values := np.asarray(values, np.float64))
                self._write("has_velocity", np.abs(values) @ np.ones(3) > 0)
            case "group":
                self._write("grouped", [group is not None for group in values])
                self._write("group", [group or 0 for group in values])
            case "ignore":
                self._state.set_ignore(self._slots, list(values))
            case "data":
                texts = [None if data is None else _text_of(data) for data in values]
                self._state.set_data(self._slots, texts)
            case _:
                self._write(field, values)

    def change(self, field: str, values: Sequence[Any] | Array) -> None:
        """Write a field of objects that go on existing, so that a tick can sweep the change."""
        state, slots = self._state, self._slots
        if (
            field not in POSE
            or not state.has_parents
            or not (parents := state.table["parent"][slots]).any()
        ):
            self._change(field, values, state.table.bodies)
            return
        rows, is_child = np.asarray(values, np.float64), parents != 0
        local = _LocalWriter(state, slots[is_child], self._where)
        local._change(field, rows[is_child], state.table.local_bodies)
        if not is_child.all():
            Writer(state, slots[~is_child], self._where).change(field, rows[~is_child])

    def _change(self, field: str, values: Sequence[Any] | Array, bodies: Bodies) -> None:
        if field in ("rotation", "matrix") and self._state.notes_turns:
            noted = self._state.table[f"{self._prefix}start_rotation"]
            starts = np.empty((len(self._slots), 4))
            find_starts(bodies, noted, self._slots, field == "matrix", starts)
            self._write("start_rotation", starts)
        self.set(field, values)

    def teleport(self) -> None:
        """Let no sweep start before the present pose."""
        table = self._state.table
        self._state.open.teleported.append(self._slots)
        table.copy("position", "origin", self._slots, save=self._save)
        for name in UNTIL_THE_TICK:
            if not table.is_blank(name):
                self._write(name, np.zeros_like(table[name][:1]))
        if self._save and self._state.history.oldest_tick is not None:
            table.save("jumped", self._slots)
            table["jumped"][self._slots] = self._state.facts.version

    def refit(self) -> None:
        """Work out the bounds, once all fields are set."""
        if self._save:
            for name in DERIVED:
                self._state.table.save(name, self._slots)
        check_reach(self._state, fit_bounds(self._state, self._slots), self._where)

    def _write(self, name: str, values: Any) -> None:
        self._state.table.write(self._prefix + name, self._slots, values, save=self._save)

    def _set_positions(self, slots: Slots, positions: Vectors) -> None:
        # A request's own numbers are known to be within the highest limit.
        if len(positions) and self._state.limits.max_coordinate < MAX_LENGTH:
            farthest = max(positions.max(), -positions.min())
            self._state.limits.check("max_coordinate", farthest, self._where)
        self._state.table.write(f"{self._prefix}position", slots, positions, save=self._save)

    def _set_shapes(self, shapes: Sequence[Shape] | Array) -> None:
        rows = [shape_row(self._state, shape, self._where) for shape in shapes]
        for name, values in zip(SHAPE_COLUMNS, zip(*rows, strict=True), strict=True):
            self._write(name, values)

    def _set_matrices(self, values: Sequence[Any] | Array) -> None:
        slots = self._slots
        if isinstance(values, np.ndarray):
            self._write("has_matrix", True)
        else:
            self._write("has_matrix", given := [matrix is not None for matrix in values])
            if not any(given):
                return
            slots = slots if all(given) else slots[given]
            values = np.array([matrix for matrix in values if matrix is not None])
        columns = values.reshape(-1, 4, 4)[:, :, :3]
        self._state.table.write(f"{self._prefix}matrix", slots, columns[:, :3], save=self._save)
        self._set_positions(slots, columns[:, 3].copy())


class _LocalWriter(Writer):
    """Writes the poses of children, in their parents' frames."""

    _prefix = "local_"


def fit_bounds(state: State, slots: Slots) -> float:
    """Set the derived columns. Returns how far any bounds reach from their position."""
    table = state.table
    if models := state.catalogue.models:
        bounded = slots[table["volume"][slots] != EXACT]
        for address in set(table["model"][bounded].tolist()) - {NO_MODEL}:
            refuse_if_brief()  # a volume is fitted to every corner, with no stop
            models[address].fit_volumes()
    return fit(len(slots), table.bodies, slots)


def check_reach(state: State, reach: float, where: str) -> None:
    """Refuse bounds that are too large."""
    if reach > REACH_PER_COORDINATE * state.limits.max_coordinate:
        raise state.limits.exceeded("max_coordinate", where, "a size, once scaled, is")


def refuse_pose(state: State, field: str, subject: str, position: list[float]) -> NoReturn:
    """Say why a child's pose in the world is not sound."""
    if max(map(abs, position)) > state.limits.max_coordinate:
        raise state.limits.exceeded("max_coordinate", field, f"{subject} is")
    message = f"{subject} would be flat, or scaled outside {MIN_LENGTH:g} to {MAX_LENGTH:g}"
    raise InvalidInputError.at(field, message)


def refuse_matrix_objects(state: State, slots: Slots, field: str) -> None:
    """Before they are given a rotation or a scale."""
    table = state.table
    if table.is_blank("has_matrix") and table.is_blank("local_has_matrix"):
        return
    has_matrix = table["has_matrix"][slots]
    if state.has_parents:
        has_matrix = np.where(table["parent"][slots], table["local_has_matrix"][slots], has_matrix)
    if has_matrix.any():
        id = state.ids.one(slots[has_matrix.argmax()])
        message = f"object {id!r} is posed by a matrix; send it a new matrix or a new position"
        raise InvalidInputError.at(field, message)


def unit_quaternions(quaternions: Quaternions) -> Array:
    """Rotations as the table holds them."""
    units = np.empty_like(quaternions)
    _normalise(len(units), quaternions, units)
    return units


@parallel(4096)
def _normalise(chunk: Chunk, quaternions: Quaternions, units: Quaternions) -> int:
    """One that is already of unit length stays as it is, so that a listed object round-trips."""
    for row in range(chunk.start, chunk.stop):
        (x, y, z), w = load(quaternions, row), quaternions[row, 3]
        if abs(x * x + y * y + z * z + w * w - 1) > 1e-15:
            size = max(abs(x), abs(y), abs(z), abs(w))  # so that no square underflows
            (x, y, z), w = quotient((x, y, z), splat(size)), w / size
            size = length((length((x, y, z)), w, 0.0))
            (x, y, z), w = quotient((x, y, z), splat(size)), w / size
        units[row, 0], units[row, 1], units[row, 2], units[row, 3] = x, y, z, w
    return 0


def hull_row(model: ShapeModel) -> tuple[int, Vec, int, bool]:
    """The values of `SHAPE_COLUMNS` for a hull."""
    return HULL, ZERO, model.address, True


def shape_row(state: State, shape: Shape, where: str) -> tuple[int, Vec, int, bool]:
    """The values of `SHAPE_COLUMNS`."""
    # By name, since `isinstance` on a pydantic model takes as long as a whole exact test.
    if shape.type == "sphere":
        return SPHERE, (shape.radius,) * 3, NO_MODEL, True
    if shape.type == "box":
        return BOX, shape.half_extents, NO_MODEL, True
    if shape.type == "capsule" or shape.type == "cylinder":  # noqa: PLR1714 - so that mypy narrows
        kind, radius = CAPSULE if shape.type == "capsule" else CYLINDER, shape.radius
        return kind, (radius, shape.half_height, radius), NO_MODEL, True
    if shape.type == "hull":
        return hull_row(state.catalogue.hull(shape.points))
    if shape.mesh not in state.facts.meshes:
        message = f"there is no mesh named {shape.mesh!r}; put it first"
        raise InvalidInputError.at(f"{where}.shape.mesh".lstrip("."), message)
    return MESH, ZERO, state.facts.meshes[shape.mesh].address, shape.solid


def _shape_at(state: State, slot: int) -> Shape:
    kind, (x, y, z) = state.table["shape"][slot], state.table["size"][slot].tolist()
    model = state.catalogue.models.get(state.table["model"].item(slot))
    if isinstance(model, MeshModel):
        return Mesh(type="mesh", mesh=model.name, solid=state.table["solid"].item(slot))
    if isinstance(model, HullModel):
        return Hull(type="hull", points=model.points.copy())
    if kind == SPHERE:
        return Sphere(type="sphere", radius=x)
    if kind == BOX:
        return Box(type="box", half_extents=(x, y, z))
    if kind == CAPSULE:
        return Capsule(type="capsule", radius=x, half_height=y)
    return Cylinder(type="cylinder", radius=x, half_height=y)


def _text_of(data: Any) -> bytes:
    """A copy, as orjson's own keeps its whole buffer: 4 KiB at the least."""
    return memoryview(orjson.dumps(data)).tobytes()


def data_from(text: bytes | None) -> Any:
    """A fresh copy of an object's `data`."""
    return orjson.loads(text) if text else None


def object_at(state: State, slot: int) -> Object:
    """The object in a slot, fit to be upserted again."""
    table = state.table
    fields = {
        name: table[name][slot].item() for name in ("pickable", "static", "fast", "layer", "mask")
    }
    if table["sweep_rotation"][slot]:  # else it is not sent, as older clients would refuse it
        fields["sweep_rotation"] = True
    if parent := table["parent"].item(slot):  # likewise
        fields["parent"] = state.ids.one(parent)
    if address := table["ignore"].item(slot):  # likewise
        fields["ignore"] = state.ignore_lists.at(address)
    pose = dict(zip(POSE, table.several(LOCAL_POSE if parent else POSE), strict=True))
    fields["velocity"] = tuple(table["velocity"][slot].tolist())
    if not pose["has_matrix"][slot]:
        fields |= {name: tuple(pose[name][slot].tolist()) for name in POSE[:3]}
    else:
        columns = np.vstack((pose["matrix"][slot], pose["position"][slot]))
        fields["matrix"] = tuple(np.column_stack((columns, (0, 0, 0, 1))).ravel().tolist())
    return Object.model_construct(
        id=state.ids.one(slot),
        shape=_shape_at(state, slot),
        volume=VOLUMES[table["volume"][slot]],
        group=table["group"][slot].item() if table["grouped"][slot] else None,
        data=data_from(table["data"][slot]),
        **fields,
    )
