// Draws the level that the server gave to hitgrid.

import * as THREE from "three";
import { BLOCKS, ZONES } from "../common/level.js";
import { TERRAIN } from "../common/terrain.js";
import { glow, matte, PAINTS } from "./paints.js";
import { block, meshOf } from "./shapes.js";
import { scene } from "./stage.js";

const SAND = new THREE.Color(0xe9b27c);
const STRATA = [0xb8573f, 0xcf7450, 0xa84c3c, 0xd98a5c].map((hex) => new THREE.Color(hex));

/** Each cell is split as hitgrid splits it. Flat faces are sand, and steep ones rock. */
function terrain({ position, heightfield: { size, spacing, heights } }) {
  const sample = (i, j) =>
    new THREE.Vector3(i * spacing[0], heights[i * size[1] + j], j * spacing[1]);
  const faces = [];
  for (let i = 0; i < size[0] - 1; i++) {
    for (let j = 0; j < size[1] - 1; j++) {
      faces.push(new THREE.Triangle(sample(i, j), sample(i, j + 1), sample(i + 1, j)));
      faces.push(new THREE.Triangle(sample(i + 1, j + 1), sample(i + 1, j), sample(i, j + 1)));
    }
  }
  const colours = faces.flatMap((face) => {
    const isFlat = face.getNormal(new THREE.Vector3()).y > 0.8;
    const stratum = Math.floor(face.getMidpoint(new THREE.Vector3()).y / 2) % STRATA.length;
    const colour = (isFlat ? SAND : STRATA[stratum]).clone();
    colour.multiplyScalar(THREE.MathUtils.randFloat(0.95, 1.05));
    return [...colour, ...colour, ...colour];
  });
  const geometry = new THREE.BufferGeometry().setFromPoints(
    faces.flatMap(({ a, b, c }) => [a, b, c]),
  );
  geometry.setAttribute("color", new THREE.Float32BufferAttribute(colours, 3));
  geometry.computeVertexNormals();
  const mesh = new THREE.Mesh(geometry, matte(0xffffff, { vertexColors: true }));
  mesh.position.fromArray(position);
  mesh.castShadow = mesh.receiveShadow = true;
  return mesh;
}

function marker({ kind, shape, position, paint }) {
  const [middle, material] = [[0, 0, 0], PAINTS[paint]];
  const parts =
    kind === "kit"
      ? [block([0.7, 0.22, 0.22], middle, material), block([0.22, 0.7, 0.22], middle, material)]
      : [meshOf({ shape, position: [0, -0.15, 0] }, material)];
  const group = new THREE.Group().add(...parts, glow(material.color, 2.6));
  group.position.fromArray(position);
  return group;
}

const markers = new Map(ZONES.map((zone) => [zone.id, marker(zone)]));
scene.add(terrain(TERRAIN), ...markers.values());
for (const each of BLOCKS) {
  const mesh = meshOf(each, PAINTS[each.paint]);
  if (each.paint === "neon" && each.name === "Pillar") mesh.add(glow(PAINTS.neon.color, 4));
  scene.add(mesh);
}

export function drawZones(taken, seconds) {
  for (const [id, group] of markers) {
    group.visible = !taken.includes(id);
    group.rotation.y += 2 * seconds;
  }
}
