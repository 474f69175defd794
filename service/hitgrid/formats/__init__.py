"""Mesh files, read from their bytes alone: glTF, GLB, OBJ, STL and PLY."""

from hitgrid.formats.recognition import read_scene
from hitgrid.formats.scene import Part, Scene, flatten

__all__ = ["Part", "Scene", "flatten", "read_scene"]
