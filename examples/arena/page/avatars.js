// The other fighters. Their heads and chests are their hit boxes, exactly.

import * as THREE from "three";
import { EYES, HIT_BOXES } from "../common/rules.js";
import { bright, colourOf, matte, PAINTS } from "./paints.js";
import { block, meshOf } from "./shapes.js";
import { scene } from "./stage.js";

const avatars = new Map();

/** It points along -Z. */
export function rifle(colour) {
  return new THREE.Group().add(
    block([0.08, 0.11, 0.42], [0, 0, 0], PAINTS.ivory),
    block([0.045, 0.045, 0.3], [0, 0.01, -0.34], PAINTS.steel),
    block([0.07, 0.07, 0.05], [0, 0.01, -0.48], PAINTS.coral),
    block([0.03, 0.025, 0.26], [0, 0.065, -0.04], PAINTS.steel),
    block([0.06, 0.08, 0.24], [0, -0.02, 0.32], PAINTS.steel),
    block([0.055, 0.16, 0.07], [0, -0.12, 0.08], PAINTS.steel),
    block([0.086, 0.02, 0.28], [0, 0.015, -0.03], bright(colour)),
  );
}

class Avatar extends THREE.Group {
  #stride = 0;

  constructor({ id, name }) {
    super();
    const colour = colourOf(id);
    this.name = name;
    this.armour = matte(colour);
    this.legs = [-0.15, 0.15].map((x) => {
      const leg = new THREE.Group().add(
        block([0.18, 0.55, 0.2], [0, -0.27, 0], PAINTS.steel),
        block([0.23, 0.26, 0.3], [0, -0.64, -0.02], this.armour),
      );
      leg.position.set(x, -0.13, 0);
      return leg;
    });
    const gun = rifle(colour);
    gun.position.set(0.3, 0.16, -0.45);
    this.add(
      meshOf(HIT_BOXES.head, PAINTS.ivory),
      meshOf(HIT_BOXES.chest, this.armour),
      block([0.36, 0.15, 0.16], [0, EYES, -0.16], PAINTS.steel),
      block([0.28, 0.05, 0.02], [0, EYES, -0.24], PAINTS.neon),
      block([0.34, 0.24, 0.04], [0, 0.2, -0.21], PAINTS.steel),
      block([0.13, 0.14, 0.36], [0.31, 0.06, -0.24], PAINTS.steel),
      block([0.4, 0.4, 0.1], [0, 0.18, 0.24], PAINTS.steel),
      gun,
      ...this.legs,
    );
  }

  pose({ position: [x, y, z], yaw }, seconds) {
    const step = Math.hypot(x - this.position.x, z - this.position.z);
    this.#stride += step * 3;
    const swing = step > 0 ? 0.5 * Math.sin(this.#stride) : 0;
    this.legs[0].rotation.x = swing;
    this.legs[1].rotation.x = -swing;
    this.position.set(x, y, z);
    this.rotation.y = yaw;
    this.armour.emissive.multiplyScalar(Math.exp(-10 * seconds));
  }
}

export function drawFighters(fighters, seconds) {
  for (const [id, avatar] of avatars) {
    if (fighters.some((fighter) => fighter.id === id)) continue;
    avatars.delete(id);
    avatar.removeFromParent().traverse((part) => part.geometry?.dispose());
  }
  for (const fighter of fighters) {
    if (!avatars.has(fighter.id)) {
      avatars.set(fighter.id, new Avatar(fighter));
      scene.add(avatars.get(fighter.id));
    }
    avatars.get(fighter.id).pose(fighter, seconds);
  }
}

export function flash(id) {
  avatars.get(id)?.armour.emissive.set(0xffffff);
}
