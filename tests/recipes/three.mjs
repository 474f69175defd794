// Clicks on a three.js scene. Prints its objects, and each click's recipe body and own hit.
import { engine, recipe, boxes, spots, report } from "./harness.mjs";

const THREE = engine("three");
const pickBody = await recipe({ THREE }, "fromThree");
const area = { x: 30, y: 70, width: 640, height: 400 };
const canvas = { width: 1280, height: 800, getBoundingClientRect: () => area };

const meshes = boxes.map(({ position, angles, scale }) => {
  const mesh = new THREE.Mesh(new THREE.BoxGeometry(2, 2, 2));
  mesh.position.set(...position);
  mesh.rotation.set(...angles);
  mesh.scale.set(...scale);
  mesh.updateMatrixWorld();
  return mesh;
});

const perspective = () => new THREE.PerspectiveCamera(50, 1.6, 16, 24);
const cameras = {
  perspective: perspective(),
  orthographic: new THREE.OrthographicCamera(-9, 7, 5, -5, 16, 24),
  "zoomed and shifted": Object.assign(perspective(), { zoom: 1.5, filmOffset: 3 }),
  WebGPU: Object.assign(perspective(), { coordinateSystem: THREE.WebGPUCoordinateSystem }),
  "reversed depth": Object.assign(perspective(), { _reversedDepth: true }), // as a renderer does
};

function clicks(camera) {
  const rig = new THREE.Group().add(camera);
  camera.position.set(4, 6, 19);
  camera.lookAt(0, 0, 0);
  camera.updateProjectionMatrix();
  rig.rotation.y = 0.7;
  return spots.map(([across, down]) => {
    const event = { clientX: area.x + across * area.width, clientY: area.y + down * area.height };
    const body = pickBody(camera, canvas, event);
    const raycaster = new THREE.Raycaster();
    raycaster.setFromCamera({ x: 2 * across - 1, y: 1 - 2 * down }, camera);
    // A Raycaster knows nothing of the near and far planes.
    const hit = raycaster.intersectObjects(meshes).find(({ point }) => {
      const depth = -camera.worldToLocal(point.clone()).z;
      return camera.near <= depth && depth <= camera.far;
    });
    return { body, id: hit && meshes.indexOf(hit.object), point: hit?.point.toArray() };
  });
}

report(
  meshes.map((mesh) => mesh.matrixWorld.toArray()),
  Object.entries(cameras).map(([name, camera]) => [name, clicks(camera)]),
);
