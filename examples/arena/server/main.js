// node server/main.js [--port 8080] [-- hitgrid serve]

import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { Client } from "hitgrid";
import { TICK_RATE, WORLD } from "../common/rules.js";
import { Game } from "./game.js";
import { admitPlayers } from "./players.js";
import { buildRoom } from "./room.js";
import { startHitgrid } from "./service.js";
import { serveSite } from "./site.js";

const { values, positionals } = parseArgs({
  options: { port: { type: "string", default: "8080" } },
  allowPositionals: true,
});
const command = positionals.length > 0 ? positionals : ["hitgrid", "serve"];

const site = await serveSite(Number(values.port));
const origin = `http://127.0.0.1:${site.address().port}`;
const hitgrid = await startHitgrid(command, origin);
const world = new Client(hitgrid.url, { key: hitgrid.key }).world(WORLD);
await buildRoom(world);

const game = new Game(world);
await game.advance(); // so that a first shot has a past to go back to
const broadcast = admitPlayers(site, origin, game, hitgrid);
console.log(`Play at ${origin}/ and end with Ctrl+C`);

let due = performance.now();
while (!hitgrid.process.killed) {
  broadcast(await game.advance());
  due = Math.max(due + 1000 / TICK_RATE, performance.now()); // lost time is not made up
  await sleep(due - performance.now());
}
