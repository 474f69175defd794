/** Parts of requests from three.js's objects. They are known by their shape: nothing is imported. */

import {
  type Clipping,
  type Cloud,
  type Lasso,
  type Lines,
  type Normal,
  type Pointer,
  type PointerLike,
  polygon,
  segments,
  type Triangles,
  type View,
} from "./engines.js";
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
  attributes: { [name: string]: Attribute | { isGLBufferAttribute: boolean } };
  index: Attribute | null;
}

interface Line {
  geometry: Geometry;
  isLine: boolean;
  isLineLoop?: boolean;
  isLineSegments?: boolean;
}

interface Plane {
  normal: Normal;
  constant: number;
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
export function pointer(camera: Camera, canvas: Canvas, event: PointerLike): Pointer {
  return { ...view(camera, canvas), mouse: { x: event.clientX, y: event.clientY } };
}

/** The `select` of what the pointer events of a drag go around. */
export function lasso(camera: Camera, canvas: Canvas, drag: readonly PointerLike[]): Lasso {
  return { ...view(camera, canvas), polygon: polygon(drag) };
}

/** The `clip_planes` for a renderer's or a material's `clippingPlanes`. */
export function clipping(planes: readonly Plane[] | null): Clipping {
  const rows = (planes ?? []).map(({ normal: { x, y, z }, constant }) => [x, y, z, constant]);
  return { clip_planes: rows };
}

/** A `putMesh`, but for its name. */
export function mesh(geometry: Geometry): Triangles {
  return { vertices: vertices(geometry), triangles: drawOrder(geometry), weld: true };
}

/** The same for a `Points`. */
export function cloud({ geometry }: { geometry: Geometry }, { radius = 0 } = {}): Cloud {
  return { vertices: vertices(geometry, geometry.index), radius };
}

/** The same for a `Line`, a `LineLoop` or a `LineSegments`. */
export function lines(line: Line, { radius = 0 } = {}): Lines {
  // A `Line2` is a mesh, whose positions are not those of its line.
  if (!line.isLine) throw invalid("line", "must be a Line, a LineLoop or a LineSegments");
  const { geometry, isLineSegments, isLineLoop } = line;
  const topology = isLineSegments ? "list" : isLineLoop ? "loop" : "strip";
  return {
    vertices: vertices(geometry),
    segments: segments(drawOrder(geometry), topology),
    radius,
  };
}

function positionOf({ attributes: { position } }: Geometry): Attribute {
  if (!position) throw invalid("geometry", "has no position attribute");
  if (!("getX" in position)) throw invalid("geometry", "its positions are only on the GPU");
  return position;
}

/** All of them, or those that are `chosen`. The getters also read what is interleaved or quantized. */
function vertices(geometry: Geometry, chosen: Attribute | null = null): Float64Array {
  const position = positionOf(geometry);
  const { count } = chosen ?? position;
  const numbers = new Float64Array(3 * count);
  for (let row = 0; row < count; row++) {
    const at = chosen?.getX(row) ?? row;
    numbers[3 * row] = position.getX(at);
    numbers[3 * row + 1] = position.getY(at);
    numbers[3 * row + 2] = position.getZ(at);
  }
  return numbers;
}

function drawOrder(geometry: Geometry): Uint32Array {
  const { index } = geometry;
  return new Uint32Array((index ?? positionOf(geometry)).count).map(
    (_, at) => index?.getX(at) ?? at,
  );
}
