// Made from the OpenAPI schema by `make generate`. Do not edit.

/** A row for each object on a ray: by `rows`, which says which ray, and then nearest first. */
export interface AllRayHits {
  rows: Uint32Array;
  ids: Array<number | string>;
  distances: Float64Array;
  points: Float64Array;
  normals: Float64Array;
  triangles: Int32Array;
  caps?: Uint32Array | null;
}

/** A result for each call: its own reply, or the error of a query that failed. */
export interface Batched {
  results: Array<Updated | Ticked | Collisions | Checked | Separation | Picked | RayHits | Neighbours | Selected | Overlaps | Swept | SweepHits | OverlapHits | NearestHits | Failed>;
}

/** A box about the origin. */
export interface Box {
  type: "box";
  half_extents: [number, number, number];
}

/** A cylinder with round ends, along Y. */
export interface Capsule {
  type: "capsule";
  radius: number;
  /** Half of the straight part. */
  half_height: number;
}

/** A row for each set. */
export interface Checked {
  pairs: Array<[number | string, number | string] | null>;
  distances?: Float64Array | null;
}

/** A row for each pair: how deep one reaches into the other, and a point that deep. */
export interface Clashes {
  depths: Float64Array;
  points: Float64Array;
}

/** The pairs that collide at the present poses. */
export interface Collisions {
  version: number;
  pairs: Array<[number | string, number | string]>;
  contacts?: Contacts | null;
  clashes?: Clashes | null;
}

/** A row for each pair. Moving its second object by depth * normal leaves it just touching. */
export interface Contacts {
  points: Float64Array;
  normals: Float64Array;
  depths: Float64Array;
  times: Float64Array;
  exact: Uint32Array;
  rows?: Uint32Array | null;
}

/** A cylinder with flat ends, along Y. */
export interface Cylinder {
  type: "cylinder";
  radius: number;
  half_height: number;
}

/**
 * A row for each cube: its low corner, its side, and how many objects are entered in it.
 * `occupied` also counts those past the limit.
 */
export interface Domains {
  version: number;
  occupied: number;
  corners: Float64Array;
  sizes: Float64Array;
  counts: Uint32Array;
}

/** A query of a batch that failed. */
export interface Failed {
  error: Problem;
}

/** Events were missed. Whatever a reader has built up from them is out of date. */
export interface GapEvent {
}

/** Where a pick's ray meets an object. In a miss, every field is null. */
export interface Hit {
  id: number | string | null;
  point: [number, number, number] | null;
  normal: [number, number, number] | null;
  distance: number | null;
  triangle: number | null;
  data: unknown;
  cap?: boolean | null;
}

/** The convex hull of some points. It may be flat. */
export interface Hull {
  type: "hull";
  points: Float64Array;
}

/** The objects that a file brought, in file order. */
export interface Imported {
  ids: Array<number | string>;
  version: number;
}

/** A triangle mesh that the world holds by name. */
export interface Mesh {
  type: "mesh";
  mesh: string;
  /** Whether a closed mesh is filled. An open one is always a surface. Default: `true`. */
  solid?: boolean;
}

/** A mesh as it was put, fit to be put again. */
export interface MeshGeometry {
  vertices: Float64Array;
  triangles: Uint32Array;
  segments?: Uint32Array | null;
  radius?: number | null;
}

/** A mesh in figures. */
export interface MeshInfo {
  name: string;
  vertices: number;
  triangles: number;
  bounds: [[number, number, number], [number, number, number]];
  area: number;
  closed: boolean;
  /** Default: `0`. */
  open_edges: number;
  segments?: number | null;
  radius?: number | null;
}

/** A world's meshes, by name. */
export interface MeshList {
  meshes: Array<MeshInfo>;
}

/** A row for each point: the nearest object, and that object's nearest point. */
export interface NearestHits {
  ids: Array<number | string | null>;
  distances: Float64Array;
  points: Float64Array;
}

/** An object, and its point that is nearest to the one asked about. */
export interface Neighbour {
  id: number | string;
  distance: number;
  point: [number, number, number];
}

/** Nearest first. */
export interface Neighbours {
  hits: Array<Neighbour>;
}

/** A whole object. */
export interface Object {
  /** Default: `[0.0, 0.0, 0.0]`. */
  position?: [number, number, number];
  /** A quaternion `[x, y, z, w]` of any length but zero. Default: `[0.0, 0.0, 0.0, 1.0]`. */
  rotation?: [number, number, number, number];
  /** For each axis; negative mirrors. Default: `[1.0, 1.0, 1.0]`. */
  scale?: [number, number, number];
  /** In place of the other three. Element `4 * column + row`: translation is at 12, 13, 14. */
  matrix?: Array<number> | null;
  /** The object in whose frame the pose and the velocity are. It takes this one with it. */
  parent?: number | string | null;
  /**
   * What stands for the object in every test: its shape, or a bounding volume. Default:
   * `"exact"`.
   */
  volume?: "exact" | "sphere" | "aabb" | "obb" | "hull";
  /** False: `pick` and `select` look through it. Default: `true`. */
  pickable?: boolean;
  /** Two static objects are never a pair. Default: `false`. */
  static?: boolean;
  /** Default: `1`. */
  layer?: number;
  /** A pair counts when each one's `layer` meets the other's `mask`. Default: `4294967295`. */
  mask?: number;
  /** Members of one group are never a pair. */
  group?: number | null;
  /** Up to 256 ids, which need not exist. Two objects are no pair if either lists the other. */
  ignore?: Array<number | string> | null;
  /** A tick moves the object by `velocity * dt`. Default: `[0.0, 0.0, 0.0]`. */
  velocity?: [number, number, number];
  /** Swept from its position at the last tick, so that it cannot tunnel. Default: `false`. */
  fast?: boolean;
  /**
   * With `fast`: its turn since the last tick is swept too, and so is that of all it meets.
   * Default: `false`.
   */
  sweep_rotation?: boolean;
  /** Any JSON up to 4 KiB, which `pick` returns. */
  data?: unknown;
  id: number | string;
  shape: Sphere | Box | Capsule | Cylinder | Hull | Mesh;
}

/** Objects in id order, each fit to be upserted again. */
export interface ObjectPage {
  objects: Array<Object>;
  next: number | string | null;
}

/** A row for each object that a pose touches: by `rows`, which says which, and then by id. */
export interface OverlapHits {
  rows: Uint32Array;
  ids: Array<number | string>;
}

/** The objects touched, in id order. In each contact, the query's shape is the first. */
export interface Overlaps {
  ids: Array<number | string>;
  contacts?: Contacts | null;
}

/** A pick that hit and asked to `notify`, with its caller's `tag`. */
export interface PickEvent {
  id: number | string | null;
  point: [number, number, number] | null;
  normal: [number, number, number] | null;
  distance: number | null;
  triangle: number | null;
  data: unknown;
  version: number;
  hits?: Array<Hit> | null;
  cap?: boolean | null;
  snap?: Snap | null;
  tag: unknown;
  subject?: string | null;
}

/** The nearest hit, and those behind it if more were asked for. */
export interface Picked {
  id: number | string | null;
  point: [number, number, number] | null;
  normal: [number, number, number] | null;
  distance: number | null;
  triangle: number | null;
  data: unknown;
  version: number;
  hits?: Array<Hit> | null;
  cap?: boolean | null;
  snap?: Snap | null;
}

/** A row for each object, in id order. `objects` also counts those past the limit. */
export interface Poses {
  version: number;
  objects: number;
  ids: Array<number | string>;
  matrices: Float64Array;
  volumes?: Volumes | null;
}

/** What went wrong. The world is as it was. */
export interface Problem {
  type: string;
  title: string;
  status: number;
  /** What to change. */
  detail: string;
  /** The first few fields at fault. */
  errors?: Array<{ field: string; message: string }>;
}

/** A row for each ray. */
export interface RayHits {
  ids: Array<number | string | null>;
  distances: Float64Array;
  points: Float64Array;
  normals: Float64Array;
  triangles: Int32Array;
  hits?: AllRayHits | null;
  caps?: Uint32Array | null;
}

/** The objects in the area, in id order. */
export interface Selected {
  ids: Array<number | string>;
}

/** Two objects, and the nearest point of each. With nothing in reach, every field is null. */
export interface Separation {
  distance: number | null;
  pair: [number | string, number | string] | null;
  points: [[number, number, number], [number, number, number]] | null;
}

/** A vertex, or the point of an edge that is nearest to the mouse on the screen. */
export interface Snap {
  kind: "vertex" | "edge";
  id: number | string;
  point: [number, number, number];
}

/** A ball about the origin. */
export interface Sphere {
  type: "sphere";
  radius: number;
}

/** A row for each sweep, as in `Swept`. */
export interface SweepHits {
  ids: Array<number | string | null>;
  times: Float64Array;
  points: Float64Array;
  normals: Float64Array;
  depths: Float64Array;
  triangles: Int32Array;
}

/** The first hit, with the normal facing against the motion. In a miss, every field is null. */
export interface Swept {
  id: number | string | null;
  time: number | null;
  point: [number, number, number] | null;
  normal: [number, number, number] | null;
  depth: number | null;
  triangle?: number | null;
}

/** A tick, by how its pairs differ from the last one's. */
export interface TickEvent {
  tick: number;
  version: number;
  began: Array<[number | string, number | string]>;
  ended: Array<[number | string, number | string]>;
}

/** The pairs that collide, and how they differ from the last tick's. */
export interface Ticked {
  tick: number;
  version: number;
  pairs?: Array<[number | string, number | string]> | null;
  began: Array<[number | string, number | string]>;
  ended: Array<[number | string, number | string]>;
  contacts?: Contacts | null;
  walked?: Walked | null;
}

/** Any write but a tick. */
export interface UpdateEvent {
  version: number;
}

/** The world after an update. */
export interface Updated {
  version: number;
  objects: number;
  walked?: Walked | null;
}

/**
 * A row for each object: three volumes, each of which holds what stands for it. A sphere of
 * `radii` and an upright box of `half_extents` lie about `centres`. The matrix in `boxes`
 * takes the cube from -1 to 1 to an oriented box.
 */
export interface Volumes {
  centres: Float64Array;
  radii: Float64Array;
  half_extents: Float64Array;
  boxes: Float64Array;
}

/** A row for each walker. */
export interface Walked {
  positions: Float64Array;
  ground_ids: Array<number | string | null>;
  ground_normals: Float64Array;
  blocked_ids: Array<number | string | null>;
  blocked_normals: Float64Array;
}

/** A world's counters and settings. */
export interface WorldInfo {
  name: string;
  objects: number;
  tick: number;
  version: number;
  epoch: string;
  domain_size: number | null;
  picking_enabled: boolean;
  margin: number;
  history: number;
  persist: boolean;
}

/** Every world, by name. */
export interface WorldList {
  worlds: Array<WorldInfo>;
  damaged: Array<string>;
}
