import { REWIND_TICKS } from "./rules.js";

const lerp = (from, to, share) => from + (to - from) * share;
const shortTurn = (angle) => Math.atan2(Math.sin(angle), Math.cos(angle));

/** The latest frames. It blends them as hitgrid does for a fractional `at_tick`. */
export class Timeline {
  #frames = [];

  get latest() {
    return this.#frames.at(-1);
  }

  add(frame) {
    this.#frames.push(frame);
    if (this.#frames.length > REWIND_TICKS) this.#frames.shift();
  }

  /** The nearest tick that is kept. */
  clamp(tick) {
    return Math.min(Math.max(tick, this.#frames[0].tick), this.latest.tick);
  }

  /** The living fighters at a kept tick, whole or not. */
  fightersAt(tick) {
    const index = this.#frames.findLastIndex((frame) => frame.tick <= tick);
    const [before, after = before] = this.#frames.slice(index);
    const share = tick - before.tick;
    return before.fighters
      .filter((from) => from.health > 0)
      .map((from) => {
        const to = after.fighters.find(({ id }) => id === from.id) ?? from;
        return {
          ...from,
          position: from.position.map((value, axis) => lerp(value, to.position[axis], share)),
          yaw: from.yaw + shortTurn(to.yaw - from.yaw) * share,
        };
      });
  }
}
