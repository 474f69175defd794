import assert from "node:assert/strict";
import { test } from "node:test";
import { NotFoundError } from "hitgrid";
import { answer, BALL, client, type Handler, relay, through, twoBalls } from "./support.js";

/** Breaks the stream just before this text. */
function cutAt(text: string): Handler {
  return relay((reply, outgoing) => {
    reply.on("data", (chunk: Buffer) => {
      const at = chunk.indexOf(text);
      if (at < 0) outgoing.write(chunk);
      else outgoing.end(chunk.subarray(0, at));
    });
  });
}

const byteByByte = relay(async (reply, outgoing) => {
  try {
    for await (const chunk of reply) {
      for (const byte of chunk) await new Promise((sent) => outgoing.write(Buffer.of(byte), sent));
    }
  } catch {
    outgoing.destroy();
  }
});

test("events of the chosen types come typed, until the loop is left", async () => {
  const { world } = await twoBalls();
  const events = await world.events({ types: ["tick"] });
  await world.update({ patch: [{ id: 2, position: [1, 0, 0] }] });
  await world.tick();
  for await (const event of events) {
    assert.deepEqual(event.type === "gap" ? null : event.began, [[1, 2]]);
    break;
  }
  assert.equal((await events.next()).done, true);
});

test("a broken stream resumes, with nothing lost or repeated", async (t) => {
  const { name, world } = await twoBalls();
  const proxy = await through(t, [
    cutAt(": open"),
    cutAt("event:"),
    cutAt('"tick":2'),
    answer(502),
    byteByByte,
  ]);
  const events = await proxy.client.world(name).events();
  t.after(events.close);
  const id = "line\u2028and 😀";
  await world.tick();
  await world.tick({ update: { upsert: [{ id, shape: BALL }] } });
  await world.update();
  const read = await Promise.all([events.next(), events.next(), events.next()]);
  assert.deepEqual(
    read.map(({ value }) => value),
    [
      { type: "tick", tick: 1, version: 2, began: [], ended: [] },
      { type: "tick", tick: 2, version: 3, began: [[1, id]], ended: [] },
      { type: "update", version: 4 },
    ],
  );
  assert.equal(proxy.seen.length, 5);
});

test("a deleted world is an error, and one that is made again is a gap", async (t) => {
  const { name, world } = await twoBalls();
  const events = await world.events();
  t.after(events.close);
  await client.deleteWorld(name);
  await assert.rejects(events.next(), NotFoundError);
  await assert.rejects(world.events(), NotFoundError);
  await world.update();
  assert.deepEqual((await events.next()).value, { type: "gap" });
});

test("closing ends a wait, and a signal rejects it", async () => {
  const { world } = await twoBalls();
  const stop = new AbortController();
  const [closed, aborted] = [await world.events(), await world.events({ signal: stop.signal })];
  setTimeout(closed.close, 20);
  assert.equal((await closed.next()).done, true);
  setTimeout(() => stop.abort(), 20);
  await assert.rejects(aborted.next(), { name: "AbortError" });
});
