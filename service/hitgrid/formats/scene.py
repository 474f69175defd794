"""What every format is read into: meshes, and the parts that place them.

A mesh is vertices and faces. All its faces are of one kind: triangles, segments or points.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hitgrid.errors import InvalidInputError
from hitgrid.limits import MAX_LENGTH, MIN_LENGTH, Limits

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Mesh: TypeAlias = tuple[Floats, Integers]

POINT, SEGMENT, TRIANGLE = 1, 2, 3  # each kind of face is known by its number of corners
NOUNS = {POINT: "point", SEGMENT: "line", TRIANGLE: "face"}
ASK_FOR_RADIUS = "give a radius to read its points or lines"

FLAT = 1e-9  # a matrix is singular when its unit columns span less volume than this
THINNEST = 1e-12  # or when it shrinks an axis by more than this, outright or against another


class Part(NamedTuple):
    """One placement of a mesh. The matrix is invertible, and its last column is the translation."""

    name: str | None
    mesh: int
    matrix: Floats
    node: int | None = None
    extras: Any = None
    mesh_name: str | None = None


@dataclass(frozen=True)
class Scene:
    """A file's meshes, and its parts: surfaces, then lines, then clouds, each in file order."""

    meshes: list[Mesh]
    parts: list[Part]


class SceneBuilder:
    """Collects a scene, and holds it to the limits."""

    def __init__(self, limits: Limits, *, has_radius: bool) -> None:
        self.limits = limits
        self.has_radius = has_radius
        self.kinds = (TRIANGLE, SEGMENT, POINT) if has_radius else (TRIANGLE,)
        self.meshes: list[Mesh] = []
        self.parts: list[Part] = []
        self._faces = 0

    def reserve(self, faces: int) -> None:
        """Count faces against the limit, before any memory is taken for them."""
        self._faces += faces
        self.limits.check("max_triangles", self._faces, "file")

    def add_mesh(self, vertices: Floats, faces: Integers) -> int:
        """Keep a mesh whose faces are reserved and use every vertex; return its number."""
        check_coordinates(vertices)
        self.meshes.append(
            (np.ascontiguousarray(vertices, np.float64), np.ascontiguousarray(faces, np.int64))
        )
        return len(self.meshes) - 1

    def add_part(self, name: str | None, vertices: Floats, faces: Integers) -> None:
        """Add a part that stands where its vertices are, unless it has no faces."""
        if len(faces):
            self.limits.check("max_objects", len(self.parts) + 1, "file")
            used, faces = renumber(faces, len(vertices))
            self.parts.append(Part(name, self.add_mesh(vertices[used], faces), np.eye(4)))

    def place(self, parts: list[Part]) -> None:
        """Add parts whose matrices may be singular."""
        matrices = np.array([part.matrix for part in parts]).reshape(-1, 4, 4)
        sound = (np.abs(matrices) <= MAX_LENGTH).all(axis=(1, 2))
        if not sound.all():
            node = parts[sound.argmin()].node
            raise refusal(f"node {node} has a transform that is not finite, or past ±1e12")
        for part, invertible in zip(parts, _invertible(matrices).tolist(), strict=True):
            if invertible:
                self.parts.append(part)
                continue
            least_rank = 2 if self._kind(part) == TRIANGLE else 1
            if np.linalg.matrix_rank(part.matrix[:3, :3], tol=MIN_LENGTH) >= least_rank:
                self._bake(part)

    def _kind(self, part: Part) -> int:
        return int(self.meshes[part.mesh][1].shape[1])

    def _bake(self, part: Part) -> None:
        vertices, faces = self.meshes[part.mesh]
        self.reserve(len(faces))
        mesh = self.add_mesh(vertices @ part.matrix[:3, :3].T, faces.copy())
        shift = np.eye(4)
        shift[:3, 3] = part.matrix[:3, 3]
        self.parts.append(part._replace(mesh=mesh, matrix=shift))

    def finish(self) -> Scene:
        """The scene, without the meshes that no part places."""
        if not self.parts:
            rest = ", lines or points" if self.has_radius else f"; {ASK_FOR_RADIUS}, if it has any"
            raise refusal(f"it holds no triangles{rest}")
        # Surfaces come first, so that a radius changes none of their ids.
        self.parts.sort(key=self._kind, reverse=True)
        placed = sorted({part.mesh for part in self.parts})
        if len(placed) == len(self.meshes):
            return Scene(self.meshes, self.parts)
        numbers = {old: new for new, old in enumerate(placed)}
        parts = [part._replace(mesh=numbers[part.mesh]) for part in self.parts]
        return Scene([self.meshes[old] for old in placed], parts)


def refusal(message: str) -> InvalidInputError:
    """The error for a file that cannot be read."""
    return InvalidInputError.at("file", message)


def check_coordinates(vertices: Floats) -> None:
    """Refuse vertices that no world could hold."""
    if not (vertices.min() >= -MAX_LENGTH and vertices.max() <= MAX_LENGTH):
        raise refusal("a vertex has a coordinate that is not finite, or past ±1e12")


def check_indices(indices: Integers, vertex_count: int, kind: int = TRIANGLE) -> None:
    """Refuse indices, counted from 0, that name no vertex."""
    if indices.size and not (indices.min() >= 0 and indices.max() < vertex_count):
        worst = indices.min() if indices.min() < 0 else indices.max()
        raise refusal(f"a {NOUNS[kind]} uses vertex {worst} (from 0), but there are {vertex_count}")


def renumber(faces: Integers, vertex_count: int) -> tuple[Integers | slice, Integers]:
    """Which vertices the faces use, and the faces as indices among those alone."""
    check_indices(faces, vertex_count, faces.shape[1])
    if vertex_count > 8 * faces.size:  # many small parts must not each pay for a large pool
        used, numbers = np.unique(faces, return_inverse=True)
        return used, numbers.reshape(faces.shape)
    is_used = np.zeros(vertex_count, bool)
    is_used[faces] = True
    if is_used.all():
        return slice(None), faces
    return np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[faces]


def join(meshes: list[Mesh]) -> Mesh:
    """Several meshes as one."""
    if len(meshes) == 1:
        return meshes[0]
    firsts = np.cumsum([0] + [len(vertices) for vertices, _ in meshes[:-1]])
    return (
        np.concatenate([vertices for vertices, _ in meshes]),
        np.concatenate([mesh[1] + first for mesh, first in zip(meshes, firsts, strict=True)]),
    )


def flatten(scene: Scene, limits: Limits) -> Mesh:
    """All parts as one mesh, in their order. Among lines, a point is a segment of no length."""
    kinds = {faces.shape[1] for _, faces in scene.meshes}
    if TRIANGLE in kinds and len(kinds) > 1:
        raise refusal(
            "it has points or lines as well as triangles, and one mesh cannot hold both; "
            "import it, or leave out the radius to read the triangles alone"
        )
    meshes = scene.meshes
    if len(kinds) > 1:
        meshes = [(vertices, faces.take([0, -1], axis=1)) for vertices, faces in meshes]
    count = sum(len(meshes[part.mesh][1]) for part in scene.parts)
    limits.check("max_triangles", count, "file")
    runs: list[tuple[int, list[Floats]]] = []
    for part in scene.parts:
        if not runs or runs[-1][0] != part.mesh:
            runs.append((part.mesh, []))
        runs[-1][1].append(part.matrix)
    vertices, faces = join([_copies(meshes[mesh], np.array(run)) for mesh, run in runs])
    check_coordinates(vertices)
    return vertices, faces


def _copies(mesh: Mesh, matrices: Floats) -> Mesh:
    vertices, faces = mesh
    if len(matrices) == 1 and np.array_equal(matrices[0], np.eye(4)):
        return mesh
    linear, kind = matrices[:, :3, :3], faces.shape[1]
    placed = vertices @ linear.transpose(0, 2, 1)
    placed += matrices[:, None, :3, 3]
    copies = faces + len(vertices) * np.arange(len(matrices))[:, None, None]
    if kind == TRIANGLE:  # a mirrored part must still face outward
        mirrored = np.linalg.det(linear) < 0
        copies[mirrored] = copies[mirrored][:, :, [0, 2, 1]]
    return placed.reshape(-1, 3), copies.reshape(-1, kind)


def _invertible(matrices: Floats) -> NDArray[np.bool_]:
    linear = matrices[:, :3, :3]
    lengths = np.linalg.norm(linear, axis=1)
    thick = lengths.min(axis=1) > THINNEST * np.maximum(lengths.max(axis=1), 1)
    return np.asarray(thick & (np.abs(np.linalg.det(linear)) > FLAT * lengths.prod(axis=1)))
