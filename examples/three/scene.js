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

export const meshes = Array.from({ length: 15 }, (_, at) => {
  const kind = kinds[(at + Math.floor(at / 5)) % kinds.length];
  const color = new THREE.Color().setHSL(at / 15, 0.55, 0.5);
  const mesh = new THREE.Mesh(geometries[kind], new THREE.MeshLambertMaterial({ color }));
  mesh.name = `${kind} ${at + 1}`;
  mesh.position.set(2.8 * ((at % 5) - 2), 2.7 * (Math.floor(at / 5) - 1), 1.5 * Math.sin(2 * at));
  mesh.rotation.set(0.7 * at, 0.4 * at, 0);
  mesh.scale.set(at % 4 ? 1 : -1, 1 + 0.2 * Math.cos(at), 1); // some are mirrored
  return mesh;
});

const sun = new THREE.DirectionalLight("white", 2);
sun.position.set(3, 5, 8);
export const scene = new THREE.Scene().add(new THREE.AmbientLight("white", 0.8), sun, ...meshes);
scene.background = new THREE.Color("#1b2533");

export const camera = new THREE.PerspectiveCamera(45, 1, 0.1, 100);
camera.position.set(2, 1.5, 13);
