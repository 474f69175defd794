// The page: it sends what the player does, and draws what the server says came of it.

import { EYES, RELOAD_TICKS, TICK_RATE } from "../common/rules.js";
import { Timeline } from "../common/timeline.js";
import { drawFighters } from "./avatars.js";
import * as controls from "./controls.js";
import { drawEffects } from "./effects.js";
import { grant, hover } from "./hover.js";
import * as hud from "./hud.js";
import { drawZones } from "./scenery.js";
import { drawWeapon, recoil, showShot } from "./shots.js";
import { animate, camera } from "./stage.js";

export { camera, scene } from "./stage.js"; // for the console, and the test

const DELAY_TICKS = 2; // drawn this far behind, there is nearly always a later frame to blend with
const timeline = new Timeline();
let socket;
let myId;
let shownTick = 0;
let reloadTime = 0;

function join(name) {
  socket = new WebSocket(`ws://${location.host}/?${new URLSearchParams({ name })}`);
  socket.onopen = () => controls.listen(sendInput);
  socket.onclose = ({ reason }) => hud.showNotice(reason || "The server has gone");
  socket.onmessage = ({ data }) => {
    const { welcome, access, frame } = JSON.parse(data);
    if (welcome) {
      myId = welcome.id;
      camera.rotation.set(0, welcome.yaw, 0);
    }
    if (access) grant(access);
    if (frame) {
      timeline.add(frame);
      for (const shot of frame.shots) showShot(shot, frame, myId);
    }
  };
}

/** A shot carries the tick on the screen, at which the server will judge it. */
function sendInput() {
  const message = controls.input();
  if (controls.isFiring() && performance.now() >= reloadTime) {
    reloadTime = performance.now() + (1000 * RELOAD_TICKS) / TICK_RATE;
    message.shot = { direction: controls.aim(), tick: shownTick };
    recoil();
  }
  socket.send(JSON.stringify(message));
}

function play(seconds) {
  // The picture runs on its own clock, which is drawn gently towards the server's.
  shownTick += seconds * TICK_RATE;
  shownTick += (timeline.latest.tick - DELAY_TICKS - shownTick) * Math.min(1, 3 * seconds);
  shownTick = timeline.clamp(shownTick);

  const fighters = timeline.fightersAt(shownTick);
  const me = fighters.find(({ id }) => id === myId);
  if (me) camera.position.fromArray(me.position).y += EYES;
  controls.turnByKeys(seconds);
  sendInput();

  drawFighters(
    fighters.filter((fighter) => fighter !== me),
    seconds,
  );
  drawWeapon(me, seconds);
  hud.showFrame(timeline.latest, myId);
  hud.movePointer(controls.pointer());
  hover(controls.pointer(), shownTick, myId);
}

/** Before the game, the camera circles the level. */
function circle() {
  const angle = performance.now() / 20_000 - 0.6;
  camera.position.set(25 * Math.sin(angle), 11, 25 * Math.cos(angle));
  camera.lookAt(0, 2, 0);
}

animate((seconds) => {
  if (!socket) circle();
  else if (timeline.latest && socket.readyState === WebSocket.OPEN) play(seconds);
  drawZones(timeline.latest?.taken ?? [], seconds);
  drawEffects(seconds);
});

hud.askName(join);
