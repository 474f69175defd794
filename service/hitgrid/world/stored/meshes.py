"""A mesh as a record, and back."""

import numpy as np

from hitgrid.geometry.models import HeightFieldModel, MeshModel, TriangleMeshModel
from hitgrid.geometry.round_models import RoundModel
from hitgrid.world.state.mesh_pool import cloud_or_lines, height_field, triangle_mesh
from hitgrid.world.stored import records
from hitgrid.world.stored.records import pack, unpack


def record_of(model: MeshModel) -> records.AnyMesh:
    """The mesh as it was given."""
    if isinstance(model, HeightFieldModel):
        heights = pack(model.heights, records.HEIGHT)
        return records.HeightField(heights, model.size, model.spacing, model.base)
    vertices = pack(model.vertices, records.POINT)
    if isinstance(model, TriangleMeshModel):
        return records.Mesh(vertices, pack(model.triangles, records.TRIANGLE), model.is_welded)
    assert isinstance(model, RoundModel)
    if model.segments is None:
        return records.Cloud(vertices, model.radius)
    return records.Lines(vertices, pack(model.segments, records.PAIR), model.radius)


def model_of(name: str, mesh: records.AnyMesh) -> MeshModel:
    """The mesh, with all that is derived from it."""
    if isinstance(mesh, records.HeightField):
        heights = unpack(mesh.heights, records.HEIGHT).reshape(mesh.size)
        return height_field(name, heights, mesh.spacing, mesh.base)
    vertices = unpack(mesh.vertices, records.POINT).astype(np.float64)
    if isinstance(mesh, records.Cloud):
        return cloud_or_lines(name, vertices, None, mesh.radius)
    if isinstance(mesh, records.Lines):
        segments = unpack(mesh.segments, records.PAIR).astype(np.int64)
        return cloud_or_lines(name, vertices, segments, mesh.radius)
    triangles = unpack(mesh.triangles, records.TRIANGLE).astype(np.int64)
    return triangle_mesh(name, vertices, triangles, weld=mesh.weld)
