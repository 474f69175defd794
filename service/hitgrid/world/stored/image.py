"""A world as plain data, built up from its records with no guards, no limits and no geometry."""

from typing import Any

import numpy as np

from hitgrid.arrays import Array
from hitgrid.jit import resized, zeros
from hitgrid.world.state.idempotency import IdempotencyCache
from hitgrid.world.state.table import UNTIL_THE_TICK
from hitgrid.world.stored import records
from hitgrid.world.stored.records import (
    STORED_COLUMNS,
    STORED_TEXTS,
    STRING_ID,
    unpack,
    unpack_slots,
)

_TYPES = {
    **STORED_COLUMNS,
    **dict.fromkeys((*STORED_TEXTS, "string_id"), np.dtype(object)),
    **dict.fromkeys(("integer_id", "model", "ignore"), records.INTEGER),
}


class Image:
    """All that users set. Rows that are not `alive` mean nothing, unless a pair names them."""

    def __init__(self) -> None:
        self.version = self.tick = 0
        self.epoch, self.has_string_ids = "", False
        self.settings: dict[str, Any] = {}
        self.meshes: dict[str, records.AnyMesh] = {}
        self.imports: dict[str, tuple[list[int | str], list[str]]] = {}
        self.idempotency = IdempotencyCache()
        self.slots, self.capacity = 1, 16
        self.columns: dict[str, Array] = {}
        """Those that are not all zeros. `model` and `ignore` hold places in the two lists below."""
        self.models: list[records.Hull | str | None] = [None]
        self.ignore_lists: list[list[int | str]] = [[]]
        self.pair_changes: list[memoryview] = []

    def __getitem__(self, name: str) -> Array:
        if name not in self.columns:
            self.columns[name] = zeros(self.capacity, _TYPES[name])
        return self.columns[name]

    @property
    def pairs(self) -> Array:
        """Those of the last tick, in no order: the ones that began once more than they ended."""
        pairs = np.frombuffer(b"".join(self.pair_changes), "<u8")
        if len(self.pair_changes) > 1:
            pairs, counts = np.unique(pairs, return_counts=True)
            pairs = pairs[counts % 2 == 1]
        return pairs.view("<u4").reshape(-1, 2).astype(np.int32)

    def grow(self, slots: int) -> None:
        """Have at least this many slots."""
        self.slots = max(self.slots, slots)
        if slots > self.capacity:
            self.capacity = max(slots, self.capacity * 3 // 2)
            self.columns = {name: resized(old, self.capacity) for name, old in self.columns.items()}

    def apply(self, record: bytes) -> None:
        """Take in the next record."""
        change = records.decode_change(record)
        if change.tick != self.tick:
            for name in UNTIL_THE_TICK:
                self.columns.pop(name, None)
        self.version, self.tick = change.version, change.tick
        self.epoch, self.settings = change.epoch or self.epoch, change.settings or self.settings
        self.has_string_ids = change.has_string_ids
        for name, mesh in change.meshes.items():
            if mesh is None:
                del self.meshes[name]
            else:
                self.meshes[name] = mesh
        self.imports.update(change.imports)
        self.idempotency.restore(change.requests_kept, change.requests, change.reply)
        self.grow(change.slots)
        for step in change.steps:
            self._take(step)

    def drift(self, dt: float) -> None:
        """Move what has a velocity."""
        slots = np.flatnonzero(self["has_velocity"] & self["alive"])
        self["position"][slots] += self["velocity"][slots] * dt

    def _take(self, step: records.Step) -> None:
        match step:
            case records.SetColumns():
                self._set_columns(unpack_slots(step.slots), step.columns)
            case records.Copy():
                slots = unpack_slots(step.slots)
                self[step.target][slots] = self[step.source][slots]
            case records.SetPairs():
                self.pair_changes += filter(len, (step.began, step.ended))
            case records.Drift():
                self.drift(step.dt)
            case records.SetIds():
                self._set_ids(step)
            case records.SetTexts():
                self[step.column][unpack_slots(step.slots)] = np.array(step.texts, object)
            case records.SetModels():
                numbers = unpack(step.numbers, records.NUMBER) + np.int64(len(self.models))
                self["model"][unpack_slots(step.slots)] = numbers
                self.models += step.models
            case records.SetIgnore():
                numbers = unpack(step.numbers, records.NUMBER) + np.int64(len(self.ignore_lists))
                self["ignore"][unpack_slots(step.slots)] = numbers
                self.ignore_lists += step.lists

    def _set_columns(self, slots: Array | slice, columns: dict[str, memoryview]) -> None:
        for name, data in columns.items():
            row_type = STORED_COLUMNS[name]
            if name in self.columns or data != bytes(row_type.itemsize):
                self[name][slots] = unpack(data, row_type)

    def _set_ids(self, step: records.SetIds) -> None:
        slots, integers = unpack_slots(step.slots), unpack(step.integers, records.INTEGER)
        self["integer_id"][slots] = integers
        if step.strings:
            strings = np.empty(len(integers), object)
            strings[integers == STRING_ID] = np.array(step.strings, object)
            self["string_id"][slots] = strings
