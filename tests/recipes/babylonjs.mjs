// Clicks on a Babylon.js scene. Prints its objects, and each click's recipe body and own hit.
import { engine, recipe, boxes, spots, report } from "./harness.mjs";

const BABYLON = engine("babylonjs");
const { Vector3 } = BABYLON;
const pickBody = await recipe({}, "fromBabylon");
BABYLON.Logger.LogLevels = BABYLON.Logger.NoneLogLevel;

const setups = {
  perspective: {},
  orthographic: { camera: { mode: 1, orthoLeft: -9, orthoRight: 7, orthoTop: 5, orthoBottom: -5 } },
  "right-handed": { scene: { useRightHandedSystem: true } },
  "part of the canvas": { camera: { viewport: new BABYLON.Viewport(0.2, 0.1, 0.7, 0.6) } },
  "dense pixels": { engine: { getHardwareScalingLevel: () => 0.5 } },
  WebGPU: { engine: { isNDCHalfZRange: true } },
  "reversed depth": { engine: { useReverseDepthBuffer: true } },
  "both of those": { engine: { isNDCHalfZRange: true, useReverseDepthBuffer: true } },
};

function build(setup) {
  const renderer = new BABYLON.NullEngine({ renderWidth: 1280, renderHeight: 800 });
  const scene = Object.assign(new BABYLON.Scene(Object.assign(renderer, setup.engine)), setup.scene);
  const camera = new BABYLON.FreeCamera("camera", new Vector3(4, 6, 19), scene);
  Object.assign(camera, { minZ: 16, maxZ: 24 }, setup.camera).setTarget(Vector3.Zero());
  for (const { position, angles, scale } of boxes) {
    const mesh = BABYLON.MeshBuilder.CreateBox("box", { size: 2 }, scene);
    mesh.position.set(...position);
    mesh.rotation.set(...angles);
    mesh.scaling.set(...scale);
    mesh.computeWorldMatrix(true);
  }
  return scene;
}

function clicks(scene) {
  const camera = scene.activeCamera;
  const { x, y, width, height } = camera.viewport;
  const toCss = scene.getEngine().getHardwareScalingLevel();
  return spots.map(([across, up]) => {
    scene.pointerX = (x + across * width) * 1280 * toCss;
    scene.pointerY = (1 - y - up * height) * 800 * toCss;
    const body = pickBody(scene);
    const ray = scene.createPickingRay(scene.pointerX, scene.pointerY, null, camera);
    ray.epsilon = 0; // or it hits a little way past a triangle's edge
    const { hit, pickedMesh, pickedPoint } = scene.pickWithRay(ray);
    // The ray starts on the near plane, but does not end on the far one.
    const depth = hit && Math.abs(Vector3.TransformCoordinates(pickedPoint, camera.getViewMatrix()).z);
    if (!hit || depth > camera.maxZ) return { body };
    return { body, id: scene.meshes.indexOf(pickedMesh), point: pickedPoint.asArray() };
  });
}

report(
  build({}).meshes.map((mesh) => Array.from(mesh.computeWorldMatrix(true).m)),
  Object.entries(setups).map(([name, setup]) => [name, clicks(build(setup))]),
);
