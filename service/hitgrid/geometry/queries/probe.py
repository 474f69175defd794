"""Poses a query's own shape in its probe."""

import math

from hitgrid.geometry.bodies import PROBE, Bodies
from hitgrid.geometry.bounds import fit_one
from hitgrid.geometry.rotations import Quaternion
from hitgrid.geometry.vectors import Vec, max_abs, quotient, splat, store
from hitgrid.jit import inline, kernel

Placement = tuple[tuple[int, Vec, int, bool], Vec, Quaternion, Vec, bool]
"""The shape, size, model and solidity; position, rotation and scale; whether it has a matrix."""


@inline
def place(probe: Bodies, placement: Placement) -> float:
    """Returns how far the shape reaches."""
    shape, position, rotation, scale, probe.has_matrix[PROBE] = placement
    probe.shape[PROBE], size, probe.model[PROBE], probe.solid[PROBE] = shape
    store(probe.size, PROBE, size)
    store(probe.position, PROBE, position)
    x, y, z, w = _normalised(rotation)
    store(probe.rotation, PROBE, (x, y, z))
    store(probe.scale, PROBE, scale)
    probe.rotation[PROBE, 3] = w
    return fit_one(probe, PROBE)


@inline
def _normalised(rotation: Quaternion) -> Quaternion:
    most = max(max_abs(rotation[:3]), abs(rotation[3]))  # so that no square underflows
    (x, y, z), w = quotient(rotation[:3], splat(most)), rotation[3] / most
    size = math.sqrt(x * x + y * y + z * z + w * w)
    return x / size, y / size, z / size, w / size


@kernel
def place_only(probe: Bodies, placement: Placement) -> None:
    place(probe, placement)
