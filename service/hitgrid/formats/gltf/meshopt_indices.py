"""Meshopt's two index codecs, after the bitstream appendix of KHR_meshopt_compression.

A damaged stream raises ValueError or IndexError.
"""

from array import array
from collections import deque

import numpy as np

from hitgrid.formats.scene import Integers

_REMEMBERED = 16
_NEW, _STORED = 0, 15  # a corner is the next unused vertex, is spelt out, or is a recent one
_TABLE_BYTES = 16
_SEQUENCE_TAIL_BYTES = 4


def decode_sequence(data: bytes, count: int) -> Integers:
    """Indices in any order: each is a varint step from one of two running values."""
    codes = np.frombuffer(data[1:-_SEQUENCE_TAIL_BYTES], np.uint8)
    ends = np.flatnonzero(codes < 0x80) + 1
    sizes = np.diff(ends, prepend=0)
    if data[0] not in b"\xd0\xd1" or len(ends) != count or sizes.max() > 5:
        raise ValueError
    words = np.zeros(count, np.int64)
    for place in range(sizes.max()):
        longer = sizes > place
        words[longer] |= (codes[(ends - sizes)[longer] + place] & np.int64(0x7F)) << 7 * place
    indices = words >> 2 ^ -(words >> 1 & 1)
    for lane in (words & 1 == 0, words & 1 == 1):
        indices[lane] = np.cumsum(indices[lane])
    return indices


def decode_triangles(data: bytes, count: int) -> Integers:
    """The corners of triangles, most of which share an edge with a recent one."""
    version = (0xE0, 0xE1).index(data[0])
    codes_end = 1 + count // 3
    if count % 3 or codes_end + _TABLE_BYTES > len(data):
        raise ValueError
    corners = _Corners(data[codes_end:-_TABLE_BYTES], data[-_TABLE_BYTES:], version)
    edges: deque[tuple[int, int]] = deque(maxlen=_REMEMBERED)
    indices = array("q")
    for code in data[1:codes_end]:
        if code < 0xF0:
            a, b = edges[code >> 4]
            c = corners.opposite(code & 15)
        else:
            a, b, c = corners.all_three(code & 15)
            edges.appendleft((b, a))
        edges.extendleft(((c, b), (a, c)))
        indices.extend((a, b, c))
    if not corners.is_spent():
        raise ValueError
    return np.array(indices, np.int64)


class _Corners:
    """The corners that no remembered edge gives."""

    def __init__(self, extra: bytes, table: bytes, version: int) -> None:
        self._extra = extra
        self._table = table
        self._first_step = 13 if version else _STORED  # version 1 has codes for steps of -1 and 1
        self._offset = 0
        self._unused = 0
        self._last = 0
        self._recent: deque[int] = deque(maxlen=_REMEMBERED)

    def is_spent(self) -> bool:
        return self._offset == len(self._extra)

    def opposite(self, code: int) -> int:
        if _NEW < code < self._first_step:
            return self._recent[code]
        if code in {_NEW, _STORED}:
            corner = self._fresh(code)
        else:
            corner = self._last = self._last + (-1 if code == 13 else 1)
        self._recent.appendleft(corner)
        return corner

    def all_three(self, code: int) -> list[int]:
        pair = self._table[code] if code < 14 else self._byte()
        if code >= 14 and pair == 0:
            self._unused = 0
        codes = _STORED if code == 15 else _NEW, pair >> 4, pair & 15
        corners = [
            self._recent[each - 1] if _NEW < each < _STORED else self._fresh(each) for each in codes
        ]
        self._recent.extendleft(
            corner for corner, each in zip(corners, codes, strict=True) if each in {_NEW, _STORED}
        )
        return corners

    def _fresh(self, code: int) -> int:
        if code == _NEW:
            self._unused += 1
            return self._unused - 1
        word = 0
        for shift in range(0, 35, 7):
            byte = self._byte()
            word |= (byte & 0x7F) << shift
            if byte < 0x80:
                break
        self._last += word >> 1 ^ -(word & 1)
        return self._last

    def _byte(self) -> int:
        self._offset += 1
        return self._extra[self._offset - 1]
