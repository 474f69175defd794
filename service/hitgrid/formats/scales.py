"""Clouds and lines whose radius no node scales.

An object's matrix scales a radius with all else, but a user gives it in the file's world units and
need not know of the nodes. So their scale goes into the vertices, and a rigid motion is left.
"""

import numpy as np

from hitgrid.formats.scene import TRIANGLE, Floats, Mesh, Part, Scene, check_coordinates
from hitgrid.limits import Limits

DIGITS = 5  # scales that agree this far share a mesh; a float32 matrix has about seven


def bake_scales(scene: Scene, limits: Limits) -> Scene:
    """The same scene, in which only triangles are scaled or sheared by their parts."""
    forms: dict[tuple[int, bytes], tuple[int, Floats | None]] = {}
    parts: list[Part] = []
    for part in scene.parts:
        is_surface = scene.meshes[part.mesh][1].shape[1] == TRIANGLE
        key, stretch = (b"", None) if is_surface else _stretch(part.matrix[:3, :3])
        mesh, stretch = forms.setdefault((part.mesh, key), (len(forms), stretch))
        matrix = part.matrix
        if stretch is not None:
            matrix = matrix.copy()
            is_whole = np.array_equal(stretch, matrix[:3, :3])
            matrix[:3, :3] = np.eye(3) if is_whole else matrix[:3, :3] / stretch.diagonal()
        parts.append(part._replace(mesh=mesh, matrix=matrix))
    limits.check("max_triangles", sum(len(scene.meshes[mesh][1]) for mesh, _ in forms), "file")
    meshes = [_stretched(scene.meshes[mesh], stretch) for (mesh, _), (_, stretch) in forms.items()]
    return Scene(meshes, parts)


def _stretch(linear: Floats) -> tuple[bytes, Floats | None]:
    """What is not rigid in a transform, if anything, after a key that its like will share."""
    scales = np.linalg.norm(linear, axis=0)
    axes = linear / scales
    if np.round(axes.T @ axes - np.eye(3), DIGITS).any():
        return linear.tobytes(), linear
    key = np.round(np.log(scales) * 10**DIGITS).astype(np.int64)
    return key.tobytes(), np.diag(scales) if key.any() else None


def _stretched(mesh: Mesh, stretch: Floats | None) -> Mesh:
    if stretch is None:
        return mesh
    vertices = mesh[0] @ stretch.T
    check_coordinates(vertices)
    return vertices, mesh[1]
