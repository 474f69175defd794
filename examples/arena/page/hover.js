// Hovering asks hitgrid directly. The game's server only signs the token.

import { Client, fromThree, HitgridError } from "hitgrid";
import { WORLD } from "../shared/rules.js";
import { showHover } from "./hud.js";
import { camera, canvas } from "./stage.js";

const PAUSE_MS = 50;
let world;
let askAfter = 0;

export function grant({ url, token }) {
  world = new Client(url, { key: token }).world(WORLD);
}

/** Names what is under the pointer at the tick on the screen. One question is out at a time. */
export async function hover(pointer, tick, myId) {
  if (!world || performance.now() < askAfter) return;
  askAfter = Infinity;
  try {
    const view = fromThree.pointer(camera, canvas, pointer);
    showHover(await world.pick({ ...view, at_tick: tick, exclude_group: myId }));
  } catch (error) {
    if (!(error instanceof HitgridError)) throw error;
    console.warn(error); // such as a tick that is no longer kept, after a stall
    showHover({});
  }
  askAfter = performance.now() + PAUSE_MS;
}
