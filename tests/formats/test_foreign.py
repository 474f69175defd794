"""A file of a format that is not read is named, with the command that converts it."""

import os
import subprocess
import sys

import numpy as np
import pytest
from manual import ROOT

import hitgrid
from hitgrid.errors import InvalidInputError

from .samples import BOX, CORNERS, binary_stl, obj, scene_of, surface

POINTS = CORNERS.astype("<f4").tobytes()
PCD_BODIES = {
    "ascii": b"0 0 0\n" * 8,
    "binary": POINTS,
    "binary_compressed": b"\x63\0\0\0\x60\0\0\0" + (b"\x1f" + bytes(32)) * 3,
}
PCD_OPENINGS = {
    "comment": "# .PCD v0.7\nVERSION 0.7\n",
    "version": "VERSION .7\n",
    "fields": "",
    "other comments": "# a scan\n\nVERSION 0.7\n# of a box\n",
}


def pcd(opening, layout):
    header = "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH 8\nHEIGHT 1\nPOINTS 8\n"
    return f"{opening}{header}DATA {layout}\n".encode() + PCD_BODIES[layout]


def exchange_file(schema, name="box"):
    header = f"ISO-10303-21;\nHEADER;\nFILE_NAME('{name}');\nFILE_SCHEMA (( '{schema}' ));\n"
    return f"{header}ENDSEC;\nDATA;\nENDSEC;\nEND-ISO-10303-21;\n".encode()


ADVICE = {
    "PCD": "pcl_poisson_reconstruction normals.pcd mesh.vtk",
    "IFC": "IfcConvert model.ifc model.glb",
    "STEP": "gmsh model.step -2 -o model.stl",
    "FBX": "assimp export model.fbx model.glb",
    "DAE": "assimp export model.dae model.glb",
}
TEXTS = {
    "PCD": pcd(PCD_OPENINGS["comment"], "ascii"),
    "IFC": b"/* a house */\n" + exchange_file("IFC4"),
    "STEP": exchange_file("AUTOMOTIVE_DESIGN", name="IFC"),
    "FBX": b"; FBX 7.4.0 project file\nFBXHeaderExtension:  {\n}\n",
    "DAE": b'<?xml version="1.0"?>\n<!-- a > b -->\n<COLLADA version="1.4.1">\n</COLLADA>\n',
}


def assert_named(message, kind):
    assert kind in message.partition(", not glTF")[0]
    assert ADVICE[kind] in message


def refusal_of(data):
    with pytest.raises(InvalidInputError) as caught:
        scene_of(data)
    return caught.value.detail


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("kind", TEXTS)
def test_a_text_is_named_however_it_was_saved(kind, line_end, encoding):
    for lead in ("", " \n"):
        text = (lead + TEXTS[kind].decode()).replace("\n", line_end)
        assert_named(refusal_of(text.encode(encoding)), kind)


@pytest.mark.parametrize("layout", PCD_BODIES)
@pytest.mark.parametrize("opening", PCD_OPENINGS)
def test_every_form_of_pcd_is_named(opening, layout):
    assert_named(refusal_of(pcd(PCD_OPENINGS[opening], layout)), "PCD")


@pytest.mark.parametrize(
    "data", [b"Kaydara FBX Binary  \0\x1a\0" + bytes(200), b"; mine\nFBXHeaderExtension: {\n"]
)
def test_fbx_is_named_without_its_usual_comment(data):
    assert_named(refusal_of(data), "FBX")


def test_other_xml_is_not_taken_for_collada():
    assert "it is XML or HTML" in refusal_of(b"<html><p>Export as <COLLADA></p></html>")


@pytest.mark.parametrize(
    "data", [b"# .PCD v0.7\n# FIELDS x y z\n" + obj(), binary_stl(b"ISO-10303-21; as STL")]
)
def test_a_mesh_that_mentions_its_source_is_read(data):
    assert np.array_equal(surface(data), BOX)


@pytest.mark.parametrize("kind", TEXTS)
def test_the_advice_reaches_the_library_and_http_and_is_in_the_manual(kind, room):
    with pytest.raises(InvalidInputError) as caught:
        hitgrid.World().import_file(TEXTS[kind])
    assert_named(caught.value.detail, kind)
    for method, route in (("POST", "/import"), ("PUT", "/meshes/model")):
        reply = room.send(method, route, content=TEXTS[kind])
        assert (reply.status_code, reply.json()["detail"]) == (422, caught.value.detail)
    command = caught.value.detail.rpartition(": ")[2]
    assert f"`{command}`" in (ROOT / "docs" / "files.md").read_text("utf-8")


@pytest.mark.parametrize("command", ["collide", "load"])
def test_the_advice_reaches_the_command_line(command, server, room, tmp_path):
    (tmp_path / "scan.pcd").write_bytes(pcd("", "binary"))
    options = ["--url", server.url, "--world", room.name] if command == "load" else []
    finished = subprocess.run(
        [sys.executable, "-m", "hitgrid", command, "scan.pcd", *options],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT / "service"), "no_proxy": "127.0.0.1"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert finished.returncode == 1
    assert finished.stderr.startswith("hitgrid: scan.pcd: it is a PCD")
    assert_named(finished.stderr, "PCD")


@pytest.mark.parametrize(("signature", "name"), [(b"LASF", "LAS"), (b"ASTM-E57", "E57")])
def test_a_scan_is_named(signature, name):
    with pytest.raises(InvalidInputError, match=f"{name}.*binary PLY"):
        hitgrid.World().import_file(signature + bytes(400), radius=0.1)
