"""STL, binary and ASCII. Normals are ignored: the order of the corners gives the winding."""

import numpy as np

from hitgrid.formats.polygons import ranges, triangulate
from hitgrid.formats.scene import Floats, Integers, SceneBuilder, refusal
from hitgrid.formats.text import Words, decode, pieces, unify_lines

HEADER_BYTES = 84
FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attributes", "<u2")])


def _declared_count(data: bytes) -> int:
    return int.from_bytes(data[80:HEADER_BYTES], "little")


def has_binary_size(data: bytes) -> bool:
    """Whether the file is exactly as long as a binary STL with its header would be."""
    return len(data) == HEADER_BYTES + FACET.itemsize * _declared_count(data)


def read_binary(data: bytes, scene: SceneBuilder) -> None:
    """Add the file as one part."""
    count = _declared_count(data)
    room = (len(data) - HEADER_BYTES) // FACET.itemsize
    if count > room:
        raise refusal(
            f"it is cut short, or not a mesh file: as a binary STL it declares {count:,} "
            f"triangles and holds {max(room, 0):,}"
        )
    facets = np.frombuffer(data, FACET, room, HEADER_BYTES)
    # Exporters that stream leave the count at 0, or stale; others pad the file or sign it.
    if room > count and _are_facets(facets[count:]):
        if len(data) - HEADER_BYTES - facets.nbytes > 2:
            raise refusal(f"the binary STL declares {count:,} triangles, then ends within another")
        count = room
    scene.reserve(count)
    vertices = facets["corners"][:count].astype(np.float64).reshape(-1, 3)
    scene.add_part(None, vertices, np.arange(3 * count).reshape(-1, 3))


def _are_facets(records: np.ndarray) -> bool:
    lengths = np.linalg.norm(records["normal"], axis=1)
    has_normal = (lengths == 0) | (np.abs(lengths - 1) < 0.01)
    has_extent = (records["corners"][:, 0] != records["corners"][:, 1]).any(axis=1)
    return bool((has_normal & has_extent).mean() > 0.5)


def read_ascii(text: bytes, scene: SceneBuilder) -> None:
    """Add a part for each solid."""
    reader = _AsciiReader(scene)
    for words in pieces(unify_lines(text)):
        reader.read(words)
    if reader.is_open:
        raise refusal("the STL is cut short: its last solid has no 'endsolid'")


class _AsciiReader:
    def __init__(self, scene: SceneBuilder) -> None:
        self.is_open = False
        self._scene = scene
        self._name: str | None = None
        self._vertices: list[Floats] = []
        self._loop_ends: list[Integers] = []  # how many vertices the solid had at each `endloop`
        self._count = 0

    def read(self, words: Words) -> None:
        opens = words.equal(words.heads, b"solid")
        closes = words.equal(words.heads, b"endsolid") | (
            words.equal(words.heads, b"end")
            & words.equal(np.minimum(words.heads + 1, len(words) - 1), b"solid")
        )
        is_title = opens | closes
        body = ranges(words.heads[~is_title], words.counts[~is_title])
        marks = body[words.equal(body, b"vertex")]
        line_ends = (words.heads + words.counts)[np.searchsorted(words.heads, marks, "right") - 1]
        words.require(marks, marks + 3 < line_ends, "needs three coordinates; is it cut short?")
        vertices = words.floats(marks[:, None] + np.arange(1, 4))
        loops = body[words.equal(body, b"endloop") | words.equal(body, b"endfacet")]

        start = 0
        for title, opening in zip(words.heads[is_title], opens[is_title], strict=True):
            self._take(vertices, marks, loops, start, title)
            self._end_solid()
            self._name = (decode(words.rest_of_line(title)) or None) if opening else None
            self.is_open, start = bool(opening), title
        self._take(vertices, marks, loops, start, len(words))

    def _take(self, points: Floats, marks: Integers, loops: Integers, start: int, end: int) -> None:
        """Add what lies between two words to the present solid."""
        first, last = np.searchsorted(marks, [start, end])
        loops = loops[slice(*np.searchsorted(loops, [start, end]))]
        self._vertices.append(points[first:last])
        self._loop_ends.append(self._count + np.searchsorted(marks[first:last], loops))
        self._count += int(last - first)
        self.is_open |= bool(last > first)

    def _end_solid(self) -> None:
        ends = np.concatenate([[0], *self._loop_ends])
        sizes = np.diff(ends)
        sizes = sizes[sizes > 0]
        if ends[-1] != self._count or (sizes < 3).any():
            raise refusal("a facet of the STL has fewer than three vertices, or no 'endloop'")
        self._scene.reserve(self._count - 2 * len(sizes))
        vertices = np.concatenate(self._vertices)
        triangles = triangulate(vertices, np.arange(self._count), sizes)
        self._scene.add_part(self._name, vertices, triangles)
        self._vertices, self._loop_ends, self._count = [], [], 0
