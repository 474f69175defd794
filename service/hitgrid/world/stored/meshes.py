"""A mesh as a record, and back."""

import numpy as np

from hitgrid.geometry.models import MeshModel, TriangleMeshModel
from hitgrid.world.stored import records
from hitgrid.world.stored.records import pack, unpack


def record_of(model: MeshModel) -> records.Mesh:
    """The mesh as it was given."""
    assert isinstance(model, TriangleMeshModel)
    return records.Mesh(
        pack(model.vertices, records.POINT),
        pack(model.triangles, records.TRIANGLE),
        model.is_welded,
    )


def model_of(name: str, mesh: records.Mesh) -> MeshModel:
    """The mesh, with all that is derived from it."""
    vertices = unpack(mesh.vertices, records.POINT).astype(np.float64)
    triangles = unpack(mesh.triangles, records.TRIANGLE).astype(np.int64)
    return TriangleMeshModel(name, vertices, triangles, is_welded=mesh.weld)
