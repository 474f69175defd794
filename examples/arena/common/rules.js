// What the server and the page must agree on. Lengths are metres, and times seconds.

export const WORLD = "arena";
export const TICK_RATE = 30;
export const REWIND_TICKS = 30; // how late a player may see the world, and still hit what they see
export const FULL_HEALTH = 100;
export const RELOAD_TICKS = 6;

export const Layer = { LEVEL: 1, BODY: 2, HIT_BOX: 4, ZONE: 8 };

/** What walks. A fighter's position is its middle. */
export const BODY = { type: "capsule", radius: 0.4, half_height: 0.5 };
export const FEET = -0.9;
export const EYES = 0.68;

const box = (...half_extents) => ({ type: "box", half_extents });

/** What is shot at, in the body's frame. A fighter faces -Z. */
export const HIT_BOXES = {
  head: { shape: { type: "sphere", radius: 0.24 }, position: [0, EYES, 0], damage: 100 },
  chest: { shape: box(0.36, 0.29, 0.2), position: [0, 0.16, 0], damage: 34 },
  legs: { shape: box(0.27, 0.38, 0.16), position: [0, -0.52, 0], damage: 20 },
};
