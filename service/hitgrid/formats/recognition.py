"""Which format a file is in, judged by its content."""

import re

import numpy as np

from hitgrid.formats import stl
from hitgrid.formats.foreign import identify
from hitgrid.formats.gltf import read_glb, read_gltf
from hitgrid.formats.obj import read_obj
from hitgrid.formats.ply import read_ply
from hitgrid.formats.scene import Scene, SceneBuilder, refusal
from hitgrid.formats.text import is_binary, narrow
from hitgrid.limits import Limits

OPENING_BYTES = 1 << 20
FORMATS = "glTF, GLB, OBJ, STL or PLY"


def read_scene(data: bytes, limits: Limits, *, has_radius: bool = False) -> Scene:
    """The meshes and parts of a file: with a radius, its points and lines too.

    Nothing that the file refers to is ever opened.
    """
    scene = SceneBuilder(limits, has_radius=has_radius)
    with np.errstate(all="ignore"):  # what overflows is refused later, as not finite
        _read(data, scene)
    return scene.finish()


def _read(data: bytes, scene: SceneBuilder) -> None:
    if stl.has_binary_size(data):  # its header is free text, which may look like anything
        return stl.read_binary(data, scene)
    if data.startswith(b"glTF"):
        return read_glb(data, scene)
    text = narrow(data)
    if re.match(rb"\s*ply\s", text, re.IGNORECASE):
        return read_ply(text, scene)
    if foreign := identify(text[:OPENING_BYTES]):
        advice = f"; {foreign.advice}" if foreign.advice else ""
        raise refusal(f"it is {foreign.name}, not {FORMATS}{advice}")
    if is_binary(text):
        return stl.read_binary(data, scene)
    return _read_text(text, scene)


def _read_text(text: bytes, scene: SceneBuilder) -> None:
    opening = text[:OPENING_BYTES]
    if re.match(rb"\s*\{", opening):
        return read_gltf(text, None, scene)
    if re.match(rb"\s*(?:#[^\r\n]*+\s*+)*+(?:solid|facet\s)", opening, re.IGNORECASE):
        return stl.read_ascii(text, scene)
    if re.search(rb"[\r\n][ \t]*+(?:v[nt]?|f)[ \t]", b"\n" + opening, re.IGNORECASE):
        return read_obj(text, scene)
    raise refusal(f"it is not {FORMATS}" if text.strip() else "it is empty")
