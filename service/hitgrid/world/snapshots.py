"""A whole world as bytes, and back.

This is a stored format: every later release must read what any release wrote. It is one
MessagePack map, and holds only what users set. Bounds, trees and grids are worked out again.
"""

from typing import Any

import msgspec
import numpy as np

from hitgrid.geometry.bodies import NO_MODEL
from hitgrid.geometry.models import HullModel, MeshModel, Model
from hitgrid.geometry.vectors import Array
from hitgrid.limits import MAX_ID
from hitgrid.schema.requests import Settings
from hitgrid.world.meshes import build_mesh
from hitgrid.world.state import Brought, State
from hitgrid.world.traits import Writer

_STORED_COLUMNS = (
    *("alive", "shape", "volume", "size", "solid", "position", "rotation", "scale", "has_matrix"),
    *("matrix", "velocity", "has_velocity", "origin", "pickable", "static", "fast", "layer"),
    *("mask", "grouped", "group"),
)


def _pack(array: Array) -> dict[str, Any]:
    """Rows that are all the same are stored as one."""
    rows = array
    if len(array) and (array[-1] == array[0]).all() and (array == array[0]).all():
        rows = array[:1]
    data = np.ascontiguousarray(rows, array.dtype.newbyteorder("<"))
    return {"dtype": data.dtype.str, "shape": array.shape, "data": data.ravel().view("u1").data}


def _unpack(packed: dict[str, Any]) -> Array:
    shape = packed["shape"]
    rows = np.frombuffer(packed["data"], packed["dtype"]).reshape(-1, *shape[1:])
    return np.broadcast_to(rows, shape).copy()


def _pack_model(model: Model) -> dict[str, Any]:
    if isinstance(model, MeshModel):
        triangles = _pack(model.triangles.astype(np.uint32))
        return {"name": model.name, "vertices": _pack(model.vertices), "triangles": triangles}
    assert isinstance(model, HullModel)  # noqa: S101
    return {"points": _pack(model.points)}


def _unpack_model(state: State, packed: dict[str, Any]) -> Model:
    if "points" in packed:
        return state.catalogue.hull(_unpack(packed["points"]))
    triangles = _unpack(packed["triangles"]).astype(np.int64)
    model = build_mesh(state, packed["name"], _unpack(packed["vertices"]), triangles)
    state.facts.meshes[model.name] = model
    return model


def dump(state: State) -> bytes:
    """The world. Its rows are the objects, and the removed ones that the last tick's pairs name."""
    facts, table = state.facts, state.table
    is_stored = table["alive"].copy()
    is_stored[facts.pairs] = True
    slots = np.flatnonzero(is_stored)
    addresses = np.where(table["alive"][slots], table["model"][slots], NO_MODEL)
    known = np.union1d(addresses, [NO_MODEL, *(mesh.address for mesh in facts.meshes.values())])
    keys, data = state.ids.keys[slots], table["data"][slots]
    data_rows = np.flatnonzero(data)
    return msgspec.msgpack.encode(
        {
            "epoch": facts.epoch,
            "version": facts.version,
            "tick": facts.tick,
            "settings": facts.settings.model_dump(),
            "imports": facts.imports,
            "request_ids": list(state.receipts.versions.items()),
            "integer_ids": _pack(np.where(keys > MAX_ID, -1, keys)),
            "string_ids": state.ids.of(slots[keys > MAX_ID]).tolist(),  # for the rows that have -1
            "has_held_string_ids": state.ids.names is not None,
            "columns": {name: _pack(table[name].take(slots, axis=0)) for name in _STORED_COLUMNS},
            "models": [
                _pack_model(state.catalogue.models[address]) for address in known[1:].tolist()
            ],
            "model_numbers": _pack(known.searchsorted(addresses).astype(np.int32)),  # from 1
            "data_rows": _pack(data_rows),
            "data": data[data_rows].tolist(),
            "pairs": _pack(slots.searchsorted(facts.pairs).astype(np.int32)),
        }
    )


def load(state: State, snapshot: bytes) -> None:
    """Fill a new state."""
    stored, facts = msgspec.msgpack.decode(snapshot), state.facts
    facts.epoch, facts.version, facts.tick = stored["epoch"], stored["version"], stored["tick"]
    facts.settings = Settings.parse(stored["settings"])
    facts.imports = {prefix: Brought(*brought) for prefix, brought in stored["imports"].items()}
    for request_id, version in stored["request_ids"]:
        state.receipts.add(request_id, version, "", None)
    integers, names = _unpack(stored["integer_ids"]), iter(stored["string_ids"])
    ids = (
        [next(names) if id < 0 else id for id in integers.tolist()]
        if stored["string_ids"]
        else integers
    )
    if stored["has_held_string_ids"]:  # which decides how replies write their id columns
        state.ids.names = np.empty(len(state.ids.keys), object)
    with state.transaction():
        slots, table = state.new_slots(ids), state.table
        for name in _STORED_COLUMNS:
            table.write(name, slots, _unpack(stored["columns"][name]), save=False)
        addresses = [NO_MODEL, *(_unpack_model(state, model).address for model in stored["models"])]
        table.write(
            "model", slots, np.take(addresses, _unpack(stored["model_numbers"])), save=False
        )
        table.write("data", slots[_unpack(stored["data_rows"])], stored["data"], save=False)
        living = slots[table["alive"][slots]]
        Writer(state, living, "objects", save=False).refit()
        facts.objects, facts.data_bytes = len(living), sum(map(len, stored["data"]))
        facts.pairs = slots[_unpack(stored["pairs"])].astype(np.int32)
        state.after_tick()  # the last tick has seen these ids, so the removed ones are kept
    state.stirred[slots] = True
