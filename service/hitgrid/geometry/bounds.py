"""Works out each object's form and bounds, once for every change to its shape or its basis."""

import math

from hitgrid.arrays import Slots, Vectors
from hitgrid.geometry.bodies import (
    AS_AABB,
    AS_HULL,
    AS_OBB,
    AS_SPHERE,
    BOX,
    CAPSULE,
    CYLINDER,
    HULL,
    MESH,
    NO_MODEL,
    OBB,
    ROUND_CAPSULE,
    ROUND_SPHERE,
    SPHERE,
    Bodies,
    Body,
    basis_at,
    body_at,
    height,
    local_bounds,
    model_at,
    points_in,
)
from hitgrid.geometry.vectors import (
    IDENTITY,
    ZERO,
    Basis,
    Vec,
    absolute,
    add,
    along,
    apply,
    as_basis,
    as_vec,
    centre_and_half,
    compose,
    greater,
    is_even,
    is_square,
    largest,
    length,
    lengths,
    load,
    lower,
    max_abs,
    product,
    splat,
    spread,
    square,
    store,
    sub,
    times,
    transpose,
    unit,
    upper,
)
from hitgrid.jit import Chunk, inline, kernel, linked, parallel_max, routine, wide

_LEAST_RADIUS = 2.0**-126  # its column is in single precision, which would round less to nothing
_TINY_SQUARE, _GAIN = 2.0**-700, 2.0**700  # lengths with smaller squares are magnified by this


@parallel_max(512)
def fit(chunk: Chunk, bodies: Bodies, slots: Slots) -> float:
    """Set the derived columns. Returns how far any bounds reach from their position."""
    reach = 0.0
    for slot in slots[chunk.start : chunk.stop]:
        reach = greater(reach, fit_one(bodies, slot))
    return reach


@linked
def fit_one(bodies: Bodies, slot: int) -> float:
    form, offset, extent = _fitted(bodies, slot)
    bodies.form[slot] = form
    store(bodies.extent, slot, extent)
    if offset != load(bodies.offset, slot):  # a page that is never written takes no memory
        store(bodies.offset, slot, offset)
    radius = extent[0] if form == ROUND_SPHERE else _reach(bodies, slot, extent)
    bodies.radius[slot] = greater(radius, _LEAST_RADIUS)
    return max_abs(offset) + largest(extent)


@inline
def _fitted(bodies: Bodies, slot: int) -> tuple[int, Vec, Vec]:
    volume, basis = bodies.volume[slot], basis_at(bodies, slot)
    factors = lengths(basis) if bodies.has_matrix[slot] else absolute(load(bodies.scale, slot))
    stays_round = is_even(basis, factors)
    if bodies.shape[slot] == SPHERE and stays_round and volume != AS_OBB:
        radius = bodies.size[slot, 0] * largest(factors)
        return OBB if volume == AS_AABB else ROUND_SPHERE, ZERO, splat(radius)
    return _fitted_in_general(bodies, slot, basis, factors, stays_round)


@linked
def _fitted_in_general(
    bodies: Bodies, slot: int, basis: Basis, factors: Vec, stays_round: bool
) -> tuple[int, Vec, Vec]:
    shape, volume = wide(bodies.shape[slot]), bodies.volume[slot]
    size, model = load(bodies.size, slot), bodies.model[slot]
    body = Body(shape, ZERO, basis, size, 0.0, model, True)
    if volume == AS_SPHERE:
        centre, radius = _bounding_ball(body, factors, stays_round)
        return ROUND_SPHERE, centre, splat(radius)
    if volume == AS_OBB:
        centre, half = local_bounds(body)
        axes = basis
        if shape in (HULL, MESH):
            fitted = model_at(model)
            centre, half = as_vec(fitted["obb_centre"]), as_vec(fitted["obb_half"])
            axes = compose(basis, as_basis(fitted["obb_axes"]))
        return OBB if is_square(axes) else BOX, apply(basis, centre), spread(axes, half)
    centre, extent = _upright_bounds(body, volume == AS_AABB)
    if volume == AS_AABB or (shape == BOX and is_square(basis)):
        return OBB, centre, extent
    if shape == CAPSULE and stays_round:
        return ROUND_CAPSULE, centre, extent
    return HULL if shape == MESH and volume == AS_HULL else shape, centre, extent


@linked
def _reach(bodies: Bodies, slot: int, extent: Vec) -> float:
    body = body_at(bodies, slot, load(bodies.position, slot))
    if not is_square(body.basis):
        return length(extent)
    return min(length(extent), length(product(local_bounds(body)[1], lengths(body.basis))))


@routine
def _upright_bounds(body: Body, tight: bool) -> tuple[Vec, Vec]:
    """Exact for primitives. A hull or a mesh is scanned only if the box is to stand for it."""
    basis, radius = body.basis, body.size[0]
    if body.form in (SPHERE, CAPSULE, CYLINDER):
        round_part = (basis[0], ZERO, basis[2]) if body.form == CYLINDER else basis
        straight = ZERO if body.form == SPHERE else times(absolute(basis[1]), body.size[1])
        return ZERO, along(straight, lengths(transpose(round_part)), radius)
    if body.form == BOX or not tight:
        centre, half = local_bounds(body)
        return apply(basis, centre), spread(basis, half)
    low, high = splat(math.inf), splat(-math.inf)
    corners = points_in(model_at(body.model)["corners"])
    for row in range(len(corners)):
        point = apply(basis, load(corners, row))
        low, high = lower(low, point), upper(high, point)
    centre, half = centre_and_half(low, high)
    return centre, along(half, lengths(transpose(basis)), model_at(body.model)["radius"])


@linked
def _bounding_ball(body: Body, factors: Vec, stays_round: bool) -> tuple[Vec, float]:
    if body.form in (HULL, MESH):
        model = model_at(body.model)
        centre = apply(body.basis, as_vec(model["ball_centre"]))
        if stays_round:
            return centre, model["ball_radius"] * largest(factors)
        centre, radius = _enclose(points_in(model["corners"]), body.basis, centre, 0.04)
        if model["radius"] > 0:
            each = Body(SPHERE, ZERO, body.basis, splat(model["radius"]), 0.0, NO_MODEL, True)
            radius += _ball_radius(each, factors)
        return centre, radius
    return ZERO, _ball_radius(body, factors)


@linked
def _ball_radius(body: Body, factors: Vec) -> float:
    """About the centre of a primitive."""
    if not is_square(body.basis):
        return _sampled_radius(body)
    size = product(body.size, factors)
    wide, tall = greater(size[0], size[2]), size[1]
    if body.form == CAPSULE:
        # The farthest point of the cap, an ellipse of half axes `wide` and `cap` raised by `tall`.
        cap = body.size[0] * factors[1]
        sine = min(1.0, tall * cap / (wide**2 - cap**2)) if wide > cap else 1.0
        return math.sqrt(wide**2 * (1 - sine**2) + (tall + cap * sine) ** 2)
    if body.form == CYLINDER:
        return math.hypot(wide, tall)
    return largest(size) if body.form == SPHERE else length(size)


@inline
def _sampled_radius(body: Body) -> float:
    """At most 2% above the radius of a symmetric body, from its heights in many directions."""
    best = 0.0
    for face in range(3):
        for cell in range(81):
            direction = along(IDENTITY[face], IDENTITY[(face + 1) % 3], cell // 9 / 4 - 1)
            direction = along(direction, IDENTITY[(face + 2) % 3], cell % 9 / 4 - 1)
            best = greater(best, height(body, unit(direction)))
    return best / math.cos(math.sqrt(2) / 8)  # no direction is farther than this from a sample


@routine
def _most_distant(points: Vectors, basis: Basis, origin: Vec, gain: float) -> tuple[Vec, float]:
    """The point, and the square of `gain` times its distance."""
    best, best_square = origin, 0.0
    for row in range(len(points)):
        point = apply(basis, load(points, row))
        point_square = square(times(sub(point, origin), gain))
        if point_square > best_square:
            best, best_square = point, point_square
    return best, best_square


@routine
def _enclose(points: Vectors, basis: Basis, guess: Vec, tolerance: float) -> tuple[Vec, float]:
    """A ball within `tolerance` of the smallest, and no worse than the one about `guess`.

    After Yildirim, "Two algorithms for the minimum enclosing ball problem" (2008).
    """
    best, gain = guess, 1.0
    first, best_square = _most_distant(points, basis, guess, gain)
    if best_square < _TINY_SQUARE:
        gain = _GAIN
        first, best_square = _most_distant(points, basis, guess, gain)
    second, width_square = _most_distant(points, basis, first, gain)
    centre, least_square = times(add(first, second), 0.5), width_square / 4
    for _ in range(100_000):
        point, point_square = _most_distant(points, basis, centre, gain)
        if point_square < best_square:
            best, best_square = centre, point_square
        if best_square <= least_square * (1 + tolerance) ** 2 or not least_square:
            break
        excess = point_square / least_square - 1
        centre = along(centre, sub(point, centre), excess / (2 + 2 * excess))
        least_square *= 1 + excess**2 / (4 + 4 * excess)
    return best, math.sqrt(best_square) / gain


@kernel
def bounding_ball(points: Vectors, guess: Vec) -> tuple[Vec, float]:
    """The centre and radius of a ball around some points, within 0.5% of the smallest."""
    return _enclose(points, IDENTITY, guess, 0.005)


@kernel
def find_spines(bodies: Bodies, slots: Slots, halves: Vectors, girths: Vectors) -> None:
    """Describe each object as an upright box, `girths`, that slides ± `halves` from its centre.

    A long diagonal object fills little of its bounds, but much of this.
    """
    for row, slot in enumerate(slots):
        body = body_at(bodies, slot, load(bodies.position, slot))
        half = local_bounds(body)[1]
        spans = product(lengths(body.basis), half)
        axis = 0 if spans[0] == largest(spans) else 1 if spans[1] == largest(spans) else 2
        across = sub(half, times(IDENTITY[axis], half[axis]))
        store(halves, row, times(body.basis[axis], half[axis]))
        store(girths, row, spread(body.basis, across))
