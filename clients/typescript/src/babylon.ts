/** Parts of requests from Babylon.js's objects. They are known by their shape: nothing is imported. */

import type { Pointer, Triangles, View } from "./engines.js";
import { invalid } from "./errors.js";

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

/** A `putMesh`, but for its name. Babylon.js winds its meshes clockwise, so each face is reversed. */
export function mesh(geometry: Geometry, { clockwise = true } = {}): Triangles {
  const positions = geometry.getVerticesData("position");
  if (!positions) throw invalid("geometry", "has no positions");
  const indices = geometry.getIndices();
  const triangles = indices?.length
    ? Uint32Array.from(indices)
    : new Uint32Array(positions.length / 3).map((_, at) => at);
  for (let at = 0; clockwise && at < triangles.length; at += 3) {
    triangles.subarray(at, at + 3).reverse();
  }
  return { vertices: Float64Array.from(positions), triangles, weld: true };
}
