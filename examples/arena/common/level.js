// The level, in hitgrid's shapes. The server uploads it, and the page draws the very same.

import { heightAt } from "./terrain.js";

const DECK = 3;
const STEPS = 12;
const bothSides = (make) => [-1, 1].flatMap(make);

/** A box, by the middle of its base and its full size. */
function box(name, paint, [x, y, z], size) {
  const shape = { type: "box", half_extents: size.map((side) => side / 2) };
  return { name, paint, shape, position: [x, y + size[1] / 2, z] };
}

function cylinder(name, paint, [x, y, z], radius, height) {
  const shape = { type: "cylinder", radius, half_height: height / 2 };
  return { name, paint, shape, position: [x, y + height / 2, z] };
}

function hull(name, paint, position, points) {
  return { name, paint, shape: { type: "hull", points }, position };
}

/** A slope from the deck's height down to the ground, which lies `run` away. */
function wedge(name, paint, position, [runX, runZ], width) {
  const points = bothSides((side) => {
    const [x, z] = runX ? [0, (side * width) / 2] : [(side * width) / 2, 0];
    return [
      [x, 0, z],
      [x, DECK, z],
      [x + runX, 0, z + runZ],
    ];
  });
  return hull(name, paint, position, points);
}

function ring(count, radius, make) {
  return Array.from({ length: count }, (_, index) => {
    const angle = ((index + 0.5) / count) * 2 * Math.PI;
    return make(radius * Math.sin(angle), radius * Math.cos(angle), index);
  }).flat();
}

const stairs = Array.from({ length: STEPS }, (_, step) =>
  box("Stairs", "stone", [0, 0, 5.25 + step / 2], [4, DECK * (1 - step / STEPS), 0.5]),
);

const keep = [
  box("Keep", "slate", [0, 0, 0], [9.6, DECK - 0.3, 9.6]),
  box("Keep", "neon", [0, DECK - 0.5, 0], [9.7, 0.08, 9.7]),
  box("Keep", "stone", [0, DECK - 0.3, 0], [10, 0.3, 10]),
  box("Parapet", "coral", [0, DECK, 2.2], [4, 0.7, 0.4]),
  ...bothSides((side) => [
    wedge("Ramp", "teal", [5 * side, 0, -3], [8 * side, 0], 3),
    wedge("Banister", "coral", [2.25 * side, 0, 5], [0, 8], 0.5),
  ]),
];

const gate = [
  box("Bridge", "teal", [0, DECK - 0.3, -9], [3, 0.3, 8]),
  box("Gate", "slate", [0, 0, -15.5], [8, DECK, 5]),
  box("Gate", "coral", [0, 10, -16], [9.5, 0.9, 1.8]),
  box("Gate", "neon", [0, 9.85, -16], [5, 0.15, 0.6]),
  ...bothSides((side) => box("Gate", "stone", [3.1 * side, DECK, -16], [1.2, 7, 1.2])),
];

const cover = bothSides((side) => [
  box("Crate", "amber", [7 * side, 0.1, 3.6], [2, 2, 2]),
  box("Crate", "amber", [7.2 * side, 0.1, 5.3], [1, 1, 1]),
  box("Crate", "amber", [13 * side, 0.1, -9.5], [1.2, 1.2, 1.2]),
  box("Wall", "slate", [11 * side, 0, 8.5], [3, 1.2, 0.6]),
]);

const pillars = ring(8, 18.5, (x, z) => [
  cylinder("Pillar", "slate", [x, 0, z], 0.85, 0.7),
  cylinder("Pillar", "stone", [x, 0.7, z], 0.6, 4.3),
  cylinder("Pillar", "neon", [x, 5, z], 0.5, 0.25),
  cylinder("Pillar", "slate", [x, 5.25, z], 0.75, 0.3),
]);

const boulders = ring(11, 27.5, (x, z, index) => {
  const size = 1.5 + 0.6 * Math.sin(index * 2.4);
  const layer = (radius, y) =>
    ring(5, radius * size, (dx, dz, corner) => [[dx, y + 0.4 * Math.sin(corner * 4 + index), dz]]);
  const points = [...layer(0.9, -1), ...layer(1.1, size / 2), ...layer(0.5, size * 1.4)];
  return hull("Boulder", "rock", [x, heightAt(x, z), z], points);
});

export const BLOCKS = [
  cylinder("Plaza", "paving", [0, -0.4, 0], 20, 0.5),
  ...[stairs, keep, gate, cover, pillars, boulders].flat(),
];

const pad = (id, x, z) => ({
  id,
  kind: "pad",
  ...cylinder("Jump pad", "neon", [x, 0.1, z], 1, 0.2),
});
const kit = (id, at) => ({ id, kind: "kit", ...box("Health", "mint", at, [0.7, 0.7, 0.7]) });

/** Triggers: they block nobody. */
export const ZONES = [
  pad("west pad", -6.5, -13),
  pad("east pad", 6.5, -13),
  kit("gate kit", [0, DECK + 0.5, -16]),
  kit("west kit", [-11, 0.6, 6]),
  kit("east kit", [11, 0.6, 6]),
];

/** Where players' feet start, in turn. Each faces the middle. */
export const STARTS = [
  [0, 0.2, 17],
  [3.5, 0.2, 16.5],
  [-17, 0.2, 2],
  [17, 0.2, 2],
  [0, DECK + 0.1, -14],
];

const onFoot = (...spots) => spots.map(([x, z]) => [x, heightAt(x, z) + 0.3, z]);
const yard = (side) => onFoot([5 * side, 11], [9 * side, 13], [15 * side, 9], [12 * side, 1]);

/** Each bot's round. One with a single stop stands guard. */
export const PATROLS = {
  Sentry: [[0, DECK + 0.1, -1]],
  Rampart: onFoot([-15, -3], [15, -3], [9, -8], [-9, -8]),
  Drifter: onFoot(...ring(12, 23, (x, z) => [[x, z]])),
  Westy: yard(-1).concat(onFoot([-8.8, 6.5])),
  Easty: yard(1)
    .concat(onFoot([8.8, 6.5]))
    .reverse(),
};
