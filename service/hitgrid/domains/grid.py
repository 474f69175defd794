"""A grid over some boxes. It never changes once it is built."""

import math

import numpy as np
from scipy.spatial import cKDTree

from hitgrid.arrays import Aabbs, Array, Integers, Owners, Vectors
from hitgrid.domains.box_trees import BoxTree, box_tree_of
from hitgrid.domains.cells import Box, Cells, box_at, cell_of, entries_in, store_box
from hitgrid.domains.entries import ROW_SHIFT
from hitgrid.domains.fat_aabbs import tight_box
from hitgrid.domains.filling import fill_cells
from hitgrid.domains.filters import Kind
from hitgrid.domains.occupancy import NO_TIERS, Occupancy, map_occupancy
from hitgrid.geometry.bodies import Bodies
from hitgrid.geometry.vectors import lower, splat, upper
from hitgrid.jit import kernel, refuse_if_brief, uncounted

_ENDLESS = 1e300
_NO_WORDS, _NO_ENTRIES = np.empty(0, np.uint32), np.empty(0, np.int64)


def quick_tree(points: Vectors) -> cKDTree:
    """A tree with the settings that build fastest."""
    return cKDTree(points, balanced_tree=False, compact_nodes=False)


def centres_and_radii(boxes: Aabbs) -> tuple[Array, Array]:
    """The spheres around some boxes."""
    halves = (boxes[:, 1] - boxes[:, 0]) / 2
    return boxes[:, 0] + halves, np.sqrt(np.einsum("ij,ij->i", halves, halves))


@kernel
def _count_company(cells: Cells, boxes: Aabbs, company: Integers) -> None:
    for row in range(len(boxes)):
        begin, end = entries_in(cells, cell_of(box_at(boxes, row)[0], cells.size))
        company[row] = end - begin


@kernel
def _list_living(
    bodies: Bodies, slots: int, grown: float, out_boxes: Aabbs, out_owners: Owners
) -> tuple[int, Box]:
    count, low, high = 0, splat(math.inf), splat(-math.inf)
    for slot in range(slots):
        if bodies.alive[slot]:
            box = tight_box(bodies, slot, grown)
            store_box(out_boxes, count, box[0], box[1])
            out_owners[count], count = slot, count + 1
            low, high = lower(low, box[0]), upper(high, box[1])
    return count, (low, high)


class Grid:
    """Boxes of one size class, each in the domains that it overlaps."""

    def __init__(self, cells: Cells, crowding: float) -> None:
        self.cells, self.crowding = cells, crowding
        self.serial = 0
        """That of the segment which it belongs to."""
        self.kind: Kind | None = None
        """The filters that all its members have, where that was worth finding out."""
        self._occupancy = None if len(cells.starts) else NO_TIERS
        self._tree: tuple[cKDTree, float] | None = None
        self._box_tree: BoxTree | None = None

    @classmethod
    def of(cls, boxes: Aabbs, owners: Owners, size: float) -> "Grid":
        return cls(*fill_cells(boxes, owners, size))

    @classmethod
    def flat(cls, bodies: Bodies, slots: int, grown: float) -> "list[Grid]":
        """The objects in the first slots, as one domain with no bounds, if there are any."""
        boxes, owners = np.empty((slots, 2, 3)), np.empty(slots, np.int32)
        count, bounds = _list_living(bodies, slots, grown, boxes, owners)
        return [cls.unsorted(boxes[:count], owners[:count], bounds)] if count else []

    @classmethod
    def unsorted(cls, boxes: Aabbs, owners: Owners, bounds: Box) -> "Grid":
        """A flat one, of any boxes."""
        return cls(Cells(_ENDLESS, *bounds, boxes, owners, _NO_WORDS, _NO_ENTRIES), 0.0)

    @property
    def is_flat(self) -> bool:
        return not len(self.cells.starts)

    def __len__(self) -> int:
        return len(self.cells.owners)

    @property
    def nbytes(self) -> int:
        """How much memory its arrays take."""
        cells = self.cells
        arrays = cells.boxes, cells.owners, cells.starts, cells.entries
        return sum(array.nbytes for array in arrays)

    def validate(self) -> None:
        """For tests: assert that the bounds hold all boxes, and that the domains list each."""
        cells = self.cells
        assert (cells.boxes[:, 0] >= cells.low).all()
        assert (cells.boxes[:, 1] <= cells.high).all()
        assert (np.diff(cells.starts.astype(np.int64)) >= 0).all()
        listed = cells.entries[: cells.starts[-1]] >> ROW_SHIFT
        assert np.array_equal(np.unique(listed), np.arange(len(self)))
        assert self.company(cells.boxes).all()

    def ignores(self, other: "Grid") -> bool:
        """Whether filters are known to rule out every pair between the two."""
        return bool(self.kind and other.kind and self.kind.ignores(other.kind))

    def company(self, boxes: Aabbs) -> Integers:
        """About how many entries a domain holds where each box lies."""
        company = np.empty(len(boxes), np.int64)
        _count_company(self.cells, boxes, company)
        return company

    @property
    def occupancy(self) -> Occupancy:
        """What lets rays leap over empty space."""
        if self._occupancy is None:
            with uncounted():
                self._occupancy = map_occupancy(self.cells)
        return self._occupancy

    @property
    def tree(self) -> tuple[cKDTree, float]:
        """A tree of the boxes' centres, and how far a box reaches from its centre."""
        refuse_if_brief()  # scipy's searches cannot be stopped
        if self._tree is None:
            with uncounted():
                centres, radii = centres_and_radii(self.cells.boxes)
                self._tree = quick_tree(centres), float(radii.max())
        return self._tree

    @property
    def box_tree(self) -> BoxTree:
        """The tree in a form that kernels can search."""
        if self._box_tree is None:
            order = self.tree[0].indices.astype(np.int64)
            self._box_tree = box_tree_of(self.cells.boxes, order)
        return self._box_tree
