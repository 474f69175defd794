"""The memory of one thread's searches. Only the pages that a search reaches are ever touched."""

from typing import Annotated

import numpy as np

from hitgrid.arrays import Array, Integers, Rows, Vectors
from hitgrid.geometry.clashes.planes import Planes
from hitgrid.jit import Struct, inline

MOST_CELLS = 100_000
"""That are examined for one body in another. This is what bounds the work."""
MOST_HEIRS = 4  # witnesses that a cell hands down: a point in space is pinned by four

CELL = np.dtype(
    [
        ("bound", "f8"),  # no point of it is deeper
        ("first", "i8"),  # of its corners
        ("stop", "i8"),
        ("level", "i8"),  # how many cuts along creases made it
        ("heirs", "i8"),
        ("witnesses", "i8", MOST_HEIRS),
    ]
)
PIECE = np.dtype([("corners", "f8", (3, 3)), ("face", "i8"), ("state", "i8")])

CORNERS, PLANES, CELLS, PIECES, VISITS, SUPPORTS, FACES_SEEN = range(7)  # the places in `used`
_SPARE = 1024  # more rows than one step takes


class Workspace(Struct):
    corners: Vectors
    sides: Annotated[Array, Rows(np.int32, (3,))]  # the three planes that meet in each corner
    planes: Planes
    cells: Annotated[Array, Rows(CELL)]  # a heap, by bound
    pieces: Annotated[Array, Rows(PIECE)]
    rows: Integers  # each face's among the pieces, or each vertex's in `visited`; else anything
    visited: Integers  # vertices of two meshes, in the order in which they were reached
    used: Integers

    @classmethod
    def for_faces(cls, faces: int) -> "Workspace":
        """With room for meshes of up to so many."""
        return cls(
            np.empty((24 * MOST_CELLS, 3)),
            np.empty((24 * MOST_CELLS, 3), np.int32),
            np.empty((4 * MOST_CELLS, 4)),
            np.empty(MOST_CELLS + _SPARE, CELL),
            np.empty(4 * MOST_CELLS, PIECE),
            np.empty(6 * faces + 1, np.int64),
            np.empty(6 * faces + 1, np.int64),
            np.zeros(7, np.int64),
        )


@inline
def take(space: Workspace, kind: int, count: int) -> int:
    """The first of some new rows."""
    space.used[kind] += count
    return space.used[kind] - count  # type: ignore[no-any-return]


@inline
def has_room(space: Workspace) -> bool:
    used = space.used
    return bool(
        used[CORNERS] + _SPARE < len(space.corners)
        and used[PLANES] + _SPARE < len(space.planes)
        and used[CELLS] + _SPARE < len(space.cells)
        and used[PIECES] + _SPARE < len(space.pieces)
    )
