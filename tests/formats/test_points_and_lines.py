"""With a radius, a file's points and lines are read too."""

from itertools import pairwise

import DracoPy
import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from hitgrid.errors import InvalidInputError, LimitError
from hitgrid.formats import bake_scales, flatten, text
from hitgrid.limits import Limits

from .rigs import Rig
from .samples import BOX, CORNERS, QUADS, Gltf, drawn, obj, ply, scan, scene_of, spell, surface

VERTICES = obj(faces=[])
ENDS = ("property int vertex1", "property uchar red", "property int vertex2")
ENCODINGS = ["ascii", "binary_little_endian", "binary_big_endian"]


def read(data):
    """The corners of every face of a file."""
    vertices, faces = flatten(scene_of(data, has_radius=True), Limits())
    return vertices[faces]


def placed(scene, part):
    vertices, faces = scene.meshes[part.mesh]
    return (vertices @ part.matrix[:3, :3].T + part.matrix[:3, 3])[faces]


def parts(data):
    """The name of each part, and which of the box's corners its faces have."""
    scene = scene_of(data, has_radius=True)
    return [(p.name, (placed(scene, p) @ (4, 1, 1 / 3)).round().tolist()) for p in scene.parts]


def with_element(name, properties, rows):
    declared = "\n".join([f"element {name} {len(rows)}", *properties, "end_header"])
    body = "".join(f"{spell(row)}\n" for row in rows)
    return scan("ascii").replace(b"end_header", declared.encode()) + body.encode()


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_scan_keeps_its_order_and_loses_its_empty_rows(encoding):
    rows = np.insert(CORNERS, [0, 3, 3, 8], np.nan, axis=0)
    rows[4] = 1, 2, np.inf
    assert np.array_equal(read(scan(encoding, rows))[:, 0], CORNERS)
    no_faces = scan(encoding).replace(b"end_header", b"element face 0\nend_header")
    assert np.array_equal(read(no_faces)[:, 0], CORNERS)


@pytest.mark.parametrize("kind", ["ply", "glb", "obj"])
def test_a_cloud_that_trimesh_wrote(kind):
    points = np.random.default_rng(0).random((50, 3))
    data = trimesh.PointCloud(points, colors=np.full((50, 4), 200)).export(file_type=kind)
    assert np.allclose(read(data.encode() if kind == "obj" else data)[:, 0], points, atol=1e-7)


@pytest.mark.parametrize("kind", ["ply", "glb"])
def test_lines_that_trimesh_wrote(kind):
    path = trimesh.path.Path3D([trimesh.path.entities.Line([0, 5, 2, 7])], CORNERS, process=False)
    data = (trimesh.Scene(path) if kind == "glb" else path).export(file_type=kind)
    assert np.array_equal(read(data), CORNERS[[(0, 5), (5, 2), (2, 7)]])


def test_ply_lines_are_edges_or_short_faces():
    listed = ["property list uchar int vertex_indices"]
    lines = [(None, [[0, 5], [5, 2]])]
    assert parts(with_element("edge", ENDS, [(0, 9, 5), (5, 9, 2)])) == lines
    assert parts(with_element("edge", listed, [(3, 0, 5, 2)])) == lines
    faces = with_element("face", listed, [(1, 7), (2, 0, 5), (3, 1, 2, 3), (2, 5, 2)])
    assert parts(faces) == [(None, [[1, 2, 3]]), *lines, (None, [[7]])]


@pytest.mark.parametrize("piece_bytes", [20, text.PIECE_BYTES])
def test_obj_statements_are_shared_among_groups(piece_bytes, monkeypatch):
    monkeypatch.setattr(text, "PIECE_BYTES", piece_bytes)
    statements = (
        b"o a\np 2 -1\nl 1/1 2/2 \\\n 4/3\ng b\nL -3 -2#note\nf 1 2 3\nf 3 4\nl 5\n"
        b"g default\nl 8 1\no scan\nv 1 2 3 0.5 0.5 0.5\nv nan nan nan\nv 0 0 3 1 1 1\n"
    )
    assert parts(VERTICES + statements) == [
        ("b", [[0, 1, 2]]),
        ("a", [[0, 1], [1, 3], [7, 0]]),
        ("b", [[5, 6], [2, 3]]),
        ("a", [[1], [7]]),
        ("b", [[4]]),
        ("scan", [[7], [1]]),
    ]


MODES = [
    (0, None, [[corner] for corner in range(8)]),
    (0, [6, 1, 6], [[6], [1], [6]]),
    (1, None, [[0, 1], [2, 3], [4, 5], [6, 7]]),
    (1, [3, 1, 4], [[3, 1]]),
    (2, None, list(map(list, pairwise([*range(8), 0])))),
    (
        2,
        [255, 3, 1, 4, 255, 255, 7, 255, 5, 2, 6],
        [[3, 1], [1, 4], [4, 3], [5, 2], [2, 6], [6, 5]],
    ),
    (3, None, list(map(list, pairwise(range(8))))),
    (3, [3, 1, 4, 255, 5, 2, 255], [[3, 1], [1, 4], [5, 2]]),
]


@pytest.mark.parametrize(("mode", "corners", "faces"), MODES)
def test_every_gltf_mode(mode, corners, faces):
    assert parts(drawn(mode, corners).glb()) == [(None, faces)]


def test_quantized_points_are_instanced():
    document = drawn(0).instance(TRANSLATION=[(0, 0, 0), (5, 0, 0)], SCALE=[(3, 3, 3), (-3, 3, 3)])
    document.primitive["attributes"]["POSITION"] = document.accessor(
        CORNERS * 85, "u1", normalized=True
    )
    expected = np.vstack([CORNERS, CORNERS * (-1, 1, 1) + (5, 0, 0)])
    assert np.allclose(read(document.glb())[:, 0], expected)


def test_draco_points():
    stream = DracoPy.encode(CORNERS, quantization_bits=20, preserve_order=True)
    assert np.allclose(read(drawn(0).with_draco(stream).glb())[:, 0], CORNERS, atol=1e-5)


def test_a_straight_line_follows_its_skin():
    rig = Rig()
    expected = rig.expected(rig.add_figure())[0, :2]
    rig.primitive.update(mode=1, indices=rig.accessor([[0], [1]], "u1"))
    assert np.allclose(read(rig.glb()), [expected], atol=1e-5)


def test_scales_go_into_the_vertices_and_equal_ones_share_them():
    turns = Rotation.random(2, np.random.default_rng(0)).as_quat().tolist()
    scales = [(1, 1, 1), (-1, 1, 1), (50, 50, 50), (1, -2, 3), (0, 2, 0), (0, 0, 0)]
    document = drawn(3)
    document["nodes"] = [
        {"mesh": 0, "scale": scale, "rotation": turn, "translation": [1, 2, 3]}
        for scale in scales
        for turn in turns
    ]
    document["nodes"] += [{"scale": [1, 5, 1], "children": [13]}, {"mesh": 0, "rotation": turns[0]}]
    scene = scene_of(document.glb(), has_radius=True)
    baked = bake_scales(scene, Limits())
    assert [part.mesh for part in baked.parts] == [0, 0, 0, 0, 1, 1, 2, 2, 3, 4, 5]
    for before, after in zip(scene.parts, baked.parts, strict=True):
        assert np.allclose(placed(baked, after), placed(scene, before), rtol=0, atol=1e-12)
        assert np.allclose(after.matrix[:3, :3].T @ after.matrix[:3, :3], np.eye(3))
    with pytest.raises(LimitError, match="max_triangles"):
        bake_scales(scene, Limits(max_triangles=6 * 7 - 1))


def test_one_mesh_holds_points_among_lines_but_neither_among_triangles():
    assert np.array_equal(read(VERTICES + b"p 8\nl 1 2\n"), CORNERS[[(0, 1), (7, 7)]])
    assert np.array_equal(read(obj()), BOX)
    assert np.array_equal(surface(obj() + b"l 1 8\n"), BOX)
    with pytest.raises(InvalidInputError, match="import it, or leave out the radius"):
        read(obj() + b"l 1 8\n")


EIGHT = {
    "ply points": scan("binary_big_endian"),
    "ply lines": with_element("edge", ENDS, [(0, 0, 1)] * 8),
    "obj vertices": VERTICES,
    "obj lines": VERTICES + b"l 1 2 3 4 5 6 7 8 1\n",
    "gltf points": drawn(0).text(),
    "gltf lines": drawn(2).glb(),
}


@pytest.mark.parametrize("kind", EIGHT)
def test_points_and_lines_need_a_radius_and_count_as_triangles(kind):
    with pytest.raises(InvalidInputError, match="give a radius"):
        scene_of(EIGHT[kind])
    assert len(scene_of(EIGHT[kind], has_radius=True, max_triangles=8).parts) == 1
    with pytest.raises(LimitError, match="max_triangles"):
        scene_of(EIGHT[kind], has_radius=True, max_triangles=7)


REFUSED = [
    (scan("ascii", CORNERS * np.nan), "no triangles, lines or points"),
    (scan("ascii", CORNERS * 1e13), "1e12"),
    (scan("binary_little_endian")[:-1], "cut short"),
    (with_element("edge", ENDS, [(0, 0, 8)]), "a line uses vertex 8"),
    (with_element("edge", ENDS, [(0, 0, 1.5)]), "not a whole number"),
    (ply("ascii", QUADS), "no 'vertex1'"),
    (VERTICES + b"p 9\n", "a point uses vertex 9"),
    (VERTICES + b"l 0 1\n", "names no vertex"),
    (VERTICES + b"l 1 2\nl 3", "ends within a line"),
    (VERTICES + b"v nan 0 0\nl 1 9\n", "not finite"),
    (VERTICES + b"curv 0 1 1 2 3 4\n", "free-form curve"),
    (drawn(0, [8]).glb(), "a point uses vertex 8"),
    (drawn(1).with_draco().glb(), "lines in a Draco stream"),
    (Gltf(nodes=[{}]).glb(), "holds no triangles"),
]


@pytest.mark.parametrize(("data", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_a_refusal_names_its_cause(data, cause):
    with pytest.raises(InvalidInputError, match=f"^file: .*{cause}"):
        read(data)
