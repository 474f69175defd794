"""Sorting inside a kernel, by Shell's method, which needs no room."""

from collections.abc import Callable
from typing import Any, TypeVar

from hitgrid.arrays import Array
from hitgrid.jit import inline, metered

SortKeys = TypeVar("SortKeys")


def sorter(
    rank: Callable[[Array, int, SortKeys], Any],
    swap: Callable[[Array, int, int], None],
) -> Callable[[Array, SortKeys], None]:
    """A `sort(items, keys)`, from compiled functions `rank(items, row, keys)` and `swap`."""

    def sort(items: Array, keys: SortKeys) -> None:
        gap, work = len(items), 0
        while gap > 1:
            gap = gap // 3 + 1 if gap > 3 else 1
            for row in range(gap, len(items)):
                at, work = row, metered(work, 20)
                while at >= gap and rank(items, at, keys) < rank(items, at - gap, keys):
                    swap(items, at, at - gap)
                    at -= gap

    return inline(sort)


@inline
def swap_items(items: Array, a: int, b: int) -> None:
    """The `swap` for an array of one dimension."""
    items[a], items[b] = items[b], items[a]
