"""Which objects a query sees, and which two may be a pair."""

from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Flags, Owners, Pairs, Slots
from hitgrid.geometry.bodies import Bodies
from hitgrid.geometry.sections import UNCUT, Section
from hitgrid.jit import (
    Chunk,
    Struct,
    dereferencer,
    inline,
    parallel_listing,
    prefetch,
    struct_finder,
)
from hitgrid.limits import MAX_IGNORED

ANY_LAYER = -1  # also lets in objects whose layer is zero
NO_GROUP = 2**53  # which no object can have
NO_LIST = NO_TAG = 0
IGNORE_LIST = np.dtype([("count", "i8"), ("tags", "i8", MAX_IGNORED)])
"""The tags of the ids that an object ignores, sorted. Its memory ends after `count` of them."""
_ignore_list_at = dereferencer(IGNORE_LIST)
_AHEAD = 16  # pairs, by which lists are fetched early: they lie all over the heap


class Kind(NamedTuple):
    """The filters of a set of objects, taken together."""

    layers: int
    masks: int
    group: int | None

    @classmethod
    def shared_by(cls, slots: Owners, bodies: Bodies) -> "Kind":
        """The union of their layers and of their masks, and their group if all have the same."""
        groups = bodies.group[slots]
        one_group = bodies.grouped[slots].all() and (groups == groups[0]).all()
        layers, masks = (np.bitwise_or.reduce(bits[slots]) for bits in (bodies.layer, bodies.mask))
        return cls(int(layers), int(masks), int(groups[0]) if one_group else None)

    def ignores(self, other: "Kind") -> bool:
        """Whether no member of one can pair with a member of the other."""
        same_group = self.group is not None and self.group == other.group
        return same_group or not (self.layers & other.masks and other.layers & self.masks)


class QueryFilter(Struct):
    """What one query may see."""

    pickable_only: bool
    mask: int
    excluded: Slots  # sorted
    excluded_group: int
    section: Section  # which rays and selections honour

    def __init__(
        self,
        pickable_only: bool,
        mask: int,
        excluded: Slots,
        excluded_group: int = NO_GROUP,
        section: Section = UNCUT,
    ) -> None:
        super().__init__(pickable_only, mask, excluded, excluded_group, section)


filter_at = struct_finder(QueryFilter)


@inline
def _ignores(bodies: Bodies, a: int, b: int) -> bool:
    if bodies.ignore[a] == NO_LIST or bodies.tag[b] == NO_TAG:
        return False
    listed = _ignore_list_at(bodies.ignore[a])
    return place_of(bodies.tag[b], listed["tags"][: listed["count"]]) >= 0


@inline
def _kinds_pair(bodies: Bodies, a: int, b: int) -> bool:
    if bodies.grouped[a] and bodies.grouped[b] and bodies.group[a] == bodies.group[b]:
        return False
    return bool((bodies.layer[a] & bodies.mask[b] != 0) & (bodies.layer[b] & bodies.mask[a] != 0))


@inline
def may_pair(bodies: Bodies, a: int, b: int) -> bool:
    """Whether layers, groups and `ignore` lists allow it."""
    return _kinds_pair(bodies, a, b) and not (_ignores(bodies, a, b) or _ignores(bodies, b, a))


@parallel_listing(2048)
def _keep_allowed(chunk: Chunk, bodies: Bodies, has_lists: bool, pairs: Pairs) -> int:
    end = chunk.start
    for row in range(chunk.start, chunk.stop):
        a, b = pairs[row, 0], pairs[row, 1]
        pairs[end, 0], pairs[end, 1] = a, b
        if not has_lists:
            end += _kinds_pair(bodies, a, b)
            continue
        for slot in pairs[min(row + _AHEAD, chunk.stop - 1)]:
            if bodies.ignore[slot] != NO_LIST:
                prefetch(_ignore_list_at(bodies.ignore[slot])["tags"], 0)
        end += may_pair(bodies, a, b)
    return end - chunk.start


def allowed(pairs: Pairs, bodies: Bodies, *, has_lists: bool = True) -> Pairs:
    """The pairs that `may_pair` allows. It overwrites its argument."""
    return pairs[: _keep_allowed(len(pairs), bodies, has_lists, pairs)]


@inline
def place_of(slot: int, slots: Slots) -> int:
    """Where a slot is among sorted ones, or -1."""
    low, high = 0, len(slots)
    while low < high:
        middle = (low + high) // 2
        if slots[middle] == slot:
            return middle
        low, high = (middle + 1, high) if slots[middle] < slot else (low, middle)
    return -1


@inline
def is_in_group(bodies: Bodies, row: int, group: int) -> bool:
    return bool(group != NO_GROUP and bodies.grouped[row] and bodies.group[row] == group)


@inline
def sees(query_filter: QueryFilter, slot: int, bodies: Bodies, row: int) -> bool:
    """The slot's object is in that row of `bodies`."""
    if not bodies.alive[row] or (query_filter.pickable_only and not bodies.pickable[row]):
        return False
    if query_filter.mask != ANY_LAYER and not bodies.layer[row] & query_filter.mask:
        return False
    if is_in_group(bodies, row, query_filter.excluded_group):
        return False
    return place_of(slot, query_filter.excluded) < 0


@parallel_listing(8192)
def _keep_marked(chunk: Chunk, pairs: Pairs, marks: Flags, wanted: bool, kept: Pairs) -> int:
    end = chunk.start
    for row in range(chunk.start, chunk.stop):
        a, b = pairs[row, 0], pairs[row, 1]
        kept[end, 0], kept[end, 1] = a, b
        end += (marks[a] | marks[b]) == wanted
    return end - chunk.start


def with_marked(pairs: Pairs, marks: Flags) -> Pairs:
    """The pairs in which a slot is marked."""
    kept = np.empty_like(pairs)
    return kept[: _keep_marked(len(pairs), pairs, marks, True, kept)]


def without_marked(pairs: Pairs, marks: Flags) -> Pairs:
    """The pairs in which neither slot is marked."""
    kept = np.empty_like(pairs)
    return kept[: _keep_marked(len(pairs), pairs, marks, False, kept)]
