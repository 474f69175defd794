// The player's own rifle, and what everybody's shots look like.

import { Vector3 } from "three";
import { flash, rifle } from "./avatars.js";
import { sparks, tracer } from "./effects.js";
import * as hud from "./hud.js";
import { colourOf } from "./paints.js";
import { camera } from "./stage.js";

const weapon = rifle("#5ff2ff");
weapon.visible = false;
weapon.scale.setScalar(0.3);
for (const part of weapon.children) part.castShadow = false;
camera.add(weapon);
let kick = 0;

export function recoil() {
  kick = 1;
}

export function drawWeapon(me, seconds) {
  kick *= Math.exp(-12 * seconds);
  weapon.visible = Boolean(me);
  weapon.position.set(0.135, -0.115, -0.225 + 0.02 * kick);
  weapon.rotation.set(0.03 + 0.12 * kick, 0.06, 0);
}

export function showShot(shot, { fighters }, myId) {
  const [shooter, victim] = [shot.shooter, shot.victim].map((who) =>
    fighters.find(({ id }) => id === who),
  );
  if (shot.isFatal) hud.showKill(shooter, victim, shot.part);
  if (document.hidden) return; // nothing is drawn, so effects would only pile up

  const isMine = shooter.id === myId;
  const origin = new Vector3(...shot.origin);
  const muzzle = isMine
    ? weapon.localToWorld(new Vector3(0, 0, -0.5))
    : new Vector3(0.3, -0.5, -0.95).applyAxisAngle(camera.up, shooter.yaw).add(origin);
  const end = shot.point
    ? new Vector3(...shot.point)
    : new Vector3(...shot.direction).setLength(100).add(origin);
  tracer(muzzle, end, colourOf(shooter.id));

  if (victim?.id === myId) return hud.pulse("wound");
  if (shot.point) sparks(end, victim ? colourOf(victim.id) : "#ffd9a0", 8, 0.06);
  if (!victim) return;
  flash(victim.id);
  if (isMine) hud.pulse("hit-marker");
  if (shot.isFatal) sparks(new Vector3(...victim.position), colourOf(victim.id), 24, 0.18);
}
