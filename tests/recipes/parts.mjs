// Prints what the client's helpers make of each engine's own lines, points, planes and drags.
import BABYLON from "babylonjs";
import { fromBabylon, fromThree } from "hitgrid";
import * as THREE from "three";
import { Line2 } from "three/addons/lines/Line2.js";

BABYLON.Logger.LogLevels = BABYLON.Logger.NoneLogLevel;
const corners = [
  [0, 0, 0],
  [1, 0, 0],
  [1, 2, 0],
  [1, 2, 3],
  [-4, 2, 3],
];
const thick = { radius: 0.25 };
const canvas = { getBoundingClientRect: () => ({ x: 30, y: 70, width: 640, height: 400 }) };
const drag = [
  [30, 70],
  [130, 70],
  [80, 170],
].map(([clientX, clientY]) => ({ clientX, clientY }));

const geometry = new THREE.BufferGeometry().setFromPoints(
  corners.map((at) => new THREE.Vector3(...at)),
);
const indexed = geometry.clone().setIndex([4, 0, 2]);

const engine = Object.assign(new BABYLON.NullEngine(), {
  getInputElementClientRect: canvas.getBoundingClientRect,
});
const scene = new BABYLON.Scene(engine);
new BABYLON.FreeCamera("camera", BABYLON.Vector3.Zero(), scene);
scene.clipPlane = new BABYLON.Plane(0, 1, 0, -2);
scene.clipPlane6 = new BABYLON.Plane(1, 0, 0, 3);
const material = (settings) =>
  Object.assign(new BABYLON.StandardMaterial("material", scene), settings);
const { CreateBox, CreateLines, CreateLineSystem } = BABYLON.MeshBuilder;
const points = corners.map((at) => new BABYLON.Vector3(...at));
const system = new BABYLON.PointsCloudSystem("cloud", 1, scene);
system.addPoints(points.length, (particle, at) => (particle.position = points[at]));

/** As Babylon.js loads the lines of a glTF file. */
function drawnAs(mode) {
  const mesh = new BABYLON.Mesh(mode, scene).setVerticesData("position", corners.flat());
  return Object.assign(mesh, { material: material({ fillMode: BABYLON.Material[mode] }) });
}

function refusal(call) {
  try {
    call();
  } catch ({ name }) {
    return name;
  }
}

const each = (names, make) => Object.fromEntries(names.map((name) => [name, make(name)]));
const parts = {
  corners,
  lines: {
    ...each(["Line", "LineLoop", "LineSegments"], (kind) =>
      fromThree.lines(new THREE[kind](geometry), thick),
    ),
    "an indexed LineLoop": fromThree.lines(new THREE.LineLoop(indexed), thick),
    CreateLines: fromBabylon.lines(CreateLines("one", { points }, scene), thick),
    CreateLineSystem: fromBabylon.lines(
      CreateLineSystem("two", { lines: [points.slice(0, 2), points.slice(2)] }, scene),
      thick,
    ),
    ...each(["LineListDrawMode", "LineLoopDrawMode", "LineStripDrawMode"], (mode) =>
      fromBabylon.lines(drawnAs(mode), thick),
    ),
  },
  clouds: {
    Points: fromThree.cloud(new THREE.Points(geometry)),
    "indexed Points": fromThree.cloud(new THREE.Points(indexed), thick),
    PointsCloudSystem: fromBabylon.cloud(await system.buildMeshAsync()),
  },
  refusals: [
    () => fromThree.lines(new Line2()),
    () =>
      fromThree.cloud(
        new THREE.Points(geometry.clone().setAttribute("position", new THREE.GLBufferAttribute())),
      ),
    () => fromBabylon.lines(CreateBox("box", {}, scene)),
  ].map(refusal),
  planes: {
    three: fromThree.clipping([new THREE.Plane(new THREE.Vector3(0, 1, 0), -2)]).clip_planes,
    "three, with none": fromThree.clipping(new THREE.Material().clippingPlanes).clip_planes,
    "a scene": fromBabylon.clipping(scene).clip_planes,
    "a scene and a material": fromBabylon.clipping(
      scene,
      material({ clipPlane: new BABYLON.Plane(0, 0, -1, 4) }),
    ).clip_planes,
  },
  lassos: {
    three: fromThree.lasso(new THREE.PerspectiveCamera(), canvas, drag).polygon,
    "Babylon.js": fromBabylon.lasso(scene, drag).polygon,
  },
};
console.log(JSON.stringify(parts, (_, value) => (ArrayBuffer.isView(value) ? [...value] : value)));
