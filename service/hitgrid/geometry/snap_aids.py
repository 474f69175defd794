"""What snapping needs of a model beyond its tree. Each is built when a pick first needs it."""

import math
from functools import cache
from itertools import product
from weakref import WeakKeyDictionary

import numpy as np

from hitgrid.arrays import Vectors
from hitgrid.geometry.convex.hulls import hull_triangles
from hitgrid.geometry.features.sharpness import FEW_FACES, SharpnessTable
from hitgrid.geometry.models import Aid, MeshModel, ShapeModel, TriangleMeshModel
from hitgrid.geometry.round_models import LinesModel
from hitgrid.jit import span_of

_tables: WeakKeyDictionary[MeshModel, SharpnessTable] = WeakKeyDictionary()


def work_on_sharpness(mesh: MeshModel, deadline: float) -> None:
    """Fill in a mesh's table until a time of `monotonic`, and attach it if it is then whole."""
    shared = getattr(mesh, "original", mesh)
    if (table := _tables.get(shared)) is None:
        table = _tables[shared] = SharpnessTable(shared.address, len(mesh.array("nodes")))
    if table.fill_until(deadline):
        rows = table.rows
        mesh.attach_aid("sharpness", lambda: Aid(rows, span_of(rows)[0], rows.nbytes))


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
        work_on_sharpness(mesh, math.inf)
    return mesh
