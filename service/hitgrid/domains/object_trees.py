"""A BVH over all of a scene's objects, for a batch of rays that is large enough to pay for it.

A walk through the grids takes one ray from start to end. A walk down this tree can take eight at
once, and can be left while a ray waits its turn at a mesh.
"""

from typing import Annotated

import numpy as np

from hitgrid.arrays import Array, Rows, Slots
from hitgrid.domains.fat_aabbs import bounding_boxes
from hitgrid.domains.grid import Grid
from hitgrid.geometry.bodies import Bodies
from hitgrid.geometry.meshes.bvh import build_tree
from hitgrid.geometry.meshes.bvh8 import BVH_NODE, faces_of, widen
from hitgrid.geometry.vectors import Vec
from hitgrid.jit import Struct, inline, unsigned

RAYS_A_BOX = 8  # that repay the building
_FINEST = 2.0**-18  # of the whole scene: what single precision still tells well apart


class ObjectTree(Struct):
    centre: Vec
    half: Vec
    nodes: Annotated[Array, Rows(BVH_NODE)]
    slots: Slots  # one for each leaf


def object_tree_of(grids: list[Grid], bodies: Bodies) -> ObjectTree | None:
    """None if there are no objects, or if most are specks in the scene."""
    slots = np.concatenate([grid.cells.owners for grid in grids], dtype=np.int64)
    is_alive = bodies.alive[slots]
    if not is_alive.any():
        return None
    # The grids' boxes may be fat, but they follow a long, slanted object with a chain.
    slots, boxes = slots[is_alive], np.concatenate([grid.cells.boxes for grid in grids])[is_alive]
    tight = bounding_boxes(bodies, slots, 0.0)
    boxes = boxes.clip(tight[:, :1], tight[:, 1:])
    low, high = boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)
    if np.median((boxes[:, 1] - boxes[:, 0]).max(axis=1)) < _FINEST * (high - low).max():
        return None
    centre, half = tuple(((low + high) / 2).tolist()), tuple(((high - low) / 2).tolist())
    diagonals = 2 * np.arange(len(slots))[:, None] + (0, 1, 1)  # as faces with the same bounds
    binary, order = build_tree(boxes.reshape(-1, 3), diagonals, centre, is_fine=True)
    return ObjectTree(centre, half, widen(binary), slots[order])


@inline
def slot_in(tree: ObjectTree, leaf: int) -> int:
    return int(tree.slots[unsigned(faces_of(leaf)[0])])
