"""Storage format 2: what a write changed, as MessagePack. A snapshot is a change from nothing.

Every later release must read this, so nothing here is ever renamed or given another meaning. New
state is a new column, field, step or kind of model, whose absence or zero means "as before it
existed". Whatever a release does not know, it refuses rather than drops.

Arrays are little-endian bytes, row after row. Where rows are all the same, one stands for all.
"""

from typing import Any

import msgspec
import numpy as np

from hitgrid.arrays import Array, Slots

_VECTOR = np.dtype(("<f8", 3))
INTEGER, NUMBER, POINT = np.dtype("<i8"), np.dtype("<u4"), _VECTOR
HEIGHT = np.dtype("<f8")
PAIR, TRIANGLE = np.dtype(("<u4", 2)), np.dtype(("<u4", 3))
STORED_COLUMNS: dict[str, np.dtype[Any]] = {
    "alive": np.dtype("?"),
    "shape": np.dtype("u1"),
    "volume": np.dtype("u1"),
    "size": _VECTOR,
    "solid": np.dtype("?"),
    "position": _VECTOR,
    "rotation": np.dtype(("<f8", 4)),
    "scale": _VECTOR,
    "has_matrix": np.dtype("?"),
    "matrix": np.dtype(("<f8", (3, 3))),
    "velocity": _VECTOR,
    "has_velocity": np.dtype("?"),
    "origin": _VECTOR,
    "pickable": np.dtype("?"),
    "static": np.dtype("?"),
    "fast": np.dtype("?"),
    "layer": np.dtype("<u4"),
    "mask": np.dtype("<u4"),
    "grouped": np.dtype("?"),
    "group": INTEGER,
    "sweep_rotation": np.dtype("?"),
    "start_rotation": np.dtype(("<f8", 4)),
    "parent": np.dtype("<i4"),
    "local_position": _VECTOR,
    "local_rotation": np.dtype(("<f8", 4)),
    "local_scale": _VECTOR,
    "local_has_matrix": np.dtype("?"),
    "local_matrix": np.dtype(("<f8", (3, 3))),
    "local_start_rotation": np.dtype(("<f8", 4)),
    "adrift": np.dtype("?"),
}
STORED_TEXTS = ("data",)
STRING_ID = -1

PackedSlots = tuple[int, int] | memoryview
"""A range, or a `NUMBER` each."""


class _Part(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    pass


class Hull(_Part, tag="hull"):
    """A convex hull, as it was given."""

    points: memoryview


class Mesh(_Part, tag="mesh", omit_defaults=True):
    """A triangle mesh, as it was given."""

    vertices: memoryview
    triangles: memoryview
    weld: bool = False


class HeightField(_Part, tag="heightfield"):
    """A mesh that was given as heights: a `HEIGHT` each, with a row for each x."""

    heights: memoryview
    size: tuple[int, int]
    spacing: tuple[float, float]
    base: float


class Cloud(_Part, tag="cloud"):
    """A mesh that is a ball about each `POINT`."""

    vertices: memoryview
    radius: float


class Lines(_Part, tag="lines"):
    """A mesh that is a capsule along each `PAIR` of vertices."""

    vertices: memoryview
    segments: memoryview
    radius: float


AnyMesh = Mesh | HeightField | Cloud | Lines


class SetIds(_Part, tag="ids"):
    """Slots get ids. Those whose integer is `STRING_ID` take the `strings` in turn."""

    slots: PackedSlots
    integers: memoryview
    strings: list[str]


class SetColumns(_Part, tag="columns"):
    """Slots get values in some of the `STORED_COLUMNS`."""

    slots: PackedSlots
    columns: dict[str, memoryview]


class SetTexts(_Part, tag="texts"):
    """Slots get values in one of the `STORED_TEXTS`."""

    slots: PackedSlots
    column: str
    texts: list[bytes | None]


class SetModels(_Part, tag="models"):
    """Slots get a hull, the name of a mesh or neither, each by its `NUMBER` in `models`."""

    slots: PackedSlots
    models: list[Hull | str | None]
    numbers: memoryview


class SetIgnore(_Part, tag="ignore"):
    """Slots get the ids that they ignore, each by its `NUMBER` in `lists`."""

    slots: PackedSlots
    lists: list[list[int | str]]
    numbers: memoryview


class Copy(_Part, tag="copy"):
    """One column takes the values of another: in some slots, or in all."""

    slots: PackedSlots | None
    source: str
    target: str


class Drift(_Part, tag="drift"):
    """`position += velocity * dt`, where `alive` and `has_velocity` are set."""

    dt: float


class SetPairs(_Part, tag="pairs"):
    """How the last tick's pairs of slots changed."""

    began: memoryview
    ended: memoryview


Step = SetIds | SetColumns | SetTexts | SetModels | SetIgnore | Copy | Drift | SetPairs


class Change(_Part, kw_only=True):
    """One record."""

    version: int
    tick: int
    slots: int
    """No step names this slot, or a higher one."""
    has_string_ids: bool
    """Whether the world has ever held one, which decides how replies write their ids."""
    epoch: str | None
    settings: dict[str, Any] | None
    """All of them. This and the epoch are None if they are as before."""
    meshes: dict[str, AnyMesh | None]
    """Those that were put, and None for those that were deleted."""
    imports: dict[str, tuple[list[int | str], list[str]]]
    """The ids and the meshes that now belong to these prefixes."""
    steps: list[Step]
    requests_kept: int
    """How many of the latest request ids were still remembered."""
    requests: dict[str, int]
    """Further ones, oldest first, and the version that each brought."""
    reply: tuple[str, bytes] | None
    """The operation of the last of those, and its reply in MessagePack."""


encode_change = msgspec.msgpack.Encoder().encode
decode_change = msgspec.msgpack.Decoder(Change).decode


def pack(rows: Array, row_type: np.dtype[Any]) -> memoryview:
    """Every row, with no copy if the array is of that type already."""
    return np.ascontiguousarray(rows, row_type.base).reshape(-1).view(np.uint8).data


def pack_shared(rows: Array, row_type: np.dtype[Any]) -> memoryview:
    """One row if all are the same to the bit, and otherwise all."""
    data, size = pack(rows, row_type), row_type.itemsize
    if len(data) > size and data[:size] == data[-size:]:
        flat = np.frombuffer(data, f"u{row_type.base.itemsize}")
        width = size // flat.itemsize
        if np.array_equal(flat[width:], flat[:-width]):
            return data[:size]
    return data


def unpack(data: memoryview, row_type: np.dtype[Any]) -> Array:
    """The rows, as a view that must not be given to a kernel."""
    return np.frombuffer(data, row_type)


def pack_slots(slots: Slots) -> PackedSlots:
    """A range if they are one, as those of a crowd usually are."""
    if not len(slots):
        return 0, 0
    first, count = slots.item(0), len(slots)
    if slots.item(-1) == first + count - 1 and (count <= 2 or (slots[1:] > slots[:-1]).all()):
        return first, first + count
    return pack(slots, NUMBER)


def unpack_slots(slots: PackedSlots | None) -> Array | slice:
    """An index into a column."""
    if slots is None:
        return slice(None)
    return slice(*slots) if isinstance(slots, tuple) else unpack(slots, NUMBER)
