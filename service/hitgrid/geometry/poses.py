"""Poses as tuples: one within another, and one part of the way to another."""

import math
from typing import NamedTuple

from hitgrid.arrays import Bases, Flags, Quaternions, Vectors
from hitgrid.geometry.rotations import (
    Quaternion,
    after,
    load_quaternion,
    rotation_in,
    spin_between,
)
from hitgrid.geometry.vectors import (
    IDENTITY,
    ONES,
    ZERO,
    Basis,
    Vec,
    add,
    along,
    apply,
    as_basis,
    compose,
    length,
    load,
    product,
    rotation_basis,
    splat,
    store,
    stretch,
    sub,
    times,
    transpose,
    unit,
)
from hitgrid.jit import inline, linked

NO_ROTATION = (0.0, 0.0, 0.0, 1.0)
PoseColumns = tuple[Vectors, Quaternions, Vectors, Flags, Bases]
"""A column for each field of a `Pose`."""


class Pose(NamedTuple):
    """Scale, then rotation, then position. With `has_matrix`, the matrix replaces the first two."""

    position: Vec
    rotation: Quaternion
    scale: Vec
    has_matrix: bool
    matrix: Basis


@inline
def load_pose(columns: PoseColumns, row: int) -> Pose:
    positions, rotations, scales, has_matrix, matrices = columns
    if has_matrix[row]:
        return _by_matrix(load(positions, row), as_basis(matrices[row]))
    return _by_parts(load(positions, row), load_quaternion(rotations, row), load(scales, row))


@inline
def store_pose(columns: PoseColumns, row: int, pose: Pose) -> None:
    positions, rotations, scales, has_matrix, matrices = columns
    store(positions, row, pose.position)
    store(rotations, row, pose.rotation[:3])
    store(scales, row, pose.scale)
    rotations[row, 3], has_matrix[row] = pose.rotation[3], pose.has_matrix
    for axis in range(3 * pose.has_matrix):
        store(matrices[row], axis, pose.matrix[axis])


@inline
def basis_of(pose: Pose) -> Basis:
    return pose.matrix if pose.has_matrix else stretch(_basis(pose.rotation), pose.scale)


@inline
def composed(parent: Pose, local: Pose) -> Pose:
    """The world's pose of a child. An uneven scale above a rotation shears, so gives a matrix."""
    basis = basis_of(parent)
    position = add(parent.position, apply(basis, local.position))
    commutes = parent.scale == splat(parent.scale[0]) or local.rotation[:3] == ZERO
    if parent.has_matrix or local.has_matrix or not commutes:
        return _by_matrix(position, compose(basis, basis_of(local)))
    rotation = after(parent.rotation, local.rotation)
    return _by_parts(position, rotation, product(parent.scale, local.scale))


@inline
def interpolated(start: Pose, end: Pose, share: float) -> Pose:
    """Positions and scales go linearly, and rotations by slerp, the short way.

    If either has a matrix, both are taken apart by polar decomposition, into a rotation and a
    stretch. The stretch goes linearly.
    """
    position = _between(start.position, end.position, share)
    if start.has_matrix or end.has_matrix:
        return _by_matrix(position, _basis_between(basis_of(start), basis_of(end), share))
    rotation = slerp(start.rotation, end.rotation, share)
    return _by_parts(position, rotation, _between(start.scale, end.scale, share))


@inline
def slerp(start: Quaternion, end: Quaternion, share: float) -> Quaternion:
    return turned_by(start, times(spin_between(start, end), share))


@inline
def turned_by(rotation: Quaternion, spin: Vec) -> Quaternion:
    half = length(spin) / 2
    x, y, z = times(unit(spin), math.sin(half))
    return after((x, y, z, math.cos(half)), rotation)


@linked
def _basis_between(start: Basis, end: Basis, share: float) -> Basis:
    if start == end:
        return end
    first, last = rotation_in(start), rotation_in(end)
    a, b, c = compose(transpose(_basis(first)), start)
    x, y, z = compose(transpose(_basis(last)), end)
    stretched = _between(a, x, share), _between(b, y, share), _between(c, z, share)
    return compose(_basis(slerp(first, last, share)), stretched)


@inline
def _between(start: Vec, end: Vec, share: float) -> Vec:
    return along(start, sub(end, start), share)


@inline
def _basis(rotation: Quaternion) -> Basis:
    return rotation_basis(rotation[0], rotation[1], rotation[2], rotation[3])


@inline
def _by_parts(position: Vec, rotation: Quaternion, scale: Vec) -> Pose:
    return Pose(position, rotation, scale, False, IDENTITY)


@inline
def _by_matrix(position: Vec, matrix: Basis) -> Pose:
    return Pose(position, NO_ROTATION, ONES, True, matrix)
