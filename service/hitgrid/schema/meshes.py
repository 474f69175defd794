"""The requests that bring a world its meshes."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from hitgrid.limits import MAX_LENGTH
from hitgrid.schema.columns import Numbers, Segments, Triangles, Vectors
from hitgrid.schema.fields import (
    Affine,
    Bits,
    Count,
    Distance,
    Flag,
    Length,
    Name,
    Number,
    RequestModel,
)


class MeshName(RequestModel):
    """One of a world's meshes."""

    name: Name


class HeightField(RequestModel):
    """Terrain: a grid of heights, and the solid under it."""

    heights: Numbers
    """Number `i * nz + j` is of the sample that stands at `(i * dx, height, j * dz)`."""
    size: tuple[Count, Count]
    """`[nx, nz]`: how many samples lie along x and along z, at least 2 each."""
    spacing: tuple[Length, Length]
    """`[dx, dz]`."""
    base: Number | None = None
    """The y of the bottom. By default it is the larger spacing below the lowest height."""

    @model_validator(mode="after")
    def _is_a_solid(self) -> Self:
        (nx, nz), (dx, dz) = self.size, self.spacing
        if min(nx, nz) < 2:
            raise ValueError(f"size needs at least 2 samples each way, not {nx} by {nz}")
        if len(self.heights) != nx * nz:
            raise ValueError(
                f"a size of {nx} by {nz} needs {nx * nz:,} heights, not {len(self.heights):,}"
            )
        if max((nx - 1) * dx, (nz - 1) * dz, -self.bottom) > MAX_LENGTH:
            raise ValueError(f"its spacing takes it past the limit of ±{MAX_LENGTH:g}")
        if self.bottom > (lowest := self.heights.min()):
            raise ValueError(f"base is {self.base}, which is above the lowest height, {lowest}")
        return self

    @property
    def bottom(self) -> float:
        """The base, or its default."""
        return float(self.heights.min()) - max(self.spacing) if self.base is None else self.base


class PutMesh(MeshName):
    """A mesh: arrays, a height field, or the bytes of a glTF, GLB, OBJ, STL or PLY file."""

    vertices: Vectors | None = None
    triangles: Triangles | None = None
    segments: Segments | None = None
    """With `radius`, in place of `triangles`: lines, by the two vertices of each."""
    radius: Distance | None = None
    """Of the ball at each vertex, or the capsule along each segment. For a file, in the query."""
    file: Annotated[bytes, Field(strict=True)] | None = None
    heightfield: HeightField | None = None
    weld: Flag = False
    """Close hairline cracks before the mesh is judged closed. With a file, it is in the query."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        sources = sum(given is not None for given in (self.vertices, self.file, self.heightfield))
        has_faces = self.triangles is not None or self.segments is not None
        is_whole = (
            (has_faces or self.radius is not None) if self.vertices is not None else not has_faces
        )
        if sources != 1 or not is_whole:
            raise ValueError(
                "give either vertices and triangles, or a file, or a heightfield; "
                "or for a cloud or lines, vertices and a radius"
            )
        return self

    @model_validator(mode="after")
    def _has_a_radius_only_if_round(self) -> Self:
        if self.radius is None and self.segments is not None:
            raise ValueError("segments need a radius, which may be 0")
        has_triangles = self.triangles is not None and len(self.triangles)
        if self.radius is not None and (has_triangles or self.heightfield):
            raise ValueError("a radius is for a cloud or lines, not for triangles or a heightfield")
        return self


class Import(RequestModel):
    """A glTF, GLB, OBJ, STL or PLY file, each placed part of which becomes an object."""

    file: Annotated[bytes, Field(strict=True)]
    prefix: Annotated[str, Field(strict=True, max_length=128)] = ""
    """Starts each id. Importing under it again replaces what the last import brought."""
    static: Flag = False
    layer: Bits = 1
    matrix: Affine | None = None
    """Places the whole file."""
    weld: Flag = False
    """Close hairline cracks in each part, before it is judged closed."""
    radius: Distance | None = None
    """Read points as clouds, and lines as lines, of this radius."""
