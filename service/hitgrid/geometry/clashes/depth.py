"""The point of one body, the guest, that lies deepest in another, the host.

Statement. Let f(x) be the distance from x to the host's outside, and D its maximum over the guest.
Given a floor F, the search returns a point of the guest with its true f. Unless it runs out of its
`MOST_CELLS`, D is at most 1.5% above the greater of that and F.

Method. Branch and bound, best first, over convex cells that cover the guest: its box, or each
triangle if it has no inside. A cell is bounded by the best weighted mean of distances to parts of
the outside (`witnesses.py`). The dual of that linear program names a point, and f is taken at the
guest's nearest point to it. If a gap remains, the cell is cut (`cuts.py`) where the gap comes from:
along a face of the guest or of the host if the point is outside it, and else where a distance
bends.

Proof sketch. Every depth that is kept was measured at a point of the guest, so none is above D. A
cell is dropped only if its bound is within 1.5% of the best depth, or if no face of a body passes
through it and its centre is outside that body, so that all of it is. So no deeper point is lost. No
face cuts twice on the way to a cell, every few cuts along creases one halves the cell, and a bound
exceeds f by at most the cell's diameter, so the search ends. It ends soon, since where the
distances are linear the bound is exact however large the cell is: on a wall's mid-plane, along
flush faces, and throughout a convex host, for which this is Kelley's cutting-plane method.
"""

import math
from typing import NamedTuple

from hitgrid.geometry.bodies import MESH, Body, ball, model_at, points_in
from hitgrid.geometry.clashes.cells import (
    BOX_SIDES,
    Cell,
    box_cell,
    centre_of,
    clipped,
    drop_first,
    list_sides,
    new_planes,
    prism_cell,
    push,
    put_box,
)
from hitgrid.geometry.clashes.cuts import MANY_CORNERS, Couple, choose_cut, fence_of
from hitgrid.geometry.clashes.exits import exit_from
from hitgrid.geometry.clashes.planes import (
    Planes,
    flipped,
    is_plane,
    plane_at,
)
from hitgrid.geometry.clashes.surfaces import (
    EVERYWHERE,
    begin_walk,
    face_at,
    new_gaps,
    new_parts,
    next_face,
    triangle_of,
    vertex_of,
    way_to_surface,
)
from hitgrid.geometry.clashes.witnesses import Bound, bound_of, new_shares, new_witnesses
from hitgrid.geometry.clashes.workspace import (
    CELLS,
    CORNERS,
    FACES_SEEN,
    MOST_CELLS,
    PIECES,
    PLANES,
    SUPPORTS,
    Workspace,
    has_room,
)
from hitgrid.geometry.convex.gjk import measure
from hitgrid.geometry.convex.simplex import triangle_normal
from hitgrid.geometry.meshes.containment import holds
from hitgrid.geometry.vectors import ZERO, Vec, add, along
from hitgrid.jit import inline, linked, spend

PRECISION = 1.015
_FACES_A_CELL = 256  # a cell that looks at more counts as several
_CELLS_A_TRIANGLE = 16  # that each triangle of a guest with no inside adds to the allowance


class Deepest(NamedTuple):
    depth: float
    point: Vec


@linked
def deepest_in(
    space: Workspace, couple: Couple, guest_box: Body, host_box: Body, best: Deepest
) -> Deepest:
    """The guest's deepest point in a host that has an inside, unless `best` is about as deep."""
    guest, host, slack = couple
    core = new_planes()[:BOX_SIDES]  # all that is deep enough lies behind these
    put_box(core, host_box, -best.depth)
    _clear_cells(space)
    space.used[PIECES] = space.used[SUPPORTS] = 0
    if guest.has_inside:
        root = box_cell(space, guest_box, 2 * slack)
        best, allowance = _search(space, couple, root, core, best, MOST_CELLS)
        if guest.body.form == MESH and not (allowance > 0 and has_room(space)):
            return _deepest_vertex(space, couple, best)
        return best
    walk = begin_walk(guest, host.origin, EVERYWHERE, new_parts(), new_gaps())
    allowance = MOST_CELLS
    while next_face(guest, walk, core, math.inf):
        a, b, c = triangle_of(guest, face_at(walk))
        if triangle_normal(a, b, c) != ZERO:
            _clear_cells(space)
            if not has_room(space):
                space.used[PIECES] = 0
            root, allowance = prism_cell(space, (a, b, c), 2 * slack), allowance + _CELLS_A_TRIANGLE
            best, allowance = _search(space, couple, root, core, best, allowance)
    return best


@linked
def _deepest_vertex(space: Workspace, couple: Couple, best: Deepest) -> Deepest:
    """The last resort of a search that has run out."""
    guest, host, slack = couple
    for vertex in range(len(points_in(model_at(guest.body.model)["vertices"]))):
        spend(1000)
        point = vertex_of(guest, vertex)
        if host.body.form != MESH or holds(host.body, point):
            if not has_room(space):
                _clear_cells(space)
                space.used[PIECES] = 0
            depth = exit_from(space, host, point, slack).depth
            best = Deepest(depth, point) if depth > best.depth else best
    return best


@inline
def _clear_cells(space: Workspace) -> None:
    space.used[CORNERS] = space.used[PLANES] = space.used[CELLS] = 0


@linked
def _search(
    space: Workspace, couple: Couple, root: Cell, core: Planes, best: Deepest, allowance: int
) -> tuple[Deepest, int]:
    """Also returns how many more cells may be examined."""
    for side in range(len(core)):
        root = clipped(space, root, plane_at(core, side))
    push(space, root, math.inf, 0, new_witnesses()[:0])
    while allowance > 0 and space.used[CELLS] and has_room(space):
        if space.cells[0]["bound"] <= PRECISION * best.depth:
            break
        spend(3000)
        space.used[FACES_SEEN] = 0
        best = _examine_first(space, couple, best)
        allowance -= 1 + space.used[FACES_SEEN] // _FACES_A_CELL
    return best, max(allowance, 0)


@linked
def _examine_first(space: Workspace, couple: Couple, best: Deepest) -> Deepest:
    """Take the first cell from the queue, and put back what of it may hold a deeper point."""
    (guest, host, slack), entry, witnesses = couple, space.cells[0], new_witnesses()
    cell, level, heirs = Cell(entry["first"], entry["stop"]), entry["level"], entry["heirs"]
    for row in range(heirs):
        witnesses[row] = entry["witnesses"][row]
    ceiling = entry["bound"]
    drop_first(space)

    corners, sides = space.corners[cell.first : cell.stop], new_planes()
    sides, centre = sides[: list_sides(space, cell, sides)], centre_of(corners)
    is_clear, cut = fence_of(guest, corners, sides, centre, slack)
    if is_clear:
        return best
    if host.body.form == MESH and not is_plane(cut):
        is_clear, cut = fence_of(host, corners, sides, centre, slack)
        if is_clear and exit_from(space, host, centre, slack).depth <= 0:  # and not in a crack
            return best

    shares, floor = new_shares()[: len(corners)], PRECISION * best.depth
    bound = bound_of(space, host, corners, witnesses, heirs, floor, slack, shares)
    if bound.depth > floor and bound.way_out.depth > best.depth:
        best = _deeper(space, couple, bound, best)
    floor, ceiling = PRECISION * best.depth, min(ceiling, bound.depth)
    if ceiling <= floor:
        return best

    if guest.body.form != MESH and bound.way_out.depth > floor and len(corners) < MANY_CORNERS:
        fence = fence_of(guest, corners, sides, bound.point, slack)[1]
        if is_plane(fence):  # nothing of a convex guest lies beyond it
            push(space, clipped(space, cell, fence), ceiling, level, witnesses[: bound.heirs])
            return best
    cut, level = choose_cut(space, couple, cell, sides, bound, shares, floor, cut, level)
    for side in (cut, flipped(cut)):
        push(space, clipped(space, cell, side), ceiling, level, witnesses[: bound.heirs])
    return best


@linked
def _deeper(space: Workspace, couple: Couple, bound: Bound, best: Deepest) -> Deepest:
    """Try the guest's nearest point to that of a bound."""
    (guest, host, slack), point = couple, bound.point
    if guest.body.form != MESH:
        gap = measure(guest.body, ball(point, 0.0), math.inf, slack)
        if gap.least > guest.body.radius:
            point = along(gap.point, gap.normal, guest.body.radius)
    elif guest.has_inside and not holds(guest.body, point):
        point = add(point, way_to_surface(guest, point))
    way_out = bound.way_out if point == bound.point else exit_from(space, host, point, slack)
    return Deepest(way_out.depth, point) if way_out.depth > best.depth else best
