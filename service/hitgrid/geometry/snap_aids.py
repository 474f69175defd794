"""What snapping needs of a model beyond its tree. Each is built when a pick first needs it."""

from functools import cache
from itertools import product

import numpy as np

from hitgrid.arrays import Vectors
from hitgrid.geometry.convex.hulls import hull_triangles
from hitgrid.geometry.features.sharpness import FEW_FACES, sharpness_table
from hitgrid.geometry.models import Aid, MeshModel, ShapeModel, TriangleMeshModel
from hitgrid.geometry.round_models import LinesModel
from hitgrid.jit import span_of


def attach_sharpness(mesh: ShapeModel) -> None:
    """Give a mesh of triangles its table."""

    def build() -> Aid:
        table = sharpness_table(mesh.address, len(mesh.array("nodes")))
        return Aid(table, span_of(table)[0], table.nbytes)

    mesh.attach_aid("sharpness", build)


def attach_hull_mesh(model: ShapeModel) -> None:
    """Give a hull, or a mesh that its hull stands for, that hull as a mesh."""

    def build() -> Aid:
        mesh = _mesh_around(model.array("corners"))
        return Aid(mesh, mesh.address, mesh.nbytes)

    model.attach_aid("hull_mesh", build)


@cache
def cube() -> MeshModel:
    """From -1 to 1. It stands for every box."""
    return _mesh_around(np.array(list(product((-1.0, 1.0), repeat=3))))


def _mesh_around(corners: Vectors) -> MeshModel:
    if not len(triangles := hull_triangles(corners)):
        return LinesModel(corners, np.array([[0, len(corners) - 1]]), 0.0)
    mesh = TriangleMeshModel(corners, triangles)
    if len(triangles) > FEW_FACES:
        attach_sharpness(mesh)
    return mesh
