"""The requests that bring a world its meshes."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from hitgrid.schema.columns import Triangles, Vectors
from hitgrid.schema.fields import Affine, Bits, Flag, Name, RequestModel


class MeshName(RequestModel):
    """One of a world's meshes."""

    name: Name


class PutMesh(MeshName):
    """A mesh, as arrays or as the bytes of a glTF, GLB, OBJ, STL or PLY file."""

    vertices: Vectors | None = None
    triangles: Triangles | None = None
    file: Annotated[bytes, Field(strict=True)] | None = None
    heightfield: dict[str, object] | None = None
    weld: Flag = False

    @model_validator(mode="after")
    def _arrays_or_file(self) -> Self:
        arrays = (self.vertices is not None) + (self.triangles is not None)
        if arrays != (2 if self.file is None else 0):
            raise ValueError("give either vertices and triangles, or a file")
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
