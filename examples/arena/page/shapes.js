import * as THREE from "three";
import { ConvexGeometry } from "three/addons/geometries/ConvexGeometry.js";

const GEOMETRIES = {
  box: ({ half_extents }) => new THREE.BoxGeometry(...half_extents.map((half) => 2 * half)),
  sphere: ({ radius }) => new THREE.SphereGeometry(radius, 20, 14),
  cylinder: ({ radius, half_height }) =>
    new THREE.CylinderGeometry(radius, radius, 2 * half_height, radius > 2 ? 96 : 20),
  hull: ({ points }) => new ConvexGeometry(points.map((point) => new THREE.Vector3(...point))),
};

/** Lays tiles a metre wide on every face, whatever its size. */
function tile(geometry) {
  const { position, normal } = geometry.attributes;
  const uvs = Array.from({ length: position.count }, (_, index) => {
    const [x, y, z] = new THREE.Vector3().fromBufferAttribute(position, index).divideScalar(2);
    if (Math.abs(normal.getY(index)) > 0.6) return [x, z];
    return Math.abs(normal.getX(index)) > 0.7 ? [z, y] : [x, y];
  });
  return geometry.setAttribute("uv", new THREE.Float32BufferAttribute(uvs.flat(), 2));
}

/** A mesh of one of hitgrid's shapes. */
export function meshOf({ shape, position }, material) {
  const mesh = new THREE.Mesh(tile(GEOMETRIES[shape.type](shape)), material);
  mesh.position.fromArray(position);
  mesh.castShadow = mesh.receiveShadow = true;
  return mesh;
}

export function block(size, position, material) {
  const shape = { type: "box", half_extents: size.map((side) => side / 2) };
  return meshOf({ shape, position }, material);
}
