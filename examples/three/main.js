// Draws the scene, and marks what hitgrid finds under each click. ../README.md says how to run it.
import { Client, fromThree, NoReplyError } from "hitgrid";
import * as THREE from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { camera, meshes, scene } from "./scene.js";

const canvas = document.querySelector("canvas");
const output = document.querySelector("output");
const port = Number(new URLSearchParams(location.search).get("port") ?? 8000);
const world = new Client(`http://127.0.0.1:${port}`).world("three");

const renderer = new THREE.WebGLRenderer({ canvas, antialias: true });
const draw = () => renderer.render(scene, camera);
new OrbitControls(camera, canvas).addEventListener("change", draw);
new ResizeObserver(() => {
  renderer.setPixelRatio(devicePixelRatio);
  renderer.setSize(canvas.clientWidth, canvas.clientHeight, false);
  camera.aspect = canvas.clientWidth / canvas.clientHeight;
  camera.updateProjectionMatrix();
  draw();
}).observe(canvas);

const marker = new THREE.Mesh(new THREE.SphereGeometry(0.08), new THREE.MeshBasicMaterial());
marker.visible = false;
scene.add(marker);

/** Make an object of each mesh, with its name as the id. Shared geometry is sent once. */
async function upload() {
  for (const geometry of new Set(meshes.map((mesh) => mesh.geometry))) {
    await world.putMesh({ name: `geometry-${geometry.id}`, ...fromThree.mesh(geometry) });
  }
  scene.updateMatrixWorld();
  await world.update({
    upsert: meshes.map(({ name, geometry, matrixWorld }) => ({
      id: name,
      shape: { type: "mesh", mesh: `geometry-${geometry.id}` },
      matrix: matrixWorld.elements,
    })),
  });
}

function pick(event) {
  // three.js draws no back faces by default.
  return world.pick({ ...fromThree.pointer(camera, canvas, event), backfaces: false });
}

function show({ id, point, distance }) {
  for (const mesh of meshes) mesh.material.emissive.set(mesh.name === id ? "#555555" : "black");
  marker.visible = id !== null;
  if (point) marker.position.fromArray(point);
  output.textContent = id === null ? "nothing" : `${id}, ${distance.toFixed(4)} away`;
  draw();
}

function complain(error) {
  const advice = `is hitgrid serving on port ${port}, with --cors-origin ${location.origin}?`;
  output.textContent = error instanceof NoReplyError ? `No reply: ${advice}` : error.message;
}

upload().then(() => {
  output.textContent = "Click a shape, or drag to orbit.";
  canvas.addEventListener("click", (event) => pick(event).then(show, complain));
}, complain);
