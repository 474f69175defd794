"""The two ways in which a glTF document is stored."""

import struct

from hitgrid.formats.gltf.accessors import Accessors
from hitgrid.formats.gltf.document import parse
from hitgrid.formats.gltf.nodes import place_nodes
from hitgrid.formats.scene import SceneBuilder, refusal

_HEADER = struct.Struct("<4sII")
_CHUNK = struct.Struct("<I4s")


def read_gltf(text: bytes, binary: memoryview | None, scene: SceneBuilder) -> None:
    """Add the parts of a document, whose first buffer may be `binary`."""
    document = parse(text)
    file_bytes = len(text) + len(binary or b"")
    place_nodes(Accessors(document, binary, file_bytes, scene.limits), scene)


def read_glb(data: bytes, scene: SceneBuilder) -> None:
    """Add the parts of a GLB file."""
    if len(data) < _HEADER.size:
        raise refusal("the GLB is cut short within its header")
    _, version, length = _HEADER.unpack_from(data)
    if version != 2:
        raise refusal(f"it is GLB version {version}; export it as glTF 2.0")
    if length > len(data):
        raise refusal(f"the GLB is cut short: it declares {length:,} bytes and has {len(data):,}")
    chunks: list[tuple[bytes, memoryview]] = []
    offset = _HEADER.size
    while offset + _CHUNK.size <= length and len(chunks) < 2:  # later ones belong to extensions
        size, kind = _CHUNK.unpack_from(data, offset)
        offset += _CHUNK.size + size
        if offset > len(data):
            raise refusal("the GLB is cut short: a chunk runs past its end")
        chunks.append((kind, memoryview(data)[offset - size : offset]))
    found = dict(chunks)
    if b"JSON" not in found:
        raise refusal("the GLB has no JSON chunk")
    read_gltf(bytes(found[b"JSON"]), found.get(b"BIN\0"), scene)
