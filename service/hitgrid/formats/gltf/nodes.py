"""The hierarchy of a glTF document, as parts placed in the world."""

from typing import Any

import numpy as np
import orjson

from hitgrid.formats.gltf.accessors import Accessors
from hitgrid.formats.gltf.document import Document, Node, look_up
from hitgrid.formats.gltf.meshes import Variant, kinds_in, read_shapes
from hitgrid.formats.gltf.poses import Poser
from hitgrid.formats.scene import Floats, Part, SceneBuilder, refusal

PART_BYTES = 512
_INSTANCE_DEFAULTS = {"TRANSLATION": (0, 0, 0), "ROTATION": (0, 0, 0, 1), "SCALE": (1, 1, 1)}


def place_nodes(arrays: Accessors, scene: SceneBuilder) -> None:
    """Add a part for each kind of face in each node of the default scene, or in each instance."""
    document = arrays.document
    nodes = document.nodes or [Node(mesh=mesh) for mesh in range(len(document.meshes))]
    parents = _parents(nodes)
    roots = [index for index in range(len(nodes)) if index not in parents]
    worlds = _world_matrices(nodes, parents, roots)
    if document.scenes and document.nodes:
        roots = look_up(document.scenes, document.scene, "scene").nodes
    kinds = [kinds_in(mesh).intersection(scene.kinds) for mesh in document.meshes]
    variants = [
        (index, Variant(mesh, kind, _weights(document, nodes[index], mesh)))
        for index in sorted(_descendants(nodes, roots))
        if (mesh := nodes[index].mesh) is not None
        for kind in look_up(kinds, mesh, "mesh")
    ]
    count = sum(_instance_count(arrays, nodes[index]) for index, _ in variants)
    scene.limits.check("max_objects", count, "file")
    arrays.account_for(count * PART_BYTES)
    skins = {index: _skin(nodes[index]) for index, _ in variants}
    skinned = {variant.mesh for index, variant in variants if skins[index] is not None}
    shapes = read_shapes(arrays, [variant for _, variant in variants], skinned, scene)
    posers = {variant: Poser(shape, arrays, worlds, scene) for variant, shape in shapes.items()}
    mesh_names = [_name(mesh.name) for mesh in document.meshes]
    parts: list[Part] = []
    for index, variant in variants:
        if variant in posers and (pose := posers[variant].pose(index, skins[index])):
            node, (mesh, world) = nodes[index], pose
            matrices = world @ _instances(arrays, node) if node.extensions.instancing else [world]
            name, extras = _name(node.name), _plain(node.extras)
            mesh_name = mesh_names[variant.mesh]
            origin = index if document.nodes else None
            parts += [Part(name, mesh, matrix, origin, extras, mesh_name) for matrix in matrices]
    scene.place(parts)


def _parents(nodes: list[Node]) -> dict[int, int]:
    parents: dict[int, int] = {}
    for index, node in enumerate(nodes):
        for child in node.children:
            look_up(nodes, child, "node")
            if parents.setdefault(child, index) != index:
                raise refusal(f"node {child} has two parents, or is part of a cycle")
    return parents


def _descendants(nodes: list[Node], roots: list[int]) -> list[int]:
    """The roots and all that is below them, each once, and found after its parent."""
    found = list(dict.fromkeys(roots))
    seen = set(found)
    for index in found:
        for child in look_up(nodes, index, "node").children:
            if child not in seen:
                seen.add(child)
                found.append(child)
    return found


def _world_matrices(nodes: list[Node], parents: dict[int, int], roots: list[int]) -> Floats:
    order = _descendants(nodes, roots)
    if len(order) < len(nodes):
        raise refusal("its nodes form a cycle")
    matrices = _compose(
        np.array([node.translation for node in nodes], np.float64).reshape(-1, 3),
        np.array([node.rotation for node in nodes], np.float64).reshape(-1, 4),
        np.array([node.scale for node in nodes], np.float64).reshape(-1, 3),
    )
    for index in order:
        if matrix := nodes[index].matrix:
            matrices[index, :3] = np.reshape(matrix, (4, 4)).T[:3]
        if index in parents:
            matrices[index] = matrices[parents[index]] @ matrices[index]
    return matrices


def _compose(translations: Floats, rotations: Floats, scales: Floats) -> Floats:
    """The matrices that scale, rotate and then translate. A zero quaternion does not rotate."""
    lengths = np.linalg.norm(rotations, axis=1, keepdims=True)
    unit = rotations / np.where(lengths == 0, 1, lengths)
    axes, cosines = unit[:, None, :3], unit[:, None, 3:]
    twice = 2 * np.cross(axes, np.eye(3))
    turned_axes = np.eye(3) + cosines * twice + np.cross(axes, twice)
    matrices = np.tile(np.eye(4), (len(unit), 1, 1))
    matrices[:, :3, :3] = turned_axes.transpose(0, 2, 1) * scales[:, None, :]
    matrices[:, :3, 3] = translations
    return matrices


def _weights(document: Document, node: Node, mesh: int) -> tuple[float, ...]:
    weights = node.weights or document.meshes[mesh].weights
    return tuple(weights) if any(weights) else ()


def _skin(node: Node) -> int | None:
    """Instances are placed by their node, which a skin would override. three.js drops the skin."""
    return None if _instance_accessors(node) else node.skin


def _instance_accessors(node: Node) -> dict[str, int]:
    attributes = node.extensions.instancing.attributes if node.extensions.instancing else {}
    return {name: attributes[name] for name in _INSTANCE_DEFAULTS if name in attributes}


def _instance_count(arrays: Accessors, node: Node) -> int:
    counts = {arrays.entry(index).count for index in _instance_accessors(node).values()}
    if len(counts) > 1:
        raise refusal("the instancing attributes of a node differ in length")
    return counts.pop() if counts else 1


def _instances(arrays: Accessors, node: Node) -> Floats:
    """The transform of each instance within its node."""
    attributes, count = _instance_accessors(node), _instance_count(arrays, node)
    columns = [
        arrays.floats(attributes[name], f"VEC{len(default)}")
        if name in attributes
        else np.broadcast_to(np.array(default, np.float64), (count, len(default)))
        for name, default in _INSTANCE_DEFAULTS.items()
    ]
    return _compose(*columns)


def _name(value: Any) -> str | None:
    """A name, in which an escape may have left half of a surrogate pair."""
    if not isinstance(value, str):
        return None
    return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _plain(extras: Any) -> Any:
    """The extras, if strict JSON can carry them."""
    try:
        return orjson.loads(orjson.dumps(extras))
    except (orjson.JSONEncodeError, orjson.JSONDecodeError):
        return None
