import assert from "node:assert/strict";
import { test } from "node:test";
import {
  AccessError,
  Client,
  ConflictError,
  InvalidInputError,
  LimitError,
  NotFoundError,
  type RequestOf,
} from "hitgrid";
import { BALL, client, key, twoBalls, url } from "./support.js";

const SAIL = "o sail\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

// biome-ignore lint/suspicious/noExplicitAny: JSON of every shape
type Json = any;

async function json(path: string, init: RequestInit = {}): Promise<Json> {
  const reply = await fetch(url + path, { ...init, headers: { Authorization: `Bearer ${key}` } });
  assert.equal(reply.status, 200, path);
  return reply.json();
}

/** A reply of the client's as JSON has it: `like` only tells how wide the rows are. */
function asJson(value: Json, like: Json): Json {
  if (ArrayBuffer.isView(value)) {
    const flat = Array.from(value as Float64Array);
    const width = flat.length / like.length;
    return Array.from({ length: flat.length && like.length }, (_, at) => {
      const row = flat.slice(at * width, (at + 1) * width);
      const isMissing = value instanceof Int32Array ? row[0] === -1 : !Number.isFinite(row[0]);
      return isMissing ? null : width > 1 ? row : row[0];
    });
  }
  if (Array.isArray(value)) return value.map((item, at) => asJson(item, like[at]));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([at, item]) => [at, asJson(item, like[at])]),
  );
}

for (const id of [7, "dolphin"]) {
  test(`each operation's example gets what JSON gets, with an id that is a ${typeof id}`, async () => {
    const { paths } = await json("/openapi.json");
    const name = `twin-${id}`;
    const world: Json = client.world(name);
    async function afresh() {
      await client.deleteWorld(name).catch(() => {});
      await world.putMesh({ name: "sail", file: Buffer.from(SAIL) });
      const upsert = [id, 8].map((id, at) => ({ id, shape: BALL, position: [at / 2, 0.25, 10] }));
      await world.update({ upsert });
    }
    const tried = [];
    for (const [path, methods] of Object.entries<Json>(paths)) {
      for (const [method, described] of Object.entries<Json>(methods)) {
        if (!path.includes("{world}") || /events|delete_world/.test(described.operationId))
          continue;
        const content = described.requestBody?.content ?? {};
        const example = JSON.stringify(content["application/json"]?.example);
        const fields = example && JSON.parse(example.replaceAll('"dolphin"', JSON.stringify(id)));
        const file = !fields && content["application/octet-stream"]?.example;
        await afresh();
        const target = path.replace("{world}", name).replace("{name}", "sail");
        const body = file || JSON.stringify(fields);
        const expected = await json(target, { method: method.toUpperCase(), body });
        await afresh();
        const camel = described.operationId.replace(/_./g, (at: string) => at[1]?.toUpperCase());
        const request = { ...fields, ...(path.includes("{name}") && { name: "sail" }) };
        const got = await world[camel](file ? { file: new Blob([file]) } : request);
        if (got.epoch) got.epoch = expected.epoch;
        assert.deepEqual(JSON.stringify(asJson(got, expected)), JSON.stringify(expected), camel);
        tried.push(camel);
      }
    }
    assert.ok(tried.includes("batch") && tried.includes("deleteMesh"));
  });
}

test("a distance names its pair and its points, or nothing", async () => {
  const { world } = await twoBalls();
  const { distance, pair, points } = await world.distance({ a: Int32Array.of(2) });
  assert.deepEqual([distance, pair, points?.flat()], [3, [2, 1], [4, 0, 0, 1, 0, 0]]);
  const nothing = { distance: null, pair: null, points: null };
  assert.deepEqual(await world.distance({ a: [1], b: [2], max_distance: 2 }), nothing);
  await assert.rejects(world.distance({ a: ["eel"] }), InvalidInputError);
});

test("ids in a listing keep their type and their text", async () => {
  const world = client.world("0012");
  const ids = [7, "7", "007", "a,b", "a&id=b #%2F+é😀", "..", "true"];
  await world.update({ spawn: [{ shape: BALL, ids }] });
  for (const id of ids) {
    const { objects } = await world.objects({ id: [id] });
    assert.deepEqual(
      objects.map((object) => object.id),
      [id],
    );
    const { pairs } = await world.collisions({ id: [id] });
    assert.equal(pairs.filter((pair) => pair.includes(id)).length, ids.length - 1);
  }
  assert.deepEqual((await world.objects({ id: [] })).objects, []);
  const paged = [];
  for (let after: RequestOf<"objects">["after"] | null; after !== null; ) {
    const page = await world.objects({ limit: 1, after });
    paged.push(...page.objects.map((object) => object.id));
    after = page.next;
  }
  assert.deepEqual(new Set(paged), new Set(ids));
  assert.equal(paged.length, ids.length);
  assert.ok((await client.worlds()).worlds.some(({ name }) => name === "0012"));
});

test("a listing takes more ids than a URL holds", async () => {
  const world = client.world("many-ids");
  const ids = Float64Array.from({ length: 1000 }, (_, at) => 2 ** 52 + at);
  await world.update({ spawn: [{ shape: BALL, ids, static: true }] });
  const { objects } = await world.objects({ id: ids });
  assert.deepEqual(
    objects.map(({ id }) => id),
    [...ids],
  );
});

test("a file's fields go in the query", async () => {
  const { world } = await twoBalls();
  const matrix = Float32Array.of(1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 3, 4, 5, 1);
  const file = new TextEncoder().encode(`junk${SAIL}`).subarray(4);
  const { ids } = await world.importFile({ file, prefix: "12", static: true, matrix });
  assert.deepEqual(ids, ["12sail"]);
  assert.deepEqual([...(await world.poses()).matrices.subarray(32)], [...matrix]);
});

test("a name that would change the path is refused", async () => {
  const { world } = await twoBalls();
  for (const name of ["", "..", "a/b", "a?b", "a\n", 12 as never]) {
    assert.throws(() => client.world(name), InvalidInputError);
    await assert.rejects(world.deleteMesh({ name }), InvalidInputError);
  }
});

test("each refusal has its class, its status and its fields", async () => {
  const { name, world } = await twoBalls();
  await assert.rejects(client.world("nowhere").info(), NotFoundError);
  await assert.rejects(world.tick({ if_version: 99 }), ConflictError);
  await assert.rejects(new Client(url, { key: "wrong" }).world(name).info(), AccessError);
  const rays = new Float32Array(3 * 1001).fill(1);
  await assert.rejects(world.raycast({ origins: rays, directions: rays }), LimitError);
  await assert.rejects(
    world.update({ upsert: [{ id: 1, shape: { ...BALL, radius: -1 } }] }),
    (error) => {
      assert.ok(error instanceof InvalidInputError && !(error instanceof LimitError));
      assert.deepEqual([error.status, error.errors[0]?.field], [422, "upsert[0].shape.radius"]);
      return true;
    },
  );
  // @ts-expect-error: there is no such field
  await assert.rejects(world.tick({ delta: 1 }), /delta/);
  // @ts-expect-error: a file is bytes
  await assert.rejects(world.importFile({ file: "ship.glb" }), /file's bytes/);
  await assert.rejects(world.update({ patch: [{ id: 1, data: () => {} }] }), InvalidInputError);
  const cut = { id: 1, data: { nick: "😀".slice(0, 1) } };
  await assert.rejects(world.update({ patch: [cut] }), /"nick" holds half of a surrogate pair/);
});

test("bad settings are refused, and secrets are not repeated", async () => {
  const refusal = (error: Error) =>
    error instanceof InvalidInputError && !/sesame/.test(error.message);
  for (const bad of [
    "localhost:8000",
    "ftp://127.0.0.1",
    "http://a:sesame@127.0.0.1",
    `${url}?sesame`,
  ]) {
    assert.throws(() => new Client(bad), refusal);
  }
  for (const bad of [{ timeout: 0 }, { timeout: Number.NaN }, { retries: -1 }, { retries: 0.5 }]) {
    assert.throws(() => new Client(url, bad), refusal);
  }
  await assert.rejects(new Client(url, { key: "open\nsesame" }).worlds(), refusal);
});
