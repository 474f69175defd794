"""A world's objects as arrays, one a field. A row is called a slot. Slot 0 stays empty."""

import mmap
from typing import Any

import numpy as np

from hitgrid.arrays import Array, Flags, Slots, Vectors
from hitgrid.geometry.bodies import Bodies
from hitgrid.geometry.vectors import load, store
from hitgrid.jit import (
    RUN,
    Chunk,
    count_raised,
    kernel,
    move_rows,
    parallel,
    resized,
    unsigned,
    zeros,
)
from hitgrid.world.state.redo import Copied, Wrote
from hitgrid.world.state.transaction import Transaction

_WORTH_MAPPING, _MAPPED_ANYWAY = 1 << 14, 1 << 19  # bytes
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
    "sweep_rotation": "?",
    "start_rotation": ("f8", 4),  # the rotation at the last tick, or zeros if it has not turned
    "layer": "u4",
    "mask": "u4",
    "grouped": "?",
    "group": "i8",
    "ignore": "i8",  # an address in the `IgnoreLists`; zero where there is no object
    "tag": "i8",  # theirs too; not stored
    "parent": "i4",  # a slot, or zero
    "local_position": _VECTOR,  # a child's pose in its parent's frame; those above are the world's
    "local_rotation": ("f8", 4),
    "local_scale": _VECTOR,
    "local_has_matrix": "?",
    "local_matrix": ("f8", (3, 3)),
    "local_start_rotation": ("f8", 4),
    "adrift": "?",  # a child that was teleported after its parent set out, so has a way of its own
    "data": "O",  # JSON as bytes, or something false
    "form": "u1",
    "offset": _VECTOR,
    "extent": _VECTOR,
    "radius": "f4",
    "dirty": "?",  # its pairs may differ from the last tick's
    "newborn": "?",  # no tick has seen its id
    "jumped": "i8",  # the version of its latest teleport, while there is a history; not stored
    "died": "i8",  # the first tick after its latest removal
}
POSE = ("position", "rotation", "scale", "has_matrix", "matrix")
LOCAL_POSE = tuple(f"local_{name}" for name in POSE)
OF_CHILDREN = {"parent", *LOCAL_POSE, "local_start_rotation", "adrift"}
_SELDOM_USED = {*OF_CHILDREN, "ignore", "tag"}
UNTIL_THE_TICK = ("start_rotation", "local_start_rotation", "adrift")
"""The end of a tick clears these, and so does loading its record."""
DERIVED = ("form", "offset", "extent", "radius")
# These are also written by other means than `Table.write`.
_NEVER_BLANK = {*DERIVED, "position", "origin", "dirty", "newborn", "jumped", "died"}


@parallel(8192)
def _scatter(chunk: Chunk, column: Array, slots: Slots, values: Array) -> int:
    for row in range(chunk.start, chunk.stop):
        slot = slots[unsigned(row)]
        store(column, slot, load(values, row))
        if column.shape[1] == 4:
            column[slot, 3] = values[row, 3]
    return 0


@parallel(16384)
def copy_marked(chunk: Chunk, source: Vectors, target: Vectors, marks: Flags) -> int:
    """`target[marks] = source[marks]`."""
    for start in range(chunk.start, chunk.stop, RUN):
        stop = min(start + RUN, chunk.stop)
        count = count_raised(marks, start, stop)
        if count == RUN:
            move_rows(source, start, target, start, RUN)
        elif count:
            for slot in range(start, stop):
                if marks[slot]:
                    store(target, slot, load(source, slot))
    return 0


@kernel
def _clear_marked(column: Array, marks: Flags) -> None:
    for slot, mark in enumerate(marks):
        for at in range(column.shape[1] * mark):
            if column[slot, at]:  # a page that is never written takes no memory
                column[slot, at] = 0


def assign(column: Array, slots: Slots, values: Array) -> None:
    """`column[slots] = values`, several times as fast for rows of numbers."""
    if column.ndim == 2 and values.shape == (len(slots), column.shape[1]):
        _scatter(len(slots), column, slots, values)
    else:
        column[slots] = values


def _blank_column(name: str, rows: int) -> Array:
    """Most worlds have no children or lists. The heap would take their memory all the same."""
    kind = np.dtype(COLUMNS[name])
    if name not in _SELDOM_USED or not _WORTH_MAPPING <= rows * kind.itemsize < _MAPPED_ANYWAY:
        return zeros(rows, kind)
    try:
        return np.frombuffer(mmap.mmap(-1, rows * kind.itemsize, access=mmap.ACCESS_COPY), kind)
    except OSError:
        return zeros(rows, kind)


class Table:
    """The columns, and the kernels' view of them."""

    bodies: Bodies

    def __init__(self, rows: int, columns: dict[str, Array]) -> None:
        """The columns that are not given start as zeros."""
        self.transaction: Transaction | None = None
        """Where writes note what they overwrite, and with what."""
        self._blank = COLUMNS.keys() - _NEVER_BLANK - columns.keys()
        blanks = {name: _blank_column(name, rows) for name in COLUMNS if name not in columns}
        self.show(columns | blanks)
        is_plain = ((self["layer"] & self["mask"] & 1) != 0) & ~self["grouped"]
        self.has_rules = bool((self["alive"] & ~is_plain).any()) or "ignore" in columns
        """Whether any object has had a group, a list, or a layer or mask without the first bit."""

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def __len__(self) -> int:
        return len(self.columns["alive"])

    @property
    def has_lists(self) -> bool:
        """False only if no object has an `ignore` list."""
        return "ignore" not in self._blank

    def several(self, names: tuple[str, ...]) -> Any:
        """Some columns, as a tuple."""
        return tuple(map(self.columns.__getitem__, names))

    def is_blank(self, name: str) -> bool:
        """Whether a column has only held zeros, since it was made or cleared."""
        return name in self._blank

    def clear(self, name: str, marks: Flags) -> None:
        """Blank a column that is zero already where it is not marked. Nothing is noted."""
        if name not in self._blank:
            if (column := self.columns[name]).ndim == 1:
                column[marks] = 0
            else:
                _clear_marked(column, marks)
            self._blank.add(name)

    def show(self, columns: dict[str, Array]) -> None:
        """Stand for these arrays from now on."""
        self._local_bodies: Bodies | None = None
        self.bodies, self.columns = Bodies.of(columns), columns

    @property
    def local_bodies(self) -> Bodies:
        """With the local poses in place of the world's. The bounds do not go with them."""
        if not self._local_bodies:
            poses = dict(zip(POSE, self.several(LOCAL_POSE), strict=True))
            self._local_bodies = Bodies.of(self.columns | poses)
        return self._local_bodies

    def grow(self, rows: int) -> None:
        """Have at least this many slots."""
        if rows > len(self):
            unused = self._blank & _SELDOM_USED
            longer = {
                name: _blank_column(name, rows) if name in unused else resized(column, rows)
                for name, column in self.columns.items()
            }
            self.show(longer)

    def save(self, name: str, slots: Slots) -> None:
        """Note rows that are about to be written by other means than `write`."""
        if self.transaction:
            self.transaction.undo.save(name, self.columns[name], slots)

    def write(self, name: str, slots: Slots, values: Any, *, save: bool = True) -> None:
        """Set rows to a value each, or all to one. Slots that held nothing need no saving."""
        column = self.columns[name]
        values = np.asarray(values, column.dtype)
        if self.transaction:
            self.transaction.redo.append(Wrote(name, slots, values))
        if name in ("layer", "mask"):
            self.has_rules |= not (values & 1).all()
        elif name in ("grouped", "ignore"):
            self.has_rules |= bool(values.any())
        if name in self._blank:
            if not values.any():
                return  # a column that is never used takes no memory
            self._blank.remove(name)
        if save:
            self.save(name, slots)
        assign(column, slots, values)

    def derive(self, name: str, slots: Slots, values: Array) -> None:
        """Set rows of a column that is neither undone nor stored."""
        self._blank.discard(name)
        self.columns[name][slots] = values

    def copy(self, source: str, target: str, slots: Slots, *, save: bool = True) -> None:
        """Set rows of a column that is never blank to those of another."""
        if self.transaction:
            self.transaction.redo.append(Copied(source, target, slots))
        if save:
            self.save(target, slots)
        assign(self.columns[target], slots, self.columns[source].take(slots, axis=0))
