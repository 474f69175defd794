"""The mesh that each node shows, and where: nodes share one unless their skins bend it."""

from typing import NamedTuple

import numpy as np

from hitgrid.formats.gltf import skins
from hitgrid.formats.gltf.accessors import Accessors
from hitgrid.formats.gltf.meshes import Shape
from hitgrid.formats.scene import THINNEST, TRIANGLE, Floats, SceneBuilder, check_coordinates

ROUNDING = 1e-14  # of a blended coordinate
SLIGHTEST_FRAME = 1e-3  # against the other joints; less would cost the vertices their precision


class Pose(NamedTuple):
    """A mesh of the scene, and the matrix that puts it in the world."""

    mesh: int
    matrix: Floats


class Poser:
    """Adds one shape to the scene, once for each form that nodes give it."""

    def __init__(
        self, shape: Shape, arrays: Accessors, worlds: Floats, scene: SceneBuilder
    ) -> None:
        self._shape, self._arrays, self._worlds, self._scene = shape, arrays, worlds, scene
        is_bound = [bool(binding.sets) for binding in shape.bindings]
        self._any_bound, self._all_bound = any(is_bound), all(is_bound)
        self._corners = skins.box_corners(shape.vertices) if self._any_bound else np.empty((4, 0))
        self._unbent: int | None = None
        self._poses: dict[tuple[int, int | None], Pose | None] = {}
        self._has_added = False

    def pose(self, node: int, skin: int | None) -> Pose | None:
        """What the node shows, unless its skin shrinks that away."""
        if skin is None or not self._any_bound:
            return Pose(self._unbent_mesh(), self._worlds[node])
        key = skin, None if self._all_bound else node
        if key not in self._poses:
            joints = skins.joint_matrices(self._arrays, skin, self._worlds)
            self._poses[key] = self._skinned(joints, self._worlds[node])
        return self._poses[key]

    def _skinned(self, joints: Floats, own: Floats) -> Pose | None:
        """A primitive without weights follows the node's `own` transform, as in three.js."""
        movers = joints if self._all_bound else np.concatenate([joints, [own]])
        if skins.move_as_one(movers, self._corners):
            return Pose(self._unbent_mesh(), joints[0].copy())
        self._count_copy()
        bindings = self._shape.bindings
        self._arrays.account_for(sum(each.vertices.nbytes * len(each.sets) for each in bindings))
        vertices = np.concatenate(
            [
                skins.blend(each, joints) if each.sets else _transformed(each.vertices, own)
                for each in bindings
            ]
        )
        check_coordinates(vertices)
        noise = ROUNDING * np.linalg.norm(vertices)
        if np.linalg.matrix_rank(vertices - vertices[0], tol=noise) < self._least_rank():
            return None
        frame = _frame(joints)
        vertices = _transformed(vertices, np.asarray(np.linalg.inv(frame), np.float64))
        return Pose(self._scene.add_mesh(vertices, self._shape.faces.copy()), frame)

    def _least_rank(self) -> int:
        """Triangles need a plane. Lines and points need only not be gathered in one place."""
        if self._shape.faces.shape[1] == TRIANGLE:
            return 2
        return int(np.ptp(self._shape.vertices, axis=0).any())

    def _unbent_mesh(self) -> int:
        if self._unbent is None:
            self._count_copy()
            self._unbent = self._scene.add_mesh(self._shape.vertices, self._shape.faces)
        return self._unbent

    def _count_copy(self) -> None:
        if self._has_added:  # the first was counted when the shape was read
            self._scene.reserve(len(self._shape.faces))
        self._has_added = True


def _frame(joints: Floats) -> Floats:
    """The first joint's matrix, as for a skeleton at rest, unless that joint is shrunk away."""
    sizes = np.abs(joints[:, :3, :3])
    least = max(SLIGHTEST_FRAME * sizes[np.isfinite(sizes)].max(initial=0), THINNEST)
    if np.isfinite(joints[0]).all() and np.linalg.matrix_rank(joints[0, :3, :3], tol=least) == 3:
        return np.array(joints[0])
    return np.eye(4)


def _transformed(vertices: Floats, matrix: Floats) -> Floats:
    return vertices @ matrix[:3, :3].T + matrix[:3, 3]
