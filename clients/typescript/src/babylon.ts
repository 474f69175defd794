/** Parts of requests from Babylon.js's objects. They are known by their shape: nothing is imported. */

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
  type Topology,
  type Triangles,
  type View,
} from "./engines.js";
import { invalid } from "./errors.js";

const CLIP_PLANES = [
  "clipPlane",
  "clipPlane2",
  "clipPlane3",
  "clipPlane4",
  "clipPlane5",
  "clipPlane6",
] as const;
// By a material's `fillMode`.
const TOPOLOGIES = new Map<unknown, Topology>([
  [4, "list"],
  [5, "loop"],
  [6, "strip"],
]);

interface Camera {
  viewport: { x: number; y: number; width: number; height: number };
  getViewMatrix(): { m: ArrayLike<number> };
  getProjectionMatrix(): { m: ArrayLike<number> };
}

interface Scene {
  activeCamera: Camera | null;
  pointerX: number;
  pointerY: number;
  getEngine(): {
    isNDCHalfZRange: boolean;
    useReverseDepthBuffer: boolean;
    getHardwareScalingLevel(): number;
    getRenderWidth(): number;
    getRenderHeight(): number;
  };
}

interface Geometry {
  getVerticesData(kind: string): ArrayLike<number> | null;
  getIndices(): ArrayLike<number> | null;
}

interface Line extends Geometry {
  material: { fillMode: number } | null;
}

interface OnPage {
  getEngine(): { getInputElementClientRect(): { x: number; y: number } | null };
}

type Clipped = { [Name in (typeof CLIP_PLANES)[number]]?: { normal: Normal; d: number } | null };

/** The `camera` and `viewport` of a `select`, in the CSS pixels of `pointerX` and `pointerY`. */
export function view(scene: Scene, camera = scene.activeCamera): View {
  if (!camera) throw invalid("camera", "the scene has no active camera");
  const engine = scene.getEngine();
  const across = engine.getRenderWidth() * engine.getHardwareScalingLevel();
  const down = engine.getRenderHeight() * engine.getHardwareScalingLevel();
  const { x, y, width, height } = camera.viewport; // fractions, from the bottom left
  const depths = [engine.isNDCHalfZRange ? 0 : -1, 1];
  return {
    camera: {
      view: Array.from(camera.getViewMatrix().m),
      projection: Array.from(camera.getProjectionMatrix().m),
      depth_range: engine.useReverseDepthBuffer ? depths.reverse() : depths,
    },
    viewport: {
      x: x * across,
      y: (1 - y - height) * down,
      width: width * across,
      height: height * down,
    },
  };
}

/** The `pick` of what is under the scene's pointer. */
export function pointer(scene: Scene, camera = scene.activeCamera): Pointer {
  return { ...view(scene, camera), mouse: { x: scene.pointerX, y: scene.pointerY } };
}

/** The `select` of what the pointer events of a drag go around. */
export function lasso(
  scene: OnPage & Scene,
  drag: readonly PointerLike[],
  camera = scene.activeCamera,
): Lasso {
  const corner = scene.getEngine().getInputElementClientRect();
  if (!corner) throw invalid("scene", "its engine has no canvas");
  return { ...view(scene, camera), polygon: polygon(drag, corner) };
}

/** The `clip_planes` for a scene's planes, each of which a material may replace with its own. */
export function clipping(scene: Clipped, material?: Clipped | null): Clipping {
  const planes = CLIP_PLANES.flatMap((name) => material?.[name] ?? scene[name] ?? []);
  // Babylon.js cuts away the side that the normal points to, which is the side that hitgrid keeps.
  return { clip_planes: planes.map(({ normal: { x, y, z }, d }) => [-x, -y, -z, -d]) };
}

/** A `putMesh`, but for its name. Babylon.js winds its meshes clockwise, so each face is reversed. */
export function mesh(geometry: Geometry, { clockwise = true } = {}): Triangles {
  const triangles = drawOrder(geometry);
  for (let at = 0; clockwise && at < triangles.length; at += 3) {
    triangles.subarray(at, at + 3).reverse();
  }
  return { vertices: Float64Array.from(positionsOf(geometry)), triangles, weld: true };
}

/** The same for a mesh's vertices as points, such as those of a `PointsCloudSystem`. */
export function cloud(geometry: Geometry, { radius = 0 } = {}): Cloud {
  return { vertices: Float64Array.from(positionsOf(geometry)), radius };
}

/** The same for a `LinesMesh`, or any mesh whose material draws a list, a loop or a strip of lines. */
export function lines(line: Line, options: { radius?: number } = {}): Lines {
  const topology = TOPOLOGIES.get(line.material?.fillMode);
  if (!topology) throw invalid("line", "its material does not draw lines");
  return { ...cloud(line, options), segments: segments(drawOrder(line), topology) };
}

function positionsOf(geometry: Geometry): ArrayLike<number> {
  const positions = geometry.getVerticesData("position");
  if (!positions) throw invalid("geometry", "has no positions");
  return positions;
}

function drawOrder(geometry: Geometry): Uint32Array {
  const indices = geometry.getIndices();
  if (indices?.length) return Uint32Array.from(indices);
  return new Uint32Array(positionsOf(geometry).length / 3).map((_, at) => at);
}
