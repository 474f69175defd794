"""Whether a point is inside a closed mesh.

Each closed part, or shell, is judged by how often a ray crosses it, so winding is irrelevant.
A cavity counts against the shells around it. Shells that merely overlap are both solid.
The ray takes the mesh's shortest side. It leaves out the shells that start beyond the point, as it
would cross them an even number of times.
"""

import math
from typing import Annotated, Any

import numpy as np

from hitgrid.arrays import Array, Rows
from hitgrid.geometry.bodies import MESH, Body, model_at, points_in, support
from hitgrid.geometry.meshes.bvh import corners_of, faces_in
from hitgrid.geometry.meshes.bvh8 import (
    CROWN,
    MOST_WAITING,
    ROOT,
    all_corners,
    faces_of,
    nodes_in,
)
from hitgrid.geometry.vectors import (
    ONES,
    Vec,
    add,
    along,
    apply,
    as_vec,
    cross,
    dot,
    inverse,
    largest,
    neg,
    smallest,
    sub,
    times,
    unit,
)
from hitgrid.jit import (
    WIDTH,
    bits_of,
    count_bits,
    flagged_first,
    inline,
    kernel,
    lanes_at,
    linked,
    metered,
    put_lanes,
    routine,
    scratch,
    viewer,
)

SHELL = np.dtype([("vertex", "i4"), ("sign", "i4"), ("start", "f4")], align=True)
"""One of a shell's vertices, -1 for a cavity or else 1, and its low end on the rays' axis."""

Shells = Annotated[Array, Rows(np.int32)]
NO_SHELL = -1  # of a face that repeats another
_MOST_SHELLS = 1024  # that one ray can be inside at once
shells_in, _starts_in = viewer(SHELL), viewer(np.float32, WIDTH)
_new_parts = scratch(np.int64, MOST_WAITING)
new_shells = scratch(np.int32, _MOST_SHELLS)


@inline
def _ray_axis(model: Any) -> int:
    x, y, z = as_vec(model["half"])
    return 0 if x <= y and x <= z else 1 if y <= z else 2


@inline
def _turned(v: Vec, axis: int) -> Vec:
    """So that an axis becomes X."""
    x, y, z = v
    return (x, y, z) if axis == 0 else (y, z, x) if axis == 1 else (z, x, y)


@kernel
def bound_shells(address: int) -> None:
    """Set where each shell starts, as the BVH measures it, and tell the nodes."""
    model = model_at(address)
    nodes, faces = nodes_in(model["nodes"]), faces_in(model["faces"])
    vertices, shells = points_in(model["vertices"]), shells_in(model["shells"])
    axis, starts = _ray_axis(model), _starts_in(model["shell_starts"])
    for shell in range(len(shells)):
        shells[shell]["start"] = math.inf
    for row in range(len(faces)):
        if faces[row]["shell"] != NO_SHELL:
            own = shells[faces[row]["shell"]]
            a, b, c = corners_of(faces[row], vertices)
            x = smallest((a[axis], b[axis], c[axis])) - model["centre"][axis]
            x -= abs(x) * 2.0**-23 + 1e-37  # so that single precision rounds it outwards
            own["start"] = min(own["start"], x)
    for row in range(len(nodes) - 1, CROWN, -1):  # children come after their parents
        node = nodes[row]
        for lane in range(WIDTH):
            part, least = node["parts"][lane], math.inf
            is_present = node["child_bounds"][lane] < math.inf
            if is_present and part >= 0:
                for below in range(WIDTH):
                    least = min(least, starts[part, below])
            elif is_present:
                first, stop = faces_of(part)
                for at in range(first, stop):
                    if faces[at]["shell"] != NO_SHELL:
                        least = min(least, shells[faces[at]["shell"]]["start"])
            starts[row, lane] = least


@inline
def _passes(p: Vec, q: Vec) -> bool:
    """Seen along X, whether an edge crosses the half line from zero along +Y.

    Both faces on an edge get the same answer, so a ray through an edge or a vertex counts once.
    """
    if (p[2] > 0) == (q[2] > 0):
        return False
    below, above = (q, p) if p[2] > 0 else (p, q)
    return below[1] * above[2] > above[1] * below[2]


@inline
def _crosses(a: Vec, b: Vec, c: Vec) -> bool:
    """Whether the half line from zero along +X goes through a triangle."""
    if not _passes(a, b) ^ _passes(b, c) ^ _passes(c, a):
        return False
    xs = a[0], b[0], c[0]
    if smallest(xs) > 0 or largest(xs) <= 0:
        return smallest(xs) > 0
    u, v = abs(b[1] * c[2] - b[2] * c[1]), abs(c[1] * a[2] - c[2] * a[1])
    return u * a[0] + v * b[0] + abs(a[1] * b[2] - a[2] * b[1]) * c[0] > 0


@linked
def shells_around(address: int, point: Vec, found: Shells) -> int:
    """List the shells that hold a point."""
    model = model_at(address)
    nodes, faces = nodes_in(model["nodes"]), faces_in(model["faces"])
    vertices, (x, y, z) = points_in(model["vertices"]), sub(point, as_vec(model["centre"]))
    shells, axis = shells_in(model["shells"]), _ray_axis(model)
    start, starts = _turned((x, y, z), axis)[0], _starts_in(model["shell_starts"])
    end = math.inf if axis == 0 else x, math.inf if axis == 1 else y, math.inf if axis == 2 else z
    waiting, depth, count, work = _new_parts(), 1, 0, 0
    waiting[0] = ROOT
    while depth:
        depth, work = depth - 1, metered(work, 40 + 2 * count)
        if waiting[depth] >= 0:
            node = nodes[waiting[depth]]
            low, high = all_corners(node["child_bounds"])
            met = (x <= high[0]) & (y <= high[1]) & (z <= high[2])
            met = met & (low[0] <= end[0]) & (low[1] <= end[1]) & (low[2] <= end[2])
            met = met & (lanes_at(starts[waiting[depth]], 0) <= start)
            put_lanes(waiting, depth, flagged_first(met, lanes_at(node["parts"], 0)))
            depth += count_bits(bits_of(met))
            continue
        first, stop = faces_of(waiting[depth])
        for row in range(first, stop):
            a, b, c = corners_of(faces[row], vertices)
            shell = faces[row]["shell"]
            if shell == NO_SHELL or start < shells[shell]["start"]:
                continue
            a, b, c = sub(a, point), sub(b, point), sub(c, point)
            if _crosses(_turned(a, axis), _turned(b, axis), _turned(c, axis)):
                count = _toggle(found, count, shell)
    return count


@inline
def place_in(shells: Array, count: int, shell: int) -> int:
    at = count - 1
    while at >= 0 and shells[at] != shell:
        at -= 1
    return at


@inline
def _toggle(shells: Array, count: int, shell: int) -> int:
    at = place_in(shells, count, shell)
    if at < 0 and count < _MOST_SHELLS:
        shells[count] = shell
        return count + 1
    shells[max(at, 0)] = shells[count - 1]  # with no room left, at least the parity stays right
    return count - 1


@inline
def is_solid(body: Body) -> bool:
    return body.form == MESH and body.solid and bool(model_at(body.model)["closed"])


@inline
def _local(body: Body, point: Vec) -> Vec:
    return apply(inverse(body.basis), sub(point, body.centre))


@linked
def holds(body: Body, point: Vec) -> bool:
    """Whether a body is a solid mesh with a point inside it."""
    if not is_solid(body):
        return False
    found, shells = new_shells(), shells_in(model_at(body.model)["shells"])
    local, total = _local(body, point), 0
    for at in range(shells_around(body.model, local, found)):
        total += shells[found[at]]["sign"]
    return total > 0


@inline
def middle_of(body: Body) -> Vec:
    """A point well inside a convex body, or a mesh's hull."""
    return times(add(support(body, ONES), support(body, neg(ONES))), 0.5)


@routine
def holds_middle(outer: Body, inner: Body) -> bool:
    if not is_solid(outer):  # asked first, since the middle of a mesh takes all its vertices
        return False
    middle = middle_of(inner)
    return holds(outer, middle) and (inner.form != MESH or holds(inner, middle))


@linked
def lets_in(body: Body, face: int, piece: Body, way: Vec, slack: float) -> bool:
    """Whether going along `way` through a piece leads into a body, rather than out of it.

    Only a solid mesh has pieces that lead out. Its winding may be any, so its shells are asked.
    """
    if not is_solid(body):
        return True
    model, found = model_at(body.model), new_shells()
    shell = faces_in(model["faces"])[face]["shell"]
    normal = unit(cross(piece.basis[1], piece.basis[2]))
    if shell == NO_SHELL or dot(normal, way) == 0:
        return False
    middle = along(piece.centre, add(piece.basis[1], piece.basis[2]), 1 / 3)
    beyond = along(middle, normal, 4 * slack if dot(normal, way) > 0 else -4 * slack)
    count = shells_around(body.model, _local(body, beyond), found)
    is_cavity = shells_in(model["shells"])[shell]["sign"] < 0
    return bool((place_in(found, count, shell) >= 0) != is_cavity)
