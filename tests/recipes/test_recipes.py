"""The manual's JavaScript recipes and the client's helpers, against each engine's own picking."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from manual import ROOT, blocks

import hitgrid

PACKAGE = ROOT / "examples" / "package.json"
THREE, BABYLON = blocks(ROOT / "docs" / "picking.md", "js").values()
CUBE = {"type": "box", "half_extents": [1, 1, 1]}
BABYLON_CUBES = """
const { Logger, MeshBuilder, NullEngine, Scene } = require("babylonjs");
Logger.LogLevels = Logger.NoneLogLevel;
console.log(JSON.stringify([false, true].map((useRightHandedSystem) => {
  const scene = Object.assign(new Scene(new NullEngine()), { useRightHandedSystem });
  const cube = MeshBuilder.CreateBox("cube", { size: 2 }, scene);
  return [Array.from(cube.getVerticesData("position")), Array.from(cube.getIndices())];
})));
"""
THREE_SOLIDS = """
import * as THREE from "three";
console.log(JSON.stringify(["Sphere", "Cylinder", "Cone", "Capsule", "Torus"].map((kind) => {
  const { attributes, index } = new THREE[`${kind}Geometry`]();
  return [kind, Array.from(attributes.position.array), Array.from(index.array)];
})));
"""
CLIENT_MESHES = """
import BABYLON from "babylonjs";
import { fromBabylon, fromThree } from "hitgrid";
import * as THREE from "three";
BABYLON.Logger.LogLevels = BABYLON.Logger.NoneLogLevel;
const scene = new BABYLON.Scene(new BABYLON.NullEngine());
const cube = () => BABYLON.MeshBuilder.CreateBox("cube", { size: 2 }, scene);
const padded = new THREE.BoxGeometry(2, 2, 2);
const rows = Array.from(padded.attributes.position.array, (x, at) => (at % 3 ? [x] : [0, x]));
const quantized = new THREE.InterleavedBuffer(Int8Array.from(rows.flat(), (x) => 127 * x), 4);
padded.setAttribute("position", new THREE.InterleavedBufferAttribute(quantized, 3, 1, true));
console.log(JSON.stringify([
  fromThree.mesh(new THREE.SphereGeometry()),
  fromThree.mesh(new THREE.BoxGeometry(2, 2, 2).toNonIndexed()),
  fromThree.mesh(padded),
  fromBabylon.mesh(cube()),
  fromBabylon.mesh(cube().geometry),
  fromBabylon.mesh(cube().convertToUnIndexedMesh()),
  fromBabylon.mesh(cube().flipFaces(), { clockwise: false }),
], (_, value) => (ArrayBuffer.isView(value) ? [...value] : value)));
"""


def need(engine):
    if not (shutil.which("node") and (PACKAGE.with_name("node_modules") / engine).is_dir()):
        pytest.skip("needs Node.js, and `npm install --prefix examples`")


def printed_by(module):
    """The JSON that a module prints, with the examples' packages to import."""
    command = ["node", "--input-type=module", "-e", module]
    return json.loads(subprocess.check_output(command, cwd=PACKAGE.parent))


def click_in(engine, recipe):
    """The engine's matrices for some random boxes, and the clicks in each of its views."""
    random = np.random.default_rng(7)
    boxes = [
        {
            "position": random.uniform(-7, 7, 3).tolist(),
            "angles": random.uniform(-3, 3, 3).tolist(),
            "scale": random.uniform(0.5, 1.5, 3).tolist(),
        }
        for _ in range(80)
    ]
    spots = random.uniform(0, 1, (200, 2)).tolist()
    given = {"package": str(PACKAGE), "recipe": recipe, "boxes": boxes, "spots": spots}
    script = Path(__file__).with_name(f"{engine}.mjs")
    printed = subprocess.check_output(
        ["node", script], input=json.dumps(given), text=True, timeout=120
    )
    return json.loads(printed)


# The near plane cuts some boxes. three.js culls their inner faces, and Babylon.js does not.
@pytest.mark.parametrize("by_client", [False, True], ids=["manual", "client"])
@pytest.mark.parametrize(
    ("engine", "recipe", "inside"),
    [("three", THREE, "skip"), ("babylonjs", BABYLON, "exit")],
    ids=["three", "babylonjs"],
)
def test_a_recipe_picks_what_the_engine_does(engine, recipe, inside, by_client):
    need("hitgrid/dist" if by_client else engine)
    scene = click_in(engine, None if by_client else recipe)
    world = hitgrid.World()
    boxes = enumerate(scene["matrices"])
    world.update(upsert=[{"id": row, "shape": CUBE, "matrix": matrix} for row, matrix in boxes])
    assert scene["views"]
    for view, clicks in scene["views"].items():
        picks = [world.pick(**click["body"], inside=inside) for click in clicks]
        assert [pick.id for pick in picks] == [click.get("id") for click in clicks], view
        points = [pick.point for pick in picks if pick.point]
        assert 40 < len(points) < 180, view
        own_points = [click["point"] for click in clicks if "point" in click]
        np.testing.assert_allclose(points, own_points, atol=1e-3, err_msg=view)


def test_the_solids_of_three_are_closed_once_welded():
    need("three")
    for kind, *arrays in printed_by(THREE_SOLIDS):
        vertices, triangles = (np.reshape(numbers, (-1, 3)) for numbers in arrays)
        world = hitgrid.World()
        assert not world.put_mesh("solid", vertices=vertices, triangles=triangles).closed, kind
        assert world.put_mesh("solid", vertices=vertices, triangles=triangles, weld=True).closed
        world.update(upsert=[{"id": 1, "shape": {"type": "mesh", "mesh": "solid"}}])
        assert world.nearest(point=[float(kind == "Torus"), 0, 0]).hits[0].distance == 0


def test_babylons_triangles_must_be_reversed_for_backfaces_false():
    need("babylonjs")
    printed = subprocess.check_output(["node", "-e", BABYLON_CUBES], cwd=PACKAGE.parent)
    left_handed, right_handed = json.loads(printed)
    for cube in (left_handed, right_handed):
        vertices, triangles = (np.reshape(numbers, (-1, 3)) for numbers in cube)
        for indices, distance in [(triangles, 6), (triangles[:, ::-1], 4)]:
            world = hitgrid.World()
            world.put_mesh("cube", vertices=vertices, triangles=indices, weld=True)
            world.update(upsert=[{"id": 1, "shape": {"type": "mesh", "mesh": "cube"}}])
            hits = world.raycast(origins=[[0.1, 0.2, -5]], directions=[[0, 0, 1]], backfaces=False)
            assert hits.distances[0] == pytest.approx(distance)


def test_the_clients_meshes_are_closed_and_face_outwards():
    need("hitgrid/dist")
    meshes = printed_by(CLIENT_MESHES)
    assert len(meshes) == 7
    for row, mesh in enumerate(meshes):
        columns = {name: np.reshape(mesh[name], (-1, 3)) for name in ("vertices", "triangles")}
        world = hitgrid.World()
        assert world.put_mesh("solid", **mesh | columns).closed, row
        world.update(upsert=[{"id": 1, "shape": {"type": "mesh", "mesh": "solid"}}])
        hits = world.raycast(origins=[[0.01, 0.02, -5]], directions=[[0, 0, 1]], backfaces=False)
        assert hits.distances[0] == pytest.approx(4, abs=0.01), row


@pytest.fixture(scope="module")
def parts():
    need("hitgrid/dist")
    return printed_by(Path(__file__).with_name("parts.mjs").read_text())


def test_the_clients_lines_join_what_the_engines_join(parts):
    strip, pairs = [[0, 1], [1, 2], [2, 3], [3, 4]], [[0, 1], [2, 3]]
    expected = {
        "Line": strip,
        "LineLoop": [*strip, [4, 0]],
        "LineSegments": pairs,
        "an indexed LineLoop": [[4, 0], [0, 2], [2, 4]],
        "CreateLines": strip,
        "CreateLineSystem": [[0, 1], [2, 3], [3, 4]],
        "LineListDrawMode": pairs,
        "LineLoopDrawMode": [*strip, [4, 0]],
        "LineStripDrawMode": strip,
    }
    vertices = np.ravel(parts["corners"]).tolist()
    assert parts["lines"] == {
        name: {"vertices": vertices, "segments": np.ravel(ends).tolist(), "radius": 0.25}
        for name, ends in expected.items()
    }


def test_the_clients_clouds_have_the_points_that_are_drawn(parts):
    corners = np.array(parts["corners"])
    assert parts["clouds"] == {
        "Points": {"vertices": corners.ravel().tolist(), "radius": 0},
        "indexed Points": {"vertices": corners[[4, 0, 2]].ravel().tolist(), "radius": 0.25},
        "PointsCloudSystem": {"vertices": corners.ravel().tolist(), "radius": 0},
    }


def test_the_client_refuses_what_it_would_misread(parts):
    assert parts["refusals"] == ["InvalidInputError"] * 3


def test_the_clients_planes_have_each_engines_sign(parts):
    assert parts["planes"] == {
        "three": [[0, 1, 0, -2]],
        "three, with none": [],
        "a scene": [[0, -1, 0, 2], [-1, 0, 0, -3]],
        "a scene and a material": [[0, 0, 1, -4], [-1, 0, 0, -3]],
    }


def test_the_clients_lassos_are_in_the_pixels_of_their_views(parts):
    assert parts["lassos"] == {
        "three": [[30, 70], [130, 70], [80, 170]],
        "Babylon.js": [[0, 0], [100, 0], [50, 100]],
    }
