"""NVIDIA Warp on the CPU, in single precision. It has the grid and the tree; kernels walk them."""

import numpy as np
import warp as wp
from scenes import Array, Scene
from scipy.spatial import cKDTree

wp.config.log_level = wp.LOG_WARNING
wp.config.enable_backward = False
wp.set_device("cpu")
vecs, floats, ints = (wp.array(dtype=kind) for kind in (wp.vec3, float, int))


@wp.struct
class Bodies:
    p: vecs
    r: floats
    half: vecs
    rot: wp.array(dtype=wp.mat33)
    spheres: int
    count: ints
    pairs: wp.array(dtype=wp.vec2i)


@wp.func
def overlap(s: Bodies, i: int, j: int):  # noqa: PLR0911
    d, reach = s.p[j] - s.p[i], s.r[i] + s.r[j]
    if wp.length_sq(d) > reach * reach:
        return False
    if j < s.spheres:
        return True
    if i < s.spheres:
        gap = wp.max(wp.abs(d * s.rot[j - s.spheres]) - s.half[j - s.spheres], wp.vec3())
        return wp.length_sq(gap) <= s.r[i] * s.r[i]
    a, b, t = s.half[i], s.half[j], d * s.rot[i]
    c = wp.transpose(s.rot[i]) * s.rot[j]
    axes, eye = wp.transpose(c), wp.identity(3, dtype=float)
    for u in range(3):
        if wp.abs(t[u]) > a[u] + wp.dot(wp.abs(c[u]), b):
            return False
        if wp.abs(wp.dot(t, axes[u])) > b[u] + wp.dot(wp.abs(axes[u]), a):
            return False
    for u in range(3):
        for v in range(3):
            x = wp.cross(eye[u], axes[v])
            if wp.abs(wp.dot(t, x)) > wp.dot(wp.abs(x), a) + wp.dot(wp.abs(axes * x), b):
                return False
    return True


@wp.kernel
def grid_pairs(s: Bodies, grid: wp.uint64):
    i = wp.hash_grid_point_id(grid, wp.tid())
    for j in wp.hash_grid_query(grid, s.p[i], 2.0 * s.r[i]):  # the larger finds the smaller
        if (s.r[j] < s.r[i] or (s.r[j] == s.r[i] and j > i)) and overlap(s, i, j):
            s.pairs[wp.min(wp.atomic_add(s.count, 0, 1), s.pairs.shape[0] - 1)] = wp.vec2i(i, j)


@wp.kernel
def bounds(p: vecs, extent: vecs, low: vecs, high: vecs):
    i = wp.tid()
    low[i] = p[i] - extent[i]
    high[i] = p[i] + extent[i]


@wp.kernel
def tree_pairs(s: Bodies, tree: wp.uint64, first: int, order: ints, low: vecs, high: vecs):
    i = order[wp.tid()]
    query = wp.bvh_query_aabb(tree, low[i], high[i])
    k = int(0)  # noqa: UP018, RUF046 - how Warp spells a variable
    while wp.bvh_query_next(query, k):
        j = first + k
        if j > i and overlap(s, i, j):
            s.pairs[wp.min(wp.atomic_add(s.count, 0, 1), s.pairs.shape[0] - 1)] = wp.vec2i(i, j)


@wp.kernel
def sphere_rays(tree: wp.uint64, p: vecs, r: floats, o: vecs, d: vecs, out: floats):
    i = wp.tid()
    query = wp.bvh_query_ray(tree, o[i], d[i])
    j, best = int(0), float(1e30)  # noqa: UP018, RUF046
    while wp.bvh_query_next(query, j, best):
        t = wp.dot(p[j] - o[i], d[i])
        depth = r[j] * r[j] - wp.length_sq(p[j] - o[i] - t * d[i])
        if depth >= 0.0 and t > 0.0:
            best = wp.min(best, t - wp.sqrt(depth))
    out[i] = best


def _bodies(scene: Scene) -> Bodies:
    s = Bodies()
    s.p, s.r = wp.array(scene.centres, dtype=wp.vec3), wp.array(scene.reach, dtype=float)
    s.half, s.rot = wp.array(scene.halves, dtype=wp.vec3), wp.array(scene.bases, dtype=wp.mat33)
    s.spheres, s.count = len(scene.radii), wp.zeros(1, dtype=int)
    s.pairs = wp.zeros(4 * len(scene.centres), dtype=wp.vec2i)
    return s


def _stepper(s: Bodies, stages):
    centres, count, pairs = s.p.numpy(), s.count.numpy(), s.pairs.numpy()

    def step(moved: Array) -> Array:
        centres[: len(moved)], count[0] = moved, 0
        for stage in stages:
            stage()
        return pairs[: count[0]].copy()

    return step


def hash_grid(scene: Scene):
    """Rebuilt each step."""
    s, cell = _bodies(scene), 4 * scene.reach.max()
    grid = wp.HashGrid(*[int(np.ptp(scene.centres) / cell) + 3] * 3)
    query = wp.launch(grid_pairs, scene.movers, [s, grid.id], record_cmd=True)
    return _stepper(s, [lambda: grid.build(s.p, cell), query.launch])


def tree(scene: Scene):
    """One that is refitted and never rebuilt, and another for what is static."""
    s, movers, centres = _bodies(scene), scene.movers, scene.centres
    of_boxes = np.einsum("nij,nj->ni", abs(scene.bases), scene.halves)
    half = np.vstack((np.outer(scene.radii, np.ones(3)), of_boxes))
    extent, low, high = (wp.array(x, dtype=wp.vec3) for x in (half, centres - half, centres + half))
    order = wp.array(cKDTree(centres[:movers]).indices, dtype=int)  # neighbours query in a row
    trees = {a: wp.Bvh(low[a:b], high[a:b]) for a, b in ((0, movers), (movers, len(half))) if a < b}
    resize = wp.launch(bounds, movers, [s.p, extent, low, high], record_cmd=True)
    queries = [
        wp.launch(tree_pairs, movers, [s, bvh.id, first, order, low, high], record_cmd=True).launch
        for first, bvh in trees.items()
    ]
    # The lambda keeps both trees alive: the kernels know them only by number.
    return _stepper(s, [resize.launch, lambda: trees[0].refit(), *queries])  # noqa: PLW0108


def rays(scene: Scene):
    centres, half = scene.centres, scene.radii[:, None]
    p, low, high = (wp.array(x, dtype=wp.vec3) for x in (centres, centres - half, centres + half))
    bvh, radii = wp.Bvh(low, high), wp.array(scene.radii, dtype=float)

    def cast(lines: tuple[Array, Array]) -> Array:
        origins, directions = (wp.array(column, dtype=wp.vec3) for column in lines)
        out = wp.empty(len(origins), dtype=float)
        wp.launch(sphere_rays, len(origins), [bvh.id, p, radii, origins, directions, out])
        return out.numpy().copy()

    return cast
