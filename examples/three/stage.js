// Draws the scene, cut by the slider's plane, and the marks that lie over it.
import * as THREE from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { camera, objects, scene } from "./scene.js";

export const canvas = document.querySelector("canvas");
export const renderer = new THREE.WebGLRenderer({ canvas, antialias: true });
const slider = document.querySelector("input");
const section = new THREE.Plane(new THREE.Vector3(0, 0, -1));
renderer.clippingPlanes = [section];

const parts = objects.flatMap((object) => [object, ...object.children]);
const colors = new Map(parts.map((part) => [part, part.material.color.clone()]));
const marks = new Map();

/** Gives one of the page's SVG polygons these pixels. */
export function outline(name, pixels) {
  document.getElementById(name).setAttribute("points", pixels.join(" "));
}

/** The same for points in the scene, which it then follows. */
export function mark(name, points) {
  marks.set(name, points);
  const { x, y, width, height } = canvas.getBoundingClientRect();
  const pixels = points
    .map((point) => new THREE.Vector3(...point).project(camera))
    .filter((ndc) => ndc.z < 1) // not behind the camera
    .map((ndc) => [x + (width * (1 + ndc.x)) / 2, y + (height * (1 - ndc.y)) / 2]);
  outline(name, pixels);
}

export function highlight(names) {
  for (const [{ name, parent, material }, color] of colors) {
    material.color.set(names.includes(name || parent.name) ? "white" : color);
  }
  draw();
}

function draw() {
  section.constant = slider.valueAsNumber;
  renderer.render(scene, camera);
  for (const [name, points] of marks) mark(name, points);
}

const controls = new OrbitControls(camera, canvas);
controls.enablePan = false; // which leaves a drag with Shift to the lasso
controls.addEventListener("change", draw);
slider.addEventListener("input", draw);
new ResizeObserver(() => {
  renderer.setPixelRatio(devicePixelRatio);
  renderer.setSize(canvas.clientWidth, canvas.clientHeight, false);
  camera.aspect = canvas.clientWidth / canvas.clientHeight;
  camera.updateProjectionMatrix();
  draw();
}).observe(canvas);
