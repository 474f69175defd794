"""Contacts for pairs of objects."""

import math

import numpy as np

from hitgrid.arrays import Array, Integers, Pairs
from hitgrid.geometry.bodies import (
    MESH,
    Bodies,
    body_at,
    moved,
    slack_between,
)
from hitgrid.geometry.convex.contacts import Contact, convex_contact, girth
from hitgrid.geometry.meshes import manifolds
from hitgrid.geometry.meshes.contacts import mesh_contacts
from hitgrid.geometry.meshes.manifolds import (
    Manifold,
    Row,
    put_row,
    row_at,
)
from hitgrid.geometry.meshes.seams import (
    grain_at,
)
from hitgrid.geometry.vectors import (
    ZERO,
    Vec,
    add,
    load,
    neg,
    sub,
)
from hitgrid.jit import in_chunks, kernel, linked, spend
from hitgrid.schema.replies import Contacts


def find_contacts(
    first: Bodies,
    second: Bodies,
    pairs: Pairs,
    margin: float,
    most: int,
    shifts: Array | None = None,
) -> Contacts:
    """Up to `most` for each pair that collides: a row of `first`, and one of `second`.

    `shifts`, of the shape (pairs, 2, 3), first takes the two objects back along their ways.
    """
    found, counts = np.empty((len(pairs), most, manifolds.COLUMNS)), np.empty(len(pairs), np.int64)
    by = np.zeros((len(pairs), 2, 3)) if shifts is None else shifts
    in_chunks(
        lambda *span: _find(first, second, pairs, by, margin, found, counts, *span), len(pairs), 64
    )
    return as_columns(found, counts)


def as_columns(found: Array, counts: Integers) -> Contacts:
    """From a manifold for each pair, and how many rows each has."""
    most = found.shape[1]
    rows = found[:, 0] if most == 1 else found[np.arange(most) < counts[:, None]]
    return Contacts(
        rows[:, manifolds.POINT : manifolds.NORMAL].copy(),
        rows[:, manifolds.NORMAL : manifolds.DEPTH].copy(),
        rows[:, manifolds.DEPTH].copy(),
        rows[:, manifolds.TIME].copy(),
        exact=rows[:, manifolds.EXACT].astype(np.int64),
        rows=None if most == 1 else np.arange(len(counts)).repeat(counts),
    )


@kernel
def _find(
    first: Bodies,
    second: Bodies,
    pairs: Pairs,
    shifts: Array,
    margin: float,
    out_found: Array,
    out_counts: Integers,
    start: int,
    stop: int,
) -> None:
    for row in range(start, stop):
        a, b, own, other = pairs[row, 0], pairs[row, 1], load(shifts[row], 0), load(shifts[row], 1)
        out_counts[row] = contacts_between(first, a, own, second, b, other, margin, out_found[row])


@linked
def contacts_between(
    first: Bodies,
    a: int,
    shift_a: Vec,
    second: Bodies,
    b: int,
    shift_b: Vec,
    margin: float,
    out: Manifold,
) -> int:
    """In world coordinates, once each is shifted. Returns how many rows it wrote."""
    spend(1000)
    origin, back, count = load(first.position, a), sub(shift_b, shift_a), 1
    own, other = body_at(first, a, origin), moved(body_at(second, b, origin), back)
    slack = slack_between(first, a, second, b)
    # The surfaces are those of the mesh, or of the larger mesh.
    swap = other.form == MESH and (own.form != MESH or girth(other) > girth(own))
    if swap:
        count = mesh_contacts(other, own, neg(back), margin, grain_at(second, b), slack, out)
    elif own.form == MESH:
        count = mesh_contacts(own, other, back, margin, grain_at(first, a), slack, out)
    else:
        put_row(out, 0, Row(convex_contact(own, other, math.inf, slack), True, math.nan))
    for at in range(count):
        (point, normal, depth), is_exact, time = row_at(out, at)
        # Adding zero clears any -0.0.
        normal, point = add(neg(normal) if swap else normal, ZERO), add(origin, add(point, shift_a))
        put_row(out, at, Row(Contact(point, normal, depth + 0.0), is_exact, time))
    return count
