"""Peers that find neighbours among spheres, followed by an exact filter. Pairs stay unsorted."""

import numpy as np
from scenes import Array, Scene
from scipy.spatial import cKDTree


def _touching(scene: Scene, centres: Array, near: Array) -> Array:
    first, second = near.T
    apart = centres.take(first, axis=0) - centres.take(second, axis=0)
    reach = scene.radii[first] + scene.radii[second]
    return near.compress(np.einsum("ij,ij->i", apart, apart) <= reach**2, axis=0)


def kd_tree(scene: Scene):
    """Rebuilt each step, with the quickest settings."""
    reach = 2 * scene.radii.max()

    def step(centres: Array) -> Array:
        tree = cKDTree(centres, balanced_tree=False, compact_nodes=False)
        return _touching(scene, centres, tree.query_pairs(reach, output_type="ndarray"))

    return step


def vesin(scene: Scene, skin: float):
    """A cell list on two threads. It keeps its candidates until one has moved by half the skin."""
    from vesin import NeighborList

    cutoff, no_box = 2 * scene.radii.max(), np.zeros((3, 3))
    cells = NeighborList(
        cutoff=cutoff, full_list=False, algorithm="cell_list", skin=skin, n_threads=2
    )
    return lambda at: _touching(scene, at, cells.compute(at, no_box, False, "P", copy=False)[0])
