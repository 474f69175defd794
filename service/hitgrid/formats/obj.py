"""Wavefront OBJ: `v`, `f`, `o` and `g`. No other statement bears on a polygon's surface."""

import re

import numpy as np

from hitgrid.formats.polygons import ranges, triangle_count, triangulate
from hitgrid.formats.scene import Floats, Integers, SceneBuilder, refusal
from hitgrid.formats.text import Words, decode, pieces, unify_lines

# A # inside a word is part of a name, such as Box#2, unless the line holds numbers.
_COMMENT = re.compile(rb"#(?<!\S#)[^\n]*")
_TIGHT_COMMENT = re.compile(rb"(\n[ \t]*+[vf][ \t][^\n#]*+)(?<!\.)#[^\n]*")
_CONTINUATION = re.compile(rb"\\[ \t]*+\n(?![ \t]*+[A-Za-z]+[ \t])")  # not a path that ends in \
_UNNAMED_GROUPS = {"default", "(null)"}

Faces = list[tuple[Integers, Integers]]  # runs of faces, as their corners and their sizes


def read_obj(text: bytes, scene: SceneBuilder) -> None:
    """Add a part for each object, and for each group within one."""
    text = _COMMENT.sub(b"", unify_lines(text))
    if b"#" in text:
        text = _TIGHT_COMMENT.sub(rb"\1", b"\n" + text)[1:]
    text = _CONTINUATION.sub(b" ", text)
    _check_last_line(text[text.rfind(b"\n") + 1 :].split())
    reader = _Reader(scene)
    for words in pieces(text):
        reader.read(words)
    vertices = np.concatenate(reader.vertices)
    for (owner, group), faces in reader.groups.items():
        corners, sizes = map(np.concatenate, zip(*faces, strict=True))
        if corners.max() >= len(vertices):
            raise refusal(
                f"a face uses vertex {corners.max() + 1}, but there are {len(vertices)}; "
                "is the file cut short?"
            )
        name = group or reader.object_names[owner]
        scene.add_part(name, vertices, triangulate(vertices, corners, sizes))


def _check_last_line(words: list[bytes]) -> None:
    """Refuse an unended line that stops within a face: OBJ shows a cut in no other way."""
    if words[:1] == [b"f"]:
        forms = {re.sub(rb"-?\d+", b"1", corner) for corner in words[1:]}
        if len(words) < 4 or len(forms) > 1:
            raise refusal("the OBJ is cut short: it ends within a face")


class _Reader:
    def __init__(self, scene: SceneBuilder) -> None:
        self.vertices: list[Floats] = [np.empty((0, 3))]
        self.object_names: list[str | None] = [None]
        self.groups: dict[tuple[int, str | None], Faces] = {}  # a group may be taken up again
        self._scene = scene
        self._group: str | None = None
        self._vertex_count = 0

    def read(self, words: Words) -> None:
        is_vertex, is_face = words.equal(words.heads, b"v"), words.equal(words.heads, b"f")
        words.require(words.heads, ~is_vertex | (words.counts > 3), "needs three coordinates")
        is_patch = words.equal(words.heads, b"surf")
        words.require(words.heads, ~is_patch, "is a free-form surface; export polygons instead")
        is_face &= words.counts > 3  # exporters write loose edges as faces
        self.vertices.append(words.floats(words.heads[is_vertex, None] + np.arange(1, 4)))
        defined = self._vertex_count + np.cumsum(is_vertex)[is_face]
        self._vertex_count += int(is_vertex.sum())

        heads, sizes = words.heads[is_face], words.counts[is_face] - 1
        self._scene.reserve(triangle_count(sizes))
        places = ranges(heads + 1, sizes)
        numbers = words.indices(places)
        corners = np.where(numbers < 0, numbers + np.repeat(defined, sizes), numbers - 1)
        words.require(places, corners >= 0, "names no vertex: they count from 1, or back from -1")
        self._share_out(words, heads, corners, sizes)

    def _share_out(self, words: Words, heads: Integers, corners: Integers, sizes: Integers) -> None:
        """Give each face to the object and group last named before it."""
        is_object = words.equal(words.heads, b"o")
        is_name = is_object | words.equal(words.heads, b"g")
        names, opens_object = words.heads[is_name], is_object[is_name]
        offsets = np.concatenate([[0], np.cumsum(sizes)])
        start = 0
        for at, end in enumerate([*np.searchsorted(heads, names).tolist(), len(heads)]):
            if end > start:
                faces = self.groups.setdefault((len(self.object_names) - 1, self._group), [])
                faces.append((corners[offsets[start] : offsets[end]], sizes[start:end]))
                self._scene.limits.check("max_objects", len(self.groups), "file")
            start = end
            if at < len(names):
                self._group = decode(words.rest_of_line(names[at])) or None
                if opens_object[at]:
                    self.object_names.append(self._group)
                if opens_object[at] or self._group in _UNNAMED_GROUPS:
                    self._group = None
