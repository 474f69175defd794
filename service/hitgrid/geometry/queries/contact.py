"""Contacts for pairs of objects."""

import math

import numpy as np

from hitgrid.arrays import Array, Integers, Pairs
from hitgrid.geometry.bodies import MESH, Bodies, Body, body_at, slack_between
from hitgrid.geometry.convex.contacts import Contact, convex_contact, girth, turned
from hitgrid.geometry.meshes import manifolds
from hitgrid.geometry.meshes.contacts import mesh_contacts
from hitgrid.geometry.meshes.manifolds import Manifold, Row, put_row, row_at
from hitgrid.geometry.vectors import ZERO, Vec, add, load, neg
from hitgrid.jit import in_chunks, inline, kernel, linked, spend
from hitgrid.schema.replies import Contacts


def find_contacts(
    first: Bodies, second: Bodies, pairs: Pairs, margin: float, most: int
) -> Contacts:
    """Up to `most` for each pair that collides: a row of `first`, and one of `second`."""
    found, counts = np.empty((len(pairs), most, manifolds.COLUMNS)), np.empty(len(pairs), np.int64)
    in_chunks(
        lambda *span: _find(first, second, pairs, margin, found, counts, *span), len(pairs), 64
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
    margin: float,
    out_found: Array,
    out_counts: Integers,
    start: int,
    stop: int,
) -> None:
    for row in range(start, stop):
        a, b = pairs[row, 0], pairs[row, 1]
        out_counts[row] = contacts_between(first, a, second, b, margin, out_found[row])


@linked
def contacts_between(
    first: Bodies, a: int, second: Bodies, b: int, margin: float, out: Manifold
) -> int:
    """In world coordinates. Returns how many rows it wrote."""
    spend(1000)
    origin = load(first.position, a)
    own, other = body_at(first, a, origin), body_at(second, b, origin)
    count = local_contacts(own, other, ZERO, margin, slack_between(first, a, second, b), out)
    for at in range(count):
        put_row(out, at, in_world(row_at(out, at), origin))
    return count


@inline
def bears_surfaces(body: Body, other: Body) -> bool:
    """A pair's surfaces are those of its mesh, or of the larger mesh."""
    return body.form == MESH and (other.form != MESH or girth(body) > girth(other))


@linked
def local_contacts(a: Body, b: Body, back: Vec, margin: float, slack: float, out: Manifold) -> int:
    """`back` points to where `b` came from, or is zero."""
    if bears_surfaces(b, a):
        count = mesh_contacts(b, a, neg(back), margin, slack, out)
        for at in range(count):
            contact, is_exact, time = row_at(out, at)
            put_row(out, at, Row(turned(contact), is_exact, time))
        return count
    if a.form == MESH:
        return mesh_contacts(a, b, back, margin, slack, out)
    put_row(out, 0, Row(convex_contact(a, b, math.inf, slack), True, math.nan))
    return 1


@inline
def in_world(row: Row, origin: Vec) -> Row:
    """Adding zero clears any -0.0."""
    point, normal, depth = row.contact
    return Row(Contact(add(origin, point), add(normal, ZERO), depth + 0.0), row.is_exact, row.time)
