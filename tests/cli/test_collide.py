"""`hitgrid collide`, on boxes of 1 x 2 x 3 whose gaps are known."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from formats.samples import BOX, Gltf, ascii_stl, binary_stl

import hitgrid

HOSTILE = "[bold]x[/] \x1b]0;title\x07\n\x9b2J\u202e:smile:"


def row(**places):
    return Gltf(nodes=[{"mesh": 0, "name": k, "translation": [x, 0, 0]} for k, x in places.items()])


@pytest.fixture
def pairs(run):
    def found(*words):
        status, out, err = run("collide", "--json", *words)
        assert (status, err) == (0, "")
        return json.loads(out)["pairs"]

    Path("car.glb").write_bytes(row(door=0, frame=1, wheel=2.25).glb())
    return found


def test_touching_parts_are_listed_and_a_margin_adds_near_ones(run, pairs):
    assert pairs("car.glb") == pairs("car.glb", "--margin", "0.24") == [["door", "frame"]]
    assert run("collide", "car.glb").out == "part  touches\ndoor  frame\n\n1 pair among 3 parts\n"
    assert run("collide", "car.glb", "--margin", "0.25").out.splitlines() == [
        "part   is near  gap",
        "door   frame    0",
        "frame  wheel    0.25",
        "",
        "2 pairs among 3 parts",
    ]


def test_a_volume_stands_for_each_part(pairs):
    assert pairs("car.glb", "--volume", "aabb") == [["door", "frame"]]
    assert len(pairs("car.glb", "--volume", "sphere")) == 3  # each is 3.74 across


def test_parts_of_several_files_bear_their_paths(pairs):
    deep = Path("d" * 150, "car.glb")
    deep.parent.mkdir()
    deep.write_bytes(ascii_stl("door", BOX / 10 + [2.5, 1, 1]))  # wholly inside the wheel
    across = ["car.glb:wheel", f"{deep}:door"]
    assert pairs("car.glb", str(deep)) == [["car.glb:door", "car.glb:frame"], across]
    assert pairs("car.glb", str(deep), "--between-files") == [across]
    assert pairs(str(deep), "car.glb", "--between-files") == [across[::-1]]


@pytest.mark.usefixtures("pairs")
def test_check_tells_pairs_from_none_and_from_errors(run):
    Path("one.stl").write_bytes(binary_stl(b"{ not JSON"))
    assert run("collide", "one.stl", "--check") == (0, "0 pairs among 1 part\n", "")
    assert run("collide", "car.glb", "--check").status == 3
    assert run("collide", "none.glb", "--check").status == 1
    assert run("collide", "car.glb", "--check", "--volume", "cube").status == 2


@pytest.mark.usefixtures("pairs")
@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["no\x1b\nne.obj"], r"no\x1b\nne.obj: No such file"),
        (["."], ".: "),
        (["car.glb", "notes.txt"], "notes.txt: it is not glTF, GLB, OBJ, STL or PLY"),
        (["car.glb", "./car.glb"], "car.glb: is named twice"),
        (["car.glb", "--between-files"], "--between-files: needs at least two files"),
        (["car.glb", "--margin", "-1"], "--margin: must be from 0"),
        (["car.glb", "--margin", "nan"], "--margin: must be from 0"),
    ],
)
def test_an_error_is_one_line_that_names_its_cause(run, words, message):
    Path("notes.txt").write_text("hello")
    status, out, err = run("collide", *words)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert err.startswith(f"hitgrid: {message}")


@pytest.mark.usefixtures("pairs")
def test_the_variable_that_a_limit_names_sets_it(run, monkeypatch):
    monkeypatch.setenv("HITGRID_MAX_TRIANGLES", "11")
    assert "car.glb: 12 is past the limit of 11" in run("collide", "car.glb").err


def test_names_stay_text(run, pairs):
    Path("odd.glb").write_bytes(row(**{HOSTILE: 0, "車": 1}).glb())
    assert pairs("odd.glb") == [[HOSTILE, "車"]]
    line = run("collide", "odd.glb").out.splitlines()[1]
    assert line == r"[bold]x[/] \x1b]0;title\x07\n\x9b2J\u202e:smile:  車"


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
def test_progress_goes_to_a_terminal_and_the_table_to_a_pipe_of_any_encoding(tmp_path):
    path = tmp_path / "[red]\x1b[5m.glb"
    path.write_bytes(row(a=0, 車=1).glb())
    ours, theirs = os.openpty()
    variables = {"TERM": "xterm", "PYTHONIOENCODING": "ascii", "COLUMNS": "100"}
    variables["PYTHONPATH"] = str(Path(hitgrid.__file__).parents[1])
    command = [sys.executable, "-m", "hitgrid", "collide", path]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=theirs, env=os.environ | variables
    ) as process:
        os.close(theirs)
        drawn = b""
        with suppress(OSError):  # how Linux reports the end
            while chunk := os.read(ours, 4096):
                drawn += chunk
        os.close(ours)
        assert process.stdout.read().splitlines()[1] == rb"a     \u8eca"
    assert rb"Reading [red]\x1b[5m.glb" in drawn
    assert b"Colliding 2 parts" in drawn


@pytest.mark.parametrize(
    ("uri", "stored"),
    [
        ("car.bin", "car.bin"),
        ("my%20data/Tür.BIN", "my data/Tür.BIN"),
        (".\\data\\car.bin", "data/car.bin"),
        ("100%25.bin", "100%25.bin"),
    ],
)
def test_a_gltf_reads_its_side_buffer(pairs, uri, stored):
    model, side = row(a=0, b=1), Path("model", stored)
    side.parent.mkdir(parents=True)
    side.write_bytes(model.binary)
    document = json.loads(model.text(uri))
    fallback = {"EXT_meshopt_compression": {"fallback": True}}
    document["buffers"].append({"byteLength": 4, "uri": "unshipped.bin", "extensions": fallback})
    Path("model/car.gltf").write_text(json.dumps(document), "utf-16")
    assert pairs("model/car.gltf") == [["a", "b"]]


@pytest.mark.parametrize(
    ("uri", "message"),
    [
        *((uri, "only a .bin") for uri in ("../out.bin", "%2e%2e/out.bin", "notes")),
        *((uri, "only a .bin") for uri in ("{here}/out.bin", "file://{here}/out.bin")),
        *((uri, "is missing") for uri in ("none.bin", "nul%00.bin", "x" * 300 + ".bin")),
    ],
)
def test_a_gltf_opens_nothing_else(run, tmp_path, uri, message):
    model = row(a=0, b=1)
    Path("model").mkdir()
    for readable in ("out.bin", "model/notes"):
        Path(readable).write_bytes(model.binary)
    Path("model/car.gltf").write_bytes(model.text(uri.format(here=tmp_path)))
    status, _, err = run("collide", "model/car.gltf")
    assert status == 1
    assert err.startswith("hitgrid: model/car.gltf: ")
    assert message in err


@pytest.mark.skipif(sys.platform == "win32", reason="making a link needs a privilege")
def test_a_gltf_follows_no_link_out_of_its_folder(run):
    model = row(a=0, b=1)
    Path("model").mkdir()
    Path("out.bin").write_bytes(model.binary)
    Path("model/link.bin").symlink_to("../out.bin")
    Path("model/car.gltf").write_bytes(model.text("link.bin"))
    status, _, err = run("collide", "model/car.gltf")
    assert status == 1
    assert err.startswith("hitgrid: model/car.gltf: ")
    assert "only a .bin" in err


def test_a_tolerance_lists_clashes_deepest_first(run):
    Path("row.glb").write_bytes(row(a=0, b=0.9, c=1.9, d=2.6).glb())
    status, out, _ = run("collide", "row.glb", "--tolerance", "0.01", "--check")
    header, *rows, _, total = out.splitlines()
    assert (status, total) == (3, "2 clashes among 4 parts")
    assert header.split() == ["part", "clashes", "with", "depth", "x", "y", "z"]
    found = json.loads(run("collide", "row.glb", "--tolerance", "0.01", "--json").out)
    assert found["pairs"] == [line.split()[:2] for line in rows] == [["c", "d"], ["a", "b"]]
    assert found["clashes"]["depths"] == pytest.approx([0.3, 0.1], rel=0.02)
    for line, depth, point in zip(rows, *found["clashes"].values(), strict=True):
        assert list(map(float, line.split()[2:])) == pytest.approx([depth, *point], abs=1e-3)
    assert run("collide", "row.glb", "--tolerance", "0.4", "--check")[:2] == (
        0,
        "0 clashes among 4 parts\n",
    )


def test_a_tolerance_welds_unless_told_not_to(pairs):
    cracked = BOX.astype(float)
    cracked[0] += 2e-7
    Path("cracked.stl").write_bytes(ascii_stl("case", cracked) + ascii_stl("pea", BOX / 10 + 0.4))
    inside = [["case", "pea"]]
    assert pairs("cracked.stl", "--tolerance", "0.01") == pairs("cracked.stl", "--weld") == inside
    assert pairs("cracked.stl", "--tolerance", "0.01", "--no-weld") == pairs("cracked.stl") == []


def test_open_parts_clash_with_no_depth_and_come_last(run):
    flat, standing = [[[-1, -1, 0], [1, -1, 0], [0, 1, 0]]], [[[0, -1, -1], [0, -1, 1], [0, 1, 0]]]
    parts = (
        ascii_stl("a", flat),
        ascii_stl("b", standing),
        ascii_stl("c", BOX + 5),
        ascii_stl("d", BOX + 5),
    )
    Path("open.stl").write_bytes(b"".join(parts))
    lines = run("collide", "open.stl", "--tolerance", "0.01").out.splitlines()
    assert [line.split()[:3] for line in lines[1:3]] == [["c", "d", "0.5"], ["a", "b", "-"]]
    found = json.loads(run("collide", "open.stl", "--tolerance", "0.01", "--json").out)
    assert found["clashes"]["depths"][1] is None


@pytest.mark.usefixtures("pairs")
@pytest.mark.parametrize("words", ["0", "-1", "nan", "inf", "0.1 --margin 1"])
def test_a_bad_tolerance_is_named(run, words):
    status, out, err = run("collide", "car.glb", "--tolerance", *words.split())
    assert (status, out) == (1, "")
    assert "--tolerance" in err
