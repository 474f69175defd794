"""Vectors and 3x3 matrices as tuples, which compiled code keeps in registers."""

import math

from hitgrid.arrays import Array
from hitgrid.jit import Lanes, inline, unsigned, where

Vec = tuple[float, float, float]
Basis = tuple[Vec, Vec, Vec]  # a matrix by its columns: the images of the three axes

ZERO = (0.0, 0.0, 0.0)
ONES = (1.0, 1.0, 1.0)
IDENTITY = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
EPSILON = 2.0**-52
SHORTEST = 1e-140  # below this length, the squares of a vector's parts may underflow
_ROUNDING = 1e-13  # how far a basis may be from square, or from even, and still count as such


@inline
def load(array: Array, row: int) -> Vec:
    at = unsigned(row)
    return array[at, 0], array[at, 1], array[at, 2]


@inline
def store(array: Array, row: int, v: Vec) -> None:
    at = unsigned(row)
    array[at, 0], array[at, 1], array[at, 2] = v


@inline
def as_vec(array: Array) -> Vec:
    return array[0], array[1], array[2]


@inline
def as_basis(columns: Array) -> Basis:
    return load(columns, 0), load(columns, 1), load(columns, 2)


@inline
def store_basis(columns: Array, basis: Basis) -> None:
    store(columns, 0, basis[0])
    store(columns, 1, basis[1])
    store(columns, 2, basis[2])


@inline
def splat(value: float) -> Vec:
    return value, value, value


@inline
def add(a: Vec, b: Vec) -> Vec:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inline
def sub(a: Vec, b: Vec) -> Vec:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def neg(v: Vec) -> Vec:
    return -v[0], -v[1], -v[2]


@inline
def times(v: Vec, factor: float) -> Vec:
    return v[0] * factor, v[1] * factor, v[2] * factor


@inline
def product(a: Vec, b: Vec) -> Vec:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@inline
def quotient(a: Vec, b: Vec) -> Vec:
    return a[0] / b[0], a[1] / b[1], a[2] / b[2]


@inline
def along(start: Vec, direction: Vec, t: float) -> Vec:
    return add(start, times(direction, t))


@inline
def dot(a: Vec, b: Vec) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def cross(a: Vec, b: Vec) -> Vec:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def square(v: Vec) -> float:
    return dot(v, v)


@inline
def length(v: Vec) -> float:
    return math.sqrt(dot(v, v))


@inline
def lesser(a: float, b: float) -> float:
    """One instruction, where `min` also minds NaN. A NaN in `a` gives `b`."""
    return a if a < b else b  # noqa: FURB136


@inline
def greater(a: float, b: float) -> float:
    return a if a > b else b  # noqa: FURB136


@inline
def lesser_lanes(a: Lanes, b: Lanes) -> Lanes:
    """`lesser`, for code that serves both numbers and lanes."""
    return where(a < b, a, b)


@inline
def greater_lanes(a: Lanes, b: Lanes) -> Lanes:
    return where(b < a, a, b)


@inline
def lower(a: Vec, b: Vec) -> Vec:
    return lesser(a[0], b[0]), lesser(a[1], b[1]), lesser(a[2], b[2])


@inline
def upper(a: Vec, b: Vec) -> Vec:
    return greater(a[0], b[0]), greater(a[1], b[1]), greater(a[2], b[2])


@inline
def absolute(v: Vec) -> Vec:
    return abs(v[0]), abs(v[1]), abs(v[2])


@inline
def largest(v: Vec) -> float:
    return greater(greater(v[0], v[1]), v[2])


@inline
def smallest(v: Vec) -> float:
    return lesser(lesser(v[0], v[1]), v[2])


@inline
def max_abs(v: Vec) -> float:
    """The largest component, whatever its sign."""
    return largest(absolute(v))


@inline
def longest_axis(v: Vec) -> int:
    x, y, z = absolute(v)
    return 0 if x >= y and x >= z else 1 if y >= z else 2


@inline
def unit(v: Vec) -> Vec:
    """`v` at length one, however short it is; +X for zero."""
    size = length(v)
    if size < SHORTEST:
        if max_abs(v) == 0:
            return IDENTITY[0]
        v = quotient(v, splat(max_abs(v)))
        size = length(v)
    return quotient(v, splat(size))


@inline
def perpendicular(v: Vec) -> Vec:
    """Some unit vector at right angles to `v`."""
    return unit((-v[1], v[0], 0.0) if abs(v[0]) > abs(v[2]) else (0.0, -v[2], v[1]))


@inline
def apply(basis: Basis, v: Vec) -> Vec:
    return along(along(times(basis[0], v[0]), basis[1], v[1]), basis[2], v[2])


@inline
def apply_transposed(basis: Basis, v: Vec) -> Vec:
    return dot(basis[0], v), dot(basis[1], v), dot(basis[2], v)


@inline
def compose(outer: Basis, inner: Basis) -> Basis:
    return apply(outer, inner[0]), apply(outer, inner[1]), apply(outer, inner[2])


@inline
def transpose(basis: Basis) -> Basis:
    x, y, z = basis
    return (x[0], y[0], z[0]), (x[1], y[1], z[1]), (x[2], y[2], z[2])


@inline
def stretch(basis: Basis, factors: Vec) -> Basis:
    return times(basis[0], factors[0]), times(basis[1], factors[1]), times(basis[2], factors[2])


@inline
def lengths(basis: Basis) -> Vec:
    return length(basis[0]), length(basis[1]), length(basis[2])


@inline
def spread(basis: Basis, half: Vec) -> Vec:
    """The half extents of the upright box around a transformed box."""
    return apply((absolute(basis[0]), absolute(basis[1]), absolute(basis[2])), half)


@inline
def determinant(basis: Basis) -> float:
    return dot(basis[0], cross(basis[1], basis[2]))


@inline
def inverse(basis: Basis) -> Basis:
    x, y, z = basis
    adjugate = transpose((cross(y, z), cross(z, x), cross(x, y)))
    return stretch(adjugate, splat(1.0 / determinant(basis)))


@inline
def rotation_basis(x: float, y: float, z: float, w: float) -> Basis:
    """The matrix of a unit quaternion."""
    return (
        (1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)),
        (2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)),
        (2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)),
    )


@inline
def centre_and_half(low: Vec, high: Vec) -> tuple[Vec, Vec]:
    """Of the box between two corners."""
    return times(add(low, high), 0.5), times(sub(high, low), 0.5)


@inline
def slab_interval(low: Vec, high: Vec, rate: Vec) -> tuple[float, float]:
    """When a point that leaves the origin at velocity `1 / rate` enters and leaves a box."""
    a, b = product(low, rate), product(high, rate)
    return largest(lower(a, b)), smallest(upper(a, b))


@inline
def _rate(speed: float) -> float:
    return 1 / speed if abs(speed) > 1e-200 else 1e200


@inline
def rates(velocity: Vec) -> Vec:
    """`1 / velocity`, kept finite so that a slab test meets no `0 * inf`."""
    return _rate(velocity[0]), _rate(velocity[1]), _rate(velocity[2])


@inline
def scramble(x: int, y: int, z: int) -> int:
    """32 bits that lattices and lines of points do not collide in."""
    mixed = x * 0x2545F4914F6CDD1D + y * 0x5851F42D4C957F2D + z * 0x369DEA0F31A53F85
    mixed = mixed ^ mixed >> 32 & 0xFFFFFFFF
    return mixed * 0x1E3779B97F4A7C15 >> 32 & 0xFFFFFFFF


@inline
def half_width(basis: Basis, half: Vec, axis: Vec) -> float:
    """How far a transformed box reaches from its centre along an axis."""
    return dot(absolute(apply_transposed(basis, axis)), half)


@inline
def is_even(basis: Basis, factors: Vec) -> bool:
    """Whether a basis, whose axes have these lengths, keeps a ball round."""
    return smallest(factors) >= largest(factors) * (1 - _ROUNDING) and is_square(basis)


@inline
def is_square(basis: Basis) -> bool:
    x, y, z = basis
    return (
        dot(x, y) ** 2 <= _ROUNDING**2 * square(x) * square(y)
        and dot(y, z) ** 2 <= _ROUNDING**2 * square(y) * square(z)
        and dot(z, x) ** 2 <= _ROUNDING**2 * square(z) * square(x)
    )
