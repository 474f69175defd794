"""Wavefront OBJ: `v`, `f`, `l`, `p`, `o` and `g`. No other statement bears on their shape."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from hitgrid.formats.lines import points, segments
from hitgrid.formats.polygons import ranges, triangulate
from hitgrid.formats.scene import (
    NOUNS,
    POINT,
    SEGMENT,
    TRIANGLE,
    Floats,
    Integers,
    SceneBuilder,
    refusal,
)
from hitgrid.formats.text import Words, decode, pieces, unify_lines

# A # inside a word is part of a name, such as Box#2, unless the line holds numbers.
_COMMENT = re.compile(rb"#(?<!\S#)[^\n]*")
_TIGHT_COMMENT = re.compile(rb"(\n[ \t]*+[vflpVFLP][ \t][^\n#]*+)(?<!\.)#[^\n]*")
_CONTINUATION = re.compile(rb"\\[ \t]*+\n(?![ \t]*+[A-Za-z]+[ \t])")  # not a path that ends in \
_UNNAMED_GROUPS = {"default", "(null)"}

Group = tuple[int, str | None]  # the number of an object, and the name of a group within it
Runs = list[tuple[Integers, Integers]]  # of statements, as their corners and how many each has


def read_obj(text: bytes, scene: SceneBuilder) -> None:
    """Add a part for each kind of face in each object, and in each group within one."""
    text = _COMMENT.sub(b"", unify_lines(text))
    if b"#" in text:
        text = _TIGHT_COMMENT.sub(rb"\1", b"\n" + text)[1:]
    text = _CONTINUATION.sub(b" ", text)
    _check_last_line(text[text.rfind(b"\n") + 1 :].split(), scene)
    reader = _Reader(scene)
    for words in pieces(text):
        reader.read(words)
    vertices = np.concatenate(reader.vertices)
    if scene.has_radius:
        reader.take_bare_vertices()
    for ((owner, group), kind), runs in reader.elements.items():
        corners, sizes = map(np.concatenate, zip(*runs, strict=True))
        if corners.max() >= len(vertices):
            raise refusal(
                f"a {NOUNS[kind]} uses vertex {corners.max() + 1}, but there are {len(vertices)}; "
                "is the file cut short?"
            )
        if kind == TRIANGLE:
            faces = triangulate(vertices, corners, sizes)
        else:
            faces = segments(corners, sizes) if kind == SEGMENT else points(vertices, corners)
        scene.add_part(group or reader.object_names[owner], vertices, faces)


def _check_last_line(words: list[bytes], scene: SceneBuilder) -> None:
    """Refuse an unended line that stops within a face: OBJ shows a cut in no other way."""
    kind = {b"f": TRIANGLE, b"l": SEGMENT}.get(words[0]) if words else None
    if kind is not None and kind in scene.kinds:
        forms = {re.sub(rb"-?\d+", b"1", corner) for corner in words[1:]}
        if len(words) <= kind or len(forms) > 1:
            raise refusal(f"the OBJ is cut short: it ends within a {NOUNS[kind]}")


def _kinds(words: Words) -> Integers:
    """The kind of face that each line gives, or 0. Exporters write loose edges as faces."""
    most = np.zeros(len(words.heads), np.int64)
    for keyword, kind in ((b"f", TRIANGLE), (b"l", SEGMENT), (b"p", POINT)):
        most[words.equal(words.heads, keyword)] = kind
    return np.minimum(most, words.counts - 1)


def _share_out(
    heads: Integers, names: Integers, groups: list[Group]
) -> Iterator[tuple[Group, int, int]]:
    """The range of the statements that each group has, from where it is named to the next name."""
    bounds = pairwise([0, *np.searchsorted(heads, names).tolist(), len(heads)])
    for group, (start, end) in zip(groups, bounds, strict=True):
        if end > start:
            yield group, start, end


class _Reader:
    def __init__(self, scene: SceneBuilder) -> None:
        self.vertices: list[Floats] = [np.empty((0, 3))]
        self.object_names: list[str | None] = [None]
        self.elements: dict[tuple[Group, int], Runs] = {}  # a group may be taken up again
        self._declared: dict[Group, list[Integers]] = {}  # the vertices under each name
        self._scene = scene
        self._group: Group = 0, None
        self._vertex_count = 0

    def read(self, words: Words) -> None:
        is_vertex = words.equal(words.heads, b"v")
        words.require(words.heads, ~is_vertex | (words.counts > 3), "needs three coordinates")
        is_patch = words.equal(words.heads, b"surf")
        words.require(words.heads, ~is_patch, "is a free-form surface; export polygons instead")
        self.vertices.append(words.floats(words.heads[is_vertex, None] + np.arange(1, 4)))
        defined = self._vertex_count + np.cumsum(is_vertex)
        names, groups = self._read_names(words)
        if self._scene.has_radius:
            is_curve = words.equal(words.heads, b"curv")
            words.require(words.heads, ~is_curve, "is a free-form curve; export polylines instead")
            for group, start, end in _share_out(words.heads[is_vertex], names, groups):
                numbers = self._vertex_count + np.arange(start, end)
                self._declared.setdefault(group, []).append(numbers)
        self._vertex_count += int(is_vertex.sum())

        kinds = _kinds(words)
        for kind in self._scene.kinds:
            lines = kinds == kind
            heads, sizes = words.heads[lines], words.counts[lines] - 1
            self._scene.reserve(int((sizes - kind + 1).sum()))
            corners = _corners(words, heads, sizes, defined[lines])
            offsets = np.concatenate([[0], np.cumsum(sizes)])
            for group, start, end in _share_out(heads, names, groups):
                self._add(group, kind, corners[offsets[start] : offsets[end]], sizes[start:end])

    def take_bare_vertices(self) -> None:
        """Scanners write no `p`. A group is a cloud if nothing uses any of its vertices."""
        is_used = np.zeros(self._vertex_count, bool)
        for runs in self.elements.values():
            for corners, _ in runs:
                is_used[corners[corners < len(is_used)]] = True
        for group, declared in self._declared.items():
            corners = np.concatenate(declared)
            if not is_used[corners].any():
                self._scene.reserve(len(corners))
                self._add(group, POINT, corners, np.array([len(corners)]))

    def _add(self, group: Group, kind: int, corners: Integers, sizes: Integers) -> None:
        self.elements.setdefault((group, kind), []).append((corners, sizes))
        self._scene.limits.check("max_objects", len(self.elements), "file")

    def _read_names(self, words: Words) -> tuple[Integers, list[Group]]:
        """Where objects and groups are named; and the group before the first, and after each."""
        is_object = words.equal(words.heads, b"o")
        is_name = is_object | words.equal(words.heads, b"g")
        names, groups = words.heads[is_name], [self._group]
        for head, opens_object in zip(names.tolist(), is_object[is_name].tolist(), strict=True):
            name = decode(words.rest_of_line(head)) or None
            if opens_object:
                self.object_names.append(name)
            is_unnamed = opens_object or name in _UNNAMED_GROUPS
            groups.append((len(self.object_names) - 1, None if is_unnamed else name))
        self._group = groups[-1]
        return names, groups


def _corners(words: Words, heads: Integers, sizes: Integers, defined: Integers) -> Integers:
    """The vertices, from 0, of statements before each of which so many were `defined`."""
    places = ranges(heads + 1, sizes)
    numbers = words.indices(places)
    corners = np.where(numbers < 0, numbers + np.repeat(defined, sizes), numbers - 1)
    words.require(places, corners >= 0, "names no vertex: they count from 1, or back from -1")
    return corners
