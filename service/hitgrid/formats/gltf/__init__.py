"""glTF 2.0, as JSON or as GLB."""

from hitgrid.formats.gltf.container import read_glb, read_gltf

__all__ = ["read_glb", "read_gltf"]
