// An ordinary three.js scene, which knows nothing of hitgrid.
import * as THREE from "three";

const geometries = {
  knot: new THREE.TorusKnotGeometry(0.8, 0.28, 96, 12),
  ring: new THREE.TorusGeometry(0.9, 0.35, 12, 32),
  gem: new THREE.IcosahedronGeometry(1.2),
  cone: new THREE.ConeGeometry(1, 2.2, 24),
  crate: new THREE.BoxGeometry(1.6, 1.6, 1.6),
};
const kinds = Object.keys(geometries);

const meshes = Array.from({ length: 15 }, (_, at) => {
  const kind = kinds[(at + Math.floor(at / 5)) % kinds.length];
  const color = new THREE.Color().setHSL(at / 15, 0.55, 0.5);
  const mesh = new THREE.Mesh(geometries[kind], new THREE.MeshLambertMaterial({ color }));
  mesh.name = `${kind} ${at + 1}`;
  mesh.position.set(2.8 * ((at % 5) - 2), 2.7 * (Math.floor(at / 5) - 1), 1.5 * Math.sin(2 * at));
  mesh.rotation.set(0.7 * at, 0.4 * at, 0);
  mesh.scale.set(at % 4 ? 1 : -1, 1 + 0.2 * Math.cos(at), 1); // some are mirrored
  // Back faces show only through a cut. In one flat colour, they pass for its cap.
  const cap = { color: color.clone().offsetHSL(0, 0, 0.15), side: THREE.BackSide };
  return mesh.add(new THREE.Mesh(mesh.geometry, new THREE.MeshBasicMaterial(cap)));
});

/** Geometry with `count` vertices, each placed by its number. */
function traced(count, place) {
  const points = Array.from({ length: count }, (_, at) => new THREE.Vector3(...place(at)));
  return new THREE.BufferGeometry().setFromPoints(points);
}

const dunes = traced(6000, (at) => {
  const [reach, angle] = [0.1 * Math.sqrt(at), 2.39996 * at]; // as the seeds of a sunflower lie
  const [x, z] = [reach * Math.cos(angle), 0.6 * reach * Math.sin(angle)];
  return [x, 0.3 * Math.sin(x) * Math.cos(z) - 4.6, z - 1];
});
const cloud = new THREE.Points(dunes, new THREE.PointsMaterial({ color: "#7d9cc0", size: 0.09 }));
cloud.name = "scan";

const zigzag = traced(15, (at) => [at - 7, at % 2 ? 5 : 4.4, -1]);
const line = new THREE.Line(zigzag, new THREE.LineBasicMaterial({ color: "#7d9cc0" }));
line.name = "wire";

export const objects = [...meshes, cloud, line];

const sun = new THREE.DirectionalLight("white", 2);
sun.position.set(3, 5, 8);
export const scene = new THREE.Scene().add(new THREE.AmbientLight("white", 0.8), sun, ...objects);
scene.background = new THREE.Color("#1b2533");

export const camera = new THREE.PerspectiveCamera(45, 1, 0.1, 100);
camera.position.set(3, 2, 15);
