// The keyboard and the mouse. A captured mouse turns the head; a free one points.

import { MathUtils, Vector2, Vector3 } from "three";
import { camera, canvas } from "./stage.js";

const RADIANS_A_PIXEL = 0.0022;
const RADIANS_A_SECOND = 2.2;
const held = new Set();
const mouse = new Vector2(0.5, 0.5); // as a share of the window
const axis = (more, less) => held.has(more) - held.has(less);

function turn(left, up) {
  camera.rotation.y += left;
  camera.rotation.x = MathUtils.clamp(camera.rotation.x + up, -1.5, 1.5);
}

/** Starts to listen. `onChange` is called at once, so that no tap falls between two pictures. */
export function listen(onChange) {
  const hold = (code, isDown) => {
    held[isDown ? "add" : "delete"](code);
    onChange();
  };
  addEventListener("keydown", ({ code }) => hold(code, true));
  addEventListener("keyup", ({ code }) => hold(code, false));
  addEventListener("mouseup", () => hold("Mouse", false));
  addEventListener("blur", () => {
    held.clear();
    onChange();
  });
  canvas.addEventListener("mousedown", () => {
    if (document.pointerLockElement) hold("Mouse", true);
    else canvas.requestPointerLock()?.catch(console.warn); // refused just after Esc
  });
  addEventListener("mousemove", ({ clientX, clientY, movementX, movementY }) => {
    if (document.pointerLockElement)
      turn(-movementX * RADIANS_A_PIXEL, -movementY * RADIANS_A_PIXEL);
    else mouse.set(clientX / innerWidth, clientY / innerHeight);
  });
}

export function turnByKeys(seconds) {
  const angle = RADIANS_A_SECOND * seconds;
  turn(axis("ArrowLeft", "ArrowRight") * angle, axis("ArrowUp", "ArrowDown") * angle);
}

export const isFiring = () => held.has("Mouse") || held.has("KeyF");

export const input = () => ({
  forward: axis("KeyW", "KeyS"),
  right: axis("KeyD", "KeyA"),
  jump: held.has("Space"),
  yaw: camera.rotation.y,
});

/** Where the crosshair is, in CSS pixels. */
export function pointer() {
  const [x, y] = document.pointerLockElement ? [0.5, 0.5] : mouse;
  return { clientX: x * innerWidth, clientY: y * innerHeight };
}

/** The direction through the crosshair. */
export function aim() {
  const { clientX, clientY } = pointer();
  const ndc = new Vector3((2 * clientX) / innerWidth - 1, 1 - (2 * clientY) / innerHeight, 1);
  camera.updateMatrixWorld();
  return ndc.unproject(camera).sub(camera.position).normalize().toArray();
}
