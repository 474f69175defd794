// The renderer, the camera, the sky and the light.

import * as THREE from "three";

const [ZENITH, HORIZON, SUNLIGHT] = [0x3f7fd6, 0xffd2a6, 0xffe6c4].map(
  (hex) => new THREE.Color(hex),
);
const SUN = new THREE.Vector3(-40, 26, 13);

export const canvas = document.querySelector("canvas");
export const scene = new THREE.Scene();
export const camera = new THREE.PerspectiveCamera(68, 1, 0.05, 500);
camera.rotation.order = "YXZ";

const renderer = new THREE.WebGLRenderer({ canvas, antialias: true });
renderer.toneMapping = THREE.ACESFilmicToneMapping;
renderer.toneMappingExposure = 1.1;
renderer.shadowMap.enabled = true;

function sky() {
  const dome = new THREE.SphereGeometry(300, 24, 32);
  const { position } = dome.attributes;
  const colours = Array.from({ length: position.count }, (_, index) => {
    const height = THREE.MathUtils.smoothstep(position.getY(index), 20, 170);
    return HORIZON.clone()
      .lerp(ZENITH, height ** 0.6)
      .toArray();
  });
  dome.setAttribute("color", new THREE.Float32BufferAttribute(colours.flat(), 3));
  const paint = { vertexColors: true, side: THREE.BackSide, fog: false, toneMapped: false };
  return new THREE.Mesh(dome, new THREE.MeshBasicMaterial(paint));
}

function sunlight() {
  const light = new THREE.DirectionalLight(SUNLIGHT, 3.2);
  light.position.copy(SUN);
  light.castShadow = true;
  // A small window needs no fine shadows.
  light.shadow.mapSize.setScalar(Math.min(4096, THREE.MathUtils.ceilPowerOfTwo(2 * innerWidth)));
  light.shadow.normalBias = 150 / light.shadow.mapSize.x;
  light.shadow.radius = 2;
  Object.assign(light.shadow.camera, { left: -42, right: 42, top: 30, bottom: -26, far: 110 });
  return light;
}

scene.fog = new THREE.Fog(HORIZON, 25, 150);
scene.add(camera, sky(), sunlight(), new THREE.HemisphereLight(0xa8bcff, 0xd9a585, 1.5));

function resize() {
  renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
  renderer.setSize(innerWidth, innerHeight, false);
  camera.aspect = innerWidth / innerHeight;
  camera.updateProjectionMatrix();
}
addEventListener("resize", resize);
resize();

/** Calls `update` with the seconds since the last picture, before each one. */
export function animate(update) {
  let last = performance.now();
  renderer.setAnimationLoop(() => {
    const now = performance.now();
    update((now - last) / 1000);
    last = now;
    renderer.render(scene, camera);
  });
}
