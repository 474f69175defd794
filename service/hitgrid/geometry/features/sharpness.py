"""How sharp the sharpest side under each box of a mesh's tree is, so smooth parts can be skipped.

The table is of the mesh as it was given, and serves every instance: a map that stretches one way
k times as much as another multiplies no sharpness by more than k.
"""

import math
import threading
from time import monotonic

import numpy as np

from hitgrid.arrays import Array
from hitgrid.geometry.bodies import model_at, points_in
from hitgrid.geometry.features.creases import fan_of_side, sharpness_of
from hitgrid.geometry.meshes.bvh import corners_of, faces_in
from hitgrid.geometry.meshes.bvh8 import faces_of, nodes_in
from hitgrid.geometry.vectors import (
    IDENTITY,
    Basis,
    absolute,
    add,
    compose,
    greater,
    inverse,
    largest,
    transpose,
)
from hitgrid.jit import WIDTH, Lanes, dereferencer, in_chunks, inline, kernel, lanes_at, metered

NO_TABLE = 0
FEW_FACES = 64
"""A mesh that has no more needs no table."""
_ROW = np.dtype([("children", "f4", WIDTH)])
_row_at, _ROW_BYTES = dereferencer(_ROW), _ROW.itemsize
_GRAIN, _NODES_AT_ONCE = 256, 2048


class SharpnessTable:
    """A row for each node of a mesh of triangles, with a number for each child."""

    def __init__(self, address: int, nodes: int) -> None:
        self.rows, self._address = np.zeros((nodes, WIDTH), np.float32), address
        self._done, self._is_whole, self._lock = 0, False, threading.Lock()

    def fill_until(self, deadline: float) -> bool:
        """Go on until a time of `monotonic`, unless another thread is. Returns if it is whole."""
        if self._lock.locked():
            return False
        with self._lock:
            while not self._is_whole and monotonic() < deadline:
                self._fill_more()
            return self._is_whole

    def _fill_more(self) -> None:
        done, count = self._done, min(_NODES_AT_ONCE, len(self.rows) - self._done)
        in_chunks(
            lambda a, b: _fill_leaves(self._address, done + a, done + b, self.rows), count, _GRAIN
        )
        self._done += count
        if self._done == len(self.rows):
            _fill_branches(self._address, self.rows)
            self._is_whole = True


@inline
def sharpness_under(table: int, node: int) -> Lanes:
    """Of each child, from the table at an address."""
    return lanes_at(_row_at(table + _ROW_BYTES * node)["children"], 0)


@inline
def _most_stretch(basis: Basis) -> float:
    """No less than any length is multiplied by; and just that, if there is no shear."""
    x, y, z = compose(transpose(basis), basis)
    return math.sqrt(largest(add(add(absolute(x), absolute(y)), absolute(z))))


@inline
def distortion_of(basis: Basis) -> float:
    """No less than a basis multiplies any sharpness by."""
    return _most_stretch(basis) * _most_stretch(transpose(inverse(basis)))


@kernel
def _fill_leaves(address: int, start: int, stop: int, out_table: Array) -> None:
    model, work = model_at(address), 0
    nodes, faces = nodes_in(model["nodes"]), faces_in(model["faces"])
    for node in range(start, stop):
        for lane in range(WIDTH):
            part, sharpest = nodes[node]["parts"][lane], 0.0
            if part >= 0 or nodes[node]["child_bounds"][lane] == math.inf:
                continue
            first, last = faces_of(part)
            for row in range(first, last):
                a, b, c = corners_of(faces[row], points_in(model["vertices"]))
                for _ in range(3):
                    sharpness = sharpness_of(fan_of_side(address, IDENTITY, a, b), 0.0)
                    sharpest, work = greater(sharpest, sharpness), metered(work, 200)
                    a, b, c = b, c, a
            out_table[node, lane] = sharpest


@kernel
def _fill_branches(address: int, table: Array) -> None:
    """Children come after their parents."""
    nodes, work = nodes_in(model_at(address)["nodes"]), 0
    for node in range(len(nodes) - 1, -1, -1):
        work = metered(work, 100)
        for lane in range(WIDTH):
            part = nodes[node]["parts"][lane]
            if part >= 0 and nodes[node]["child_bounds"][lane] < math.inf:
                for below in range(WIDTH):
                    table[node, lane] = greater(table[node, lane], table[part, below])
