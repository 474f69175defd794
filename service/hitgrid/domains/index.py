"""Keeps grids over a world's objects up to date, at a cost that follows what moved.

Grids never change. An object that leaves its box is entered in a new, small segment of grids,
and its old entry goes stale. Small segments are merged into larger ones as they add up, so
there are only ever a few. Static objects have segments of their own.
"""

from dataclasses import dataclass, field
from itertools import count
from typing import Protocol

import numpy as np

from hitgrid.arrays import Aabbs, Array, Codes, Flags, Slots
from hitgrid.domains.fat_aabbs import (
    MOVED,
    REPLACED,
    UP_TO_DATE,
    bounding_boxes,
    refit_fat_aabbs,
    take_boxes,
)
from hitgrid.domains.grid import Grid
from hitgrid.domains.quantized_spheres import UNITS_A_DOMAIN, set_spheres
from hitgrid.domains.sizing import build_grids, domain_size, is_small, relieved, slice_slender
from hitgrid.geometry.bodies import Bodies
from hitgrid.jit import in_chunks, kernel, resized, unsigned

_NO_SEGMENT = 0  # no bit is set
_SEGMENT_RATIO = 6  # a segment is at least this many times the size of the next
_SMALLEST_SEGMENT = 64
_FATTENING_SHARE = 0.15  # of a domain, at most


class Objects(Protocol):
    """The columns that the index reads."""

    bodies: Bodies

    @property
    def has_rules(self) -> bool:
        """Whether layers, groups or `ignore` lists might rule out any pair."""

    @property
    def has_lists(self) -> bool:
        """False only if no object has an `ignore` list."""


@dataclass
class _Segment:
    serial: int
    slots: Slots
    grids: list[Grid]


@dataclass
class _BroadPhaseLayer:
    """The segments of the static objects, or of the others, largest first."""

    segments: list[_Segment] = field(default_factory=list)
    size: float | None = None
    sized_for: tuple[float, ...] = ()  # how the largest segment looked when `size` was chosen

    @property
    def grids(self) -> list[Grid]:
        return [grid for segment in self.segments for grid in segment.grids]


@kernel
def raise_flags(flags: Array, slots: Slots, bits: int) -> None:
    """`flags[slots] |= bits`, several times as fast."""
    for slot in slots:
        flags[unsigned(slot)] |= bits


@kernel
def _evict(
    escaped: Slots,
    alive: Flags,
    static: Flags,
    segment_of: Codes,
    moved_proxies: Flags,
    out_moving: Slots,
    out_static: Slots,
) -> tuple[int, int]:
    """Take slots from their segments, and list the living ones by layer."""
    moving_count = static_count = 0
    for slot in escaped:
        at = unsigned(slot)
        segment_of[at], moved_proxies[at] = _NO_SEGMENT, True
        out_moving[unsigned(moving_count)] = out_static[unsigned(static_count)] = slot
        moving_count += alive[at] & (not static[at])
        static_count += alive[at] & static[at]
    return moving_count, static_count


@kernel
def _take_members(slots: Slots, segment_of: Codes, serial: int) -> int:
    """Take out those of a segment's slots that are still its members, and list them first."""
    count = 0
    for slot in slots:
        is_member = segment_of[unsigned(slot)] == serial
        slots[unsigned(count)] = slot
        segment_of[unsigned(slot)] *= not is_member
        count += is_member
    return count


class Index:
    """The grids of one world."""

    def __init__(self, objects: Objects, fixed_size: float | None, margin: float) -> None:
        self.objects, self.fixed_size, self.margin = objects, fixed_size, margin
        self.grids: list[Grid] = []
        """Largest first. The list is replaced, never changed, so history can hold on to it."""
        self.moving, self.static = _BroadPhaseLayer(), _BroadPhaseLayer()
        self.segment_of = np.zeros(0, np.uint8)
        """The serial of the segment that holds each slot. Its entries elsewhere are stale."""
        self.moved_proxies = np.zeros(0, np.bool_)
        """Slots whose boxes have changed since candidate pairs were last found."""
        self.pending_changes = 0
        """How many changes the grids have yet to follow."""
        self._states = np.zeros(0, np.uint8)
        self._sliced = np.zeros(0, np.bool_)
        self._boxes = np.zeros((0, 2, 3))
        self.spheres, self._sphere_scale = np.zeros(0, np.int64), 1.0
        self.note(np.flatnonzero(objects.bodies.alive), replaced=True)

    @property
    def size(self) -> float:
        """The side of the finest regular domains."""
        moving, static = self.moving.size, self.static.size
        return min(moving, static) if moving and static else moving or static or 1.0

    def note(self, slots: Slots, *, replaced: bool) -> None:
        """Learn that objects have moved, or else come, gone, or changed whom they pair with."""
        rows = len(self.objects.bodies.alive)
        if rows > len(self.segment_of):
            self.segment_of, self.moved_proxies = (
                resized(self.segment_of, rows),
                resized(self.moved_proxies, rows),
            )
            self._states, self._sliced = resized(self._states, rows), resized(self._sliced, rows)
            self._boxes, self.spheres = resized(self._boxes, rows), resized(self.spheres, rows)
        raise_flags(self._states, slots, REPLACED if replaced else MOVED)
        self.pending_changes += len(slots)

    def update(self) -> None:
        """Bring the grids up to date."""
        if not self.pending_changes:
            return
        slots = self._states.view(np.bool_).nonzero()[0]
        lengths = self.margin / 2, _FATTENING_SHARE * self.size, self._sphere_scale
        columns = self._states, self._sliced, self._boxes, self.spheres, *lengths

        def escaped_in(start: int, stop: int) -> Slots:
            part = slots[start:stop]
            return part[: refit_fat_aabbs(self.objects.bodies, part, *columns)]

        escaped = np.concatenate(in_chunks(escaped_in, len(slots), 16384))
        if len(escaped):
            self._reinsert(escaped)
        if not 0.5 < self._sphere_scale * self.size / UNITS_A_DOMAIN < 2:
            self._sphere_scale = UNITS_A_DOMAIN / self.size
            slots = np.flatnonzero(self.segment_of)
            set_spheres(
                self.objects.bodies, slots, self.margin / 2, self._sphere_scale, self.spheres
            )
        self.pending_changes = 0

    def validate(self) -> None:
        """For tests: assert that each object with no pending change has one proxy, which fits."""
        bodies, is_current = self.objects.bodies, self._states == UP_TO_DATE
        has_proxy = np.zeros(len(is_current), np.bool_)
        for layer in self.moving, self.static:
            for segment in layer.segments:
                members = segment.slots[self.segment_of[segment.slots] == segment.serial]
                owners = np.concatenate([grid.cells.owners for grid in segment.grids])
                assert np.array_equal(np.unique(owners), np.unique(segment.slots))
                assert not has_proxy[members].any()
                assert (bodies.static[members] == (layer is self.static))[is_current[members]].all()
                has_proxy[members] = True
        assert (has_proxy == bodies.alive[: len(is_current)])[is_current].all()
        slots = np.flatnonzero(has_proxy & is_current)
        room = bounding_boxes(bodies, slots, self.margin / 2) - self._boxes[slots]
        assert (room * [[1], [-1]] >= 0).all()
        for grid in self.grids:
            grid.validate()

    def _reinsert(self, escaped: Slots) -> None:
        bodies = self.objects.bodies
        moving, static = np.empty_like(escaped), np.empty_like(escaped)
        counts = _evict(
            escaped,
            bodies.alive,
            bodies.static,
            self.segment_of,
            self.moved_proxies,
            moving,
            static,
        )
        sweep_up = sum(counts) < len(escaped)
        self._insert(self.moving, moving[: counts[0]], sweep_up=sweep_up)
        self._insert(self.static, static[: counts[1]], sweep_up=sweep_up)
        self.grids = sorted(self.moving.grids + self.static.grids, key=len, reverse=True)

    def _insert(self, layer: _BroadPhaseLayer, slots: Slots, *, sweep_up: bool) -> None:
        segments = layer.segments
        merge_all = sweep_up and self._is_mostly_stale(layer)
        if not len(slots) and not merge_all:
            return
        parts, total = [slots], len(slots)
        while segments and (
            merge_all or len(segments[-1].slots) < max(_SEGMENT_RATIO * total, _SMALLEST_SEGMENT)
        ):
            last = segments.pop()
            parts.append(last.slots[: _take_members(last.slots, self.segment_of, last.serial)])
            total += len(parts[-1])
        if total:
            merged = slots if total == len(slots) else np.concatenate(parts)
            merged.sort(kind="stable")  # quick on runs; rows in slot order are read in one sweep
            segments.append(self._build(layer, merged))

    def _is_mostly_stale(self, layer: _BroadPhaseLayer) -> bool:
        bodies = self.objects.bodies
        live = np.count_nonzero(bodies.alive & (bodies.static == (layer is self.static)))
        return sum(len(segment.slots) for segment in layer.segments) > 2 * int(live)

    def _build(self, layer: _BroadPhaseLayer, slots: Slots) -> _Segment:
        is_whole = not layer.segments
        grids = self._grids(slots, layer.size) if layer.size else []
        if is_whole and not _alike(_looks(grids), layer.sized_for):
            layer.size = self.fixed_size or domain_size(self.objects.bodies, slots, self.margin)
            grids = self._grids(slots, layer.size)
            layer.sized_for = _looks(grids)
        taken = {segment.serial for segment in self.moving.segments + self.static.segments}
        serial = next(n for n in count(_NO_SEGMENT + 1) if n not in taken)
        raise_flags(self.segment_of, slots, serial)
        for grid in grids:
            grid.serial = serial
        return _Segment(serial, slots, grids)

    def _grids(self, slots: Slots, size: float) -> list[Grid]:
        boxes, widest = take_boxes(self._boxes, slots)
        if is_small(widest, size):
            return relieved(Grid.of(boxes, slots.astype(np.int32), size), self.objects.bodies)
        return build_grids(*self._sliced_up(boxes, slots, size), size, self.objects.bodies)

    def boxes_of(self, slots: Slots, size: float) -> tuple[Array, Array]:
        """Boxes that hold these objects until their proxies next move, and whose each is."""
        boxes, widest = take_boxes(self._boxes, slots)
        if is_small(widest, size):
            return boxes, slots.astype(np.int32)
        return self._sliced_up(boxes, slots, size)

    def _sliced_up(self, boxes: Aabbs, slots: Slots, size: float) -> tuple[Array, Array]:
        boxes, owners, sliced = slice_slender(
            self.objects.bodies, boxes, slots, size, self.margin / 2
        )
        self._sliced[sliced] = True
        return boxes, owners.astype(np.int32)


def _looks(grids: list[Grid]) -> tuple[float, ...]:
    """A few figures that change when objects spread out, close in, grow or multiply."""
    if not grids:
        return ()
    main = max(grids, key=len)
    boxes = sum(map(len, grids))
    return boxes, main.cells.size, main.crowding, len(main.cells.entries) / len(main)


def _alike(now: tuple[float, ...], then: tuple[float, ...]) -> bool:
    return bool(now and then) and all(
        a < 2 * b and b < 2 * a for a, b in zip(now, then, strict=True)
    )
