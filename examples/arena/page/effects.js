// Tracers and sparks.

import * as THREE from "three";
import { bright, glow, LIGHT } from "./paints.js";
import { camera, scene } from "./stage.js";

const BEAM = new THREE.CylinderGeometry(1, 0.12, 1, 6).rotateX(Math.PI / 2).translate(0, 0, 0.5);
const CHIP = new THREE.BoxGeometry();
const effects = new Set();

/** Shows an object that fades away over `life` seconds. */
function show(object, life, move) {
  scene.add(object);
  effects.add({ object, life, move, left: life });
}

export function tracer(from, to, colour) {
  for (const [radius, paint] of [
    [0.02, bright(0xffffff, LIGHT)],
    [0.07, bright(colour, { transparent: true })],
  ]) {
    const beam = new THREE.Mesh(BEAM, paint);
    beam.position.copy(from);
    beam.lookAt(to);
    beam.scale.set(radius, radius, from.distanceTo(to));
    beam.renderOrder = 1 / radius; // the white core goes on top
    paint.depthWrite = false;
    show(beam, 0.3);
  }
  flare(from, colour, Math.min(0.7, from.distanceTo(camera.position) / 2));
}

function flare(point, colour, size) {
  const sprite = glow(colour, size);
  sprite.position.copy(point);
  show(sprite, 0.25);
}

export function sparks(point, colour, count, size) {
  flare(point, colour, 25 * size);
  for (let made = 0; made < count; made++) {
    const chip = new THREE.Mesh(CHIP, bright(colour, { transparent: true }));
    const velocity = new THREE.Vector3().randomDirection().multiplyScalar(2 + 3 * Math.random());
    velocity.y += 2;
    chip.position.copy(point);
    chip.quaternion.random();
    chip.scale.setScalar(size);
    show(chip, 0.7, (seconds) => {
      velocity.y -= 12 * seconds;
      chip.position.addScaledVector(velocity, seconds);
    });
  }
}

export function drawEffects(seconds) {
  const step = Math.min(seconds, 0.05); // so that a slow machine shows them too
  for (const effect of effects) {
    const { object, life, move } = effect;
    effect.left -= step;
    object.material.opacity = effect.left / life;
    move?.(step);
    if (effect.left > 0) continue;
    effects.delete(effect);
    object.removeFromParent();
  }
}
