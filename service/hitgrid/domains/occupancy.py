"""Which blocks of a grid's domains are empty, so that rays can leap over them."""

import numpy as np

from hitgrid.arrays import Flags
from hitgrid.domains.cells import Cell, Cells, box_at, cell_of
from hitgrid.geometry.vectors import scramble
from hitgrid.jit import Struct, inline, kernel, struct_finder

TIER_BITS = 3  # a block of one tier is 8 blocks of the tier below on a side


class Occupancy(Struct):
    """Hashed flags for ever larger blocks of domains. A clear flag proves a block empty."""

    tiers: int
    flags: Flags


occupancy_at = struct_finder(Occupancy)
NO_TIERS = Occupancy(0, np.zeros(1, np.bool_))


def map_occupancy(cells: Cells) -> Occupancy:
    """As many tiers as it takes for a ray to cross the grid in a few dozen leaps."""
    across = max(high - low for low, high in zip(cells.low, cells.high, strict=True)) / cells.size
    tiers = max(0, (int(across).bit_length() - 4) // TIER_BITS)
    flags = np.zeros(1 << (4 * tiers * len(cells.owners)).bit_length(), np.bool_)
    _flag_blocks(cells, occupancy := Occupancy(tiers, flags))
    return occupancy


@inline
def _block_of(cell: Cell, tier: int) -> Cell:
    shift = tier * TIER_BITS
    return cell[0] >> shift, cell[1] >> shift, cell[2] >> shift


@inline
def _flag_of(occupancy: Occupancy, block: Cell, tier: int) -> int:
    return (scramble(block[0], block[1], block[2]) + tier) & (len(occupancy.flags) - 1)


@kernel
def _flag_blocks(cells: Cells, occupancy: Occupancy) -> None:
    for row in range(len(cells.boxes)):
        low, high = box_at(cells.boxes, row)
        for tier in range(1, occupancy.tiers + 1):
            first = _block_of(cell_of(low, cells.size), tier)
            last = _block_of(cell_of(high, cells.size), tier)
            for z in range(first[2], last[2] + 1):
                for y in range(first[1], last[1] + 1):
                    for x in range(first[0], last[0] + 1):
                        occupancy.flags[_flag_of(occupancy, (x, y, z), tier)] = True


@inline
def may_be_occupied(occupancy: Occupancy, cell: Cell, tier: int) -> bool:
    """Whether the block of this tier, from 1, that holds a domain may hold a box."""
    if tier > occupancy.tiers:
        return True
    return bool(occupancy.flags[_flag_of(occupancy, _block_of(cell, tier), tier)])


@inline
def empty_tiers(occupancy: Occupancy, cell: Cell) -> int:
    tier = 0
    while not may_be_occupied(occupancy, cell, tier + 1):
        tier += 1
    return tier
