"""Keeps grids over a world's objects up to date, at a cost that follows what moved.

Grids never change. An object that leaves its box is entered in a new, small segment of grids,
and its old entry goes stale. Small segments are merged into larger ones as they add up, so
there are only ever a few. Static objects have segments of their own.
"""

import itertools
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from hitgrid.arrays import Aabbs, Array, Codes, Slots
from hitgrid.domains.fat_aabbs import (
    MOVED,
    NO_SEGMENT,
    REPLACED,
    UP_TO_DATE,
    Proxies,
    bounding_boxes,
    refit_fat_aabbs,
    take_boxes,
)
from hitgrid.domains.grid import Grid
from hitgrid.domains.quantized_spheres import UNITS_A_DOMAIN, set_spheres
from hitgrid.domains.sizing import build_grids, domain_size, is_small, relieved, slice_slender
from hitgrid.geometry.bodies import Bodies
from hitgrid.jit import Chunk, parallel_listing, raise_flags, unsigned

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

    @property
    def box_count(self) -> int:
        return sum(map(len, self.grids))


@parallel_listing(8192)
def _list_layer(chunk: Chunk, bodies: Bodies, slots: Slots, static: bool, listed: Slots) -> int:
    """The living objects of one layer."""
    end = chunk.start
    for slot in slots[chunk.start : chunk.stop]:
        listed[unsigned(end)] = slot
        end += bodies.alive[unsigned(slot)] & (bodies.static[unsigned(slot)] == static)
    return end - chunk.start


@parallel_listing(8192)
def _take_members(chunk: Chunk, segment_of: Codes, serial: int, slots: Slots) -> int:
    """Take out those of a segment's slots that are still its members, and list them first."""
    end = chunk.start
    for slot in slots[chunk.start : chunk.stop]:
        is_member = segment_of[unsigned(slot)] == serial
        slots[unsigned(end)] = slot
        segment_of[unsigned(slot)] *= not is_member
        end += is_member
    return end - chunk.start


class Index:
    """The grids of one world."""

    def __init__(self, objects: Objects, fixed_size: float | None, margin: float) -> None:
        self.objects, self.fixed_size, self.margin = objects, fixed_size, margin
        self.grids: list[Grid] = []
        """Largest first. The list is replaced, never changed, so history can hold on to it."""
        self.moving, self.static = _BroadPhaseLayer(), _BroadPhaseLayer()
        self.proxies, self._sphere_scale = Proxies.none(), 1.0
        self.pending_changes = 0
        """How many changes the grids have yet to follow."""
        self.note(np.flatnonzero(objects.bodies.alive), replaced=True)

    @property
    def size(self) -> float:
        """The side of the finest regular domains."""
        moving, static = self.moving.size, self.static.size
        return min(moving, static) if moving and static else moving or static or 1.0

    def note(self, slots: Slots, *, replaced: bool) -> None:
        """Learn that objects have moved, or else come, gone, or changed whom they pair with."""
        if (rows := len(self.objects.bodies.alive)) > len(self.proxies.states):
            self.proxies = self.proxies.resized(rows)
        raise_flags(self.proxies.states, slots, REPLACED if replaced else MOVED)
        self.pending_changes += len(slots)

    def update(self) -> None:
        """Bring the grids up to date."""
        if not self.pending_changes:
            return
        bodies, proxies, grown = self.objects.bodies, self.proxies, self.margin / 2
        escaped = np.empty(rows := len(proxies.states), np.int64)
        lengths = grown, _FATTENING_SHARE * self.size, self._sphere_scale
        if count := refit_fat_aabbs(rows, bodies, proxies, *lengths, escaped):
            self._reinsert(escaped[:count])
        if not 0.5 < self._sphere_scale * self.size / UNITS_A_DOMAIN < 2:
            self._sphere_scale = UNITS_A_DOMAIN / self.size
            slots = np.flatnonzero(proxies.segment_of)
            set_spheres(bodies, slots, grown, self._sphere_scale, proxies.spheres)
        self.pending_changes = 0

    def validate(self) -> None:
        """For tests: assert that each object with no pending change has one proxy, which fits."""
        bodies, is_current = self.objects.bodies, self.proxies.states == UP_TO_DATE
        has_proxy = np.zeros(len(is_current), np.bool_)
        for layer in self.moving, self.static:
            for segment in layer.segments:
                members = segment.slots[self.proxies.segment_of[segment.slots] == segment.serial]
                owners = np.concatenate([grid.cells.owners for grid in segment.grids])
                assert np.array_equal(np.unique(owners), np.unique(segment.slots))
                assert not has_proxy[members].any()
                assert (bodies.static[members] == (layer is self.static))[is_current[members]].all()
                has_proxy[members] = True
        assert (has_proxy == bodies.alive[: len(is_current)])[is_current].all()
        slots = np.flatnonzero(has_proxy & is_current)
        room = bounding_boxes(bodies, slots, self.margin / 2) - self.proxies.boxes[slots]
        assert (room * [[1], [-1]] >= 0).all()
        for grid in self.grids:
            grid.validate()

    def _reinsert(self, escaped: Slots) -> None:
        self.grids = []  # so that those which are merged make room for the new
        moving = self._of_layer(escaped, static=False)
        if len(moving) == len(escaped):
            self._insert(self.moving, moving, sweep_up=False)
        else:
            static = self._of_layer(escaped, static=True)
            sweep_up = len(moving) + len(static) < len(escaped)
            self._insert(self.moving, moving, sweep_up=sweep_up)
            self._insert(self.static, static, sweep_up=sweep_up)
        self.grids = sorted(self.moving.grids + self.static.grids, key=len, reverse=True)

    def _of_layer(self, slots: Slots, *, static: bool) -> Slots:
        listed = np.empty_like(slots)
        return listed[: _list_layer(len(slots), self.objects.bodies, slots, static, listed)]

    def _insert(self, layer: _BroadPhaseLayer, slots: Slots, *, sweep_up: bool) -> None:
        segments = layer.segments
        merge_all = sweep_up and self._is_mostly_stale(layer)
        if not len(slots) and not merge_all:
            return
        parts, total = [slots], len(slots)
        while segments and (
            merge_all or len(segments[-1].slots) < max(_SEGMENT_RATIO * total, _SMALLEST_SEGMENT)
        ):
            parts.append(self._members_of(segments.pop()))
            total += len(parts[-1])
        if total:
            if total > len(slots):
                slots = np.concatenate(parts)
                slots.sort(kind="stable")  # quick on runs; rows in slot order are read in one sweep
            segments.append(self._build(layer, slots))

    def _members_of(self, ended: _Segment) -> Slots:
        slots = ended.slots
        return slots[: _take_members(len(slots), self.proxies.segment_of, ended.serial, slots)]

    def _is_mostly_stale(self, layer: _BroadPhaseLayer) -> bool:
        bodies = self.objects.bodies
        live = np.count_nonzero(bodies.alive & (bodies.static == (layer is self.static)))
        return sum(len(segment.slots) for segment in layer.segments) > 2 * int(live)

    def _build(self, layer: _BroadPhaseLayer, slots: Slots) -> _Segment:
        is_whole = not layer.segments
        grids = self._grids(slots, layer.size) if layer.size else []
        if is_whole and not _alike(_looks(grids), layer.sized_for):
            layer.size = self.fixed_size or domain_size(self.objects.bodies, slots, self.margin)
            grids.clear()
            grids = self._grids(slots, layer.size)
            layer.sized_for = _looks(grids)
        taken = {segment.serial for segment in self.moving.segments + self.static.segments}
        serial = next(n for n in itertools.count(NO_SEGMENT + 1) if n not in taken)
        raise_flags(self.proxies.segment_of, slots, serial)
        for grid in grids:
            grid.serial = serial
        return _Segment(serial, slots, grids)

    def _grids(self, slots: Slots, size: float) -> list[Grid]:
        boxes, owners, widest = take_boxes(self.proxies.boxes, slots)
        if is_small(widest, size):
            return relieved(Grid.of(boxes, owners, size), self.objects.bodies)
        return build_grids(*self._sliced_up(boxes, slots, size), size, self.objects.bodies)

    def boxes_of(self, slots: Slots, size: float) -> tuple[Array, Array]:
        """Boxes that hold these objects until their proxies next move, and whose each is."""
        boxes, owners, widest = take_boxes(self.proxies.boxes, slots)
        return (boxes, owners) if is_small(widest, size) else self._sliced_up(boxes, slots, size)

    def _sliced_up(self, boxes: Aabbs, slots: Slots, size: float) -> tuple[Array, Array]:
        boxes, owners, sliced = slice_slender(
            self.objects.bodies, boxes, slots, size, self.margin / 2
        )
        self.proxies.sliced[sliced] = True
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
