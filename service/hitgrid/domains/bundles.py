"""Orders a batch of rays so that each finds in the cache what those before it have fetched."""

from hitgrid.arrays import Integers, Vectors
from hitgrid.domains.cells import Cells
from hitgrid.domains.grid import Grid
from hitgrid.domains.outlooks import row_in
from hitgrid.geometry.vectors import (
    ONES,
    Vec,
    add,
    along,
    greater,
    largest,
    lesser,
    load,
    rates,
    slab_interval,
    sub,
    times,
    unit,
)
from hitgrid.jit import inline, kernel

WORTH_SORTING = 2048  # rays in a whole batch
_PLACE_BITS, _WAY_BITS, _ROW_BITS = 6, 4, 32  # the first two are for each axis


def bundled(grids: list[Grid], origins: Vectors, directions: Vectors, rows: Integers) -> Integers:
    """Some rows of rays, by where they enter the first grid, and then by which way they go."""
    if grids and len(directions) >= WORTH_SORTING:
        rows = rows.copy()
        _add_keys(grids[0].cells, origins, directions, rows)
        rows.sort()
        rows &= (1 << _ROW_BITS) - 1
    return rows


@inline
def _spaced(share: float, bits: int) -> int:
    """The leading bits of a number from 0 to 1, with two clear bits between each and the next."""
    value = int(lesser(greater(share, 0.0), 0.999) * (1 << bits))
    value = (value | value << 8) & 0x00F00F
    value = (value | value << 4) & 0x0C30C3
    return (value | value << 2) & 0x249249


@inline
def _morton(shares: Vec, bits: int) -> int:
    x, y, z = shares
    return _spaced(x, bits) << 2 | _spaced(y, bits) << 1 | _spaced(z, bits)


@kernel
def _add_keys(cells: Cells, origins: Vectors, directions: Vectors, rows: Integers) -> None:
    scale = 1 / largest(sub(cells.high, cells.low))
    for at, row in enumerate(rows):
        origin, way = load(origins, row_in(origins, row)), unit(load(directions, row))
        enter, _ = slab_interval(sub(cells.low, origin), sub(cells.high, origin), rates(way))
        place = times(sub(along(origin, way, greater(enter, 0.0)), cells.low), scale)
        key = _morton(place, _PLACE_BITS) << 3 * _WAY_BITS
        rows[at] |= (key | _morton(times(add(way, ONES), 0.5), _WAY_BITS)) << _ROW_BITS
