// The clicks of picks.py on three-mesh-bvh, in process. Node.js is given this file as text, so
// that it finds the packages in the folder where it runs. The scene comes on standard input.
import { json } from "node:stream/consumers";
import * as THREE from "three";
import { acceleratedRaycast, MeshBVH, SAH } from "three-mesh-bvh";

const scene = await json(process.stdin), { width, height } = scene.viewport;
// Its default tree is the quickest to build, and the others can be quicker to search.
const TREES = {
  default: {},
  SAH: { strategy: SAH },
  "SAH, leaves of 4": { strategy: SAH, targetLeafSize: 4 },
  "SAH, leaves of 1": { strategy: SAH, targetLeafSize: 1 },
};

const camera = new THREE.PerspectiveCamera(scene.camera.fov_y, width / height);
camera.position.set(...scene.camera.position);
camera.lookAt(...scene.camera.target);
camera.updateMatrixWorld();
const raycaster = Object.assign(new THREE.Raycaster(), { firstHitOnly: true }), ndc = new THREE.Vector2();
const aim = ([x, y]) => raycaster.setFromCamera(ndc.set(2 * x / width - 1, 1 - 2 * y / height), camera);
const rays = scene.clicks.map((click) => (aim(click), raycaster.ray.clone()));

/** The seconds that a call takes once the JIT has seen it, and its answer. */
function timed(call, warmUps) {
  for (let turn = 0; turn < warmUps; turn++) call();
  const began = performance.now(), answer = call();
  return [(performance.now() - began) / 1000, answer];
}

function contend(options) {
  const geometry = new THREE.BufferGeometry()
    .setAttribute("position", new THREE.Float32BufferAttribute(scene.vertices, 3))
    .setIndex(scene.triangles);
  const [build, tree] = timed(() => new MeshBVH(geometry, options), 0);
  const mesh = new THREE.Mesh(Object.assign(geometry, { boundsTree: tree }), new THREE.MeshBasicMaterial({ side: THREE.DoubleSide }));
  mesh.raycast = acceleratedRaycast;
  const [pick, distances] = timed(() => scene.clicks.map((click) => (aim(click), raycaster.intersectObject(mesh)[0]?.distance)), 3);
  const [ray] = timed(() => rays.map((ray) => tree.raycastFirst(ray, THREE.DoubleSide)?.distance), 3);
  return { build, pick: pick / rays.length, ray: ray / rays.length, distances };
}

new MeshBVH(new THREE.SphereGeometry(1, 200, 100)); // so that the first build is not the JIT's first
console.log(JSON.stringify(Object.fromEntries(Object.entries(TREES).map(([name, options]) => [name, contend(options)]))));
