"""The arrays of a glTF document: buffers, their views, and accessors."""

import base64
from urllib.parse import unquote_to_bytes

import numpy as np

from hitgrid.formats.gltf.document import Accessor, Document, Span, Sparse, look_up
from hitgrid.formats.gltf.meshopt import decompress
from hitgrid.formats.scene import Floats, refusal
from hitgrid.limits import Limits

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5124: "<i4", 5125: "<u4",
               5126: "<f4"}  # fmt: skip
_WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}

SMALL_BYTES = 16 << 20  # any file may ask for this much
MAX_EXPANSION = 1024  # the best that meshopt can do, on a constant
BYTES_PER_TRIANGLE = 128  # three vertices of its own, interleaved with normals and the like


class Accessors:
    """Reads each array once, when it is asked for, and where it can without a copy."""

    def __init__(
        self, document: Document, binary: memoryview | None, file_bytes: int, limits: Limits
    ) -> None:
        self.document = document
        self._binary = binary
        self._limits = limits
        self._file_bytes = file_bytes
        self._array_bytes = 0
        self._declared_bytes = 0
        self._buffers: dict[int, memoryview] = {}
        self._views: dict[int, memoryview] = {}
        self._arrays: dict[int, np.ndarray] = {}

    def entry(self, index: int) -> Accessor:
        """What the document declares of an accessor."""
        return look_up(self.document.accessors, index, "accessor")

    def floats(self, index: int, kind: str) -> Floats:
        """The values that an accessor stands for, a row each."""
        return dequantize(self.stored(index, kind), self.entry(index))

    def stored(self, index: int, kind: str) -> np.ndarray:
        """An accessor's rows, in the type in which they are stored."""
        accessor = self.entry(index)
        if accessor.type != kind:
            raise refusal(f"accessor {index} is {accessor.type[:20]!r} where {kind} is needed")
        if index not in self._arrays:
            self._arrays[index] = self._read(accessor)
        return self._arrays[index]

    def view(self, index: int) -> memoryview:
        """The bytes of a buffer view."""
        if index not in self._views:
            view = look_up(self.document.buffer_views, index, "buffer view")
            if packed := view.extensions.khr or view.extensions.ext:  # any fallback goes unread
                self._expand(packed.count * packed.byte_stride)
                self._views[index] = memoryview(decompress(bytes(self._span(packed)), packed))
            else:
                self._views[index] = self._span(view)
        return self._views[index]

    def account_for(self, size: int) -> None:
        """Count memory that the file asks for but does not hold, before it is taken."""
        self._declared_bytes += size
        if self._declared_bytes > MAX_EXPANSION * self._file_bytes + SMALL_BYTES:
            raise refusal(
                f"its {self._file_bytes:,} bytes declare arrays or instances that would take "
                f"{self._declared_bytes:,}, more than {MAX_EXPANSION} times as much"
            )

    def _read(self, accessor: Accessor) -> np.ndarray:
        component = _component_type(accessor.component_type)
        shape = accessor.count, _WIDTHS[accessor.type]
        if accessor.buffer_view is None or accessor.sparse:
            self._expand(shape[0] * shape[1] * component.itemsize)
        if accessor.buffer_view is None:
            rows = np.zeros(shape, component)
        else:
            rows = self._rows(accessor.buffer_view, accessor.byte_offset, shape, component)
        return self._patched(rows, accessor.sparse) if accessor.sparse else rows

    def _patched(self, base: np.ndarray, sparse: Sparse) -> np.ndarray:
        indices, values, count = sparse.indices, sparse.values, sparse.count
        index_type = _component_type(indices.component_type)
        places = self._rows(indices.buffer_view, indices.byte_offset, (count, 1), index_type)
        if index_type.kind != "u" or count > len(base) or (places >= len(base)).any():
            raise refusal("a sparse accessor has an index that names none of its elements")
        rows = base.copy()
        shape = count, base.shape[1]
        rows[places[:, 0]] = self._rows(values.buffer_view, values.byte_offset, shape, base.dtype)
        return rows

    def _rows(self, view: int, offset: int, shape: tuple[int, int], item: np.dtype) -> np.ndarray:
        data = self.view(view)
        row_bytes = shape[1] * item.itemsize
        stride = self.document.buffer_views[view].byte_stride or row_bytes
        if not shape[0]:
            return np.empty(shape, item)
        if stride < row_bytes or offset + (shape[0] - 1) * stride + row_bytes > len(data):
            raise refusal(f"an accessor of {shape[0]:,} elements does not fit buffer view {view}")
        return np.ndarray(shape, item, data, offset, (stride, item.itemsize))

    def _expand(self, size: int) -> None:
        self._array_bytes += size
        if self._array_bytes > BYTES_PER_TRIANGLE * self._limits.max_triangles + SMALL_BYTES:
            subject = f"arrays of {self._array_bytes:,} bytes are"
            raise self._limits.exceeded("max_triangles", "file", subject)
        self.account_for(size)

    def _span(self, span: Span) -> memoryview:
        if span.buffer not in self._buffers:
            self._buffers[span.buffer] = self._load(span.buffer)
        data = self._buffers[span.buffer][span.byte_offset : span.byte_offset + span.byte_length]
        if len(data) < span.byte_length:
            raise refusal(f"buffer {span.buffer} is cut short: a view runs past its end")
        return data

    def _load(self, index: int) -> memoryview:
        buffer = look_up(self.document.buffers, index, "buffer")
        if buffer.uri:
            data = memoryview(_data_of(buffer.uri))
        elif index == 0 and self._binary is not None:
            data = self._binary
        else:
            raise refusal(f"buffer {index} has no data; is the file cut short?")
        if len(data) + 3 < buffer.byte_length:  # some exporters count padding that they omit
            raise refusal(
                f"buffer {index} is cut short: it has {len(data):,} of {buffer.byte_length:,} bytes"
            )
        return data


def _component_type(code: int) -> np.dtype:
    """The type that glTF means by a number."""
    if code not in _COMPONENTS:
        raise refusal(f"an accessor has the unknown componentType {code}")
    return np.dtype(_COMPONENTS[code])


def dequantize(rows: np.ndarray, accessor: Accessor) -> Floats:
    """Stored rows as the values that they stand for."""
    values = rows.astype(np.float64)
    if accessor.normalized and rows.dtype.kind != "f":
        return np.maximum(values / np.iinfo(rows.dtype).max, -1.0)
    return values


def _data_of(uri: str) -> bytes:
    if uri[:5].lower() != "data:":
        raise refusal(
            f"it needs the side file {uri[:200]!r}, and an upload opens none; "
            "export it as GLB, or with its buffers embedded"
        )
    media_type, _, payload = uri.partition(",")
    try:
        data = unquote_to_bytes(payload)
        if media_type.lower().endswith(";base64"):
            return base64.b64decode(b"".join(data.split()).rstrip(b"=") + b"==", b"-_")
    except ValueError:
        raise refusal("a buffer's data URI is not valid base64; is it cut short?") from None
    return data
