"""A world's objects as arrays, one a field. A row is called a slot."""

from typing import Any

import numpy as np

from hitgrid.domains.filters import Filters
from hitgrid.geometry.bodies import Bodies
from hitgrid.geometry.vectors import Array, load, store
from hitgrid.jit import kernel, resized
from hitgrid.world.undo import Undo

PROBE = 0
"""The slot that holds the shape of a query. It is never alive."""

_RUN = 256  # of marks that are passed over at once if none is set
_VECTOR = ("f8", 3)
COLUMNS: dict[str, Any] = {
    "alive": "?",
    "shape": "u1",
    "volume": "u1",
    "size": _VECTOR,
    "model": "i8",
    "solid": "?",
    "position": _VECTOR,
    "rotation": ("f8", 4),
    "scale": _VECTOR,
    "has_matrix": "?",
    "matrix": ("f8", (3, 3)),
    "velocity": _VECTOR,
    "has_velocity": "?",
    "origin": _VECTOR,  # the position at the last tick, or after a teleport since
    "pickable": "?",
    "static": "?",
    "fast": "?",
    "layer": "u4",
    "mask": "u4",
    "grouped": "?",
    "group": "i8",
    "data": "O",  # JSON as bytes, or something false
    "form": "u1",
    "offset": _VECTOR,
    "extent": _VECTOR,
    "radius": "f4",
}
DERIVED = ("form", "offset", "extent", "radius")


@kernel
def _scatter(column: Array, slots: Array, values: Array) -> None:
    for row, slot in enumerate(slots):
        store(column, slot, load(values, row))
        if column.shape[1] == 4:
            column[slot, 3] = values[row, 3]


@kernel
def copy_marked(source: Array, target: Array, marks: Array) -> None:
    """`target[marks] = source[marks]` for vectors, several times as fast."""
    for start in range(0, len(marks), _RUN):
        run, marked = marks[start : start + _RUN], False
        for mark in run:
            marked |= mark
        for at in range(len(run) if marked else 0):
            if run[at]:
                store(target, start + at, load(source, start + at))


@kernel
def _swap(column: Array, slots: Array, values: Array) -> None:
    for row, slot in enumerate(slots):
        for at in range(column.shape[1]):
            column[slot, at], values[row, at] = values[row, at], column[slot, at]


def exchange(column: Array, slots: Array, values: Array) -> None:
    """Swap distinct rows of a column with `values`. Doing it again undoes it."""
    if column.ndim == 2:
        _swap(column, slots, values)
    else:
        column[slots], values[:] = values, column[slots]


def assign(column: Array, slots: Array, values: Array) -> None:
    """`column[slots] = values`, several times as fast for rows of numbers."""
    if column.ndim == 2 and values.shape == (len(slots), column.shape[1]):
        _scatter(column, slots, values)
    else:
        column[slots] = values


class Table:
    """The columns, and the kernels' views of them."""

    bodies: Bodies
    filters: Filters

    def __init__(self) -> None:
        self.undo: Undo | None = None
        """Where writes save what they overwrite."""
        self.has_rules = False
        """Whether any object has ever had a group, or a layer or mask without the first bit."""
        self._blank = set(COLUMNS) - {*DERIVED, "origin"}
        self.show({name: np.zeros(16, dtype) for name, dtype in COLUMNS.items()})

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def __len__(self) -> int:
        return len(self.columns["alive"])

    def is_blank(self, name: str) -> bool:
        """Whether a column has only ever held zeros."""
        return name in self._blank

    def show(self, columns: dict[str, Array]) -> None:
        """Stand for these arrays from now on."""
        self.columns = columns
        self.bodies = Bodies._make(map(columns.__getitem__, Bodies._fields))
        self.filters = Filters._make(map(columns.__getitem__, Filters._fields))

    def grow(self, rows: int) -> None:
        """Have at least this many slots."""
        if rows > len(self):
            longer = {name: resized(column, rows) for name, column in self.columns.items()}
            self.show(longer)

    def save(self, name: str, slots: Array) -> None:
        """Note rows that a kernel is about to write."""
        if self.undo is not None:
            self.undo.save(name, self.columns[name], slots)

    def write(self, name: str, slots: Array, values: Any, *, save: bool = True) -> None:
        """Set rows to a value each, or all to one. Slots that held nothing need no saving."""
        column = self.columns[name]
        values = np.asarray(values, column.dtype)
        if name in ("layer", "mask", "grouped"):
            self.has_rules |= bool(values.any() if name == "grouped" else not (values & 1).all())
        if name in self._blank:
            if not values.any():
                return  # a column that is never used takes no memory
            self._blank.remove(name)
        if save:
            self.save(name, slots)
        assign(column, slots, values)
