"""Convex polytopes by their corners, and the queue in which they wait.

Three planes meet in each corner, and two corners with two planes in common end an edge. That is
all that clipping needs. Rounding can only add edges, whose points lie in the polytope anyway.
"""

import math
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Array, Integers, Vectors
from hitgrid.geometry.bodies import Body
from hitgrid.geometry.clashes.planes import (
    PRISM_SIDES,
    Plane,
    Planes,
    above,
    flipped,
    no_plane,
    plane_at,
    plane_of,
    put_plane,
    put_prism,
    raised,
    through,
)
from hitgrid.geometry.clashes.workspace import CELLS, CORNERS, PLANES, Workspace, take
from hitgrid.geometry.vectors import (
    ZERO,
    Basis,
    Vec,
    add,
    along,
    apply,
    inverse,
    lengths,
    load,
    product,
    square,
    store,
    sub,
    times,
    transpose,
)
from hitgrid.jit import inline, linked, routine, scratch

MOST_CORNERS = 96  # a cell is simplified long before it has so many
BOX_SIDES = 6
_new_heights = scratch(np.float64, MOST_CORNERS)
_new_rows = scratch(np.int64, 3 * MOST_CORNERS)
new_planes = scratch(np.float64, 3 * MOST_CORNERS, 4)


class Cell(NamedTuple):
    """A run of a workspace's corners."""

    first: int
    stop: int


@inline
def add_plane(space: Workspace, plane: Plane) -> int:
    row = take(space, PLANES, 1)
    put_plane(space.planes, row, plane)
    return row


@inline
def _add_corner(space: Workspace, point: Vec, a: int, b: int, c: int) -> None:
    row = take(space, CORNERS, 1)
    store(space.corners, row, point)
    space.sides[row, 0], space.sides[row, 1], space.sides[row, 2] = a, b, c


@routine
def put_box(out_planes: Planes, box: Body, grown: float) -> None:
    """The sides of a box: for each axis the low one, then the high one."""
    normals = transpose(inverse(box.basis))
    for side in range(BOX_SIDES):
        axis, sign = side // 2, side % 2 * 2.0 - 1
        on_side = along(box.centre, box.basis[axis], sign * box.size[axis])
        put_plane(out_planes, side, raised(through(on_side, times(normals[axis], sign)), grown))


@routine
def box_cell(space: Workspace, box: Body, grown: float) -> Cell:
    first, side = space.used[CORNERS], take(space, PLANES, BOX_SIDES)
    put_box(space.planes[side:], box, grown)
    half = along(box.size, lengths(transpose(inverse(box.basis))), grown)
    for corner in range(8):
        x, y, z = corner & 1, corner >> 1 & 1, corner >> 2
        spoke = apply(box.basis, product(half, (2.0 * x - 1, 2.0 * y - 1, 2.0 * z - 1)))
        _add_corner(space, add(box.centre, spoke), side + x, side + 2 + y, side + 4 + z)
    return Cell(first, first + 8)


@routine
def prism_cell(space: Workspace, triangle: Basis, reach: float) -> Cell:
    first, side = space.used[CORNERS], take(space, PLANES, PRISM_SIDES)
    put_prism(space.planes[side:], triangle, reach)
    normal = plane_of(triangle).normal
    for corner in range(6):
        at, is_below = corner % 3, corner // 3
        point = along(triangle[at], normal, -reach if is_below else reach)
        _add_corner(space, point, side + at, side + (at + 2) % 3, side + 3 + is_below)
    return Cell(first, first + 6)


@linked
def clipped(space: Workspace, cell: Cell, plane: Plane) -> Cell:
    """The part of a cell that is behind a plane."""
    corners, sides = space.corners[cell.first : cell.stop], space.sides[cell.first : cell.stop]
    heights, is_cut = _new_heights(), False
    for row in range(len(corners)):
        heights[row] = above(plane, load(corners, row))
        is_cut |= heights[row] > 0
    if not is_cut:
        return cell
    first, new_side = space.used[CORNERS], add_plane(space, plane)
    for kept in range(len(corners)):
        if heights[kept] > 0:
            continue
        point, a, b, c = load(corners, kept), sides[kept, 0], sides[kept, 1], sides[kept, 2]
        _add_corner(space, point, a, b, c)
        for lost in range(len(corners)):
            if heights[lost] <= 0:
                continue
            on_a, on_b, on_c = (
                _is_on(sides, lost, a),
                _is_on(sides, lost, b),
                _is_on(sides, lost, c),
            )
            if on_a + on_b + on_c >= 2 and space.used[CORNERS] < first + MOST_CORNERS:
                share = heights[kept] / (heights[kept] - heights[lost])
                crossing = along(point, sub(load(corners, lost), point), share)
                _add_corner(space, crossing, a if on_a else c, b if on_b else c, new_side)
    return Cell(first, min(space.used[CORNERS], first + MOST_CORNERS))


@inline
def _is_on(sides: Array, corner: int, side: int) -> int:
    return int((sides[corner, 0] == side) | (sides[corner, 1] == side) | (sides[corner, 2] == side))


@routine
def list_sides(space: Workspace, cell: Cell, out_planes: Planes) -> int:
    """The planes that bound a cell, and their count."""
    rows, count = _new_rows(), 0
    for corner in range(cell.first, cell.stop):
        for side in space.sides[corner]:
            rows[count], at = side, 0
            while rows[at] != side:
                at += 1
            if at == count:
                put_plane(out_planes, count, plane_at(space.planes, side))
                count += 1
    return count


@routine
def centre_of(corners: Vectors) -> Vec:
    total = ZERO
    for row in range(len(corners)):
        total = add(total, load(corners, row))
    return times(total, 1 / len(corners))


@routine
def halving_plane(corners: Vectors) -> Plane:
    """Across the longest diagonal."""
    plane, longest = through(ZERO, ZERO), -math.inf
    for row in range(len(corners)):
        for other in range(row):
            diagonal = sub(load(corners, row), load(corners, other))
            if square(diagonal) > longest:
                plane = through(along(load(corners, other), diagonal, 0.5), diagonal)
                longest = square(diagonal)
    return plane


@linked
def simplifying_plane(space: Workspace, cell: Cell, sides: Planes, centre: Vec) -> Plane:
    """Through a point, along whichever side leaves the fewest corners, if any leaves fewer."""
    best, fewest, corners, planes = (
        no_plane(),
        cell.stop - cell.first,
        space.used[CORNERS],
        space.used[PLANES],
    )
    for side in range(len(sides)):
        plane = through(centre, load(sides, side))
        behind, ahead = clipped(space, cell, plane), clipped(space, cell, flipped(plane))
        count = max(behind.stop - behind.first, ahead.stop - ahead.first)
        if count < fewest:
            best, fewest = plane, count
        space.used[CORNERS], space.used[PLANES] = corners, planes
    return best


@routine
def push(space: Workspace, cell: Cell, bound: float, level: int, witnesses: Integers) -> None:
    """Queue a cell, unless it is empty."""
    if cell.first == cell.stop:
        return
    heap, at = space.cells, take(space, CELLS, 1)
    while at and heap[(at - 1) // 2]["bound"] < bound:
        heap[at] = heap[(at - 1) // 2]
        at = (at - 1) // 2
    entry = heap[at]
    entry["bound"], entry["first"], entry["stop"] = bound, cell.first, cell.stop
    entry["level"], entry["heirs"] = level, len(witnesses)
    for row in range(len(witnesses)):
        entry["witnesses"][row] = witnesses[row]


@routine
def drop_first(space: Workspace) -> None:
    """Take the cell with the highest bound out of the queue."""
    heap, last, at = space.cells, take(space, CELLS, -1) - 1, 0
    while 2 * at + 1 < last:
        child = 2 * at + 1
        if child + 1 < last and heap[child + 1]["bound"] > heap[child]["bound"]:
            child += 1
        if heap[child]["bound"] <= heap[last]["bound"]:
            break
        heap[at] = heap[child]
        at = child
    heap[at] = heap[last]
