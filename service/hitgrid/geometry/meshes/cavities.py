"""Which shells of a closed mesh are cavities: those wholly inside an odd number of others.

Corners alone would not tell, for a spoke has both of its ends within the rim. So a shell is
inside another only if its faces are. They may share vertices and edges, as voxels do.
In a welded mesh they may not: a shell that touches one around it is a solid part.
"""

import numpy as np

from hitgrid.arrays import Array, Integers
from hitgrid.geometry.bodies import MESH, NO_MODEL, TRIANGLE, Body, model_at, obb, points_in
from hitgrid.geometry.convex.gjk import intersects_convex
from hitgrid.geometry.convex.simplex import triangle_normal
from hitgrid.geometry.meshes.bvh import corners_of, faces_in
from hitgrid.geometry.meshes.containment import new_shells, place_in, shells_around, shells_in
from hitgrid.geometry.meshes.descent import advance, begin, first_face, new_stack, pieces
from hitgrid.geometry.vectors import (
    IDENTITY,
    ZERO,
    Basis,
    absolute,
    add,
    along,
    max_abs,
    sub,
    times,
    unit,
    upper,
)
from hitgrid.jit import inline, kernel, routine

_MOST_FACES = 4096  # of a larger shell, an even sample is tried
_SHRUNK = 0.999  # draws a face back from the edges that it may share


def mark_cavities(address: int, shell_of_face: Array, weld_tolerance: float | None = None) -> None:
    """Set each shell's sign."""
    rows = np.argsort(shell_of_face, kind="stable")
    starts = np.searchsorted(shell_of_face[rows], np.arange(shell_of_face.max() + 2))
    if weld_tolerance is None:
        _mark(address, rows, starts)
    else:
        _mark_welded(address, rows, starts, weld_tolerance)


@kernel
def _mark(address: int, rows: Integers, starts: Integers) -> None:
    model = model_at(address)
    vertices, faces = points_in(model["vertices"]), faces_in(model["faces"])
    around_all, around_one = new_shells(), new_shells()
    for shell in range(len(starts) - 1):
        first, last, count = starts[shell], starts[shell + 1], 0
        for turn in range(first, last, (last - first) // _MOST_FACES + 1):
            face = _face(corners_of(faces[rows[turn]], vertices), _SHRUNK)
            if turn == first:
                count = shells_around(address, face.centre, around_all)
                count = _without(around_all, count, shell)
            if not count:
                break
            found = shells_around(address, face.centre, around_one)
            count = _common(around_all, count, around_one, found)
            count = _without_met(address, face, 0.0, around_all, count)
        shells_in(model["shells"])[shell]["sign"] = -1 if count % 2 else 1


@kernel
def _mark_welded(address: int, rows: Integers, starts: Integers, tolerance: float) -> None:
    model = model_at(address)
    vertices, faces = points_in(model["vertices"]), faces_in(model["faces"])
    around_all, around_one = new_shells(), new_shells()
    for shell in range(len(starts) - 1):
        own, count = rows[starts[shell] : starts[shell + 1]], -1
        for row in own[:: len(own) // _MOST_FACES + 1]:
            face = _face(corners_of(faces[row], vertices), 1.0)
            found = _around_back_of(address, face, shell, 4 * tolerance, around_one)
            if found >= 0 and count < 0:
                around_all, around_one, count = around_one, around_all, found
            elif found >= 0:
                count = _common(around_all, count, around_one, found)
            if not count:
                break
        is_cavity = count > 0 and count % 2 == 1
        for row in own:
            if not is_cavity:
                break
            face = _face(corners_of(faces[row], vertices), 1.0)
            is_cavity = _without_met(address, face, tolerance, around_all, count) == count
        shells_in(model["shells"])[shell]["sign"] = -1 if is_cavity else 1


@inline
def _around_back_of(address: int, face: Body, shell: int, depth: float, found: Array) -> int:
    """The other shells around a point just inside a face's own, or -1 if there is no such point.

    The face itself would not tell, since it may lie in another's surface.
    """
    a, b, c = face.basis
    normal = unit(triangle_normal(a, b, c))
    for offset in (-depth, depth):
        count = shells_around(address, along(face.centre, normal, offset), found)
        if place_in(found, count, shell) >= 0:
            return _without(found, count, shell)
    return -1


@inline
def _face(corners: Basis, scale: float) -> Body:
    """A triangle, scaled about its own centre."""
    a, b, c = corners
    centre = times(add(add(a, b), c), 1 / 3)
    spokes = (
        times(sub(a, centre), scale),
        times(sub(b, centre), scale),
        times(sub(c, centre), scale),
    )
    return Body(TRIANGLE, centre, spokes, ZERO, 0.0, NO_MODEL, False)


@inline
def _without(shells: Array, count: int, shell: int) -> int:
    at = place_in(shells, count, shell)
    if at < 0:
        return count
    shells[at] = shells[count - 1]
    return count - 1


@inline
def _common(shells: Array, count: int, others: Array, other_count: int) -> int:
    """Strike out the shells that are not among the others."""
    for at in range(count - 1, -1, -1):
        if place_in(others, other_count, shells[at]) < 0:
            count = _without(shells, count, shells[at])
    return count


@routine
def _without_met(address: int, face: Body, reach: float, shells: Array, count: int) -> int:
    """Strike out the shells that come within reach of a face."""
    a, b, c = face.basis
    half = upper(upper(absolute(a), absolute(b)), absolute(c))
    mesh, faces = (
        Body(MESH, ZERO, IDENTITY, ZERO, 0.0, address, True),
        faces_in(model_at(address)["faces"]),
    )
    descent = begin(mesh, obb(face.centre, half), ZERO, new_stack())
    while count and advance(descent, reach, 1.0):
        shell = faces[first_face(descent)]["shell"]
        if place_in(shells, count, shell) >= 0 and intersects_convex(
            pieces(descent)[0], face, reach, 1e-9 * max_abs(half)
        ):
            count = _without(shells, count, shell)
    return count
