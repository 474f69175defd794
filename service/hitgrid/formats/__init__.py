"""Mesh files, read from their bytes alone: glTF, GLB, OBJ, STL and PLY."""

from hitgrid.formats.recognition import read_scene
from hitgrid.formats.scales import bake_scales
from hitgrid.formats.scene import POINT, SEGMENT, TRIANGLE, Mesh, Part, Scene, flatten

__all__ = [
    "POINT",
    "SEGMENT",
    "TRIANGLE",
    "Mesh",
    "Part",
    "Scene",
    "bake_scales",
    "flatten",
    "read_scene",
]
