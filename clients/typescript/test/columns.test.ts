import assert from "node:assert/strict";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import { BALL, client, twoBalls } from "./support.js";

test("every kind of typed array is a column, also as a part of its buffer", async () => {
  const { world } = await twoBalls();
  const numbers = [99, 1, 2, 3, 4, 5, 6, 99];
  const arrays = [
    ...[
      Float32Array,
      Float64Array,
      Int32Array,
      Uint32Array,
      Uint16Array,
      Int8Array,
      Uint8Array,
    ].map((Kind) => new Kind(numbers)),
    ...[BigInt64Array, BigUint64Array].map((Kind) => new Kind(numbers.map(BigInt))),
    runInNewContext(`new Float32Array([${numbers}])`) as Float32Array,
  ];
  for (const array of arrays) {
    await world.update({ move: { ids: [1, 2], positions: new Float64Array(6) } });
    await world.update({ move: { ids: array.subarray(1, 3), positions: array.subarray(1, 7) } });
    const { objects } = await world.objects();
    assert.deepEqual(
      objects.flatMap(({ position }) => position),
      numbers.slice(1, 7),
    );
  }
});

test("ids of 53 bits come back exactly, and larger ones are refused", async () => {
  const world = client.world("wide-ids");
  const ids = [0, 2 ** 31, 2 ** 32 - 1, 2 ** 32, 2 ** 52 + 2 ** 31, 2 ** 53 - 1];
  await world.update({ spawn: [{ shape: BALL, ids: BigInt64Array.from(ids, BigInt) }] });
  assert.deepEqual((await world.poses()).ids, ids);
  assert.deepEqual((await world.tick()).began.at(-1), ids.slice(-2));
  for (const remove of [[2 ** 53], BigUint64Array.of(2n ** 64n - 1n), [1.5]]) {
    await assert.rejects(world.update({ remove }), /integer/);
  }
});

test("missing rows look the same once a world has held a string id", async () => {
  const { world } = await twoBalls();
  const rays = {
    origins: Float32Array.of(0, 0, -3, 9, 9, 9),
    directions: Int8Array.of(0, 0, 1, 0, 0, 1),
  };
  const expected = {
    ids: [1, null],
    distances: Float64Array.of(2, Infinity),
    points: Float64Array.of(0, 0, -1, NaN, NaN, NaN),
    normals: Float64Array.of(0, 0, -1, NaN, NaN, NaN),
    triangles: Int32Array.of(-1, -1),
  };
  assert.deepEqual(await world.raycast(rays), expected);
  await world.update({ upsert: [{ id: "far", shape: BALL, position: [0, 99, 0] }] });
  assert.deepEqual(await world.raycast(rays), expected);
});

test("what is read can be written again, and data is left alone", async () => {
  const { world } = await twoBalls();
  const data = { points: { dtype: "<f8", data: "text" }, ids: [-1], list: [1, 2] };
  const shape = {
    type: "hull",
    points: Float32Array.of(0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1),
  } as const;
  const position = Float32Array.of(1, 2, 3);
  await world.update({
    upsert: [
      { id: 3, shape, position, group: undefined, data: { ...data, list: Int32Array.of(1, 2) } },
    ],
  });
  const { objects } = await world.objects({ id: [3] });
  assert.deepEqual([objects[0]?.data, objects[0]?.position], [data, [1, 2, 3]]);
  await world.update({ upsert: objects });
  assert.deepEqual((await world.objects({ id: [3] })).objects, objects);

  await world.putMesh({
    name: "a",
    vertices: shape.points,
    triangles: Uint16Array.of(0, 1, 2, 1, 2, 3),
  });
  const mesh = await world.getMesh({ name: "a" });
  assert.deepEqual(mesh.triangles, Uint32Array.of(0, 1, 2, 1, 2, 3));
  assert.equal((await world.putMesh({ ...mesh, name: "b" })).triangles, 2);
});

test("an array may be used again as soon as the call has begun", async () => {
  const { world } = await twoBalls();
  const positions = Float64Array.of(1, 2, 3);
  const moved = world.update({ move: { ids: [1], positions } });
  positions.fill(0);
  await moved;
  assert.deepEqual((await world.objects()).objects[0]?.position, [1, 2, 3]);
});

test("a column of broken rows names its field", async () => {
  const { world } = await twoBalls();
  const move = { ids: [1], positions: new Float32Array(4) };
  await assert.rejects(world.update({ move }), /move\.positions.*whole rows/);
});

test("a free set's pair is null, with numbers or strings as ids", async () => {
  const { world } = await twoBalls();
  const request = { ids: [2], positions: Float32Array.of(1, 0, 0, 9, 0, 0), distances: true };
  assert.deepEqual((await world.check(request)).pairs, [[1, 2], null]);
  await world.update({ remove: [1], upsert: [{ id: "post", shape: BALL }] });
  const { pairs, distances } = await world.check({ ...request, max_distance: 1 });
  assert.deepEqual(pairs, [[2, "post"], null]);
  assert.deepEqual(distances, Float64Array.of(0, Number.POSITIVE_INFINITY));
});
