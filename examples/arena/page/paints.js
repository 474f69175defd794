// Materials. The two textures are drawn here, so there is nothing to download.

import * as THREE from "three";

function texture(draw) {
  const context = new OffscreenCanvas(256, 256).getContext("2d");
  draw(context);
  const drawn = new THREE.CanvasTexture(context.canvas);
  drawn.colorSpace = THREE.SRGBColorSpace;
  drawn.wrapS = drawn.wrapT = THREE.RepeatWrapping;
  drawn.anisotropy = 4;
  return drawn;
}

const tiles = texture((context) => {
  context.fillStyle = "#c4c4c4";
  context.fillRect(0, 0, 256, 256);
  ["#fff", "#f0f0f0", "#ebebeb", "#f8f8f8"].forEach((shade, index) => {
    context.fillStyle = shade;
    context.fillRect((index % 2) * 128 + 1, (index >> 1) * 128 + 1, 126, 126);
  });
});

const halo = texture((context) => {
  context.fillStyle = context.createRadialGradient(128, 128, 0, 128, 128, 128);
  [1, 0.4, 0.14, 0.04, 0].forEach((alpha, stop) => {
    context.fillStyle.addColorStop(stop / 4, `rgb(255 255 255 / ${alpha})`);
  });
  context.fillRect(0, 0, 256, 256);
});

export const matte = (color, more) => new THREE.MeshLambertMaterial({ color, ...more });
export const bright = (color, more) =>
  new THREE.MeshBasicMaterial({ color, toneMapped: false, ...more });
export const LIGHT = { transparent: true, blending: THREE.AdditiveBlending, depthWrite: false };

export function glow(color, size) {
  const sprite = new THREE.Sprite(new THREE.SpriteMaterial({ color, map: halo, ...LIGHT }));
  sprite.scale.setScalar(size);
  return sprite;
}

export const PAINTS = {
  paving: matte(0xc9ab8c, { map: tiles }),
  stone: matte(0xf2e6d4, { map: tiles }),
  slate: matte(0x5d6896, { map: tiles }),
  teal: matte(0x2fa8a8, { map: tiles }),
  coral: matte(0xf0604d, { map: tiles }),
  amber: matte(0xf5ae3d, { map: tiles }),
  rock: matte(0xa85c48),
  ivory: matte(0xf2ece4),
  steel: matte(0x454a68),
  neon: bright(0x5ff2ff),
  mint: bright(0x6dffb0),
};

/** A fighter's own colour. The golden angle keeps neighbours apart. */
export const colourOf = (id) => `hsl(${Math.round(id * 137.5 + 210) % 360}, 90%, 60%)`;
