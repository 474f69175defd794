"""The pairs that collide at the present poses, and their contacts."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from hitgrid.arrays import Pairs
from hitgrid.domains.candidates import NO_PAIRS
from hitgrid.domains.filters import with_marked, without_marked
from hitgrid.domains.small_worlds import all_pairs
from hitgrid.geometry.queries.contact import find_contacts
from hitgrid.geometry.queries.intersection import colliding
from hitgrid.jit import checkpoint, wait_until_free
from hitgrid.schema.replies import Contacts
from hitgrid.world.state.state import State
from hitgrid.world.step.ordering import in_order


def gathered(state: State, batches: Iterable[Pairs]) -> Pairs:
    """Batches of pairs as one ordered list. It stops as soon as that is sure to be too long."""
    limit = state.limits.max_pairs
    held, count = [NO_PAIRS], 0
    for pairs in batches:
        checkpoint()
        held.append(pairs)
        count += len(pairs)
        if count > limit + limit // 4:  # some may stand twice
            held = [in_order(np.concatenate(held), state.ids.keys)]
            if (count := len(held[0])) > limit:
                break
    pairs = in_order(np.concatenate(held), state.ids.keys) if count <= 2 * limit else held[0]
    return _within_limit(state, pairs)


def present_pairs(state: State, others: Pairs = NO_PAIRS) -> Pairs:
    """The world's own and some others, in order.

    Two objects that are as at the last tick keep its answer.
    """
    facts, table = state.facts, state.table
    if state.is_small:
        margin, dirty = facts.settings.margin, table.columns["dirty"]
        pairs = all_pairs(
            table.bodies, state.ids.keys, facts.used_slots, margin, dirty, facts.pairs
        )
        return gathered(state, (pairs, others)) if len(others) else _within_limit(state, pairs)
    wait_until_free(lock := state.candidates.lock)
    with lock:
        return gathered(state, chain((others,), _touching(state)))


def _within_limit(state: State, pairs: Pairs) -> Pairs:
    if len(pairs) > state.limits.max_pairs:
        raise state.limits.exceeded("max_pairs", "pairs", "the colliding pairs are")
    return pairs


def _touching(state: State) -> Iterator[Pairs]:
    dirty, facts = state.table["dirty"], state.facts
    test_all = 2 * np.count_nonzero(dirty) > facts.objects
    if not test_all:
        yield without_marked(facts.pairs, dirty)
    for candidates in state.candidates.batches():
        tested = candidates if test_all else with_marked(candidates, dirty)
        yield colliding(state.table.bodies, tested, facts.settings.margin)


def contacts_of(state: State, pairs: Pairs, margin: float, most: int) -> Contacts:
    """The contacts of pairs that collide at the present poses: up to `most` of each."""
    return find_contacts(state.table.bodies, state.table.bodies, pairs, margin, most)
