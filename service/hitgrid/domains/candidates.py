"""Candidate pairs: those that are worth an exact test. A pair may stand twice.

The pairs whose fat AABBs overlap are kept from tick to tick, and only the objects that got new
boxes look for partners. Quantized spheres and filters then thin them out.
"""

import threading
from collections.abc import Iterable, Iterator

import numpy as np

from hitgrid.arrays import Pairs, Slots, Vectors
from hitgrid.domains.fat_aabbs import bounding_boxes
from hitgrid.domains.filters import allowed
from hitgrid.domains.index import Index
from hitgrid.domains.kdtree import pairs_far_apart
from hitgrid.domains.quantized_spheres import find_close, is_marked, mark_spheres
from hitgrid.domains.search import ANY_SEGMENT, Search
from hitgrid.domains.swept import Swings, swept_candidates
from hitgrid.jit import WIDTH, copy_into, raised, resized
from hitgrid.limits import Limits

_KEPT_PER_OBJECT = 32
_LARGE_BATCH = 1 << 16
NO_PAIRS, NO_SLOTS = np.empty((0, 2), np.int32), np.empty(0, np.int64)


def _pooled(batches: Iterable[Pairs]) -> Iterator[Pairs]:
    """The same pairs with small batches joined, since each costs its taker a few calls."""
    held = NO_PAIRS
    for pairs in batches:
        held = np.concatenate((held, pairs))
        if len(held) > _LARGE_BATCH:
            yield held
            held = NO_PAIRS
    yield held


class Candidates:
    """The candidate pairs of one index."""

    def __init__(self, index: Index, limits: Limits) -> None:
        self.index, self._limits = index, limits
        self._kept, self._count = np.empty((WIDTH, 2), np.int32), 0
        self._is_complete = False
        self.lock = threading.RLock()
        """Queries hold it while they take `batches`, which rewrites the kept pairs."""

    def batches(self) -> Iterator[Pairs]:
        """All candidates at the world's own margin."""
        index = self.index
        index.update()
        proxies, search = index.proxies, Search(index, self._limits)
        found: Iterable[Pairs] = ()
        is_afresh = 4 * np.count_nonzero(proxies.moved) > index.moving.box_count
        was_complete, self._is_complete, moved = self._is_complete, False, NO_SLOTS
        if is_afresh or not was_complete:
            if not was_complete:  # a search that was cut short leaves its marks
                everyone = np.flatnonzero(proxies.segment_of)
                mark_spheres(len(everyone), proxies.spheres, everyone, False)
            self._count, found = 0, search.everything()
        elif len(moved := raised(proxies.moved)):
            living = moved[index.objects.bodies.alive[moved]]
            found = search.partners(*index.boxes_of(living, index.size), proxies.moved)
        old, all_fit = self._count, True
        mark_spheres(len(moved), proxies.spheres, moved, True)
        for pairs in found:
            self._append(pairs)
            if self._count > _KEPT_PER_OBJECT * len(proxies.moved):
                yield self._close(old)
                self._count, old, all_fit = 0, 0, False  # so they are found anew each time
        close = self._close(old)
        mark_spheres(len(moved), proxies.spheres, moved, False)
        proxies.moved.fill(False)
        self._is_complete = all_fit
        yield close

    def validate(self) -> None:
        """For tests: assert that the kept pairs are of living objects, but for moved proxies."""
        self.index.validate()
        if self._is_complete:
            pairs, proxies = self._kept[: self._count], self.index.proxies
            assert proxies.segment_of[pairs[~proxies.moved[pairs].any(axis=1)]].all()
            assert not is_marked(proxies.spheres[proxies.segment_of > 0]).any()

    def _append(self, pairs: Pairs) -> None:
        end = self._count + len(pairs)
        if end + WIDTH > len(self._kept):
            self._kept = resized(self._kept[: self._count], end + end // 2 + WIDTH)
        copy_into(self._kept[self._count : end], pairs)
        self._count = end

    def _close(self, old: int) -> Pairs:
        """The kept pairs that may touch. Of the first `old`, it drops those with a moved proxy."""
        rows, spheres = self._count + -self._count % WIDTH, self.index.proxies.spheres
        void, close = np.empty(rows, np.uint32), np.empty((rows, 2), np.int32)
        found, self._count = find_close(self._kept, self._count, old, spheres, void, close)
        return self._allowed(close[:found])

    def _allowed(self, pairs: Pairs) -> Pairs:
        objects = self.index.objects
        if not objects.has_rules:
            return pairs
        return allowed(pairs, objects.bodies, has_lists=objects.has_lists)

    def around(self, slots: Slots, margin: float, *, static_too: bool) -> Iterator[Pairs]:
        """Candidates with one of these objects, for any margin. Nothing is kept."""
        return map(self._allowed, self._near(slots, margin, static_too=static_too))

    def along(
        self, origins: Vectors, swings: Swings | None, fast: Slots, movers: Slots
    ) -> Iterator[Pairs]:
        """Candidates with a `fast` object, at any time since `movers` left `origins`.

        If turns count too, `swings` says how far they reach.
        """
        self.index.update()
        search = Search(self.index, self._limits)
        batches = swept_candidates(search, self.index, origins, swings, fast, movers)
        return map(self._allowed, _pooled(batches))

    def _near(self, slots: Slots, margin: float, *, static_too: bool) -> Iterator[Pairs]:
        index = self.index
        index.update()
        search = Search(index, self._limits, static_too=static_too)
        askers = np.zeros(len(index.proxies.moved), np.bool_)
        askers[slots] = True
        reach = max(margin - index.margin / 2, 0.0)
        is_wide = reach > index.size + index.margin
        boxes = bounding_boxes(index.objects.bodies, slots, 0.0 if is_wide else reach)
        owners = slots.astype(np.int32)
        if not is_wide:
            yield from search.partners(boxes, owners, askers)
            return
        for grid in index.grids:
            batches = pairs_far_apart(boxes, owners, grid, margin)
            yield from search.current(batches, (ANY_SEGMENT, grid.serial), askers)
