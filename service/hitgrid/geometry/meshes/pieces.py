"""The leaves of a mesh's tree, each as a convex body."""

from hitgrid.geometry.bodies import NO_MODEL, TRIANGLE, Body, model_at, points_in
from hitgrid.geometry.meshes.bvh import corners_of, faces_in
from hitgrid.geometry.vectors import ZERO, add, apply, sub
from hitgrid.jit import inline


@inline
def piece_at(mesh: Body, row: int) -> Body:
    """One of a mesh's faces, where the mesh has put it."""
    model = model_at(mesh.model)
    p, q, r = corners_of(faces_in(model["faces"])[row], points_in(model["vertices"]))
    edges = ZERO, apply(mesh.basis, sub(q, p)), apply(mesh.basis, sub(r, p))
    return Body(TRIANGLE, add(mesh.centre, apply(mesh.basis, p)), edges, ZERO, 0.0, NO_MODEL, False)
