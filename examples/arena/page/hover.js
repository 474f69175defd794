// Hovering asks hitgrid directly. The game's server only signs the token.

import { Client, fromThree, HitgridError, InvalidInputError } from "hitgrid";
import { WORLD } from "../common/rules.js";
import { showHover } from "./hud.js";
import { camera, canvas } from "./stage.js";

const PAUSE_MS = 50;
let world;
let askAfter = 0;

export function grant({ url, token }) {
  world = new Client(url, { key: token }).world(WORLD);
}

/** A page that has stalled shows a tick that is no longer kept. The present must do then. */
function pick(request, tick) {
  return world.pick({ ...request, at_tick: tick }).catch((error) => {
    if (error instanceof InvalidInputError) return world.pick(request);
    throw error;
  });
}

/** Names what is under the pointer at the tick on the screen. One question is out at a time. */
export async function hover(pointer, tick, myId) {
  if (!world || performance.now() < askAfter) return;
  askAfter = Infinity;
  try {
    const request = { ...fromThree.pointer(camera, canvas, pointer), exclude_group: myId };
    showHover(await pick(request, tick));
  } catch (error) {
    if (!(error instanceof HitgridError)) throw error;
    console.warn(error);
    showHover({});
  }
  askAfter = performance.now() + PAUSE_MS;
}
