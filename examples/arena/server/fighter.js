import { BODY, FEET, FULL_HEALTH, HIT_BOXES, Layer, TICK_RATE } from "../common/rules.js";

const SPEED = 6.5;
const GRAVITY = 22;
const JUMP_SPEED = 7.5;

/** A player or a bot. Whoever controls it sets `input` and `shot`. */
export class Fighter {
  input = { forward: 0, right: 0, yaw: 0, jump: false };
  /** `{ direction, tick }`: where it aimed, and the tick that it saw. */
  shot = null;
  position = [0, 0, 0];
  health = 0;
  score = 0;
  riseSpeed = 0;
  isGrounded = false;
  isHostile = false;
  reloadTick = 0;
  respawnTick = 0;

  constructor(id, name, start) {
    Object.assign(this, { id, name, start });
    this.input.yaw = Math.atan2(start[0], start[2]); // towards the middle
  }

  get isAlive() {
    return this.health > 0;
  }

  get rotation() {
    return [0, Math.sin(this.input.yaw / 2), 0, Math.cos(this.input.yaw / 2)];
  }

  /** Comes to life. Returns its objects: a body that walks, and hit boxes that follow it. */
  spawn() {
    const [x, y, z] = this.start;
    this.position = [x, y - FEET, z];
    this.health = FULL_HEALTH;
    this.riseSpeed = 0;
    this.isHostile = false;

    const { id, name, position } = this;
    const mask = Layer.LEVEL | Layer.BODY | Layer.ZONE;
    const hitBoxes = Object.entries(HIT_BOXES).map(([part, { shape, position }]) => ({
      id: `${id}/${part}`,
      parent: id,
      shape,
      position,
      group: id,
      layer: Layer.HIT_BOX,
      mask: 0, // only rays meet them
      data: { name, part },
    }));
    return [{ id, shape: BODY, position, group: id, layer: Layer.BODY, mask }, ...hitBoxes];
  }

  /** Where it wants to go in this tick. Gravity is ours; walls, stairs and slopes are hitgrid's. */
  stride() {
    const { forward, right, yaw, jump } = this.input;
    if (jump && this.isGrounded) this.launch(JUMP_SPEED);
    this.riseSpeed -= GRAVITY / TICK_RATE;
    const pace = SPEED / Math.max(1, Math.hypot(forward, right));
    const [sin, cos] = [Math.sin(yaw) * pace, Math.cos(yaw) * pace];
    const velocity = [right * cos - forward * sin, this.riseSpeed, -right * sin - forward * cos];
    return velocity.map((speed) => speed / TICK_RATE);
  }

  /** Takes in how far it got. */
  arrive({ position, isGrounded, hitCeiling }) {
    this.position = position;
    this.isGrounded = isGrounded;
    if (this.riseSpeed > 0 ? hitCeiling : isGrounded) this.riseSpeed = 0;
  }

  launch(speed) {
    this.riseSpeed = speed;
    this.isGrounded = false;
  }

  /** What the pages are told. */
  get state() {
    const { id, name, position, health, score } = this;
    return { id, name, position, health, score, yaw: this.input.yaw };
  }
}
