// All that the game's server asks of hitgrid: the level once, and then one request a frame.

import { HitgridError } from "hitgrid";
import { BLOCKS, ZONES } from "../common/level.js";
import { Layer, REWIND_TICKS } from "../common/rules.js";
import { TERRAIN } from "../common/terrain.js";

const WALKING = { step_height: 0.35, snap: 0.35, max_slope: 45, mask: Layer.LEVEL | Layer.BODY };

/** A column of vectors comes as one typed array. This is a row of it, or null if it is missing. */
function vector(column, row) {
  return Number.isNaN(column[3 * row]) ? null : [...column.subarray(3 * row, 3 * row + 3)];
}

function fixture(id, layer, { name, shape, position }) {
  return { id, layer, shape, position, static: true, data: { name } };
}

export async function buildRoom(world) {
  await world.configure({ history: REWIND_TICKS, persist: false });
  await world.putMesh({ name: "terrain", heightfield: TERRAIN.heightfield });
  const shape = { type: "mesh", mesh: "terrain" };
  await world.update({
    upsert: [
      fixture("terrain", Layer.LEVEL, { name: "Canyon", shape, position: TERRAIN.position }),
      ...BLOCKS.map((block, index) => fixture(`block ${index}`, Layer.LEVEL, block)),
      ...ZONES.map((zone) => fixture(zone.id, Layer.ZONE, zone)),
    ],
  });
}

/** Gives the new tick, a step for each walker, the pairs that touch, and a hit for each shot. */
export async function playFrame(world, { gone, born, walkers, shots }) {
  const ids = walkers.map((walker) => walker.id);
  const update = {
    remove: gone, // their hit boxes go with them
    upsert: born,
    move: { ids, rotations: walkers.map((walker) => walker.rotation) },
    walk: { ids, translations: walkers.map((walker) => walker.stride()), ...WALKING },
  };
  const raycast = {
    origins: shots.map((shot) => shot.origin),
    directions: shots.map((shot) => shot.direction),
    at_tick: shots.map((shot) => shot.tick), // as the shooter saw it, between two ticks
    exclude_group: shots.map((shot) => shot.shooter.id),
    mask: Layer.LEVEL | Layer.HIT_BOX,
  };

  const { results } = await world.batch({ calls: [{ tick: { update } }, { raycast }] });
  const [{ tick, walked, pairs }, rays] = results;
  if (rays instanceof HitgridError) throw rays;

  const steps = ids.map((_, row) => ({
    position: vector(walked.positions, row),
    isGrounded: walked.ground_ids[row] !== null,
    hitCeiling: vector(walked.blocked_normals, row)?.[1] < -0.5,
  }));
  const hits = rays.ids.map((id, row) => {
    const [owner, part] = String(id).split("/");
    return { point: vector(rays.points, row), fighterId: Number(owner), part };
  });
  return { tick, steps, pairs, hits };
}
