"""The nearest pair: one of some objects, and one of those in some grids.

The first are taken in id order, each with a walk that reaches only as far as the best pair so far.
Distances within a slack of each other are equal, and of equals the lowest ids win.
"""

import math
from typing import NamedTuple

from hitgrid.arrays import Addresses, Slots
from hitgrid.domains.fat_aabbs import tight_box
from hitgrid.domains.filters import NO_GROUP, filter_at, place_of
from hitgrid.domains.hit_lists import MISSED
from hitgrid.domains.nearest_first import DONE, new_gaps, new_rows, next_slot, searched, walk_from
from hitgrid.domains.outlooks import UNSEEN, Outlook, put_on_stage, sight_of
from hitgrid.domains.scene import Scene, locate, scene_at
from hitgrid.geometry.bodies import Bodies, bodies_at, slack_between
from hitgrid.geometry.queries.separation import Span, span_between
from hitgrid.geometry.vectors import ZERO, Vec, greater, lesser
from hitgrid.jit import inline, kernel, linked, metered

UNANSWERED = -2
"""In place of a slot."""

Asking = tuple[int, int, int, float]
"""The addresses of a scene, a query filter and a stage; and a fraction of the interval."""

PlainPair = tuple[int, int, float, Vec, Vec]
"""Two slots, and the `Span` between them."""

_OWN_ROW = 1  # on the stage; `sight_of` takes the first


class Best(NamedTuple):
    a: int
    b: int
    span: Span  # until something is found, its distance is how far the search reaches


@kernel
def nearest_in_grids(
    asking: Asking, own: Slots, hidden: Slots, grids: Addresses, trees: Addresses, reach: float
) -> PlainPair:
    """`own` are in id order. `hidden` are sorted, and are passed over in the grids.

    `UNANSWERED` means that trees are needed, and comes with a distance that they need not pass.
    """
    outlook, best, doubt, work = _outlook(asking), _nothing(reach), math.inf, 0
    for a in own:
        bodies, row = _posed(outlook, a)
        walk = walk_from(tight_box(bodies, row, 0.0), grids, trees, new_rows(), new_gaps())
        b, work = next_slot(walk, best.span.distance), metered(work, 100)
        while b != DONE:
            if place_of(b, hidden) < 0:
                best = _try(outlook, a, bodies, row, b, best)
            b, work = next_slot(walk, best.span.distance), metered(work, 100)
        doubt = lesser(doubt, searched(walk))
        if best.a != MISSED and best.span.distance == 0:
            break
    if doubt <= best.span.distance and doubt < math.inf:
        return UNANSWERED, UNANSWERED, best.span.distance, ZERO, ZERO
    return _plain(best)


@kernel
def nearest_of_two(asking: Asking, a: int, b: int, reach: float) -> PlainPair:
    """`UNANSWERED` means that a slot has no object."""
    outlook = _outlook(asking)
    if not (_is_alive(outlook.scene, a) and _is_alive(outlook.scene, b)):
        return UNANSWERED, UNANSWERED, reach, ZERO, ZERO
    bodies, row = _posed(outlook, a)
    return _plain(_try(outlook, a, bodies, row, b, _nothing(reach)))


@kernel
def first_absent(scene: Scene, slots: Slots) -> int:
    """Where the first slot with no object is, or -1."""
    for at, slot in enumerate(slots):
        if not _is_alive(scene, slot):
            return at
    return -1


@inline
def _is_alive(scene: Scene, slot: int) -> bool:
    bodies, row = locate(scene, slot)
    return bool(bodies.alive[row])


@inline
def _outlook(asking: Asking) -> Outlook:
    scene, query_filter, stage, fraction = asking
    return Outlook(scene_at(scene), filter_at(query_filter), NO_GROUP, fraction, bodies_at(stage))


@inline
def _nothing(reach: float) -> Best:
    return Best(MISSED, MISSED, Span(reach, ZERO, ZERO))


@inline
def _plain(best: Best) -> PlainPair:
    return best.a, best.b, best.span.distance, best.span.start, best.span.end


@inline
def _posed(outlook: Outlook, slot: int) -> tuple[Bodies, int]:
    scene = outlook.scene
    if place_of(slot, scene.interval.movers) < 0:
        return locate(scene, slot)
    return outlook.stage, put_on_stage(scene, slot, outlook.fraction, outlook.stage, _OWN_ROW)


@linked
def _try(outlook: Outlook, a: int, own: Bodies, own_row: int, b: int, best: Best) -> Best:
    keys, least = outlook.scene.keys, best.span.distance
    wins_tie = best.a == MISSED or (a == best.a and keys[b] < keys[best.b])
    if a == b or (not wins_tie and (least == 0 or (a, b) == (best.a, best.b))):
        return best
    bodies, row = sight_of(outlook, b)
    if row == UNSEEN:
        return best
    slack = slack_between(own, own_row, bodies, row)
    reach = least if wins_tie else greater(least - 2 * slack, 0.0)
    span = span_between(own, own_row, bodies, row, reach)
    return best if span.distance == math.inf else Best(a, b, span)
