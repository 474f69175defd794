"""A depth buffer for a tile of pixels that is never wrong, only unsure.

Each pixel holds a *nearness* that its pick certainly reaches: `1 / w` with perspective, or else
minus the depth. Drawing an object raises that where the object is certainly hit, and *marks* the
pixels where it may be what is picked. Every number comes with a bound on its error, rays' own
rounding included.

Triangles are drawn in homogeneous coordinates (Olano and Greer, 1997), so none needs clipping:
its three edges, its nearness and each plane that cuts it are all affine across the tile.
"""

import math
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Doubles, Integers
from hitgrid.geometry.bodies import Body, model_at, points_in
from hitgrid.geometry.convex.halfspaces import Planes, put_plane, shortfall
from hitgrid.geometry.meshes.bvh import corners_of, faces_in
from hitgrid.geometry.screen.areas import Extent, line_form
from hitgrid.geometry.screen.cones import (
    MOST_PLANES,
    Cone,
    Form,
    box_around,
    new_planes,
    projected,
    value_of,
)
from hitgrid.geometry.screen.faces import faces_near, new_face_stack, next_faces
from hitgrid.geometry.vectors import (
    ONES,
    ZERO,
    Basis,
    Vec,
    absolute,
    add,
    apply,
    apply_transposed,
    as_vec,
    cross,
    dot,
    greater,
    largest,
    length,
    lesser,
    lesser_lanes,
    load,
    max_abs,
    neg,
    quotient,
    smallest,
    splat,
    stretch,
    sub,
    times,
    transpose,
)
from hitgrid.jit import (
    WIDTH,
    Lanes,
    bits_of,
    inline,
    lanes_at,
    linked,
    metered,
    put_lanes,
    routine,
    scratch,
    unsigned,
    where,
)

TILE = 32  # pixels a side
SETTLED = math.inf  # the nearness of a pixel that has no more to tell
PLANE_BLUR = 256  # times the blur: how far a ray's own slack can move a plane
_COLUMNS = np.arange(TILE, dtype=float)
_new_limits = scratch(np.float64, MOST_PLANES, 4)

Pixels = tuple[int, int, int, int]
"""The first column and row, then those after the last."""


class Tile(NamedTuple):
    cone: Cone  # about the middle of its first pixel
    nearness: Doubles  # row by row
    marks: Integers  # for each row, a bit for each column


class _Pen(NamedTuple):
    """What draws a mesh's vertices, as offsets from the centre of its bounds."""

    cone: Cone  # with only the planes that may cut it
    z: Form
    blur: tuple[float, float, float, float]  # of x and y together, of w, of z and of a plane


@inline
def depth_form(cone: Cone) -> Form:
    """Divided by `w`, it is the nearness."""
    return (neg(cone.direction), 0.0) if cone.w[0] == ZERO else (ZERO, 1.0)


@inline
def _nearest(z: float, w: float) -> float:
    return z / w if w > 0 else math.inf


@inline
def nearness_of(cone: Cone, centre: Vec, half: Vec) -> tuple[float, float]:
    """The least and the most in a box."""
    depth = depth_form(cone)
    z, z_reach = value_of(depth, centre), dot(absolute(depth[0]), half)
    w, w_reach = value_of(cone.w, centre), dot(absolute(cone.w[0]), half)
    return (z - z_reach) / (w + w_reach), _nearest(z + z_reach, w - w_reach)


@inline
def pixels_in(extent: Extent, bounds: Pixels) -> Pixels:
    """Those whose middles, which are whole numbers here, are in an extent."""
    left, top, right, bottom = (
        float(bounds[0]),
        float(bounds[1]),
        float(bounds[2]),
        float(bounds[3]),
    )
    return (
        int(np.ceil(lesser(greater(extent[0], left), right))),
        int(np.ceil(lesser(greater(extent[1], top), bottom))),
        int(np.floor(greater(lesser(extent[2] + 1, right), left))),
        int(np.floor(greater(lesser(extent[3] + 1, bottom), top))),
    )


@inline
def is_empty(pixels: Pixels) -> bool:
    return pixels[0] >= pixels[2] or pixels[1] >= pixels[3]


@inline
def is_hidden(tile: Tile, pixels: Pixels, nearness: float) -> bool:
    """Whether nothing that is at most so near can be picked at any of some pixels."""
    left, top, right, bottom = pixels
    wanted = (1 << right) - (1 << left)
    for row in range(top, bottom):
        for column in range(left & -WIDTH, right, WIDTH):
            if bits_of(lanes_at(tile.nearness, row * TILE + column) < nearness) << column & wanted:
                return False
    return True


@inline
def has_marks(tile: Tile, pixels: Pixels) -> bool:
    marks = 0
    for row in range(pixels[1], pixels[3]):
        marks |= tile.marks[row]
    return marks != 0


@linked
def draw_mesh(tile: Tile, mesh: Body, pixels: Pixels, blur: float) -> bool:
    """A mesh of triangles. Returns whether any of the rows has marks.

    `blur` is how far from its true place a ray may find a point of it.
    """
    cone, planes, count, (centre, half) = tile.cone, new_planes(), 0, box_around(mesh)
    for row in range(len(cone.planes)):
        normal = load(cone.planes, row)
        if shortfall(cone.planes, row, centre) + dot(absolute(normal), half) > -PLANE_BLUR * blur:
            put_plane(planes, count, normal, cone.planes[row, 3] - PLANE_BLUR * blur)
            count += 1
    sides = (
        line_form(cone, 1.0, 0.0, float(pixels[0])),
        line_form(cone, 0.0, 1.0, float(pixels[1])),
        line_form(cone, -1.0, 0.0, 1.0 - pixels[2]),
        line_form(cone, 0.0, -1.0, 1.0 - pixels[3]),
    )
    for at, (normal, constant) in enumerate(sides):
        put_plane(planes, count + at, normal, -constant - blur * dot(absolute(normal), ONES))
    narrow = Cone(cone.origin, cone.direction, cone.x, cone.y, cone.w, planes[: count + 4], 0)
    walk = faces_near(narrow, mesh, new_face_stack(), new_planes())
    local, depth, model = walk.cone, depth_form(cone), model_at(mesh.model)
    w_blur = blur * length(cone.w[0])
    blurs = blur * (length(cone.x[0]) + length(cone.y[0])) + 2 * TILE * w_blur, w_blur
    pen = _Pen(
        Cone(ZERO, ZERO, local.x, local.y, local.w, local.planes[:count], 0),
        (apply_transposed(mesh.basis, depth[0]), value_of(depth, centre)),
        (blurs[0], blurs[1], blur * length(depth[0]), 2 * PLANE_BLUR * blur),
    )
    faces, vertices, middle = (
        faces_in(model["faces"]),
        points_in(model["vertices"]),
        as_vec(model["centre"]),
    )
    first, stop = next_faces(walk, math.inf)
    while stop:
        for row in range(first, stop):
            a, b, c = corners_of(faces[unsigned(row)], vertices)
            _draw_triangle(tile, pen, (sub(a, middle), sub(b, middle), sub(c, middle)), pixels)
        first, stop = next_faces(walk, math.inf)
    return has_marks(tile, pixels)


@inline
def _values(form: Form, corners: Basis) -> Vec:
    return add(apply_transposed(corners, form[0]), splat(form[1]))


@inline
def _draw_triangle(tile: Tile, pen: _Pen, corners: Basis, pixels: Pixels) -> None:
    cone, (xy_blur, w_blur, z_blur, plane_blur) = pen.cone, pen.blur
    a, b, c = projected(cone, corners[0]), projected(cone, corners[1]), projected(cone, corners[2])
    xs, ys, ws = transpose((a, b, c))
    if smallest(ws) > 0:
        x, y, spare = quotient(xs, ws), quotient(ys, ws), xy_blur / smallest(ws)
        extent = smallest(x) - spare, smallest(y) - spare, largest(x) + spare, largest(y) + spare
        pixels = pixels_in(extent, pixels)
        if is_empty(pixels):
            return
    # At a pixel (x, y, 1), each edge gives the weight of the corner opposite, unnormalised.
    edges, size = (cross(b, c), cross(c, a), cross(a, b)), max_abs(xs) + max_abs(ys)
    doubt = 4 * xy_blur * (size + 2 * TILE * max_abs(ws) + xy_blur)
    total = dot(absolute(apply(edges, ONES)), (float(TILE), float(TILE), 1.0)) + 3 * doubt
    volume, volume_doubt = dot(a, edges[0]), 3 * doubt * max_abs(ws) + total * w_blur
    edges, zs = stretch(edges, splat(math.copysign(1.0, volume))), _values(pen.z, corners)
    limits, count = _new_limits(), 0
    for row in range(len(cone.planes)):
        rooms = _values((load(cone.planes, row), -cone.planes[row, 3]), corners)
        if largest(rooms) < 0:
            return
        if smallest(rooms) <= plane_blur:
            margin = 3 * doubt * max_abs(rooms) + total * plane_blur
            put_plane(limits, count, apply(edges, rooms), margin)
            count += 1
    if abs(volume) > 2 * volume_doubt:
        scale = 1 / (abs(volume) - volume_doubt)
        errors = (3 * doubt * max_abs(zs) + total * z_blur) * scale, volume_doubt * scale
        nearness = times(apply(edges, zs), 1 / abs(volume))
        _fill(tile, pixels, edges, doubt, nearness, errors, limits[:count])
        return
    # Seen edge on, it hides nothing, and may face either way.
    front = lesser(_nearest(largest(zs) + z_blur, smallest(ws) - w_blur), 1e300)
    for sign in (1.0, -1.0):
        _fill(
            tile,
            pixels,
            stretch(edges, splat(sign)),
            doubt,
            (0.0, 0.0, front),
            (math.inf, 0.0),
            limits[:0],
        )


@inline
def _at(form: Vec, xs: Lanes, y: float) -> Lanes:
    return xs * form[0] + (y * form[1] + form[2])


@inline
def _most(form: Vec, pixels: Pixels) -> float:
    across = greater(form[0] * pixels[0], form[0] * (pixels[2] - 1))
    return across + greater(form[1] * pixels[1], form[1] * (pixels[3] - 1)) + form[2]


@routine
def _fill(
    tile: Tile,
    pixels: Pixels,
    edges: Basis,
    doubt: float,
    nearness: Vec,
    errors: tuple[float, float],
    limits: Planes,
) -> None:
    """The errors of the nearness are absolute and relative. If infinite, it is only a most."""
    if (
        smallest((_most(edges[0], pixels), _most(edges[1], pixels), _most(edges[2], pixels)))
        < -doubt
    ):
        return
    (left, top, right, bottom), is_a_most = pixels, errors[0] == math.inf
    metered(0, (right - left) * (bottom - top))
    for column in range(left & -WIDTH, right, WIDTH):
        xs = lanes_at(_COLUMNS, column)
        for row in range(top, bottom):
            y = float(row)
            a, b, c = _at(edges[0], xs, y), _at(edges[1], xs, y), _at(edges[2], xs, y)
            least = lesser_lanes(c, lesser_lanes(a, b))
            may_hit, must_hit = -doubt <= least, doubt < least
            if not bits_of(may_hit):
                continue
            for at in range(len(limits)):
                room = _at(load(limits, at), xs, y)
                may_hit, must_hit = (
                    may_hit & (-limits[at, 3] <= room),
                    must_hit & (limits[at, 3] < room),
                )
            known, own = lanes_at(tile.nearness, row * TILE + column), _at(nearness, xs, y)
            if not is_a_most:
                error = abs(own) * errors[1] + errors[0]
                sure = own - error
                put_lanes(
                    tile.nearness,
                    row * TILE + column,
                    where(must_hit & (known < sure), sure, known),
                )
                own = own + error
            tile.marks[unsigned(row)] |= bits_of(may_hit & (known < own)) << column
