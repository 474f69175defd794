"""OBJ, STL and PLY, in the forms in which they are saved."""

import numpy as np
import pytest

from hitgrid.errors import InvalidInputError, LimitError
from hitgrid.formats import text

from .samples import (
    BOX,
    CORNERS,
    QUADS,
    Gltf,
    area,
    ascii_stl,
    binary_stl,
    obj,
    ply,
    scene_of,
    surface,
    volume,
)

TEXTS = {"obj": obj(), "stl": ascii_stl(), "ply": ply("ascii"), "gltf": Gltf().text()}
SAVINGS = {
    "plain": lambda data: data,
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "cr": lambda data: data.replace(b"\n", b"\r"),
    "blank lines": lambda data: b"\n" + data.replace(b"\n", b" \n\n"),
    "tabs": lambda data: data.replace(b" ", b"\t "),
    "unended": bytes.rstrip,
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "dos end": lambda data: data + b"\x1a",
    "utf-16": lambda data: data.decode().encode("utf-16"),
    "utf-16 without bom": lambda data: data.decode().encode("utf-16-be"),
}
BOXES = {
    "v/vt": obj(corner="{0}/{0}"),
    "v//vn": obj(corner="{}//1"),
    "v/vt/vn": b"vt 0 0\nvn -1.#IND 0 1\nmtllib none.mtl\n" + obj(corner="{}/1/1"),
    "negative": b"v 9 9 9\n" + obj(faces=np.array(QUADS) - 9) + b"v 9 9 9\n",
    "colours": obj(np.hstack([CORNERS, np.full((8, 3), 0.5)])),
    "w": obj(np.hstack([CORNERS, np.ones((8, 1))])),
    "comments": b"# v 1 1 1 \\\n" + obj().replace(b"\n", b" # f 1 2 3\n"),
    "tight comments": obj().replace(b"\n", b"#1\n"),
    "continuations": obj().replace(b" 2 ", b" \\\r\n 2 "),
    "path with a backslash": b"mtllib C:\\models\\\n" + obj(),
    "lines and points": obj() + b"l 1 2\np 3\nf 1 2\n",
    "binary stl": binary_stl(),
    "solid header": binary_stl(b"solid box\nfacet"),
    "solid header, signed": binary_stl(b"solid box") + b"made by an exporter " * 5,
    "padded": binary_stl() + bytes(100),
    "count of zero": binary_stl(count=0),
    "stale count": binary_stl(count=5),
    "upper case": ascii_stl().upper(),
    "keyword as name": ascii_stl("vertex 1 2 3"),
    "end solid": ascii_stl().replace(b"endsolid", b"end solid"),
    "quad facets": ascii_stl(facets=CORNERS[np.array(QUADS)]),
    "little-endian": ply("binary_little_endian"),
    "big-endian": ply("binary_big_endian"),
    "mixed polygons": ply("binary_big_endian", [(0, 1, 3), (0, 3, 2), *QUADS[1:]]),
    "tristrips": ply("ascii", [[i for a, b, c, d in QUADS for i in (a, b, d, c, -1)]], "tristrips"),
}
REFUSED = [
    (b"", "empty"),
    (b"Dear reader,\n", "not glTF, GLB"),
    (b"PK\x03\x04" + bytes(200), "zip"),
    (b"v 0 0 0\nv 1 1 1\nl 1 2\n", "no triangles"),
    (obj() + b"v 0,5 1,5 2,5\n", "line 15: '0,5'.*commas"),
    (obj() + b"v 1_0 1 2\n", "not a number"),
    (obj() + b"f 1 2 9\n", "vertex 9"),
    (obj() + b"f 0 1 2\n", "names no vertex"),
    (obj() + b"f 1 2 -9\n", "names no vertex"),
    (obj() + b"f 1/1 2/2 3/", "cut short"),
    (obj() + b"surf 0 1 0 1 1 2 3 4\n", "free-form"),
    (obj(CORNERS * 1e13), "1e12"),
    (obj(CORNERS * np.nan), "not finite"),
    (binary_stl(count=2**32 - 1), "cut short"),
    (ply("ascii", []), "point cloud"),
    (ply("ascii", [(0, 1, 8)]), "vertex 8"),
    (ply("ascii").replace(b"face 6", b"face 5"), "more than its header"),
]


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("kind", TEXTS)
def test_text_is_read_however_it_was_saved(kind, saving):
    assert np.array_equal(surface(SAVINGS[saving](TEXTS[kind])), BOX)


@pytest.mark.parametrize("piece_bytes", [20, text.PIECE_BYTES])
@pytest.mark.parametrize("form", BOXES)
def test_every_form_gives_the_box(form, piece_bytes, monkeypatch):
    monkeypatch.setattr(text, "PIECE_BYTES", piece_bytes)
    corners = surface(BOXES[form])
    assert (len(corners), area(corners), volume(corners)) == pytest.approx((12, 22, 6))


@pytest.mark.parametrize(("data", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_a_refusal_names_its_cause(data, cause):
    with pytest.raises(InvalidInputError, match=f"^file: .*{cause}"):
        scene_of(data)


@pytest.mark.parametrize("data", [*TEXTS.values(), binary_stl()], ids=[*TEXTS, "binary stl"])
def test_triangles_are_limited(data):
    assert len(scene_of(data, max_triangles=12).parts) == 1
    with pytest.raises(LimitError, match="max_triangles"):
        scene_of(data, max_triangles=11)


def test_objects_and_groups_are_parts_with_their_own_vertices():
    faces = b"f 1 2 3\no caf\xe9 #1\ng default\nf 1 2 4\ng lid#2\nf 1 2 5\ng b\nf 1 2 6\n"
    data = obj(faces=[]) + faces + b"g lid#2\nf 2 5 7\no empty\no b\nf 1 2 8\n"
    scene = scene_of(data)
    assert [part.name for part in scene.parts] == [None, "café", "lid#2", "b", "b"]
    assert [len(vertices) for vertices, _ in scene.meshes] == [3, 3, 4, 3, 3]
    with pytest.raises(LimitError, match="max_objects"):
        scene_of(data, max_objects=4)


@pytest.mark.parametrize("form", ["g", ".6f", ".17g", ".30e", ".0f", "+.3E"])
def test_numbers_are_read_to_the_last_bit(form):
    random = np.random.default_rng(0)
    spelt = [
        format(x, form) for x in random.normal(size=500) * 10.0 ** random.integers(-25, 25, 500)
    ]
    words = text.Words(" \t".join(spelt).encode(), 1)
    assert words.floats(np.arange(500)).tobytes() == np.array(list(map(float, spelt))).tobytes()


def test_solids_are_parts():
    scene = scene_of(ascii_stl("left arm") + ascii_stl("", BOX[:2]) + ascii_stl("none", []))
    assert [part.name for part in scene.parts] == ["left arm", None]
    assert [len(triangles) for _, triangles in scene.meshes] == [12, 2]


@pytest.mark.parametrize("sides", [4, 5, 6, 9, 40])
def test_concave_polygons_keep_their_area_and_winding(sides):
    random = np.random.default_rng(sides)
    for _ in range(40):
        angles = (np.arange(sides) + random.uniform(0, 0.9, sides)) * 2 * np.pi / sides
        ring = random.uniform(0.1, 1, sides) * np.exp(1j * angles)
        shoelace = (ring.conj() * np.roll(ring, -1)).imag.sum() / 2
        across, up, _ = np.linalg.qr(random.normal(size=(3, 3))).Q
        corners = surface(
            obj(np.outer(ring.real, across) + np.outer(ring.imag, up), [range(sides)])
        )
        edges = corners[:, 1:] - corners[:, :1]
        signed = np.cross(edges[:, 0], edges[:, 1]).sum(axis=0) @ np.cross(across, up) / 2
        assert (area(corners), signed) == pytest.approx((shoelace, shoelace), rel=1e-3)
