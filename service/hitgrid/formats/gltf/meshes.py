"""The meshes of a glTF document, each with its primitives of one kind joined."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from hitgrid.formats.gltf import draco
from hitgrid.formats.gltf.accessors import Accessors, dequantize
from hitgrid.formats.gltf.document import DRACO, MeshEntry, Primitive, look_up
from hitgrid.formats.gltf.skins import Binding, Influences, influence_names
from hitgrid.formats.lines import line_strip, points
from hitgrid.formats.polygons import fan, strip
from hitgrid.formats.scene import (
    POINT,
    SEGMENT,
    TRIANGLE,
    Floats,
    Integers,
    SceneBuilder,
    join,
    refusal,
    renumber,
)

POINTS, LINES, LINE_LOOP, LINE_STRIP, TRIANGLES, STRIP, FAN = range(7)
KIND_OF_MODE = (POINT, SEGMENT, SEGMENT, SEGMENT, TRIANGLE, TRIANGLE, TRIANGLE)
INFLUENCES_BYTES = 128  # to refer to one set


class Variant(NamedTuple):
    """One kind of face in a mesh of the document, with weights for its morph targets."""

    mesh: int
    kind: int
    weights: tuple[float, ...]


class Shape(NamedTuple):
    """A variant's faces, and a binding for the vertices of each primitive in turn."""

    vertices: Floats
    faces: Integers
    bindings: list[Binding]


class _Source(NamedTuple):
    """A primitive that has faces, and what is to be read of it."""

    primitive: Primitive
    faces: int
    influences: list[tuple[str, str]]
    draco_ids: dict[str, int]  # of the attributes that are to be had only from Draco
    stream: draco.Stream | None


def kinds_in(mesh: MeshEntry) -> set[int]:
    """The kinds of face that a mesh's primitives draw."""
    return {KIND_OF_MODE[primitive.mode] for primitive in mesh.primitives}


def read_shapes(
    arrays: Accessors, variants: list[Variant], skinned: set[int], scene: SceneBuilder
) -> dict[Variant, Shape]:
    """The variants that have faces, which are reserved. Only `skinned` meshes get weights."""
    variants = list(dict.fromkeys(variants))
    sources: dict[tuple[int, int], list[_Source]] = {}
    for mesh, kind, _ in variants:
        if (mesh, kind) not in sources:
            sources[mesh, kind] = _sources(arrays, mesh, kind, is_skinned=mesh in skinned)
        for source in sources[mesh, kind]:
            scene.reserve(source.faces)
            arrays.account_for(len(source.influences) * INFLUENCES_BYTES)
    streams = (source.stream for each in sources.values() for source in each)
    decoded = draco.decode(arrays, [stream for stream in streams if stream])

    shapes = {}
    for variant in variants:
        found = sources[variant.mesh, variant.kind]
        pieces = [_piece(arrays, source, variant, decoded) for source in found]
        if kept := [piece for piece in pieces if piece]:
            shapes[variant] = _joined(kept)
    return shapes


def _sources(arrays: Accessors, mesh: int, kind: int, *, is_skinned: bool) -> list[_Source]:
    sources = []
    for primitive in look_up(arrays.document.meshes, mesh, "mesh").primitives:
        if KIND_OF_MODE[primitive.mode] == kind and (count := _declared_faces(arrays, primitive)):
            influences = influence_names(primitive) if is_skinned else []
            ids = _draco_ids(arrays, primitive, ["POSITION", *chain(*influences)])
            stream = None
            if ids and (compressed := primitive.extensions.draco):
                if kind == SEGMENT:
                    raise refusal(f"mesh {mesh} has lines in a Draco stream, which holds none")
                stream = draco.Stream(compressed.buffer_view, frozenset(ids.values()), count, kind)
            sources.append(_Source(primitive, count, influences, ids, stream))
    return sources


def _declared_faces(arrays: Accessors, primitive: Primitive) -> int:
    if "POSITION" not in primitive.attributes:
        return 0
    source = primitive.attributes["POSITION"] if primitive.indices is None else primitive.indices
    corners, kind = arrays.entry(source).count, KIND_OF_MODE[primitive.mode]
    if primitive.mode in {POINTS, LINES, TRIANGLES}:
        return corners // kind
    return corners if primitive.mode == LINE_LOOP else max(corners - kind + 1, 0)


def _draco_ids(arrays: Accessors, primitive: Primitive, names: list[str]) -> dict[str, int]:
    """The ids that the attributes have in the primitive's Draco stream, if that must be read."""
    compressed = primitive.extensions.draco
    if compressed is None or "POSITION" not in compressed.attributes:
        return {}
    ids = {name: compressed.attributes[name] for name in names if name in compressed.attributes}
    needed = [*(primitive.attributes[name] for name in ids), primitive.indices]
    has_fallback = DRACO not in arrays.document.extensions_required and all(
        index is None or arrays.entry(index).buffer_view is not None for index in needed
    )
    return {} if has_fallback else ids


def _uncompressed(arrays: Accessors, primitive: Primitive) -> tuple[np.ndarray, Integers]:
    for index in (primitive.attributes["POSITION"], primitive.indices):
        entry = None if index is None else arrays.entry(index)
        if entry and entry.buffer_view is None and entry.sparse is None:
            raise refusal(f"accessor {index} has no data; is it in an unknown extension?")
    positions = arrays.stored(primitive.attributes["POSITION"], "VEC3")
    restart = -1
    if primitive.indices is None:
        corners = np.arange(len(positions))
    else:
        stored = arrays.stored(primitive.indices, "SCALAR")
        if stored.dtype.kind == "f":
            raise refusal(f"accessor {primitive.indices} holds indices that are not integers")
        corners = stored[:, 0].astype(np.int64)
        if np.iinfo(stored.dtype).max >= len(positions):
            restart = np.iinfo(stored.dtype).max
    if primitive.mode == STRIP:
        return positions, strip(corners, restart)
    if primitive.mode == FAN:
        return positions, fan(corners)
    if primitive.mode in {LINE_STRIP, LINE_LOOP}:
        return positions, line_strip(corners, restart, closed=primitive.mode == LINE_LOOP)
    kind = KIND_OF_MODE[primitive.mode]
    return positions, corners[: len(corners) // kind * kind].reshape(-1, kind)


def _piece(
    arrays: Accessors,
    source: _Source,
    variant: Variant,
    decoded: dict[draco.Stream, draco.Decoded],
) -> Shape | None:
    """The vertices that a primitive's faces use, dequantized and morphed."""
    primitive, unpacked = source.primitive, {}
    if source.stream:
        by_id, faces = decoded[source.stream]
        unpacked = {name: by_id[number] for name, number in source.draco_ids.items()}
    else:
        unpacked["POSITION"], faces = _uncompressed(arrays, primitive)
    if variant.kind == POINT:
        faces = points(unpacked["POSITION"], faces[:, 0])
    if not len(faces):
        return None
    count = len(unpacked["POSITION"])

    def rows(name: str, width: int) -> np.ndarray:
        index = primitive.attributes[name]
        found = unpacked[name] if name in unpacked else arrays.stored(index, f"VEC{width}")
        if found.shape != (count, width):
            raise refusal(f"{name} of mesh {variant.mesh} is not {width} numbers for each vertex")
        return found

    used, faces = renumber(faces, count)
    vertices = dequantize(rows("POSITION", 3)[used], arrays.entry(primitive.attributes["POSITION"]))
    for weight, target in zip(variant.weights, primitive.targets, strict=False):
        if weight and "POSITION" in target:
            entry = arrays.entry(target["POSITION"])
            if entry.count != count:
                raise refusal(f"a morph target of mesh {variant.mesh} has the wrong length")
            vertices += weight * dequantize(arrays.stored(target["POSITION"], "VEC3")[used], entry)
    sets = [
        Influences(rows(joints, 4), rows(weights, 4), arrays.entry(primitive.attributes[weights]))
        for joints, weights in source.influences
    ]
    if isinstance(used, slice):
        used = np.arange(count if sets else 0)
    return Shape(vertices, faces, [Binding(vertices, used, sets)])


def _joined(pieces: list[Shape]) -> Shape:
    vertices, faces = join([(piece.vertices, piece.faces) for piece in pieces])
    views = np.split(vertices, np.cumsum([len(piece.vertices) for piece in pieces[:-1]], dtype=int))
    bindings = [  # with views of the whole, so that the pieces' own vertices are freed
        piece.bindings[0]._replace(vertices=view) for piece, view in zip(pieces, views, strict=True)
    ]
    return Shape(vertices, faces, bindings)
