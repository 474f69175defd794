/** Parts of requests from three.js's objects. They are known by their shape: nothing is imported. */

import type { Pointer, Triangles, View } from "./engines.js";
import { invalid } from "./errors.js";

const WEBGPU_COORDINATE_SYSTEM = 2001;

interface Camera {
  matrixWorldInverse: { elements: ArrayLike<number> };
  projectionMatrix: { elements: ArrayLike<number> };
  coordinateSystem?: number;
  reversedDepth?: boolean;
  updateWorldMatrix(parents: boolean, children: boolean): void;
}

interface Canvas {
  getBoundingClientRect(): { x: number; y: number; width: number; height: number };
}

interface Attribute {
  count: number;
  getX(at: number): number;
  getY(at: number): number;
  getZ(at: number): number;
}

interface Geometry {
  attributes: { [name: string]: Attribute };
  index: Attribute | null;
}

/** The `camera` and `viewport` of a `select`, in the CSS pixels of `clientX` and `clientY`. */
export function view(camera: Camera, canvas: Canvas): View {
  camera.updateWorldMatrix(true, false);
  const { x, y, width, height } = canvas.getBoundingClientRect();
  const near = camera.coordinateSystem === WEBGPU_COORDINATE_SYSTEM ? 0 : -1;
  return {
    camera: {
      view: Array.from(camera.matrixWorldInverse.elements),
      projection: Array.from(camera.projectionMatrix.elements),
      depth_range: camera.reversedDepth ? [1, 0] : [near, 1],
    },
    viewport: { x, y, width, height },
  };
}

/** The `pick` of what is under a pointer event. */
export function pointer(
  camera: Camera,
  canvas: Canvas,
  event: { clientX: number; clientY: number },
): Pointer {
  return { ...view(camera, canvas), mouse: { x: event.clientX, y: event.clientY } };
}

/** A `putMesh`, but for its name. */
export function mesh({ attributes: { position }, index }: Geometry): Triangles {
  if (!position) throw invalid("geometry", "has no position attribute");
  // The getters also read attributes that are interleaved or quantized.
  const vertices = new Float64Array(3 * position.count);
  for (let at = 0; at < position.count; at++) {
    vertices.set([position.getX(at), position.getY(at), position.getZ(at)], 3 * at);
  }
  const corners = new Uint32Array((index ?? position).count);
  return { vertices, triangles: corners.map((_, at) => index?.getX(at) ?? at), weld: true };
}
