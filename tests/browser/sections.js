// Draws every kind of shape under clipping planes, for test_sections.py. A pixel's colour is its
// object's id, whether it is of a cap, and its depth.
import { fromThree } from "hitgrid";
import * as THREE from "three";
import { ConvexGeometry } from "three/addons/geometries/ConvexGeometry.js";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";

const [WIDTH, HEIGHT, SIDES] = [120, 90, 64];
const vector = (numbers) => new THREE.Vector3(...numbers);
const asJson = (value) =>
  JSON.stringify(value, (_, item) => (ArrayBuffer.isView(item) ? [...item] : item));

const corners = [
  [1, 0, 0.3],
  [-0.8, 0.7, 0.5],
  [-0.5, -0.9, 0.4],
  [0, 0.3, -1],
  [0.2, 0.1, 1],
];
const path = new THREE.BufferGeometry().setFromPoints(
  [
    [-0.7, -0.5, 0],
    [0, 0.6, 0],
    [0.7, -0.4, 0.1],
  ].map(vector),
);
const ball = (radius) => new THREE.SphereGeometry(radius, SIDES, SIDES / 2);
const pill = (radius, length) => new THREE.CapsuleGeometry(radius, length, SIDES / 4, SIDES);
const pointOfPath = (at) => new THREE.Vector3().fromBufferAttribute(path.attributes.position, at);

function pillAlongPath(at) {
  const [from, to] = [pointOfPath(at), pointOfPath(at + 1)];
  const turn = new THREE.Quaternion().setFromUnitVectors(
    vector([0, 1, 0]),
    to.clone().sub(from).normalize(),
  );
  return pill(0.35, from.distanceTo(to))
    .applyQuaternion(turn)
    .translate(...from.lerp(to, 0.5));
}

const meshOf = (geometry, more) => ({ geometry, mesh: fromThree.mesh(geometry), ...more });
const cube = (side) => new THREE.BoxGeometry(side, side, side);
const KINDS = Object.entries({
  sphere: { geometry: ball(1), shape: { radius: 1 } },
  box: { geometry: new THREE.BoxGeometry(1.6, 1.2, 1.4), shape: { half_extents: [0.8, 0.6, 0.7] } },
  capsule: { geometry: pill(0.6, 1), shape: { radius: 0.6, half_height: 0.5 } },
  cylinder: {
    geometry: new THREE.CylinderGeometry(0.8, 0.8, 1.4, SIDES),
    shape: { radius: 0.8, half_height: 0.7 },
  },
  hull: { geometry: new ConvexGeometry(corners.map(vector)), shape: { points: corners } },
  knot: meshOf(new THREE.TorusKnotGeometry(0.6, 0.22, 48, 8)),
  hollow: meshOf(mergeGeometries([cube(1.4), cube(0.8).scale(-1, 1, 1)])),
  skin: meshOf(new THREE.IcosahedronGeometry(1.1), { shape: { solid: false }, isSurface: true }),
  bowl: meshOf(new THREE.SphereGeometry(1.1, 12, 6, 0, 2 * Math.PI, 0, 2), { isSurface: true }),
  tube: meshOf(new THREE.CylinderGeometry(0.7, 0.7, 1.6, 10, 1, true), { isSurface: true }),
  cloud: {
    geometry: mergeGeometries([0, 1, 2].map((at) => ball(0.5).translate(...pointOfPath(at)))),
    mesh: fromThree.cloud(new THREE.Points(path), { radius: 0.5 }),
  },
  lines: {
    geometry: mergeGeometries([0, 1].map(pillAlongPath)),
    mesh: fromThree.lines(new THREE.Line(path), { radius: 0.35 }),
  },
});

// Three layers, each with one of every kind. All are turned and stretched, and some are mirrored.
const objects = Array.from({ length: 3 * KINDS.length }, (_, id) => {
  const layer = Math.floor(id / KINDS.length) - 1;
  const [kind, about] = KINDS[(id + 5 * (layer + 1)) % KINDS.length];
  const matrix = new THREE.Matrix4().compose(
    vector([3 * (id % 4) - 4.5 + layer, 3 * (Math.floor(id / 4) % 3) - 3 + layer, 3 * layer]),
    new THREE.Quaternion().setFromEuler(new THREE.Euler(0.7 * id, 0.4 * id, 0.3)),
    vector([id % 5 ? 1.1 : -1.1, 1.1 + 0.1 * Math.cos(id), 1]),
  );
  return { id, kind, matrix, ...about };
});

/** What the world needs, to hold the same. */
export function contents() {
  return asJson({
    meshes: Object.fromEntries(KINDS.map(([kind, { mesh }]) => [kind, mesh])),
    objects: objects.map(({ id, kind, mesh, shape, matrix }) => ({
      id,
      shape: { ...(mesh ? { type: "mesh", mesh: kind } : { type: kind }), ...shape },
      matrix: matrix.elements,
      data: kind,
    })),
  });
}

const canvas = document.querySelector("canvas");
const renderer = new THREE.WebGLRenderer({ canvas, antialias: false });
const target = new THREE.WebGLRenderTarget(WIDTH, HEIGHT, {
  type: THREE.FloatType,
  stencilBuffer: true,
});
Object.assign(renderer, { autoClear: false, localClippingEnabled: true }).setSize(WIDTH, HEIGHT);
renderer.setRenderTarget(target);
const cameras = {
  perspective: new THREE.PerspectiveCamera(42, WIDTH / HEIGHT, 1, 40),
  orthographic: new THREE.OrthographicCamera(-6.4, 6.4, 4.8, -4.8, 1, 40),
};
const sheet = new THREE.PlaneGeometry(4, 4); // a cap is cut out of this

function paint(id, isCap, settings) {
  return new THREE.ShaderMaterial({
    clipping: true,
    uniforms: { label: { value: new THREE.Vector2(id + 1, Number(isCap)) } },
    vertexShader: `varying float depth;
      #include <clipping_planes_pars_vertex>
      void main() {
        #include <begin_vertex>
        #include <project_vertex>
        #include <clipping_planes_vertex>
        depth = -mvPosition.z;
      }`,
    fragmentShader: `uniform vec2 label; varying float depth;
      #include <clipping_planes_pars_fragment>
      void main() {
        #include <clipping_planes_fragment>
        gl_FragColor = vec4(label, depth, 1);
      }`,
    ...settings,
  });
}

function draw({ geometry, matrix }, material, camera) {
  renderer.render(
    Object.assign(new THREE.Mesh(geometry, material), {
      matrix,
      matrixAutoUpdate: false,
      matrixWorldNeedsUpdate: true,
    }),
    camera,
  );
}

/** Where a solid's back faces behind a plane outnumber its front faces, the plane is inside it. */
function drawCap(object, plane, others, camera) {
  const counting = {
    clippingPlanes: [plane],
    colorWrite: false,
    depthTest: false,
    stencilWrite: true,
  };
  renderer.clearStencil();
  draw(
    object,
    paint(0, false, {
      ...counting,
      side: THREE.BackSide,
      stencilZPass: THREE.IncrementWrapStencilOp,
    }),
    camera,
  );
  draw(
    object,
    paint(0, false, {
      ...counting,
      side: THREE.FrontSide,
      stencilZPass: THREE.DecrementWrapStencilOp,
    }),
    camera,
  );
  const middle = plane.projectPoint(
    new THREE.Vector3().setFromMatrixPosition(object.matrix),
    new THREE.Vector3(),
  );
  const matrix = new THREE.Matrix4()
    .lookAt(vector([0, 0, 0]), plane.normal, camera.up)
    .setPosition(middle);
  const inside = {
    clippingPlanes: others,
    stencilWrite: true,
    stencilFunc: THREE.NotEqualStencilFunc,
  };
  draw({ geometry: sheet, matrix }, paint(object.id, true, inside), camera);
}

/** The pixels from the bottom row up, and the request that should agree with them. */
export function picture({ lens, planes, backfaces, caps }) {
  const camera = cameras[lens];
  camera.position.set(4, 3, 13);
  camera.lookAt(0, 0, 0);
  const clippingPlanes = planes.map(([x, y, z, constant]) =>
    new THREE.Plane(vector([x, y, z]), constant).normalize(),
  );
  renderer.clear();
  for (const object of objects) {
    const side = backfaces ? THREE.DoubleSide : THREE.FrontSide;
    draw(object, paint(object.id, false, { clippingPlanes, side }), camera);
    for (const plane of caps && !object.isSurface ? clippingPlanes : []) {
      drawCap(
        object,
        plane,
        clippingPlanes.filter((other) => other !== plane),
        camera,
      );
    }
  }
  const pixels = new Float32Array(4 * WIDTH * HEIGHT);
  renderer.readRenderTargetPixels(target, 0, 0, WIDTH, HEIGHT, pixels);
  return asJson({
    pixels,
    request: { ...fromThree.view(camera, canvas), ...fromThree.clipping(clippingPlanes) },
  });
}
