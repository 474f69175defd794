"""The broad phase of a query by a shape: the objects whose boxes its own meets, on its way."""

from typing import Any

import numpy as np

from hitgrid.arrays import Keys, Slots
from hitgrid.domains.cells import cells_at
from hitgrid.domains.fat_aabbs import tight_box
from hitgrid.domains.filters import QueryFilter
from hitgrid.domains.joins import FULL, meet_box, second_of
from hitgrid.domains.paths import meet_path
from hitgrid.domains.scene import Scene, is_seen, seen
from hitgrid.domains.sorting import sorter, swap_items
from hitgrid.geometry.bodies import PROBE, Bodies
from hitgrid.geometry.vectors import ZERO, Vec
from hitgrid.jit import inline, kernel, linked, metered, refuse_if_brief

FIRST_ROOM = 1024
MOST_IF_BRIEF = 8192
FEW = 256  # slots, which `gather` sorts itself


def near_probe(
    scene: Scene, query_filter: QueryFilter, probe: Bodies, margin: float, travel: Vec = ZERO
) -> Slots:
    """The objects that a query sees and that a probe may touch, each once, in id order."""
    slots = np.empty(FIRST_ROOM, np.int64)
    while (count := _gather(scene, query_filter, probe, margin, travel, slots)) == FULL:
        slots = np.empty(8 * len(slots), np.int64)
        if len(slots) > MOST_IF_BRIEF:
            refuse_if_brief()
    if count <= FEW:
        return slots[:count]
    slots = seen(scene, query_filter, slots[:count])
    return slots.take(scene.keys.take(slots).argsort())


@kernel
def _gather(
    scene: Scene,
    query_filter: QueryFilter,
    probe: Bodies,
    margin: float,
    travel: Vec,
    out_slots: Slots,
) -> int:
    return gather(scene, query_filter, probe, margin, travel, out_slots)


@linked
def gather(
    scene: Scene,
    query_filter: QueryFilter,
    probe: Bodies,
    margin: float,
    travel: Vec,
    out_slots: Slots,
) -> int:
    """Returns how many it listed, or `FULL`. Only a `FEW` are distinct and in order."""
    box, count = tight_box(probe, PROBE, margin), 0
    for address in scene.grids:
        cells = cells_at(address)
        if travel == ZERO:
            found = meet_box(cells, box, 0, out_slots, count)
        else:
            found = meet_path(cells, box, travel, 0, out_slots, count)
        if found == FULL:
            return FULL
        metered(0, 100 * (found - count))  # with their sorting
        for at in range(count, found):
            out_slots[count] = slot = cells.owners[second_of(out_slots[at])]
            count += is_seen(scene, query_filter, slot)
    return sort_distinct(out_slots[:count], scene.keys) if count <= FEW else count


@inline
def sort_distinct(slots: Slots, keys: Keys) -> int:
    """Put each once at the front, in id order. Returns how many there are."""
    sort_by_key(slots, keys)
    count = 0
    for slot in slots:
        slots[count] = slot
        count += not count or slots[count - 1] != slot
    return count


@inline
def _key_of(slots: Slots, at: int, keys: Keys) -> Any:
    return keys[slots[at]]


sort_by_key = sorter(_key_of, swap_items)
