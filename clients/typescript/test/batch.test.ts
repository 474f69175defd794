import assert from "node:assert/strict";
import { test } from "node:test";
import { type BatchCall, HitgridError, InvalidInputError, type ReplyOf } from "hitgrid";
import { BALL, twoBalls } from "./support.js";

const raycast = { origins: Float32Array.of(5, 0, -4), directions: Float32Array.of(0, 0, 1) };

test("each result has the type and the value of its call, or its error", async () => {
  const { world } = await twoBalls();
  const update = { move: { ids: Uint32Array.of(1), positions: Float32Array.of(4, 0, 9) } };
  const lacking = { shape: { type: "mesh", mesh: "lacking" } } as const;
  const { results } = await world.batch({
    calls: [{ tick: { update } }, { raycast }, { overlap: lacking }, { collisions: { id: [1] } }],
  });
  const [ticked, hits, failed, collisions] = results;
  assert.equal(ticked.tick satisfies number, 1);
  // @ts-expect-error: it may be an error
  hits.ids;
  assert.ok(!(hits instanceof HitgridError));
  assert.deepEqual(hits satisfies ReplyOf<"raycast">, await world.raycast(raycast));
  await assert.rejects(world.overlap(lacking), (alone: Error) => {
    return failed instanceof HitgridError && failed.name === alone.name;
  });
  assert.deepEqual(collisions, await world.collisions({ id: [1] }));
});

test("calls may be made at run time", async () => {
  const { world } = await twoBalls();
  const zones = [0, 5].map((x) => ({ overlap: { shape: BALL, position: [x, 0, 0] } }));
  const [ticked, ...found] = (await world.batch({ calls: [{ tick: {} }, ...zones] })).results;
  assert.deepEqual(ticked.began, []);
  assert.deepEqual(
    found.map((each) => (each instanceof Error ? each : each.ids)),
    [[1], [2]],
  );
  const calls: BatchCall[] = [];
  assert.deepEqual(await world.batch({ calls }), { results: [] });
});

test("a malformed call fails the whole", async () => {
  const { world } = await twoBalls();
  const tick = {};
  await assert.rejects(
    // @ts-expect-error: a misspelt field
    world.batch({ calls: [{ tick }, { raycast: { ...raycast, maks: 1 } }] }),
    /maks/,
  );
  // @ts-expect-error: a method's name
  await assert.rejects(world.batch({ calls: [{ tick }, { sweepMany: {} }] }), /calls\[1\]/);
  // @ts-expect-error: not for a batch
  await assert.rejects(world.batch({ calls: [{ tick }, { info: {} }] }), /calls\[1\]/);
  await assert.rejects(world.batch({ calls: [{ tick }, { tick }] }), InvalidInputError);
  assert.equal((await world.info()).tick, 0);
});

test("a game's frame is one request of typed arrays", async () => {
  const { world } = await twoBalls();
  const floor = { type: "box", half_extents: [20, 1, 20] } as const;
  await world.configure({ history: 4 });
  const upsert = [
    { id: 0, shape: floor, position: [0, -2.01, 0] },
    { id: 3, shape: BALL, position: [0, 3, 0], parent: 1, group: 9 },
  ];
  await world.tick({ update: { upsert } });
  const walk = { ids: Uint32Array.of(1), translations: Float32Array.of(0, -0.5, 8) };
  const shots = {
    origins: Float32Array.of(-9, 3, 4, -9, 3, 4, -9, 3, 4),
    directions: Float32Array.of(1, 0, 0, 1, 0, 0, 1, 0, 0),
    at_tick: Float64Array.of(1, 1.5, 1.5),
    exclude_group: Uint32Array.of(8, 8, 9),
  };
  const zones = { shape: BALL, positions: Float32Array.of(0, 50, 0, 5, 1, 0) };
  const [{ walked }, hits, found] = (
    await world.batch({
      calls: [{ tick: { update: { walk } } }, { raycast: shots }, { overlap_many: zones }],
    })
  ).results;
  assert.ok(walked && !(hits instanceof Error) && !(found instanceof Error));
  assert.deepEqual([walked.ground_ids, walked.blocked_ids], [[0], [null]]);
  assert.deepEqual(hits.ids, [null, 3, null]);
  assert.deepEqual(found, { rows: Uint32Array.of(1), ids: [2] });
});
