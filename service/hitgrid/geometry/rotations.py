"""Unit quaternions, the rotation that a matrix holds, and the steady turn from one to another."""

import math

from hitgrid.arrays import Quaternions
from hitgrid.geometry.vectors import (
    ZERO,
    Basis,
    Vec,
    add,
    along,
    cross,
    determinant,
    dot,
    largest,
    length,
    max_abs,
    neg,
    quotient,
    rotation_basis,
    splat,
    square,
    sub,
    times,
    unit,
)
from hitgrid.jit import inline, linked, unsigned

Quaternion = tuple[float, float, float, float]
_LEAST_SINE = 1e-14  # less is the rounding of two ways to write one rotation
_MOST_STEPS = 32


@inline
def load_quaternion(column: Quaternions, row: int) -> Quaternion:
    at = unsigned(row)
    return column[at, 0], column[at, 1], column[at, 2], column[at, 3]


@inline
def after(outer: Quaternion, inner: Quaternion) -> Quaternion:
    """The rotation by `inner` and then by `outer`."""
    u, v = outer[:3], inner[:3]
    x, y, z = along(along(cross(u, v), u, inner[3]), v, outer[3])
    return x, y, z, outer[3] * inner[3] - dot(u, v)


@inline
def spin_between(start: Quaternion, end: Quaternion) -> Vec:
    """The turn from one to the other, the short way: its axis in the world, times its angle."""
    x, y, z, w = after(end, (-start[0], -start[1], -start[2], start[3]))
    sine = length((x, y, z))
    if sine <= _LEAST_SINE:
        return ZERO
    return times((x, y, z), (-2 if w < 0 else 2) * math.atan2(sine, abs(w)) / sine)


@inline
def spin_basis(spin: Vec) -> Basis:
    """The matrix of a turn. That of a share of `spin_between` is the step of a slerp."""
    half = length(spin) / 2
    x, y, z = times(unit(spin), math.sin(half))
    return rotation_basis(x, y, z, math.cos(half))


@inline
def rotation_in_signs(scale: Vec) -> Quaternion:
    """What `rotation_in` finds in a scale: half a turn, unless at most X is negative."""
    y, z = scale[1] < 0, scale[2] < 0
    return 1.0 * (y and z), 1.0 * (z and not y), 1.0 * (y and not z), 1.0 * (not (y or z))


@linked
def rotation_in(basis: Basis) -> Quaternion:
    """The rotation of its polar decomposition. A mirror counts as a negative scale along X.

    By Newton's iteration with Frobenius scaling (Higham, 1986), in which cofactors stand for the
    inverse, so that nothing is divided by a tiny determinant.
    """
    x, y, z = basis
    if determinant((unit(x), unit(y), unit(z))) < 0:
        x = neg(x)
    x, y, z = _normalised((x, y, z))
    for _ in range(_MOST_STEPS):
        p, q, r = _normalised((cross(y, z), cross(z, x), cross(x, y)))
        change = square(sub(p, x)) + square(sub(q, y)) + square(sub(r, z))
        x, y, z = _normalised((add(x, p), add(y, q), add(z, r)))
        if change < 1e-18:
            break
    return _quaternion_of((unit(x), unit(y), unit(z)))


@inline
def _normalised(basis: Basis) -> Basis:
    """To a Frobenius norm of one, with no square that could underflow."""
    x, y, z = basis
    most = splat(largest((max_abs(x), max_abs(y), max_abs(z))))
    x, y, z = quotient(x, most), quotient(y, most), quotient(z, most)
    factor = 1 / math.sqrt(square(x) + square(y) + square(z))
    return times(x, factor), times(y, factor), times(z, factor)


@inline
def _quaternion_of(rotation: Basis) -> Quaternion:
    """Each case is the quaternion times one of its own parts, and one that is not small."""
    (a, b, c), (d, e, f), (g, h, i) = rotation
    if a + e + i > 0:
        x, y, z, w = f - h, g - c, b - d, 1 + a + e + i
    elif a >= e and a >= i:
        x, y, z, w = 1 + a - e - i, b + d, c + g, f - h
    elif e >= i:
        x, y, z, w = b + d, 1 - a + e - i, f + h, g - c
    else:
        x, y, z, w = c + g, f + h, 1 - a - e + i, b - d
    size = math.sqrt(x * x + y * y + z * z + w * w)
    return x / size, y / size, z / size, w / size
