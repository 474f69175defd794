"""Reads a world's meshes back."""

import numpy as np

from hitgrid.geometry.round_models import RoundModel
from hitgrid.schema.meshes import MeshName
from hitgrid.schema.replies import MeshGeometry, MeshList
from hitgrid.schema.requests import Nothing
from hitgrid.world.state.descriptions import mesh_info, mesh_named
from hitgrid.world.state.state import State


def meshes(state: State, _: Nothing) -> MeshList:
    """The `meshes` operation."""
    return MeshList([mesh_info(model) for _, model in sorted(state.facts.meshes.items())])


def get_mesh(state: State, request: MeshName) -> MeshGeometry:
    """The `get_mesh` operation."""
    model = mesh_named(state, request.name)
    geometry = MeshGeometry(model.vertices.copy(), model.triangles)
    if isinstance(model, RoundModel):
        geometry.segments = None if model.segments is None else model.segments.astype(np.int64)
        geometry.radius = model.radius
    return geometry
