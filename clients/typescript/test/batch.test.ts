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
