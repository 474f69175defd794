"""The meshes of a glTF document, each with its triangle primitives joined."""

from typing import NamedTuple

import numpy as np

from hitgrid.formats.gltf import draco
from hitgrid.formats.gltf.accessors import Accessors, dequantize
from hitgrid.formats.gltf.document import DRACO, Draco, Primitive, look_up
from hitgrid.formats.polygons import fan, strip
from hitgrid.formats.scene import Integers, Mesh, SceneBuilder, join, refusal, renumber

TRIANGLES, STRIP, FAN = 4, 5, 6


class Variant(NamedTuple):
    """A mesh of the document, with weights for its morph targets."""

    mesh: int
    weights: tuple[float, ...]


def read_meshes(
    arrays: Accessors, variants: list[Variant], scene: SceneBuilder
) -> dict[Variant, int]:
    """Add the meshes that have triangles to the scene, and return their numbers there."""
    variants = list(dict.fromkeys(variants))
    surfaces: dict[int, list[tuple[Primitive, int]]] = {}
    streams: dict[tuple[int, int], draco.Stream] = {}
    for variant in variants:
        if variant.mesh not in surfaces:
            primitives = look_up(arrays.document.meshes, variant.mesh, "mesh").primitives
            counted = ((each, _declared_triangles(arrays, each)) for each in primitives)
            surfaces[variant.mesh] = [(each, count) for each, count in counted if count]
        for primitive, count in surfaces[variant.mesh]:
            scene.reserve(count)
            if key := _stream_key(arrays, primitive):
                streams[key] = draco.Stream(arrays.view(key[0]), key[1], count)
    arrays.account_for(sum(len(stream.data) for stream in streams.values()))  # views may overlap
    decoded = dict(zip(streams, draco.decode(list(streams.values())), strict=True))

    numbers = {}
    for variant in variants:
        meshes = []
        for primitive, _ in surfaces[variant.mesh]:
            key = _stream_key(arrays, primitive)
            positions, triangles = decoded[key] if key else _uncompressed(arrays, primitive)
            if len(triangles):
                meshes.append(_shaped(arrays, primitive, variant, positions, triangles))
        if meshes:
            numbers[variant] = scene.add_mesh(*join(meshes))
    return numbers


def _declared_triangles(arrays: Accessors, primitive: Primitive) -> int:
    if primitive.mode < TRIANGLES or "POSITION" not in primitive.attributes:
        return 0
    source = primitive.attributes["POSITION"] if primitive.indices is None else primitive.indices
    corners = arrays.entry(source).count
    return corners // 3 if primitive.mode == TRIANGLES else max(corners - 2, 0)


def _stream_key(arrays: Accessors, primitive: Primitive) -> tuple[int, int] | None:
    """The buffer view and attribute id of the positions, if they are to be had only from Draco."""
    compressed: Draco | None = primitive.extensions.draco
    if compressed is None or "POSITION" not in compressed.attributes:
        return None
    needed = [primitive.attributes["POSITION"], primitive.indices]
    if DRACO not in arrays.document.extensions_required and all(
        index is None or arrays.entry(index).buffer_view is not None for index in needed
    ):
        return None
    return compressed.buffer_view, compressed.attributes["POSITION"]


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
    return positions, corners[: len(corners) // 3 * 3].reshape(-1, 3)


def _shaped(
    arrays: Accessors,
    primitive: Primitive,
    variant: Variant,
    positions: np.ndarray,
    triangles: Integers,
) -> Mesh:
    """The vertices that the triangles use, dequantized and morphed."""
    used, triangles = renumber(triangles, len(positions))
    accessor = arrays.entry(primitive.attributes["POSITION"])
    vertices = dequantize(positions[used], accessor)
    for weight, target in zip(variant.weights, primitive.targets, strict=False):
        if weight and "POSITION" in target:
            entry = arrays.entry(target["POSITION"])
            if entry.count != len(positions):
                raise refusal(f"a morph target of mesh {variant.mesh} has the wrong length")
            vertices += weight * dequantize(arrays.stored(target["POSITION"], "VEC3")[used], entry)
    return vertices, triangles
