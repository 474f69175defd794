"""How objects look to the kernels: as columns, and one at a time as a `Body`."""

import math
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import (
    Addresses,
    Array,
    Bases,
    Codes,
    Flags,
    Integers,
    Quaternions,
    Singles,
    Vectors,
    Words,
)
from hitgrid.geometry.vectors import (
    EPSILON,
    IDENTITY,
    ZERO,
    Basis,
    Vec,
    add,
    along,
    apply,
    apply_transposed,
    as_basis,
    as_vec,
    compose,
    dot,
    greater,
    largest,
    length,
    lesser,
    load,
    max_abs,
    rotation_basis,
    stretch,
    sub,
    times,
    unit,
)
from hitgrid.jit import (
    WIDTH,
    Struct,
    dereferencer,
    inline,
    lane_numbers,
    put_lanes,
    routine,
    scratch,
    spend,
    struct_finder,
    unsigned,
    vectors_at,
    viewer,
    where,
    wide,
)

# The shapes that users name. These numbers are stored, so they never change.
SPHERE, BOX, CAPSULE, CYLINDER, HULL, MESH = range(6)
# A form is a shape, or a case of one that kernels treat apart.
ROUND_SPHERE = 6  # a sphere that is still round after scaling
ROUND_CAPSULE = 7  # a capsule that is still round
OBB = 8  # a box that is not sheared
TRIANGLE = 9  # one face of a mesh; its corners are the columns of its basis

# What stands for an object. These numbers are stored too.
EXACT, AS_SPHERE, AS_AABB, AS_OBB, AS_HULL = range(5)

_SPAN = ("i8", 2)
MODEL = np.dtype(
    [
        ("centre", "f8", 3),  # of the upright bounds
        ("half", "f8", 3),
        ("ball_centre", "f8", 3),
        ("ball_radius", "f8"),
        ("obb_centre", "f8", 3),
        ("obb_axes", "f8", (3, 3)),
        ("obb_half", "f8", 3),
        ("corners", *_SPAN),  # of the convex hull, before it is grown by the radius
        ("planes", *_SPAN),  # of its flat faces, once grown: a unit normal and an offset each
        ("vertices", *_SPAN),
        ("faces", *_SPAN),
        ("nodes", *_SPAN),
        ("shells", *_SPAN),
        ("shell_starts", *_SPAN),  # if closed: for each child of a node, the least of its shells'
        ("face_corners", "i8"),  # 3; or 2 for lines and 1 for a cloud, whose faces repeat the last
        ("radius", "f8"),  # of the ball or the capsule about such a face
        ("sharpness", "i8"),  # once a pick has needed it for snapping: a table's address
        ("hull_mesh", "i8"),  # likewise: that of the convex hull as a mesh
        ("closed", "?"),
    ],
    align=True,
)
"""What all instances of a hull or a mesh share. Objects hold its address."""

PROBE = 0
"""The only row of a probe: the `Bodies` that holds a query's own shape."""

NO_MODEL = 0
model_at = dereferencer(MODEL)
points_in = viewer(np.float64, 3)
planes_in = viewer(np.float64, 4)
_new_rows, _new_heights = scratch(np.int64, WIDTH), scratch(np.float64, WIDTH)


class Bodies(Struct):
    """A world's columns as kernels see them, a row for each slot."""

    shape: Codes
    volume: Codes
    size: Vectors  # half extents; (r, r, r) for a sphere; (r, half height, r) along Y
    model: Addresses  # of a `MODEL`
    solid: Flags  # as asked for: a mesh must also be closed
    position: Vectors
    rotation: Quaternions
    scale: Vectors
    has_matrix: Flags
    matrix: Bases  # in place of rotation and scale
    form: Codes  # this and the next three are derived by `bounds.fit`
    offset: Vectors  # from the position to the centre of the upright bounds
    extent: Vectors  # half the size of the upright bounds
    radius: Singles  # of a ball with the same centre that holds the object
    alive: Flags
    pickable: Flags
    static: Flags
    layer: Words
    mask: Words
    grouped: Flags
    group: Integers
    ignore: Addresses  # of a list of tags, or zero
    tag: Integers  # what stands for its id in such lists

    @classmethod
    def of(cls, columns: dict[str, Array]) -> "Bodies":
        """Those of some columns that kernels read."""
        return cls(*map(columns.__getitem__, cls._fields))


bodies_at = struct_finder(Bodies)


class Body(NamedTuple):
    """The local points `p` of a form, placed at `centre + basis * p`.

    A round sphere and a round capsule are a point and a segment, their core, grown by `radius`.
    Every other form is its own core.
    """

    form: int
    centre: Vec
    basis: Basis
    size: Vec
    radius: float
    model: int
    solid: bool


@inline
def basis_at(bodies: Bodies, slot: int) -> Basis:
    if bodies.has_matrix[slot]:
        return as_basis(bodies.matrix[slot])
    q = bodies.rotation[slot]
    return stretch(rotation_basis(q[0], q[1], q[2], q[3]), load(bodies.scale, slot))


@inline
def offset_at(bodies: Bodies, slot: int) -> Vec:
    """Only hulls and meshes have any. Asking first spares the others a visit to memory."""
    return load(bodies.offset, slot) if bodies.shape[unsigned(slot)] >= HULL else ZERO


@inline
def centre_from(bodies: Bodies, slot: int, origin: Vec) -> Vec:
    """The centre of an object's bounds. Subtracting first keeps it exact far from zero."""
    return add(sub(load(bodies.position, slot), origin), offset_at(bodies, slot))


@inline
def ball(centre: Vec, radius: float) -> Body:
    return Body(ROUND_SPHERE, centre, IDENTITY, ZERO, radius, NO_MODEL, True)


@inline
def obb(centre: Vec, half: Vec) -> Body:
    return Body(OBB, centre, IDENTITY, half, 0.0, NO_MODEL, True)


@inline
def body_at(bodies: Bodies, slot: int, origin: Vec) -> Body:
    """What stands for an object, seen from `origin`."""
    form, volume = wide(bodies.form[slot]), bodies.volume[slot]
    if form == ROUND_SPHERE:
        return ball(centre_from(bodies, slot, origin), bodies.extent[slot, 0])
    if volume == AS_AABB:
        return obb(centre_from(bodies, slot, origin), load(bodies.extent, slot))
    centre, basis = sub(load(bodies.position, slot), origin), basis_at(bodies, slot)
    size, model = load(bodies.size, slot), bodies.model[slot]
    if volume == AS_OBB and model != NO_MODEL:
        fitted = model_at(model)
        centre = add(centre, apply(basis, as_vec(fitted["obb_centre"])))
        basis, size = compose(basis, as_basis(fitted["obb_axes"])), as_vec(fitted["obb_half"])
    elif volume == AS_OBB and bodies.shape[slot] == CAPSULE:
        size = size[0], size[1] + size[0], size[2]
    radius = size[0] * length(basis[0]) if form == ROUND_CAPSULE else 0.0
    return Body(form, centre, basis, size, radius, model, bodies.solid[slot])


@inline
def moved(body: Body, by: Vec) -> Body:
    centre = add(body.centre, by)
    return Body(body.form, centre, body.basis, body.size, body.radius, body.model, body.solid)


@inline
def local_bounds(body: Body) -> tuple[Vec, Vec]:
    """The centre and half extents of a box around the form, before its basis applies."""
    size = body.size
    if body.form in (HULL, MESH):
        return as_vec(model_at(body.model)["centre"]), as_vec(model_at(body.model)["half"])
    if body.form == ROUND_SPHERE:
        return ZERO, (body.radius, body.radius, body.radius)
    return ZERO, (size[0], size[1] + size[0], size[2]) if body.form in (
        CAPSULE,
        ROUND_CAPSULE,
    ) else size


@routine
def farthest(points: Vectors, direction: Vec) -> Vec:
    """Of equals, the first."""
    if len(points) >= 2 * WIDTH:
        return load(points, _farthest_by_lanes(points, direction))
    best, best_height = 0, -math.inf
    for row in range(len(points)):
        height = dot(load(points, row), direction)
        if height > best_height:
            best, best_height = row, height
    return load(points, best)


@inline
def _farthest_by_lanes(points: Vectors, direction: Vec) -> int:
    if len(points) > 256:
        spend(len(points) // 2)
    rows, heights = lane_numbers(), dot(vectors_at(points, 0), direction)
    for block in range(WIDTH, len(points), WIDTH):
        start = min(block, len(points) - WIDTH)
        new = dot(vectors_at(points, start), direction)
        is_higher = heights < new
        rows, heights = (
            where(is_higher, lane_numbers() + start, rows),
            where(is_higher, new, heights),
        )
    listed_rows, listed_heights = _new_rows(), _new_heights()
    put_lanes(listed_heights, 0, heights)
    top = listed_heights[0]
    for lane in range(1, WIDTH):
        top = greater(listed_heights[lane], top)
    put_lanes(listed_rows, 0, where(heights < top, len(points), rows))
    best = listed_rows[0]
    for lane in range(1, WIDTH):
        best = min(best, listed_rows[lane])
    return wide(best)


@routine
def support(body: Body, direction: Vec) -> Vec:
    """The point of a convex body's core that lies farthest in a direction."""
    form, size = body.form, body.size
    if form == ROUND_SPHERE:
        return body.centre
    d = apply_transposed(body.basis, direction)
    if form == TRIANGLE:
        corner = 0 if d[0] >= d[1] and d[0] >= d[2] else 1 if d[1] >= d[2] else 2
        return add(body.centre, body.basis[corner])
    end = (0.0, math.copysign(size[1], d[1]), 0.0)
    if form in (BOX, OBB):
        point = (math.copysign(size[0], d[0]), end[1], math.copysign(size[2], d[2]))
    elif form == ROUND_CAPSULE:
        point = end
    elif form == SPHERE:
        point = times(unit(d), size[0])
    elif form == CAPSULE:
        point = along(end, unit(d), size[0])
    elif form == CYLINDER:
        point = along(end, unit((d[0], 0.0, d[2])), size[0])
    else:
        model = model_at(body.model)
        point = farthest(points_in(model["corners"]), d)
        if model["radius"] > 0 and body.radius == 0:  # or else the body has it, outside its core
            point = along(point, unit(d), model["radius"])
    return add(body.centre, apply(body.basis, point))


@inline
def height(body: Body, normal: Vec) -> float:
    """How far a convex body reaches along a unit vector."""
    return dot(support(body, normal), normal) + body.radius


@inline
def slack_between(first: Bodies, a: int, second: Bodies, b: int) -> float:
    """The gap that still counts as touching: a sliver of the smaller size, plus rounding."""
    size_a, size_b = largest(load(first.extent, a)), largest(load(second.extent, b))
    lever = greater(max_abs(offset_at(first, a)), max_abs(offset_at(second, b)))
    place = greater(max_abs(load(first.position, a)), max_abs(load(second.position, b)))
    return 1e-10 * lesser(size_a, size_b) + EPSILON * (8 * (size_a + size_b + lever) + place)
