/** What the helpers for each engine give: parts of requests, to spread into them. */

import type { MatrixCamera, Mouse, Viewport } from "./generated/requests.js";

const MAX_POLYGON_POINTS = 4096;

export interface PointerLike {
  clientX: number;
  clientY: number;
}

export interface Normal {
  x: number;
  y: number;
  z: number;
}

export type Topology = "list" | "strip" | "loop";

export interface View {
  camera: MatrixCamera;
  viewport: Viewport;
}

export interface Pointer extends View {
  mouse: Mouse;
}

export interface Lasso extends View {
  polygon: number[][];
}

export interface Clipping {
  clip_planes: number[][];
}

export interface Triangles {
  vertices: Float64Array;
  triangles: Uint32Array;
  /** Engines split vertices along seams. Unless welded, a sphere is open and has no inside. */
  weld: true;
}

export interface Cloud {
  vertices: Float64Array;
  radius: number;
}

export interface Lines extends Cloud {
  segments: Uint32Array;
}

/** A drag's pixels from `corner`. A long drag is thinned evenly, and a mere click is repeated. */
export function polygon(drag: readonly PointerLike[], corner = { x: 0, y: 0 }): number[][] {
  const length = drag.length && Math.min(Math.max(drag.length, 3), MAX_POLYGON_POINTS);
  return Array.from({ length }, (_, at) => {
    const { clientX, clientY } = drag[Math.floor((at * drag.length) / length)] as PointerLike;
    return [clientX - corner.x, clientY - corner.y];
  });
}

/** The segments that a GPU draws through these vertices, by the two ends of each. */
export function segments(order: Uint32Array, topology: Topology): Uint32Array {
  if (topology === "list") return order.subarray(0, order.length - (order.length % 2));
  const count = topology === "loop" ? order.length : Math.max(order.length - 1, 0);
  return new Uint32Array(2 * count).map((_, at) => order[((at + 1) >> 1) % order.length] as number);
}
