"""PLY: vertices, and any faces, strips or edges. An ASCII body is first made a binary one."""

import struct
from array import array
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hitgrid.errors import InvalidInputError
from hitgrid.formats.lines import points, segments
from hitgrid.formats.ply_header import Element, Header, Property, read_header
from hitgrid.formats.polygons import ranges, strip, triangle_count, triangulate
from hitgrid.formats.scene import (
    ASK_FOR_RADIUS,
    POINT,
    SEGMENT,
    Floats,
    Integers,
    SceneBuilder,
    refusal,
)
from hitgrid.formats.text import PADDING, pieces, unify_lines

CORNER_NAMES = ("vertex_indices", "vertex_index")
END_NAMES = ("vertex1", "vertex2")


class _Column(NamedTuple):
    """One property of every record. A list's items are run together, and `sizes` parts them."""

    values: np.ndarray
    sizes: Integers | None


Table = dict[str, _Column]


def read_ply(data: bytes, scene: SceneBuilder) -> None:
    """Add a part for each kind of face. A file with no faces or edges is a cloud."""
    header = read_header(data)
    records = Counter[str]()
    for element in header.elements:
        records[element.name] += element.records
    has_surface = records["face"] or records["tristrips"]
    if not (has_surface or scene.has_radius):
        raise refusal(f"the PLY is a point cloud or lines, with no triangles; {ASK_FOR_RADIUS}")
    if not (has_surface or records["edge"]):
        scene.reserve(records["vertex"])
        vertices = _vertices(_read_tables(data, header))
        scene.add_part(None, vertices, points(vertices, np.arange(len(vertices))))
        return
    scene.limits.check("max_triangles", records["face"], "file")
    tables = _read_tables(data, header)
    vertices = _vertices(tables)
    _add_surface(tables, vertices, scene)
    if scene.has_radius:
        _add_lines_and_points(tables, vertices, scene)


def _read_tables(data: bytes, header: Header) -> dict[str, Table]:
    body = memoryview(data)[header.size :]
    if header.is_ascii:
        text = pieces(unify_lines(bytes(body)), header.lines + 1)
        body = memoryview(b"".join(words.floats(np.arange(len(words))).data for words in text))
    tables = {}
    for element in header.elements:
        tables[element.name], size = _read_element(body, element)
        body = body[size:]
    if len(body) and (header.is_ascii or bytes(body).strip(PADDING + b" \r\n")):
        raise refusal("the PLY holds more than its header declares, so a count or a type is wrong")
    return tables


def _add_surface(tables: dict[str, Table], vertices: Floats, scene: SceneBuilder) -> None:
    triangles = [np.empty((0, 3), np.int64)]
    if tables.get("face"):
        corners, sizes = _corners(tables["face"], "face")
        scene.reserve(triangle_count(sizes))
        triangles.append(triangulate(vertices, corners, sizes))
    if tables.get("tristrips"):
        corners, sizes = _corners(tables["tristrips"], "face")
        triangles.append(strip(np.insert(corners, np.cumsum(sizes), -1), restart=-1))
        scene.reserve(len(triangles[-1]))
    scene.add_part(None, vertices, np.concatenate(triangles))


def _add_lines_and_points(tables: dict[str, Table], vertices: Floats, scene: SceneBuilder) -> None:
    """Some exporters write them as faces of two corners, or of one."""
    lines, dots = [np.empty((0, SEGMENT), np.int64)], np.empty(0, np.int64)
    if tables.get("edge"):
        lines.append(_edges(tables["edge"]))
    if tables.get("face"):
        corners, sizes = _corners(tables["face"], "face")
        lines.append(corners[np.repeat(sizes == SEGMENT, sizes)].reshape(-1, SEGMENT))
        dots = corners[np.repeat(sizes == POINT, sizes)]
    for faces in (np.concatenate(lines), points(vertices, dots)):
        scene.reserve(len(faces))
        scene.add_part(None, vertices, faces)


def _vertices(tables: dict[str, Table]) -> Floats:
    table = tables.get("vertex", {})
    if not _has_numbers(table, "xyz"):
        raise refusal("the PLY has no vertices with x, y and z")
    return np.stack([table[axis].values.reshape(-1) for axis in "xyz"], 1, dtype=np.float64)


def _edges(table: Table) -> Integers:
    if _has_numbers(table, END_NAMES):
        return np.stack([_indices(table[end].values, "edge") for end in END_NAMES], 1)
    if table.keys().isdisjoint(CORNER_NAMES):
        raise refusal("the edges of the PLY have no 'vertex1' and 'vertex2'")
    return segments(*_corners(table, "edge"))


def _has_numbers(table: Table, names: Iterable[str]) -> bool:
    return all(name in table and table[name].sizes is None for name in names)


def _corners(table: Table, noun: str) -> tuple[Integers, Integers]:
    for name in CORNER_NAMES:
        if name in table and (sizes := table[name].sizes) is not None:
            return _indices(table[name].values, noun), sizes
    raise refusal(f"the {noun}s of the PLY have no list named 'vertex_indices'")


def _indices(values: np.ndarray, noun: str) -> Integers:
    indices = values.astype(np.int64)
    if values.dtype.kind == "f" and (indices != values).any():
        raise refusal(f"one of the PLY's {noun}s has a vertex index that is not a whole number")
    return indices.ravel()


def _read_element(body: memoryview, element: Element) -> tuple[Table, int]:
    """The columns of the element with which `body` starts, and its size in bytes."""
    if not (element.records and element.properties):
        return {}, 0
    if element.records * sum(map(_least_bytes, element.properties)) > len(body):
        raise _cut_short(element)
    return _read_regular(body, element) or _read_ragged(body, element)


def _read_regular(body: memoryview, element: Element) -> tuple[Table, int] | None:
    """The element as strided views, if its lists are all as long as in its first record."""
    first, stride = _list_lengths(body, element._replace(records=1))
    count, lengths = element.records, iter(first[0].tolist())
    if count * stride > len(body):
        return None
    table, offset = {}, 0
    for name, item, length_type in element.properties:
        length, sizes = 1, None
        if length_type is not None:
            length = next(lengths)
            if (np.ndarray(count, length_type, body, offset, (stride,)) != length).any():
                return None
            sizes = np.full(count, length)
            offset += length_type.itemsize
        values = np.ndarray((count, length), item, body, offset, (stride, item.itemsize))
        table[name] = _Column(values, sizes)
        offset += length * item.itemsize
    return table, count * stride


def _read_ragged(body: memoryview, element: Element) -> tuple[Table, int]:
    lengths, size = _list_lengths(body, element)
    widths = np.array([p.item.itemsize for p in element.properties if p.length is not None])
    record_sizes = lengths @ widths + sum(map(_least_bytes, element.properties))
    offsets = np.cumsum(record_sizes) - record_sizes
    table, lists = {}, iter(lengths.T)
    for name, item, length_type in element.properties:
        at_any_byte = np.ndarray(max(size - item.itemsize + 1, 0), item, body, 0, (1,))
        if length_type is None:
            table[name] = _Column(at_any_byte[offsets], None)
            offsets += item.itemsize
        else:
            sizes = next(lists)
            offsets += length_type.itemsize
            table[name] = _Column(at_any_byte[ranges(offsets, sizes, item.itemsize)], sizes)
            offsets += sizes * item.itemsize
    return table, size


def _list_lengths(body: memoryview, element: Element) -> tuple[Integers, int]:
    """The length of each list of each record, found one after another, and where they end."""
    steps, gap = [], 0
    for _, item, length_type in element.properties:
        if length_type is None:
            gap += item.itemsize
        else:
            code = {"i8": "q", "u8": "Q"}.get(length_type.str[1:], length_type.char)
            unpack = struct.Struct(length_type.str[0].replace("|", "<") + code).unpack_from
            steps.append((gap, unpack, length_type.itemsize, item.itemsize))
            gap = 0
    lengths, offset, size = array("q"), 0, len(body)
    for _ in range(element.records):
        for before, unpack, length_bytes, item_bytes in steps:
            offset += before + length_bytes
            if offset > size:
                raise _cut_short(element)
            (length,) = unpack(body, offset - length_bytes)
            if not 0 <= length <= size or length % 1:
                raise refusal(f"a list of the PLY's {element.name!r} has the length {length}")
            lengths.append(int(length))
            offset += int(length) * item_bytes
        offset += gap
    if offset > size:
        raise _cut_short(element)
    return np.array(lengths, np.int64).reshape(element.records, len(steps)), offset


def _least_bytes(stored: Property) -> int:
    return (stored.item if stored.length is None else stored.length).itemsize


def _cut_short(element: Element) -> InvalidInputError:
    return refusal(f"the PLY is cut short: it ends within its {element.name[:40]!r} records")
