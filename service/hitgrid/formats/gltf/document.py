"""Those parts of a glTF document that bear on its geometry."""

import json
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct, field

from hitgrid.formats.scene import refusal
from hitgrid.formats.text import PADDING, decode, narrow

T = TypeVar("T")
Count = Annotated[int, Meta(ge=0, le=2**48)]
Vector = tuple[float, float, float]

DRACO = "KHR_draco_mesh_compression"
_UNDERSTOOD = {
    DRACO,
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "KHR_mesh_primitive_restart",
    "EXT_mesh_primitive_restart",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
}
# Extensions are named for their subject, and these subjects move no vertex.
_HARMLESS = (
    "material", "texture", "technique", "light", "image", "audio", "animation", "xmp", "metadata",
    "physics", "collision", "interactivity", "selectability", "hoverability", "features", "vrm",
)  # fmt: skip


class GltfObject(Struct, rename="camel", kw_only=True):
    """An object of the document. Fields that are not declared are ignored."""


class Buffer(GltfObject):
    """Bytes, held in a data URI or in the GLB's binary chunk."""

    byte_length: Count
    uri: str | None = None


class Span(GltfObject):
    """A range of a buffer."""

    buffer: Count
    byte_length: Count
    byte_offset: Count = 0
    byte_stride: Count = 0


class Meshopt(Span, kw_only=True):
    """The compressed form of a buffer view."""

    count: Count
    mode: Literal["ATTRIBUTES", "TRIANGLES", "INDICES"]
    filter: str = "NONE"


class ViewExtensions(GltfObject):
    """Two names for one layout; the later allows a newer vertex codec."""

    ext: Meshopt | None = field(name="EXT_meshopt_compression", default=None)
    khr: Meshopt | None = field(name="KHR_meshopt_compression", default=None)


class View(Span):
    """A buffer view."""

    extensions: ViewExtensions = field(default_factory=ViewExtensions)


class SparseArray(GltfObject):
    """The indices or the values of a sparse accessor."""

    buffer_view: Count
    byte_offset: Count = 0
    component_type: int = 0


class Sparse(GltfObject):
    """The elements of an accessor that differ from its base."""

    count: Count
    indices: SparseArray
    values: SparseArray


class Accessor(GltfObject):
    """A typed array."""

    component_type: int
    count: Count
    type: str
    buffer_view: Count | None = None
    byte_offset: Count = 0
    normalized: bool = False
    sparse: Sparse | None = None


class Draco(GltfObject):
    """The compressed form of a primitive, and the ids of its attributes there."""

    buffer_view: Count
    attributes: dict[str, Count]


class PrimitiveExtensions(GltfObject):
    """The extensions of a primitive."""

    draco: Draco | None = field(name=DRACO, default=None)


class Primitive(GltfObject):
    """What one draw call draws."""

    attributes: dict[str, int] = {}
    indices: Count | None = None
    mode: Literal[0, 1, 2, 3, 4, 5, 6] = 4
    targets: list[dict[str, int]] = []
    extensions: PrimitiveExtensions = field(default_factory=PrimitiveExtensions)


class MeshEntry(GltfObject):
    """Primitives, and the default weights of their morph targets."""

    name: Any = None
    primitives: list[Primitive] = []
    weights: list[float] = []


class Instancing(GltfObject):
    """The accessors that hold a transform for each instance."""

    attributes: dict[str, int] = {}


class NodeExtensions(GltfObject):
    """The extensions of a node."""

    instancing: Instancing | None = field(name="EXT_mesh_gpu_instancing", default=None)


class Node(GltfObject):
    """A transform in the hierarchy."""

    name: Any = None
    extras: Any = None
    children: list[Count] = []
    mesh: Count | None = None
    skin: Count | None = None
    weights: list[float] = []
    matrix: Annotated[list[float], Meta(min_length=16, max_length=16)] | None = None
    translation: Vector = (0, 0, 0)
    rotation: tuple[float, float, float, float] = (0, 0, 0, 1)
    scale: Vector = (1, 1, 1)
    extensions: NodeExtensions = field(default_factory=NodeExtensions)


class Skin(GltfObject):
    """A skeleton."""

    joints: Annotated[list[Count], Meta(min_length=1)]
    inverse_bind_matrices: Count | None = None


class SceneEntry(GltfObject):
    """The root nodes of a scene."""

    nodes: list[Count] = []


class Document(GltfObject):
    """The whole."""

    accessors: list[Accessor] = []
    buffers: list[Buffer] = []
    buffer_views: list[View] = []
    meshes: list[MeshEntry] = []
    nodes: list[Node] = []
    scene: Count = 0
    scenes: list[SceneEntry] = []
    skins: list[Skin] = []
    extensions_required: list[str] = []


def read_json(text: bytes) -> dict[str, Any]:
    """The JSON of a glTF 2.0 document, as yet unchecked."""
    try:
        # The standard parser takes the NaN, and the raw tabs in names, that exporters write.
        tree = json.loads(decode(narrow(text).rstrip(PADDING + b" ")), strict=False)
    except (ValueError, RecursionError) as error:
        raise refusal(f"the glTF is cut short, or is not valid JSON: {error}") from None
    if not isinstance(tree, dict) or not isinstance(tree.get("asset"), dict):
        raise refusal("it is JSON, but not glTF: it has no 'asset'")
    if str(tree["asset"].get("version", "2")).partition(".")[0] != "2":
        raise refusal("it is not version 2 of glTF; export it as glTF 2.0")
    return tree


def parse(text: bytes) -> Document:
    """The document, if every extension that it requires is understood or harmless."""
    tree = read_json(text)
    try:
        document = msgspec.convert(tree, Document, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise refusal(f"the glTF is not valid: {error!s:.200}") from None
    for name in document.extensions_required:
        if name not in _UNDERSTOOD and not any(word in name.lower() for word in _HARMLESS):
            raise refusal(f"it requires the extension {name[:80]!r}; export it without")
    return document


def look_up(entries: list[T], index: int, kind: str) -> T:
    """The entry to which an index of the document refers."""
    if not 0 <= index < len(entries):
        raise refusal(f"the glTF refers to {kind} {index}, but has {len(entries)}")
    return entries[index]
