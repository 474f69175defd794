"""Where objects are, in the form that a renderer takes."""

import numpy as np

from hitgrid.arrays import Array, Slots
from hitgrid.geometry.bodies import ROUND_SPHERE, Bodies, basis_at, body_at, local_bounds
from hitgrid.geometry.vectors import ZERO, Basis, Vec, add, apply, load, store, store_basis, stretch
from hitgrid.jit import inline, kernel
from hitgrid.schema.replies import Poses, Volumes
from hitgrid.schema.requests import PosesQuery
from hitgrid.world.queries.listing import first_by_id
from hitgrid.world.state.state import State

_SINGLE_ROUNDING = 1 + 1e-6  # radii are kept as float32, and may have been rounded down


@inline
def _store_affine(matrix: Array, basis: Basis, translation: Vec) -> None:
    store_basis(matrix, basis)
    store(matrix, 3, translation)
    matrix[3, 3] = 1


@kernel
def _find_poses(bodies: Bodies, slots: Slots, matrices: Array) -> None:
    for row, slot in enumerate(slots):
        _store_affine(matrices[row], basis_at(bodies, slot), load(bodies.position, slot))


@kernel
def _find_boxes(bodies: Bodies, slots: Slots, matrices: Array) -> None:
    for row, slot in enumerate(slots):
        body = body_at(bodies, slot, ZERO)
        centre, half = local_bounds(body)
        centre = add(body.centre, apply(body.basis, centre))
        _store_affine(matrices[row], stretch(body.basis, half), centre)


def _volumes(bodies: Bodies, slots: Slots) -> Volumes:
    boxes, extents = np.zeros((len(slots), 4, 4)), bodies.extent[slots]
    _find_boxes(bodies, slots, boxes)
    radii = bodies.radius[slots].astype(float) * _SINGLE_ROUNDING
    return Volumes(
        centres=bodies.position[slots] + bodies.offset[slots],
        radii=np.where(bodies.form[slots] == ROUND_SPHERE, extents[:, 0], radii),
        half_extents=extents,
        boxes=boxes.reshape(-1, 16),
    )


def poses(state: State, query: PosesQuery) -> Poses:
    """The `poses` operation."""
    bodies, facts = state.table.bodies, state.facts
    slots = first_by_id(state, np.flatnonzero(state.table["alive"]), query.limit)
    matrices = np.zeros((len(slots), 4, 4))
    _find_poses(bodies, slots, matrices)
    volumes = _volumes(bodies, slots) if query.volumes else None
    ids = state.ids.of(slots)
    return Poses(facts.version, facts.objects, ids, matrices.reshape(-1, 16), volumes)
