/** What the helpers for each engine give: parts of requests, to spread into them. */

import type { MatrixCamera, Mouse, Viewport } from "./generated/requests.js";

export interface View {
  camera: MatrixCamera;
  viewport: Viewport;
}

export interface Pointer extends View {
  mouse: Mouse;
}

export interface Triangles {
  vertices: Float64Array;
  triangles: Uint32Array;
  /** Engines split vertices along seams. Unless welded, a sphere is open and has no inside. */
  weld: true;
}
