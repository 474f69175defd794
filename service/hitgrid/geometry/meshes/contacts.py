"""The contacts of a mesh and another body: one push that frees them, or one for each surface.

A push is exact where `hull_pushes.py` or `pushes.py` proves it the shortest, and is otherwise one
from `escapes.py`.

Another mesh, or a shape with no thickness, is searched with a thin skin around it: it can lie along
a seam, and so only touch each triangle though it passes through their surface.
"""

import math

import numpy as np

from hitgrid.geometry.bodies import MESH, Body, height, moved
from hitgrid.geometry.convex.contacts import Contact, convex_contact, girth
from hitgrid.geometry.convex.halfspaces import Planes, put_plane
from hitgrid.geometry.convex.obstacles import is_flat
from hitgrid.geometry.meshes.approach import closest_approach
from hitgrid.geometry.meshes.containment import holds
from hitgrid.geometry.meshes.descent import advance, begin, new_stack, pieces
from hitgrid.geometry.meshes.escapes import slide_back, way_out
from hitgrid.geometry.meshes.hull_pushes import proved_hull_push
from hitgrid.geometry.meshes.manifolds import (
    COLUMNS,
    Manifold,
    Row,
    add_row,
    are_alike,
    put_row,
    row_at,
)
from hitgrid.geometry.meshes.meetings import NO_CONTACT, Meeting, deep_meeting
from hitgrid.geometry.meshes.pairs import intersects_mesh_shape, one_holds_other
from hitgrid.geometry.meshes.pushes import shortest_push
from hitgrid.geometry.meshes.seams import flush_of, grain_within, surface_across
from hitgrid.geometry.meshes.tangents import Goal
from hitgrid.geometry.vectors import (
    ZERO,
    Vec,
    along,
    dot,
    greater,
    length,
    lesser,
    load,
    times,
    unit,
)
from hitgrid.jit import inline, linked, scratch

_SKIN, _TOLERANCE = 1e-6, 1e-9  # as shares of the smaller girth
_MOST_PASSES = 24
_new_planes = scratch(np.float64, 2 * _MOST_PASSES, 4)
_new_pair = scratch(np.float64, 2, COLUMNS)


@linked
def mesh_contacts(a: Body, b: Body, back: Vec, margin: float, slack: float, out: Manifold) -> int:
    """For a mesh `a` and a body within `margin` of it. Returns how many rows it wrote.

    With room for one, that frees `b` from the whole mesh. `back` points to where `b` came from, or
    is zero.
    """
    skin, grain = 4 * slack + _SKIN * lesser(girth(a), girth(b)), grain_within(a)
    needs_skin = b.form == MESH or (girth(b) > skin and is_flat(b, skin))
    if needs_skin:
        whole, count = _with_skin(a, b, back, margin, skin, slack, out)
    else:
        whole, count = _of_convex(a, b, margin, skin, grain, slack), 0
    if len(out) > 1 and (not needs_skin or whole.contact.depth < -slack):
        count = _list_surfaces(a, b, whole.contact, margin, grain, slack, out)
    if len(out) > 1 and count:
        return count
    put_row(out, 0, whole)
    return 1


@linked
def _of_convex(a: Body, b: Body, margin: float, skin: float, grain: float, slack: float) -> Row:
    meeting, surfaces = deep_meeting(a, b, 0.0, slack), _new_pair()
    tolerance = 4 * slack + _TOLERANCE * lesser(girth(a), girth(b))
    contact, is_exact = meeting.contact, True
    if contact.depth == -math.inf:
        contact = _across_gap(a, b, margin, slack)
    elif contact.depth > tolerance:
        push, bound = shortest_push(a, b, meeting, Goal(0.0, tolerance, skin / 4), slack)
        if push != bound:
            free = way_out(a, b, (contact.normal, bound), length(bound), skin, slack)
            other = slide_back(a, b, free, skin, slack, surfaces)[0]
            push = other if length(other) < length(push) else push
        contact = Contact(contact.point, unit(push), length(push))
        is_exact = contact.depth <= length(bound) + skin
    point, normal, depth = contact
    if abs(depth) <= flush_of(meeting.first, b, grain) + tolerance:  # it may only be off a seam
        count = _list_surfaces(a, b, contact, greater(-depth, 0.0), grain, slack, surfaces)
        _, up, sunk = row_at(surfaces, 0).contact
        if count and (depth <= tolerance or (count == 1 and not are_alike(normal, up))):
            normal, depth = up, depth if depth < -slack else greater(sunk, 0.0)
    if girth(b) <= skin and abs(depth) <= tolerance:  # a point in a face could go either way
        is_inward = holds(a, along(point, normal, _TOLERANCE * girth(a) + 4 * slack))
        normal = times(normal, -1.0 if is_inward else 1.0)
    return Row(Contact(point, normal, depth), is_exact, math.nan)


@linked
def _with_skin(
    a: Body, b: Body, back: Vec, margin: float, skin: float, slack: float, out: Manifold
) -> tuple[Row, int]:
    """Also lists the surfaces that the push ends on, and counts them."""
    nearest = _across_gap(a, b, margin, slack)
    if nearest.depth < -slack and not one_holds_other(a, b):
        return Row(nearest, True, math.nan), 0
    if b.form == MESH and back == ZERO and len(out) == 1:
        proved = proved_hull_push(a, b, nearest.point, skin, slack)
        if proved.depth > -math.inf:
            return Row(proved, True, math.nan), 0
    free, least = times(unit(back), 16 * skin), 0.0
    if back == ZERO or intersects_mesh_shape(a, moved(b, free), skin / 4, slack):
        meeting = deep_meeting(a, b, skin, slack)
        nearest, least = meeting.contact, greater(meeting.contact.depth, 0.0)
        free, bound = shortest_push(a, b, meeting, Goal(skin, skin / 2, 0.0), slack)
        if free != bound:
            free = way_out(a, b, (nearest.normal, bound), length(bound), skin, slack)
    push, normal, count = slide_back(a, b, free, skin, slack, out)
    depth = length(push) if length(push) > slack else 0.0
    contact = Contact(nearest.point, unit(push) if depth else normal, depth)
    return Row(contact, depth <= least + skin, math.nan), count


@inline
def _across_gap(a: Body, b: Body, margin: float, slack: float) -> Contact:
    contact = closest_approach(a, b, margin + slack, slack)
    return contact if contact.depth > -math.inf else closest_approach(a, b, math.inf, slack)


@linked
def _list_surfaces(
    a: Body, b: Body, whole: Contact, margin: float, grain: float, slack: float, out: Manifold
) -> int:
    """Each pass takes the deepest piece that no surface found so far accounts for."""
    planes, count, known = _new_planes(), 0, 0
    for _ in range(_MOST_PASSES):
        meeting = _deepest_other(a, b, planes[:known], out[:count], margin, grain, slack)
        piece, (point, normal, depth) = meeting.first, meeting.contact
        if depth == -math.inf:
            break
        put_plane(planes, known, normal, height(piece, normal))
        known, flush = known + 1, flush_of(piece, b, grain) + slack
        surface = surface_across(a, b, piece, normal, margin, grain, slack)
        if surface.normal != ZERO:
            normal, depth = surface.normal, surface.depth
        is_cleared = dot(whole.normal, normal) * greater(whole.depth, 0.0) >= depth - flush
        if is_cleared or not holds(a, along(point, normal, depth / 2 + flush)):  # it leads out
            put_plane(planes, known, normal, height(piece, normal))
            count = add_row(out, count, Row(Contact(point, normal, depth), True, math.nan))
            known += 1
        if count == len(out):
            break
    return count


@linked
def _deepest_other(
    a: Body, b: Body, planes: Planes, found: Manifold, margin: float, grain: float, slack: float
) -> Meeting:
    """Of the pieces that are behind none of some planes, and not like a row that was found."""
    best, reach = Meeting(a, b, NO_CONTACT), margin + 2 * slack
    descent = begin(a, b, ZERO, new_stack())
    while advance(descent, reach, 1.0):
        piece, part = pieces(descent)
        flush, is_known = flush_of(piece, b, grain) + slack, False
        for row in range(len(planes)):
            is_known = is_known or height(piece, load(planes, row)) <= planes[row, 3] + flush
        if is_known:
            continue
        contact = convex_contact(piece, part, reach, slack)
        for row in range(len(found)):
            is_known |= are_alike(row_at(found, row).contact.normal, contact.normal)
        if not is_known and contact.depth > best.contact.depth and contact.depth >= -reach:
            best = Meeting(piece, part, contact)
            reach = lesser(reach, greater(-contact.depth, 0.0) + 2 * slack)
    return best
