// A canyon: flat in the middle, then dunes, then cliffs that are too steep to walk up.

const SAMPLES = 73;
const SPACING = 1.5;
const CORNER = (-(SAMPLES - 1) * SPACING) / 2;

function smoothstep(from, to, value) {
  const share = Math.min(Math.max((value - from) / (to - from), 0), 1);
  return share * share * (3 - 2 * share);
}

export function heightAt(x, z) {
  const [radius, angle] = [Math.hypot(x, z), Math.atan2(z, x)];
  const dunes = 0.7 + 0.7 * Math.sin(x * 0.33 + 1) * Math.cos(z * 0.27);
  const foot = 32 + 2 * Math.sin(angle * 5) + 1.2 * Math.sin(angle * 13 + 2);
  const cliff = 6.5 + 1.5 * Math.sin(angle * 3 + 1) + 0.6 * Math.sin(x * 0.9) * Math.sin(z * 1.1);
  const mesas = 10 * smoothstep(-0.1, 0.5, Math.sin(angle * 7 + 4));
  return (
    dunes * smoothstep(20, 25, radius) +
    cliff * smoothstep(foot, foot + 3, radius) +
    mesas * smoothstep(foot + 8, foot + 13, radius)
  );
}

const along = Array.from({ length: SAMPLES }, (_, index) => CORNER + index * SPACING);

export const TERRAIN = {
  position: [CORNER, 0, CORNER],
  heightfield: {
    size: [SAMPLES, SAMPLES],
    spacing: [SPACING, SPACING],
    heights: along.flatMap((x) => along.map((z) => heightAt(x, z))),
    base: -10,
  },
};
