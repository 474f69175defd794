"""Equal meshes are built and held once in a process, whichever worlds have them."""

import hashlib
import threading
from collections.abc import Callable
from weakref import WeakValueDictionary

import numpy as np

from hitgrid.arrays import Array, Vectors
from hitgrid.geometry.models import HeightFieldModel, MeshModel, TriangleMeshModel
from hitgrid.geometry.round_models import CloudModel, LinesModel

# An original never changes, and lasts for as long as any world has a named copy of it.
_originals: WeakValueDictionary[bytes, MeshModel] = WeakValueDictionary()
_lock = threading.Lock()


def triangle_mesh(name: str, vertices: Vectors, triangles: Array, *, weld: bool) -> MeshModel:
    """The indices must be in range."""
    key = _digest(("triangles", len(vertices), weld), vertices, triangles)
    original = _original(key, lambda: TriangleMeshModel(vertices, triangles, is_welded=weld))
    return original.named(name)


def cloud_or_lines(
    name: str, vertices: Vectors, segments: Array | None, radius: float
) -> MeshModel:
    """Without segments it is a cloud. Their indices must be in range."""
    if segments is None:
        key = _digest(("cloud", radius), vertices)
        return _original(key, lambda: CloudModel(vertices, radius)).named(name)
    key = _digest(("lines", len(vertices), radius), vertices, segments)
    return _original(key, lambda: LinesModel(vertices, segments, radius)).named(name)


def height_field(name: str, heights: Array, spacing: tuple[float, float], base: float) -> MeshModel:
    """The heights have a row for each x."""
    key = _digest(("heights", heights.shape, *map(float, (*spacing, base))), heights)
    return _original(key, lambda: HeightFieldModel(heights, spacing, base)).named(name)


def _digest(traits: tuple[object, ...], *arrays: Array) -> bytes:
    digest = hashlib.sha256(repr(traits).encode())
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.digest()


def _original(key: bytes, build: Callable[[], MeshModel]) -> MeshModel:
    """No world waits while another builds. Of two that build the same, one's is dropped."""
    model = _originals.get(key) or build()
    with _lock:
        return _originals.setdefault(key, model)
