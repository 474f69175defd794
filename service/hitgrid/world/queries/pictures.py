"""Draws one object into a tile's depth buffer, as picks would see it."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from hitgrid.arrays import Array, Integers, Rows
from hitgrid.camera.pixels import Optics, pixel_ray
from hitgrid.domains.filters import QueryFilter
from hitgrid.domains.outlooks import Outlook, sight_of
from hitgrid.domains.scene import Scene
from hitgrid.geometry.bodies import MESH, Bodies, body_at, centre_from, model_at, offset_at
from hitgrid.geometry.convex.halfspaces import Planes, shortfall
from hitgrid.geometry.meshes.bvh import faces_in
from hitgrid.geometry.meshes.containment import is_solid
from hitgrid.geometry.meshes.pieces import has_round_pieces
from hitgrid.geometry.queries.ray import Ray, cast_at, cast_at_cut, local_ray
from hitgrid.geometry.screen.areas import Edges, drawn_extent
from hitgrid.geometry.screen.tiles import (
    PLANE_BLUR,
    TILE,
    Pixels,
    Tile,
    draw_mesh,
    has_marks,
    nearness_of,
    pixels_in,
)
from hitgrid.geometry.sections import cut_of
from hitgrid.geometry.vectors import (
    Vec,
    absolute,
    add,
    along,
    centre_and_half,
    largest,
    lengths,
    load,
    lower,
    max_abs,
    neg,
    product,
    rates,
    smallest,
    splat,
    store,
    sub,
    unit,
    upper,
)
from hitgrid.jit import Struct, inline, linked, metered

ROUNDING = 2.0**-43
"""Of a distance: far more than a ray, or a vertex on its way to the screen, can be off by."""
_FACES_A_RAY = 4  # that are drawn in the time that a ray takes through a mesh


class Picture(Struct):
    """An area of a window, and what is seen in it."""

    scene: Scene
    query_filter: QueryFilter
    fraction: float
    optics: Optics
    cone_rows: Planes  # about the middle of the first pixel, with no planes for its sides
    corner: tuple[float, float]  # that point of the window
    size: tuple[int, int]
    edges: Edges  # of a lasso, from that point
    blur: float  # how far off a ray's origin may be
    has_depth: bool  # whether nearness falls along every ray


class TileWork(NamedTuple):
    """One tile of a picture."""

    picture: Picture
    outlook: Outlook
    tile: Tile
    corner: tuple[int, int]
    rays: Annotated[Array, Rows(np.float64, (3,))]  # three rows a pixel: origin, direction, reach
    has_rays: Integers  # for each row, a bit for each column


@inline
def blurred_box(picture: Picture, bodies: Bodies, row: int) -> tuple[Vec, Vec, float]:
    """An object's box, grown by its blur; and that blur."""
    centre, half = centre_from(bodies, row, load(picture.cone_rows, 0)), load(bodies.extent, row)
    distance = max_abs(centre) + largest(half) + max_abs(offset_at(bodies, row))
    blur = picture.blur + ROUNDING * distance
    return centre, add(half, splat(blur)), blur


@inline
def ray_at(work: TileWork, column: int, row: int) -> tuple[Ray, float]:
    """And its reach."""
    at, rays, (x, y) = 3 * (row * TILE + column), work.rays, work.picture.corner
    if not work.has_rays[row] >> column & 1:
        x, y = x + (work.corner[0] + column), y + (work.corner[1] + row)
        origin, direction, rays[at + 2, 0] = pixel_ray(work.picture.optics, x, y)
        store(rays, at, origin)
        store(rays, at + 1, unit(direction))
        work.has_rays[row] |= 1 << column
    return Ray(load(rays, at), load(rays, at + 1), False, True), rays[at + 2, 0]


@inline
def draw(work: TileWork, slot: int, pixels: Pixels, front: float, area: int) -> bool:
    """Triangles are drawn if they are few for their pixels. All else has rays cast at it alone.

    Returns whether it left marks.
    """
    picture, cone, has_depth = work.picture, work.tile.cone, work.picture.has_depth
    for row in range(pixels[1], pixels[3]):
        work.tile.marks[row] = 0 if has_depth else -1
    if not has_depth:
        return True
    bodies, row = sight_of(work.outlook, slot)
    if bodies.form[row] != MESH:
        return _cast_over(work, bodies, row, pixels, front, False)
    mesh, (centre, half, blur) = (
        body_at(bodies, row, cone.origin),
        blurred_box(picture, bodies, row),
    )
    if has_round_pieces(mesh) or len(faces_in(model_at(mesh.model)["faces"])) > _FACES_A_RAY * area:
        return _cast_over(work, bodies, row, pixels, front, False)
    slack = local_ray(mesh, cone.direction)[3] * sum(lengths(mesh.basis))
    is_marked = draw_mesh(work.tile, mesh, pixels, blur + 4 * slack)
    if picture.query_filter.section.caps and is_solid(mesh):
        for plane in range(cone.first_cut, len(cone.planes)):
            middle, sides = _around_cap(cone.planes, plane, centre, half, PLANE_BLUR * blur)
            if smallest(sides) >= 0:
                own = pixels_in(drawn_extent(cone, middle, sides), pixels)
                is_marked |= _cast_over(
                    work, bodies, row, own, nearness_of(cone, middle, sides)[1], True
                )
    return is_marked


@inline
def _around_cap(
    planes: Planes, plane: int, centre: Vec, half: Vec, slack: float
) -> tuple[Vec, Vec]:
    """A box around where a plane cuts another. If it does not, a half extent is negative."""
    normal, level = load(planes, plane), shortfall(planes, plane, centre)
    shares = product(absolute(normal), half)
    rates_along, room = rates(normal), sub(splat(sum(shares) + slack), shares)
    a, b = (
        product(sub(splat(level), room), rates_along),
        product(add(splat(level), room), rates_along),
    )
    middle, sides = centre_and_half(upper(lower(a, b), neg(half)), lower(upper(a, b), half))
    return add(centre, middle), sides


@linked
def _cast_over(
    work: TileWork, bodies: Bodies, slot: int, pixels: Pixels, front: float, only_caps: bool
) -> bool:
    """Draw an object by rays; or just by those that cross a section plane within its box."""
    tile, section, cost = work.tile, work.picture.query_filter.section, 0
    centre, half, blur = blurred_box(work.picture, bodies, slot)
    for row in range(pixels[1], pixels[3]):
        for column in range(pixels[0], pixels[2]):
            known = tile.nearness[row * TILE + column]
            if not known < front:
                continue
            (ray, reach), cost = ray_at(work, column, row), metered(cost, 100)
            start = sub(ray.origin, tile.cone.origin)
            if len(section.planes):
                cut = cut_of(section, ray.origin, ray.direction)
                is_near = not only_caps
                for distance in (cut.enter, cut.leave):
                    offset = absolute(sub(along(start, ray.direction, distance), centre))
                    is_near |= 0 <= distance < math.inf and largest(sub(offset, half)) <= 0
                if not is_near or cut.since > cut.until:
                    continue
                reach = min(reach, cut.until)
                distance = cast_at_cut(bodies, slot, ray, cut, reach).distance
            else:
                distance = cast_at(bodies, slot, ray, reach).distance
            if distance <= reach and distance < math.inf:
                point = along(start, ray.direction, distance)
                least, most = nearness_of(tile.cone, point, splat(blur))
                tile.nearness[row * TILE + column] = max(known, least)
                tile.marks[row] |= (known < most) << column
    return has_marks(tile, pixels)
