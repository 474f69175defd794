// The rules. What touches what, and what a shot meets, they learn from room.js.

import { PATROLS, STARTS, ZONES } from "../common/level.js";
import { EYES, FULL_HEALTH, HIT_BOXES, RELOAD_TICKS, TICK_RATE } from "../common/rules.js";
import { Timeline } from "../common/timeline.js";
import { Bot } from "./bot.js";
import { Fighter } from "./fighter.js";
import { playFrame } from "./room.js";

const RESPAWN_TICKS = 3 * TICK_RATE;
const RESTOCK_TICKS = 10 * TICK_RATE;
const PAD_SPEED = 15;
const BOT_DAMAGE = 12;
const ABYSS = -30; // whoever finds a way out of the canyon ends here

export class Game {
  #world;
  #tick = 0;
  #lastId = 0;
  #joined = 0;
  #fighters = new Map();
  #timeline = new Timeline();
  /** The kits that were taken, each with the tick at which it is back. */
  #taken = new Map();
  /** Ids for the next frame to remove. */
  #gone = new Set();

  constructor(world) {
    this.#world = world;
    for (const [name, patrol] of Object.entries(PATROLS)) {
      this.#add(new Bot(++this.#lastId, name, patrol));
    }
  }

  join(name) {
    return this.#add(new Fighter(++this.#lastId, name, STARTS[this.#joined++ % STARTS.length]));
  }

  leave({ id }) {
    this.#fighters.delete(id);
    this.#gone.add(id);
  }

  #add(fighter) {
    this.#fighters.set(fighter.id, fighter);
    return fighter;
  }

  /** Plays one frame, and returns what the pages are told of it. */
  async advance() {
    const fighters = [...this.#fighters.values()];
    const players = fighters.filter((fighter) => !(fighter instanceof Bot));
    const born = fighters
      .filter((fighter) => !fighter.isAlive && fighter.respawnTick <= this.#tick)
      .flatMap((fighter) => fighter.spawn());
    const walkers = fighters.filter((fighter) => fighter.isAlive);
    for (const walker of walkers) walker.think?.(players, this.#tick);
    const shots = fighters.flatMap((fighter) => this.#fire(fighter));

    const gone = [...this.#gone];
    this.#gone.clear();

    const started = performance.now();
    const { tick, steps, pairs, hits } = await playFrame(this.#world, {
      gone,
      born,
      walkers,
      shots,
    });
    const milliseconds = performance.now() - started;

    this.#tick = tick;
    for (const [row, walker] of walkers.entries()) {
      walker.arrive(steps[row]);
      if (walker.position[1] < ABYSS) this.#kill(walker);
    }
    for (const [id, back] of this.#taken) if (back <= tick) this.#taken.delete(id);
    for (const [fighterId, zoneId] of pairs) this.#touch(fighterId, zoneId);
    const frame = {
      tick,
      milliseconds,
      shots: shots.map((shot, row) => this.#land(shot, hits[row])),
      fighters: fighters.map((fighter) => fighter.state),
      taken: [...this.#taken.keys()],
    };
    this.#timeline.add(frame);
    return frame;
  }

  /** No shot or one. It starts where the shooter's eyes were in the picture that they saw. */
  #fire(shooter) {
    const { shot } = shooter;
    if (!shot || shooter.reloadTick > this.#tick) return [];
    shooter.shot = null;
    const tick = this.#timeline.clamp(shot.tick);
    const seen = this.#timeline.fightersAt(tick).find(({ id }) => id === shooter.id);
    if (!seen || !shooter.isAlive) return [];
    shooter.reloadTick = this.#tick + RELOAD_TICKS;
    shooter.isHostile = true;
    const [x, y, z] = seen.position;
    return [{ shooter, origin: [x, y + EYES, z], direction: shot.direction, tick }];
  }

  #land({ shooter, origin, direction }, { point, fighterId, part }) {
    const told = { shooter: shooter.id, origin, direction, point };
    const victim = this.#fighters.get(fighterId);
    if (!victim?.isAlive) return told; // the past may hold someone who has since fallen or left
    const damage = shooter instanceof Bot ? BOT_DAMAGE : HIT_BOXES[part].damage;
    victim.health = Math.max(0, victim.health - damage);
    if (!victim.isAlive) {
      this.#kill(victim);
      shooter.score++;
    }
    return { ...told, victim: victim.id, part, isFatal: !victim.isAlive };
  }

  #kill(fighter) {
    fighter.health = 0;
    fighter.respawnTick = this.#tick + RESPAWN_TICKS;
    this.#gone.add(fighter.id);
  }

  /** Integers sort first, so a fighter's id comes before a zone's. */
  #touch(fighterId, zoneId) {
    const fighter = this.#fighters.get(fighterId);
    const kind = ZONES.find(({ id }) => id === zoneId)?.kind;
    if (kind === "pad") fighter?.launch(PAD_SPEED);
    if (kind === "kit" && fighter?.health < FULL_HEALTH && !this.#taken.has(zoneId)) {
      fighter.health = FULL_HEALTH;
      this.#taken.set(zoneId, this.#tick + RESTOCK_TICKS);
    }
  }
}
