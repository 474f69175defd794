// Draws the scene, and marks what hitgrid finds under each click. ../README.md says how to run it.
import * as THREE from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { World } from "./hitgrid.js";
import { camera, meshes, scene } from "./scene.js";

const canvas = document.querySelector("canvas");
const output = document.querySelector("output");
const port = Number(new URLSearchParams(location.search).get("port") ?? 8000);
const world = new World(`http://127.0.0.1:${port}`, "three");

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

function show({ id, point, distance }) {
  for (const mesh of meshes) mesh.material.emissive.set(mesh.name === id ? "#555555" : "black");
  marker.visible = id !== null;
  if (point) marker.position.fromArray(point);
  output.textContent = id === null ? "nothing" : `${id}, ${distance.toFixed(4)} away`;
  draw();
}

function complain(error) {
  const advice = `is hitgrid serving on port ${port}, with --cors-origin ${location.origin}?`;
  output.textContent = error instanceof TypeError ? `No reply: ${advice}` : error.message;
}

world.add(meshes).then(() => {
  output.textContent = "Click a shape, or drag to orbit.";
  canvas.addEventListener("click", (event) => world.pick(camera, canvas, event).then(show, complain));
}, complain);
