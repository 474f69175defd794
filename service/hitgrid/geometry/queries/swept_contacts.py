"""Contacts for pairs that were swept: at the first touch, and at each surface that follows it."""

import math

import numpy as np

from hitgrid.arrays import Array, Doubles, Flags, Integers, Pairs, Vectors
from hitgrid.geometry.bodies import MESH, TRIANGLE, Bodies, height, moved, slack_between
from hitgrid.geometry.convex.contacts import Contact, turned
from hitgrid.geometry.convex.turning import (
    Closeness,
    Mover,
    at_time,
    closeness_of,
    turning_time_of_impact,
)
from hitgrid.geometry.meshes.approach import closest_approach
from hitgrid.geometry.meshes.descent import advance, new_stack
from hitgrid.geometry.meshes.manifolds import (
    COLUMNS,
    TIME,
    Manifold,
    Row,
    are_alike,
    put_row,
    row_at,
)
from hitgrid.geometry.meshes.seams import (
    NO_SURFACE,
    Surface,
    flush_of,
    grain_at,
    surface_across,
    tilt_of,
)
from hitgrid.geometry.meshes.substeps import (
    begin_substep,
    leads_in,
    moving_pieces,
    next_substep,
    substep_before,
    touch_at,
)
from hitgrid.geometry.motion import velocity_at
from hitgrid.geometry.queries.contact import (
    bears_surfaces,
    contacts_between,
    in_world,
    local_contacts,
)
from hitgrid.geometry.queries.floors import LEVEL, goes_into
from hitgrid.geometry.queries.time_of_impact import movers_of, spins_of, travel_and_slack
from hitgrid.geometry.rotations import spin_basis
from hitgrid.geometry.vectors import (
    ZERO,
    Vec,
    along,
    apply,
    cross,
    dot,
    greater,
    length,
    lesser,
    load,
    neg,
    sub,
    times,
    unit,
)
from hitgrid.jit import in_chunks, inline, kernel, linked, spend

_NO_ROW = Row(Contact(ZERO, ZERO, 0.0), False, math.inf)


def swept_contacts(
    bodies: Bodies,
    origins: Vectors,
    pairs: Pairs,
    spins: Vectors,
    first_times: Doubles,
    at_end: Flags,
    margin: float,
    most: int,
) -> tuple[Array, Integers]:
    """A manifold of up to `most` rows for each pair, and how many each has.

    A pair that is marked `at_end` is taken at its present poses.
    """
    found, counts = np.empty((len(pairs), most, COLUMNS)), np.empty(len(pairs), np.int64)
    given = bodies, origins, pairs, spins, first_times, at_end, margin
    in_chunks(lambda *span: _find(*given, found, counts, *span), len(pairs), 64)
    return found, counts


@kernel
def _find(
    bodies: Bodies,
    origins: Vectors,
    pairs: Pairs,
    spins: Vectors,
    first_times: Doubles,
    at_end: Flags,
    margin: float,
    out_found: Array,
    out_counts: Integers,
    start: int,
    stop: int,
) -> None:
    for row in range(start, stop):
        a, b, time, out = pairs[row, 0], pairs[row, 1], first_times[row], out_found[row]
        if at_end[row]:
            out_counts[row] = contacts_between(bodies, a, bodies, b, margin, out)
            out[:, TIME] = time
        else:
            both = spins_of(bodies, pairs, spins, row)
            out_counts[row] = _on_the_way(bodies, origins, a, b, both, time, margin, out)


@linked
def _on_the_way(
    bodies: Bodies,
    origins: Vectors,
    a: int,
    b: int,
    spins: tuple[Vec, Vec],
    time: float,
    margin: float,
    out: Manifold,
) -> int:
    spend(1000)
    travel, slack = travel_and_slack(bodies, origins, a, b)
    first, second = movers_of(bodies, a, spins[0], b, spins[1], travel)
    near, grains = Closeness(margin, slack, slack), (grain_at(bodies, a), grain_at(bodies, b))
    own, other, back = at_time(first, time), at_time(second, time), times(travel, time - 1)
    if spins != (ZERO, ZERO):
        near = closeness_of(own, other, margin, slack)
        if own.form == other.form == MESH:
            point = closest_approach(own, other, margin + near.graze, slack).point
            back = sub(
                velocity_at(first.motion, point, time), velocity_at(second.motion, point, time)
            )
    count = local_contacts(
        own, other, back, margin + near.graze, slack_between(bodies, a, bodies, b), out
    )
    out[:count, TIME] = time
    swap, since = bears_surfaces(other, own), time
    mesh, shape = (second, first) if swap else (first, second)
    while count < len(out) and mesh.body.form == MESH:
        row = _next_surface(
            mesh, shape, out[:count], swap, since, grains[1] if swap else grains[0], near
        )
        if row.time > 1:
            break
        put_row(out, count, row)
        count, since = count + 1, row.time
    position = load(bodies.position, a)
    for at in range(count):
        row = row_at(out, at)
        there = along(position, sub(load(origins, a), position), 1 - row.time)
        put_row(out, at, in_world(row, there))
    return count


@linked
def _next_surface(
    mesh: Mover,
    shape: Mover,
    found: Manifold,
    swap: bool,
    since: float,
    grain: float,
    near: Closeness,
) -> Row:
    """The first that is met from `since` on, and is like no row that was found.

    With `swap`, rows have the mesh as their second body.
    """
    first_time, best, until = row_at(found, 0).time, _NO_ROW, 1.0
    substep, stack, (margin, slack, _) = substep_before(since), new_stack(), near
    while substep.end < until:
        substep = next_substep(mesh, shape, substep, until, margin + slack)
        descent = begin_substep(mesh, shape, substep, stack)
        while advance(descent, substep.reach, 1.0):
            piece, own = moving_pieces(mesh, shape, descent)
            if _lies_in_any(piece, found, swap, flush_of(piece.body, shape.body, grain) + slack):
                continue
            time = turning_time_of_impact(piece, own, first_time, until, near)
            if time == first_time or time >= best.time:
                continue
            contact, velocity = touch_at(piece, own, time, slack)
            if _is_known(mesh, found, swap, contact, time):
                continue
            normal, depth, tilt, _ = _surface(
                mesh, shape, piece, time, contact, velocity, grain, near
            )
            if normal != ZERO:
                contact = Contact(contact.point, normal, depth)
                if not goes_into(velocity, normal, tilt) or _is_known(
                    mesh, found, swap, contact, time
                ):
                    continue
            if leads_in(mesh, shape, descent, time, velocity, slack):
                is_exact = shape.body.form != MESH
                best = Row(turned(contact) if swap else contact, is_exact, greater(time, since))
                until = lesser(until, time)
    return best


@inline
def _surface(
    mesh: Mover,
    shape: Mover,
    piece: Mover,
    time: float,
    contact: Contact,
    velocity: Vec,
    grain: float,
    near: Closeness,
) -> Surface:
    """What a piece's contact stands for, if not for itself.

    Another mesh has seams of its own, and too many pieces to search at each touch. It is taken to
    meet the triangle's face.
    """
    face, there = at_time(piece, time), at_time(shape, time)
    if there.form != MESH:
        whole = at_time(mesh, time)
        return surface_across(whole, there, face, contact.normal, near.margin, grain, near.slack)
    if face.form != TRIANGLE:
        return NO_SURFACE
    normal = unit(cross(face.basis[1], face.basis[2]))
    tilt = tilt_of(face, flush_of(face, there, grain))
    return Surface(neg(normal) if dot(normal, velocity) > 0 else normal, contact.depth, tilt, 0.0)


@inline
def _lies_in_any(piece: Mover, found: Manifold, swap: bool, flush: float) -> bool:
    """Whether a triangle is flush with the plane of a row, and so goes on from its surface."""
    for at in range(len(found)):
        contact, _, time = row_at(found, at)
        point, normal, depth = turned(contact) if swap else contact
        face = moved(at_time(piece, time), neg(along(point, normal, depth / 2)))
        step = flush + LEVEL * length(face.centre)
        if greater(height(face, normal), height(face, neg(normal))) <= step:
            return True
    return False


@inline
def _is_known(mesh: Mover, found: Manifold, swap: bool, contact: Contact, time: float) -> bool:
    """Whether a normal is like a row's: as that was, or as the mesh has since turned it."""
    normal, is_known = (turned(contact) if swap else contact).normal, False
    for at in range(len(found)):
        row = row_at(found, at)
        turn = spin_basis(times(mesh.motion.spin, time - row.time))
        is_known |= are_alike(row.contact.normal, normal)
        is_known |= are_alike(apply(turn, row.contact.normal), normal)
    return is_known
