"""Meshopt's attribute codec, versions 0 and 1, and its filters.

Follows the bitstream appendix of KHR_meshopt_compression. Elements come in blocks; a block holds
a plane of deltas for each byte of an element; a plane is packed in groups of 16.
"""

from array import array

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]

GROUP = 16
BATCH_GROUPS = 1 << 15
_ZEROS, _VERBATIM = 2, 3  # the controls of a plane that has no group headers
_BITS_V0 = (0, 2, 4, 8)
_BITS_V1 = (0, 1, 2, 4), (1, 2, 4, 8)


def decode_attributes(data: bytes, count: int, stride: int) -> Bytes:
    """The elements, a row each. A damaged stream raises ValueError or IndexError."""
    version = (0xA0, 0xA1).index(data[0])
    tail_bytes = stride + version * stride // 4
    groups, end = _find_groups(data, count, stride, version)
    if end + max(tail_bytes, 24 if version else 32) != len(data):
        raise ValueError
    planes = np.zeros((stride, -(-count // GROUP), GROUP), np.uint8)
    windows = sliding_window_view(np.frombuffer(data, np.uint8), GROUP)
    for start in range(0, len(groups), BATCH_GROUPS):
        batch = groups[start : start + BATCH_GROUPS]
        for bits in (1, 2, 4, 8):
            plane, group, offset, _ = batch[batch[:, 3] == bits].T
            planes[plane, group] = _unpack(windows, offset, bits)

    tail = data[-tail_bytes:]
    rows = np.empty((count, stride), np.uint8)
    for at in range(0, stride, 4):
        deltas = np.ascontiguousarray(planes[at : at + 4].reshape(4, -1)[:, :count].T)
        channel = tail[stride + at // 4] if version else 0
        rows[:, at : at + 4] = _accumulate(deltas, tail[at : at + 4], channel)
    return rows


def _find_groups(data: bytes, count: int, stride: int, version: int) -> tuple[np.ndarray, int]:
    """The plane, number, offset and bit width of each group that is stored, and where they end."""
    block = min(8192 // stride // GROUP * GROUP, 256)
    found, offset = array("q"), 1
    for first in range(0, count, block):
        size = min(block, count - first)
        numbers = range(first // GROUP, -(-(first + size) // GROUP))
        controls = offset
        offset += version * stride // 4
        for plane in range(stride):
            control = _two_bits(data, controls, plane) if version else 0
            if control == _VERBATIM:
                for at, number in enumerate(numbers):
                    found.extend((plane, number, offset + GROUP * at, 8))
                offset += size
            elif control != _ZEROS:
                widths = _BITS_V1[control] if version else _BITS_V0
                header = offset
                offset += -(-len(numbers) // 4)
                for at, number in enumerate(numbers):
                    if bits := widths[_two_bits(data, header, at)]:
                        found.extend((plane, number, offset, bits))
                        offset += 2 * bits + _escapes(data[offset : offset + 2 * bits], bits)
    return np.array(found, np.int64).reshape(-1, 4), offset


def _two_bits(data: bytes, offset: int, index: int) -> int:
    return data[offset + index // 4] >> index % 4 * 2 & 3


def _escapes(packed: bytes, bits: int) -> int:
    """How many of a group's fields are all ones, which means that a whole byte follows."""
    if bits == 8:
        return 0
    word = int.from_bytes(packed)
    if bits >= 2:
        word &= word >> 1 & 0x5555_5555_5555_5555
    if bits == 4:
        word &= word >> 2 & 0x1111_1111_1111_1111
    return word.bit_count()


def _unpack(windows: Bytes, offsets: np.ndarray, bits: int) -> Bytes:
    if bits == 8:
        return np.asarray(windows[offsets])
    shifts = np.arange(0, 8, bits, dtype=np.uint8)
    if bits > 1:  # only single bits start from the low end of a byte
        shifts = shifts[::-1]
    ones = np.uint8(2**bits - 1)
    fields: Bytes = (windows[offsets, : 2 * bits, None] >> shifts & ones).reshape(-1, GROUP)
    escaped = fields == ones
    places = offsets[:, None] + 2 * bits + np.cumsum(escaped, axis=1) - 1
    fields[escaped] = windows[places[escaped], 0]
    return fields


def _accumulate(deltas: Bytes, baseline: bytes, channel: int) -> Bytes:
    """Four bytes of every element, from their differences to the element before."""
    kind = np.dtype(("u1", "<u2", "<u4")[channel & 3])
    steps, start = deltas.view(kind), np.frombuffer(baseline, kind)
    if kind.itemsize == 4:
        turn = channel >> 4
        values = start ^ np.bitwise_xor.accumulate(steps >> turn | steps << (32 - turn) % 32)
    else:
        values = start + np.cumsum(steps >> 1 ^ -(steps & 1), axis=0, dtype=kind)
    return np.asarray(values, kind).view(np.uint8)


def unfilter(rows: Bytes, name: str) -> np.ndarray:
    """Undo a filter. Those for normals and colours never apply to what is read here."""
    if name == "NONE":
        return rows
    if name == "EXPONENTIAL":
        words = rows.view("<i4")
        return np.asarray(np.ldexp((words << 8 >> 8).astype(np.float32), words >> 24), "<f4")
    if name == "QUATERNION" and rows.shape[1] == 8:
        stored = rows.view("<i2")
        small = stored[:, :3] * (0.5**0.5 / (stored[:, 3:] | 3))
        largest = np.sqrt(np.maximum(1 - (small**2).sum(axis=1, keepdims=True), 0))
        order = (np.arange(4) - stored[:, 3:]) % 4  # the low bits say where the largest belongs
        unit = np.take_along_axis(np.hstack([largest, small]), order, axis=1)
        return np.asarray(np.rint(unit * 32767), "<i2")
    raise ValueError
