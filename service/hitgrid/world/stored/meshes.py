"""A mesh as a record, and back."""

import numpy as np

from hitgrid.geometry.models import MeshModel
from hitgrid.world.stored import records
from hitgrid.world.stored.records import pack, unpack


def record_of(model: MeshModel) -> records.Mesh:
    """The mesh as it was given."""
    return records.Mesh(
        pack(model.vertices, records.POINT), pack(model.triangles, records.TRIANGLE)
    )


def model_of(name: str, mesh: records.Mesh) -> MeshModel:
    """The mesh, with all that is derived from it."""
    vertices = unpack(mesh.vertices, records.POINT).astype(np.float64)
    return MeshModel(name, vertices, unpack(mesh.triangles, records.TRIANGLE).astype(np.int64))
