"""Files that are sent in place of a mesh, and how to get a mesh from them."""

import re
from typing import NamedTuple


class Foreign(NamedTuple):
    """A kind of file that is not read, and a pattern for how it starts."""

    opening: bytes
    name: str
    advice: str = ""


_REMARKS = rb"\s*+(?:#[^\r\n]*+\s*+)*+"
_PCD = _REMARKS + rb"(?:VERSION[ \t][^\r\n]*+" + _REMARKS + rb")?(?:FIELDS|COLUMNS)[ \t]"
_STEP = rb"\s*+(?:/\*.*?\*/\s*+)*+ISO-10303"
_TO_PLY = "convert it to a binary PLY, as PDAL can, and give a radius"
_FOREIGN = (  # the first that matches
    Foreign(
        _PCD,
        "a PCD point cloud",
        "convert it with PCL (pcl_pcd2ply cloud.pcd cloud.ply) and give a radius, "
        "or give it a surface: pcl_normal_estimation cloud.pcd normals.pcd -k 20 && "
        "pcl_poisson_reconstruction normals.pcd mesh.vtk && pcl_vtk2ply mesh.vtk mesh.ply",
    ),
    Foreign(rb"LASF", "a LAS or LAZ scan", _TO_PLY),
    Foreign(rb"ASTM-E57", "an E57 scan", _TO_PLY),
    Foreign(
        _STEP + rb"(?>.*?FILE_SCHEMA)[\s(']*+IFC",
        "an IFC file",
        "convert it with IfcOpenShell: IfcConvert model.ifc model.glb",
    ),
    Foreign(_STEP, "a STEP file", "convert it with Gmsh: gmsh model.step -2 -o model.stl"),
    Foreign(
        rb"Kaydara FBX|\s*+; FBX|\s*+(?:;[^\r\n]*+\s*+)*+FBXHeaderExtension:",
        "an FBX file",
        "convert it with Assimp: assimp export model.fbx model.glb",
    ),
    Foreign(
        rb"\s*+(?:<!--.*?-->\s*+|<[?!](?!--)[^>]*+>\s*+)*+<(?:\w+:)?COLLADA\b",
        "a COLLADA (DAE) file",
        "convert it with Assimp: assimp export model.dae model.glb",
    ),
    Foreign(rb"<", "XML or HTML"),
    Foreign(rb"PK\x03\x04", "a zip archive (or 3MF, or USDZ)"),
    Foreign(rb"\x1f\x8b", "compressed with gzip"),
    Foreign(rb"BLENDER", "a Blender file"),
    Foreign(rb"DRACO", "a bare Draco stream"),
    Foreign(rb"\x89PNG|\xff\xd8\xff", "an image"),
    Foreign(rb"--", "a multipart form (send the file itself as the body)"),
    Foreign(rb"version https://git-lfs", "a Git LFS pointer"),
)


def identify(opening: bytes) -> Foreign | None:
    """The kind of file that starts so, if it is one of those that are not read."""
    return next((kind for kind in _FOREIGN if re.match(kind.opening, opening, re.DOTALL)), None)
