"""The one record that a query's kernel is given: a world's columns and its grids, at one moment."""

import numpy as np

from hitgrid.arrays import Addresses, Keys, Owners, Slots
from hitgrid.domains.filters import QueryFilter, place_of, sees
from hitgrid.domains.intervals import Interval
from hitgrid.geometry.bodies import Bodies
from hitgrid.jit import Struct, inline, kernel, struct_finder


class Scene(Struct):
    bodies: Bodies
    keys: Keys
    grids: Addresses  # of `Cells`, the largest first
    occupancies: Addresses  # one for each, in a scene for rays
    patched: Slots  # sorted; at a past tick, the objects that were not as `bodies` has them
    patches: Bodies  # a row for each of those
    interval: Interval  # between two ticks, what moves on from these rows; the grids hold its ways


scene_at = struct_finder(Scene)


@inline
def is_plain(scene: Scene) -> bool:
    """Whether every object is just as `bodies` has it."""
    return not (len(scene.patched) or len(scene.interval.movers))


@inline
def locate(scene: Scene, slot: int) -> tuple[Bodies, int]:
    """Where an object's row is."""
    row = place_of(slot, scene.patched)
    return (scene.bodies, slot) if row < 0 else (scene.patches, row)


@inline
def is_seen(scene: Scene, query_filter: QueryFilter, slot: int) -> bool:
    bodies, row = locate(scene, slot)
    return sees(query_filter, slot, bodies, row)


@kernel
def _keep_seen(scene: Scene, query_filter: QueryFilter, slots: Slots) -> int:
    count, previous = 0, -1
    for slot in slots:
        if slot != previous and is_seen(scene, query_filter, slot):
            slots[count] = slot
            count += 1
        previous = slot
    return count


def seen(scene: Scene, query_filter: QueryFilter, found: Slots | Owners) -> Slots:
    """Those slots that a query sees, each once."""
    slots = found.astype(np.int64)
    slots.sort()
    return slots[: _keep_seen(scene, query_filter, slots)]
