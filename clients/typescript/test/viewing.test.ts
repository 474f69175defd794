import assert from "node:assert/strict";
import { test } from "node:test";
import { fromThree } from "hitgrid";
import { twoBalls } from "./support.js";

const WIRE = "v 0 0 0\nv 1 0 0\nv 1 1 0\nl 1 2 3\n";
// As three.js has them: from z = 9, a unit is ten pixels, and the origin is in the middle.
const CAMERA = {
  matrixWorldInverse: { elements: [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, -9, 1] },
  projectionMatrix: { elements: [0.1, 0, 0, 0, 0, 0.1, 0, 0, 0, 0, -0.1, 0, 0, 0, -1, 1] },
  updateWorldMatrix() {},
};
const CANVAS = { getBoundingClientRect: () => ({ x: 0, y: 0, width: 200, height: 200 }) };

test("segments travel as a packed column, both ways", async () => {
  const { world } = await twoBalls();
  const vertices = Float64Array.of(0, 0, 0, 1, 0, 0, 1, 1, 0);
  await world.putMesh({ name: "a", vertices, segments: Uint16Array.of(0, 1, 2, 1), radius: 0 });
  const mesh = await world.getMesh({ name: "a" });
  const segments = Uint32Array.of(0, 1, 2, 1);
  assert.deepEqual(mesh, { vertices, triangles: new Uint32Array(), segments, radius: 0 });
  assert.equal((await world.putMesh({ ...mesh, name: "b" })).segments, 2);
});

test("a file's radius goes in the query, even if it is 0", async () => {
  const { world } = await twoBalls();
  const file = new Blob([WIRE]);
  for (const radius of [0, 1e-7, 0.25]) {
    const info = await world.putMesh({ name: "wire", file, radius });
    assert.deepEqual([info.segments, info.radius], [2, radius]);
  }
  assert.equal((await world.importFile({ file, radius: 0 })).ids.length, 1);
});

test("the caps of rays are a column", async () => {
  const { world } = await twoBalls();
  const section = fromThree.clipping([{ normal: { x: 1, y: 0, z: 0 }, constant: 0 }]);
  const rays = { origins: [[-9, 0, 0]], directions: [[1, 0, 0]], max_hits: 2 };
  const { caps, hits } = await world.raycast({ ...rays, ...section, caps: true });
  assert.deepEqual([caps, hits?.caps], [Uint32Array.of(1), Uint32Array.of(1, 0)]);
});

test("a drag of any length is a lasso that the server takes", async () => {
  const { world } = await twoBalls();
  async function aroundTheSecond(length: number) {
    const drag = Array.from({ length }, (_, at) => ({
      clientX: 150 + 15 * Math.cos((2 * Math.PI * at) / length),
      clientY: 100 + 15 * Math.sin((2 * Math.PI * at) / length),
    }));
    const lasso = fromThree.lasso(CAMERA, CANVAS, drag);
    return (await world.select({ ...lasso, mode: "enclosed" })).ids;
  }
  for (const length of [1, 2]) assert.deepEqual(await aroundTheSecond(length), []);
  for (const length of [12, 4097, 10_000]) assert.deepEqual(await aroundTheSecond(length), [2]);
});
