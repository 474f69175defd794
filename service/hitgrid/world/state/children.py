"""Each object's children, as linked lists. They are a cache of the column `parent`."""

import numpy as np

from hitgrid.arrays import Array, Flags, Integers, Owners, Slots
from hitgrid.jit import inline, kernel, resized, zeros
from hitgrid.limits import MAX_DEPTH
from hitgrid.world.state.table import Table

_PARENT, _FIRST_CHILD, _NEXT, _PREVIOUS, _MARK = range(5)


class Children:
    """A change takes constant time, and a search follows what it finds. No two may overlap."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._links, self._found = zeros(len(table), ("i4", 5)), zeros(len(table), ("i4", 2))
        self.refile(np.flatnonzero((table["parent"] > 0) & table["alive"]))

    def refile(self, slots: Slots) -> None:
        """Follow objects that have come or gone, or have a new parent."""
        _refile(self._grown(), self._table["parent"], self._table["alive"], slots)

    def families(self, slots: Slots) -> Slots:
        """The children among some objects, and all their descendants: once each, parents first."""
        return self.lineages(slots)[0]

    def lineages(self, slots: Slots) -> tuple[Slots, Integers]:
        """`families`, and for each the row of its parent, or -1 if that is not among them."""
        count = _find_families(self._grown(), slots, self._found)
        return self._found[:count, 0].astype(np.int64), self._found[:count, 1].astype(np.int64)

    def first_too_deep(self, slots: Slots) -> int:
        """A slot with more than `MAX_DEPTH` ancestors, as in a cycle, or else zero."""
        return _first_too_deep(self._table["parent"], slots)

    def _grown(self) -> Array:
        if (rows := len(self._table)) > len(self._links):
            self._links, self._found = resized(self._links, rows), zeros(rows, ("i4", 2))
        return self._links

    def validate(self) -> None:
        """For tests: assert that the lists hold each living child, under its parent."""
        parents, links = self._table["parent"] * self._table["alive"], self._grown()
        assert np.array_equal(links[: len(parents), _PARENT], parents)
        assert not links[:, _MARK].any()
        roots = np.flatnonzero(self._table["alive"] & (parents == 0))
        assert np.array_equal(np.sort(self.families(roots)), np.flatnonzero(parents))


@kernel
def _refile(links: Array, parents: Owners, alive: Flags, slots: Slots) -> None:
    for slot in slots:
        old, new = links[slot, _PARENT], max(parents[slot], 0) * alive[slot]
        if old == new:
            continue
        if old:
            before, behind = links[slot, _PREVIOUS], links[slot, _NEXT]
            links[before or old, _NEXT if before else _FIRST_CHILD] = behind
            links[behind, _PREVIOUS] = before
        links[slot, _PARENT] = new
        if new:
            first = links[new, _FIRST_CHILD]
            links[slot, _NEXT], links[slot, _PREVIOUS] = first, 0
            links[first, _PREVIOUS] = links[new, _FIRST_CHILD] = slot


@inline
def _has_marked_ancestor(links: Array, slot: int) -> bool:
    above = links[slot, _PARENT]
    while above and not links[above, _MARK]:
        above = links[above, _PARENT]
    return bool(above)


@inline
def _append_children(links: Array, slot: int, row: int, found: Array, count: int) -> int:
    child = links[slot, _FIRST_CHILD]
    while child:
        found[count, 0], found[count, 1] = child, row
        count, child = count + 1, links[child, _NEXT]
    return count


@kernel
def _find_families(links: Array, slots: Slots, out_found: Array) -> int:
    """Breadth first, from those of the slots that are beneath no other. There is no cycle."""
    for slot in slots:
        if links[slot, _PARENT] or links[slot, _FIRST_CHILD]:
            links[slot, _MARK] = 1
    count = done = 0
    for slot in slots:
        if links[slot, _MARK] != 1 or _has_marked_ancestor(links, slot):
            continue
        links[slot, _MARK] = 2  # in case it is named again
        if links[slot, _PARENT]:
            out_found[count, 0], out_found[count, 1], count = slot, -1, count + 1
        else:
            count = _append_children(links, slot, -1, out_found, count)
        while done < count:
            count = _append_children(links, out_found[done, 0], done, out_found, count)
            done += 1
    for slot in slots:
        if links[slot, _MARK]:
            links[slot, _MARK] = 0
    return count


@kernel
def _first_too_deep(parents: Owners, slots: Slots) -> int:
    for slot in slots:
        above, depth = parents[slot], 0
        while above:
            above, depth = parents[above], depth + 1
            if depth > MAX_DEPTH:
                return int(slot)
    return 0
