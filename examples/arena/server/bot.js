import { TICK_RATE } from "../common/rules.js";
import { Fighter } from "./fighter.js";

const PACE = 0.5;
const RANGE = 24;
const SPREAD = 0.13; // radians
const SHOTS_A_SECOND = 0.9;

/** It walks its round, and shoots back at the nearest player who has opened fire. */
export class Bot extends Fighter {
  #stop = 0;

  constructor(id, name, patrol) {
    super(id, name, patrol[0]);
    this.patrol = patrol;
  }

  spawn() {
    this.#stop = 0;
    return super.spawn();
  }

  think(players, tick) {
    const [x, , z] = this.#offsetTo(this.patrol[this.#stop]);
    const distance = Math.hypot(x, z);
    if (distance < 0.5) this.#stop = (this.#stop + 1) % this.patrol.length;

    const [foe] = players
      .filter((player) => player.isAlive && player.isHostile)
      .map((player) => this.#offsetTo(player.position))
      .filter((offset) => Math.hypot(...offset) < RANGE)
      .sort((a, b) => Math.hypot(...a) - Math.hypot(...b));
    const stands = this.patrol.length === 1;
    const heading = stands ? Math.PI : Math.atan2(-x, -z);
    const turn = (foe ? Math.atan2(-foe[0], -foe[2]) : heading) - this.input.yaw;
    const yaw = this.input.yaw + 0.25 * Math.sin(turn / 2) * Math.sign(Math.cos(turn / 2));
    const pace = stands ? 0 : PACE;
    const [forward, right] = [pace * Math.cos(yaw - heading), pace * Math.sin(yaw - heading)];
    this.input = { forward, right, yaw, jump: false };

    if (foe && Math.random() < SHOTS_A_SECOND / TICK_RATE) {
      const error = () => (Math.random() - 0.5) * SPREAD * Math.hypot(...foe);
      this.shot = { direction: [foe[0] + error(), foe[1] - 0.7 + error(), foe[2] + error()], tick };
    }
  }

  #offsetTo(point) {
    return point.map((value, axis) => value - this.position[axis]);
  }
}
