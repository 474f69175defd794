"""Searches that reach far beyond a domain, by each grid's k-d tree.

A grid is one size class and never changes, so its tree is built once, when it is first needed.
What has changed since is in newer, smaller grids.
"""

from collections.abc import Iterator

import numpy as np

from hitgrid.arrays import Aabbs, Array, Owners, Pairs
from hitgrid.domains.filters import QueryFilter
from hitgrid.domains.grid import Grid, centres_and_radii, quick_tree
from hitgrid.domains.scene import Scene, seen
from hitgrid.geometry.vectors import Vec
from hitgrid.jit import checkpoint

_ROUNDING = 1 + 1e-9
_LARGEST_BATCH = 1 << 20


def nearest_centres(
    grid: Grid, point: Vec, count: int, scene: Scene, query_filter: QueryFilter
) -> Array:
    """At least `count` of a grid's objects with centres near a point, or all that it has."""
    asked = count
    while asked < len(grid):
        checkpoint()
        rows = np.atleast_1d(grid.tree[0].query(point, asked)[1])
        if len(slots := seen(scene, query_filter, grid.cells.owners[rows])) >= count:
            return slots
        asked *= 8
    return seen(scene, query_filter, grid.cells.owners)


def owners_near(grid: Grid, point: Vec, distance: float) -> Owners:
    """The owners of the boxes that may come within a distance of a point."""
    tree, radius = grid.tree
    rows = tree.query_ball_point(point, (distance + radius) * _ROUNDING, return_sorted=False)
    owners: Owners = grid.cells.owners[rows]
    return owners


def pairs_far_apart(boxes: Aabbs, owners: Owners, grid: Grid, margin: float) -> Iterator[Pairs]:
    """The owners of `boxes`, each beside those of the grid that may be within a wide margin."""
    tree, radius = grid.tree
    centres, radii = centres_and_radii(boxes)
    reaches = (radii + radius + margin) * _ROUNDING
    classes = np.ceil(2 * np.log2(reaches))
    parts = [np.flatnonzero(classes == size_class) for size_class in np.unique(classes)]
    while parts:
        checkpoint()
        rows = parts.pop()
        own, reach = quick_tree(centres[rows]), reaches[rows].max()
        if len(rows) > 1 and own.count_neighbors(tree, reach) > _LARGEST_BATCH:
            parts += np.array_split(rows[own.indices], min(len(rows), 8))
            continue
        found = own.sparse_distance_matrix(tree, reach, output_type="ndarray")
        yield np.column_stack((owners[rows[found["i"]]], grid.cells.owners[found["j"]]))
