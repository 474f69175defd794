import assert from "node:assert/strict";
import { test } from "node:test";
import { NoReplyError, UnavailableError } from "hitgrid";
import { answer, key, loseReply, pass, relay, stall, through, twoBalls } from "./support.js";

const halfReply = relay((_, outgoing) => outgoing.write("\x81", () => outgoing.destroy()));

test("a write whose reply is lost is applied once", async (t) => {
  const { name, world } = await twoBalls();
  const { client, seen } = await through(t, [
    loseReply,
    halfReply,
    pass,
    loseReply,
    pass,
    loseReply,
  ]);
  const flaky = client.world(name);
  assert.equal((await flaky.tick({ update: {} })).tick, 1);
  assert.equal((await flaky.batch({ calls: [{ tick: {} }] })).results[0].tick, 2);
  assert.equal((await flaky.update({ remove: [1] })).objects, 1);
  assert.deepEqual([seen.length, (await world.info()).version], [7, 4]);
});

test("the error of a lost write has the id that makes it safe to send again", async (t) => {
  const { name, world } = await twoBalls();
  const { client } = await through(t, [loseReply, answer(429), loseReply, answer(403)], {
    retries: 1,
  });
  for (const tick of [1, 2]) {
    const error = await client
      .world(name)
      .tick()
      .catch((thrown) => thrown);
    assert.ok(error instanceof NoReplyError && error.requestId);
    assert.equal((await world.tick({ request_id: error.requestId })).tick, tick);
  }
});

test("a caller's own request id is kept, also in a tick's update", async () => {
  const { world } = await twoBalls();
  for (const _ of [1, 2]) assert.equal((await world.tick({ update: { request_id: "a" } })).tick, 1);
});

test("what acts and has no request id is not sent again, but a query is", async (t) => {
  const { name } = await twoBalls();
  const { client, seen } = await through(t, [loseReply, answer(502), loseReply, answer(502)]);
  const world = client.world(name);
  const click = {
    camera: { position: [0, 0, -5], target: [0, 0, 0], fov_y: 60 },
    viewport: { width: 2, height: 2 },
    mouse: { x: 1, y: 1 },
  };
  await assert.rejects(world.configure({ margin: 1 }), NoReplyError);
  await assert.rejects(world.pick({ ...click, notify: true }), NoReplyError);
  assert.equal(seen.length, 2);
  assert.equal((await world.pick(click)).id, 1);
});

test("a busy server is asked again, unless it asks for too long a wait", async (t) => {
  const { name } = await twoBalls();
  const { client, seen } = await through(t, [
    answer(429),
    pass,
    answer(429, { "Retry-After": "99" }),
  ]);
  assert.equal((await client.world(name).configure({ margin: 1 })).margin, 1);
  await assert.rejects(client.world(name).info(), UnavailableError);
  assert.equal(seen.length, 3);
});

test("a server that is not there has applied nothing", async (t) => {
  const { client, stop } = await through(t, [], { retries: 1 });
  stop();
  await assert.rejects(client.world("a").configure(), UnavailableError);
});

test("a proxy's page is not taken for a reply", async (t) => {
  const { client, seen } = await through(t, [
    answer(404),
    answer(200),
    answer(302, { Location: "/" }),
  ]);
  await assert.rejects(client.world("a").info(), { name: "HitgridError", status: 404 });
  await assert.rejects(client.world("a").info(), /is the URL a hitgrid server's/);
  await assert.rejects(client.world("a").tick(), { name: "HitgridError", status: 302 });
  assert.equal(seen.length, 3);
});

test("an attempt that times out is a loss", async (t) => {
  const { client } = await through(t, [stall, stall], { timeout: 20 });
  await assert.rejects(client.worlds({ retries: 1 }), { name: "NoReplyError", message: /20 ms/ });
});

test("a signal ends a call before, during and between its attempts", async (t) => {
  const reason = new Error("enough");
  const [during, between] = [new AbortController(), new AbortController()];
  const { client, seen } = await through(t, [
    () => during.abort(reason),
    (incoming, outgoing) => {
      answer(429, { "Retry-After": "30" })(incoming, outgoing);
      setTimeout(() => between.abort(reason), 50);
    },
  ]);
  for (const signal of [AbortSignal.abort(reason), during.signal, between.signal]) {
    await assert.rejects(client.worlds({ signal, timeout: Infinity }), (error) => error === reason);
  }
  assert.equal(seen.length, 2);
});

test("a key that is a function is asked for each attempt", async (t) => {
  const keys = ["old", key];
  const { client, seen } = await through(t, [answer(429)], { key: async () => keys.shift() ?? "" });
  await client.worlds();
  assert.equal(seen[0]?.headers.authorization, "Bearer old");
});
