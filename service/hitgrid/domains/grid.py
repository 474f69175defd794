"""A grid over some boxes. It never changes once it is built."""

from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from hitgrid.domains.cells import Cells, bounds_of, count_company, count_entries, place_entries
from hitgrid.domains.filters import Kind
from hitgrid.domains.walk import Occupancy, map_occupancy
from hitgrid.geometry.vectors import Array

_MOST_DOMAINS_FROM_ZERO = 2.0**44  # so that a coordinate still says which domain it is in


def quick_tree(points: Array) -> cKDTree:
    """A tree with the settings that build fastest."""
    return cKDTree(points, balanced_tree=False, compact_nodes=False)


def centres_and_radii(boxes: Array) -> tuple[Array, Array]:
    """The spheres around some boxes."""
    halves = (boxes[:, 1] - boxes[:, 0]) / 2
    return boxes[:, 0] + halves, np.sqrt(np.einsum("ij,ij->i", halves, halves))


class Grid:
    """Boxes of one size class, each in the domains that it overlaps."""

    def __init__(self, boxes: Array, owners: Array, size: float) -> None:
        low, high = bounds_of(boxes)
        size = max(size, max(-min(low), *high) / _MOST_DOMAINS_FROM_ZERO)
        starts = np.zeros((1 << len(boxes).bit_length()) + 1, np.uint32)
        total, self.crowding = count_entries(boxes, size, starts)
        entries = np.empty(total, np.uint32)
        place_entries(boxes, size, starts, entries)
        self.cells = Cells(size, low, high, boxes, owners, starts, entries)
        self.serial = 0
        """That of the segment which it belongs to."""
        self.kind: Kind | None = None
        """The filters that all its members have, where that was worth finding out."""

    def __len__(self) -> int:
        return len(self.cells.owners)

    def ignores(self, other: "Grid") -> bool:
        """Whether filters are known to rule out every pair between the two."""
        return bool(self.kind and other.kind and self.kind.ignores(other.kind))

    def company(self, boxes: Array) -> Array:
        """About how many entries a domain holds where each box lies."""
        company = np.empty(len(boxes), np.int64)
        count_company(self.cells, boxes, company)
        return company

    @cached_property
    def occupancy(self) -> Occupancy:
        """What lets rays leap over empty space."""
        return map_occupancy(self.cells)

    @cached_property
    def tree(self) -> tuple[cKDTree, float]:
        """A tree of the boxes' centres, and how far a box reaches from its centre."""
        centres, radii = centres_and_radii(self.cells.boxes)
        return quick_tree(centres), float(radii.max())
