// Made from the OpenAPI schema by `make generate`. Do not edit.

import type { Bytes, Column, Vector } from "../columns.js";

/** Queries, perhaps after an update or a tick. No other write comes between them. */
export interface Batch {
  /** Each names one operation, and holds its request. Only the first may be a write. */
  calls: ReadonlyArray<{ update: Update } | { tick: Tick } | { collisions: CollisionsQuery } | { check: Check } | { distance: Distance } | { pick: Pick } | { raycast: Raycast } | { nearest: Nearest } | { select: Select } | { overlap: Overlap } | { sweep: Sweep } | { sweep_many: SweepMany } | { overlap_many: OverlapMany } | { nearest_many: NearestMany }>;
}

/** A box about the origin. */
export interface Box {
  type: "box";
  half_extents: Vector;
}

/** A cylinder with round ends, along Y. */
export interface Capsule {
  type: "capsule";
  radius: number;
  /** Half of the straight part. */
  half_height: number;
}

/** Many sets of poses for the same objects. Columns have a row for each id, set after set. */
export interface Check {
  ids: Column<number | string>;
  positions?: Column<Vector> | null | undefined;
  rotations?: Column<Vector> | null | undefined;
  /** In place of `positions` and `rotations`. */
  matrices?: Column<Vector> | null | undefined;
  /** In place of the world's. */
  margin?: number | null | undefined;
  /** The reply adds each set's least gap. Default: `false`. */
  distances?: boolean | undefined;
  /** A greater gap than this is missing. */
  max_distance?: number | null | undefined;
}

/** The pairs at the present poses. */
export interface Collisions {
  contacts?: boolean | undefined;
  /** Above 1, a pair with a mesh has a contact for each surface that it meets. */
  max_contacts?: number | undefined;
  /** In place of the world's. */
  margin?: number | undefined;
  /** Only pairs with one of these objects. */
  id?: Column<number | string> | undefined;
  /** Pairs of two static objects too. */
  static?: boolean | undefined;
  /** Only pairs where one's `layer` meets the first mask, and the other's the second. */
  between?: Vector | undefined;
  /** Only pairs that clash: one reaches more than this into the other. */
  tolerance?: number | undefined;
}

/** The pairs at the present poses. */
export interface CollisionsQuery {
  /** Default: `false`. */
  contacts?: boolean | undefined;
  /** Above 1, a pair with a mesh has a contact for each surface that it meets. Default: `1`. */
  max_contacts?: number | undefined;
  /** In place of the world's. */
  margin?: number | null | undefined;
  /** Only pairs with one of these objects. */
  id?: Column<number | string> | null | undefined;
  /** Pairs of two static objects too. Default: `false`. */
  static?: boolean | undefined;
  /** Only pairs where one's `layer` meets the first mask, and the other's the second. */
  between?: Vector | null | undefined;
  /** Only pairs that clash: one reaches more than this into the other. */
  tolerance?: number | null | undefined;
}

/** A world's settings. Those that are left out stay as they are. */
export interface Configure {
  /** The side of a domain; null chooses it from the objects. It changes speed, never answers. */
  domain_size?: number | null | undefined;
  /** False makes every pick a miss. In a new world: `true`. */
  picking_enabled?: boolean | undefined;
  /** Objects collide when their distance is at most this. In a new world: `0.0`. */
  margin?: number | undefined;
  /** How many ticks back `at_tick` can reach. In a new world: `0`. */
  history?: number | undefined;
  /** Whether a server stores the world. In a new world: `true`. */
  persist?: boolean | undefined;
}

/** A cylinder with flat ends, along Y. */
export interface Cylinder {
  type: "cylinder";
  radius: number;
  half_height: number;
}

/** One of a world's meshes. */
export interface DeleteMesh {
  name: string;
}

/** The nearest two different objects, one from each list, whatever their pair filters. */
export interface Distance {
  /** Only objects whose `layer` meets this. */
  mask?: number | null | undefined;
  exclude?: Column<number | string> | null | undefined;
  /** Objects of this `group` are not seen. */
  exclude_group?: number | null | undefined;
  /** Answer as the world stood after this tick, or a fraction of the way to the next. */
  at_tick?: number | null | undefined;
  a: Column<number | string>;
  /** By default, every object outside `a` that the filters let through. */
  b?: Column<number | string> | null | undefined;
  max_distance?: number | null | undefined;
}

/** The occupied domains, fullest first. */
export interface Domains {
  limit?: number | undefined;
}

/** One of a world's meshes. */
export interface GetMesh {
  name: string;
}

/** Terrain: a grid of heights, and the solid under it. */
export interface HeightField {
  /** Number `i * nz + j` is of the sample that stands at `(i * dx, height, j * dz)`. */
  heights: Column<number>;
  /** `[nx, nz]`: how many samples lie along x and along z, at least 2 each. */
  size: Vector;
  /** `[dx, dz]`. */
  spacing: Vector;
  /** The y of the bottom. By default it is the larger spacing below the lowest height. */
  base?: number | null | undefined;
}

/** The convex hull of some points. It may be flat. */
export interface Hull {
  type: "hull";
  points: Column<Vector>;
}

/** A glTF, GLB, OBJ, STL or PLY file, each placed part of which becomes an object. */
export interface ImportFile {
  file: Bytes;
  /** Starts each id. Importing under it again replaces what the last import brought. */
  prefix?: string | undefined;
  static?: boolean | undefined;
  layer?: number | undefined;
  /** Places the whole file. */
  matrix?: Vector | undefined;
  /** Close hairline cracks in each part, before it is judged closed. */
  weld?: boolean | undefined;
  /** Read points as clouds, and lines as lines, of this radius. */
  radius?: number | undefined;
}

/** A camera by its position and target. Its aspect is the viewport's. */
export interface LookAtCamera {
  position: Vector;
  target: Vector;
  /** Default: `[0.0, 1.0, 0.0]`. */
  up?: Vector | undefined;
  /** The full vertical angle, in degrees. */
  fov_y?: number | null | undefined;
  /** The full horizontal angle, in degrees. */
  fov_x?: number | null | undefined;
  /** The full height of an orthographic view. */
  ortho_height?: number | null | undefined;
  /** The full width of an orthographic view. */
  ortho_width?: number | null | undefined;
  /** May be negative when orthographic. Default: `0.0`. */
  near?: number | undefined;
  far?: number | null | undefined;
  /** Default: `"right"`. */
  handedness?: "right" | "left" | undefined;
}

/** A camera by the matrices that an engine draws with. */
export interface MatrixCamera {
  /** World to camera. */
  view: Vector;
  projection: Vector;
  /** NDC z at the near and at the far plane, such as `[-1, 1]`, `[0, 1]` or `[1, 0]`. */
  depth_range: Vector;
  /** Default: `"up"`. */
  ndc_y?: "up" | "down" | undefined;
}

/** A triangle mesh that the world holds by name. */
export interface Mesh {
  type: "mesh";
  mesh: string;
  /** Whether a closed mesh is filled. An open one is always a surface. Default: `true`. */
  solid?: boolean | undefined;
}

/** A point in window pixels, from the viewport's `origin`. */
export interface Mouse {
  x: number;
  y: number;
}

/** New poses or velocities for objects that exist. */
export interface Move {
  ids: Column<number | string>;
  positions?: Column<Vector> | null | undefined;
  rotations?: Column<Vector> | null | undefined;
  velocities?: Column<Vector> | null | undefined;
  /** In place of `positions` and `rotations`. */
  matrices?: Column<Vector> | null | undefined;
  /** True: the move is not swept. Default: `false`. */
  teleport?: boolean | undefined;
}

/** The objects whose surface or inside is nearest to a point. */
export interface Nearest {
  /** Only objects whose `layer` meets this. */
  mask?: number | null | undefined;
  exclude?: Column<number | string> | null | undefined;
  /** Objects of this `group` are not seen. */
  exclude_group?: number | null | undefined;
  /** Answer as the world stood after this tick, or a fraction of the way to the next. */
  at_tick?: number | null | undefined;
  point: Vector;
  /** Default: `1`. */
  k?: number | undefined;
  max_distance?: number | null | undefined;
}

/** The object that is nearest to each point. */
export interface NearestMany {
  /** Only objects whose `layer` meets this. */
  mask?: number | null | undefined;
  exclude?: Column<number | string> | null | undefined;
  /** Objects of this `group` are not seen. One for all rows, or one for each. */
  exclude_group?: number | Column<number> | null | undefined;
  /** Answer as after this tick, which may be a fraction. One for all rows, or one for each. */
  at_tick?: number | Column<number> | null | undefined;
  points: Column<Vector>;
  /** One for all points, or one for each. */
  max_distance?: number | Column<number> | null | undefined;
  /**
   * A point in a solid gets minus its depth, in the solid that it is deepest in. Default:
   * `false`.
   */
  signed?: boolean | undefined;
}

/** A whole object. */
export interface Object {
  /** Default: `[0.0, 0.0, 0.0]`. */
  position?: Vector | undefined;
  /** A quaternion `[x, y, z, w]` of any length but zero. Default: `[0.0, 0.0, 0.0, 1.0]`. */
  rotation?: Vector | undefined;
  /** For each axis; negative mirrors. Default: `[1.0, 1.0, 1.0]`. */
  scale?: Vector | undefined;
  /** In place of the other three. Element `4 * column + row`: translation is at 12, 13, 14. */
  matrix?: Vector | null | undefined;
  /** The object in whose frame the pose and the velocity are. It takes this one with it. */
  parent?: number | string | null | undefined;
  /**
   * What stands for the object in every test: its shape, or a bounding volume. Default:
   * `"exact"`.
   */
  volume?: "exact" | "sphere" | "aabb" | "obb" | "hull" | undefined;
  /** False: `pick` and `select` look through it. Default: `true`. */
  pickable?: boolean | undefined;
  /** Two static objects are never a pair. Default: `false`. */
  static?: boolean | undefined;
  /** Default: `1`. */
  layer?: number | undefined;
  /** A pair counts when each one's `layer` meets the other's `mask`. Default: `4294967295`. */
  mask?: number | undefined;
  /** Members of one group are never a pair. */
  group?: number | null | undefined;
  /** Up to 256 ids, which need not exist. Two objects are no pair if either lists the other. */
  ignore?: ReadonlyArray<number | string> | null | undefined;
  /** A tick moves the object by `velocity * dt`. Default: `[0.0, 0.0, 0.0]`. */
  velocity?: Vector | undefined;
  /** Swept from its position at the last tick, so that it cannot tunnel. Default: `false`. */
  fast?: boolean | undefined;
  /**
   * With `fast`: its turn since the last tick is swept too, and so is that of all it meets.
   * Default: `false`.
   */
  sweep_rotation?: boolean | undefined;
  /** Any JSON up to 4 KiB, which `pick` returns. */
  data?: unknown | undefined;
  id: number | string;
  shape: Sphere | Box | Capsule | Cylinder | Hull | Mesh;
}

/** A page of objects in id order, or the ones named. */
export interface Objects {
  limit?: number | undefined;
  /** The `next` of the page before. */
  after?: number | string | undefined;
  /** Only these objects; unknown ones are left out. */
  id?: Column<number | string> | undefined;
}

/** The objects that a shape touches. */
export interface Overlap {
  /** Default: `[0.0, 0.0, 0.0]`. */
  position?: Vector | undefined;
  /** A quaternion `[x, y, z, w]` of any length but zero. Default: `[0.0, 0.0, 0.0, 1.0]`. */
  rotation?: Vector | undefined;
  /** For each axis; negative mirrors. Default: `[1.0, 1.0, 1.0]`. */
  scale?: Vector | undefined;
  /** In place of the other three. Element `4 * column + row`: translation is at 12, 13, 14. */
  matrix?: Vector | null | undefined;
  /** Only objects whose `layer` meets this. */
  mask?: number | null | undefined;
  exclude?: Column<number | string> | null | undefined;
  /** Objects of this `group` are not seen. */
  exclude_group?: number | null | undefined;
  /** Answer as the world stood after this tick, or a fraction of the way to the next. */
  at_tick?: number | null | undefined;
  shape: Sphere | Box | Capsule | Cylinder | Hull | Mesh;
  /** Default: `0.0`. */
  margin?: number | undefined;
  /** Default: `false`. */
  contacts?: boolean | undefined;
  /** Above 1, a mesh has a contact for each surface that the shape meets. Default: `1`. */
  max_contacts?: number | undefined;
}

/** The objects that a shape touches in each of many poses. */
export interface OverlapMany {
  /** Only objects whose `layer` meets this. */
  mask?: number | null | undefined;
  exclude?: Column<number | string> | null | undefined;
  /** Objects of this `group` are not seen. One for all rows, or one for each. */
  exclude_group?: number | Column<number> | null | undefined;
  /** Answer as after this tick, which may be a fraction. One for all rows, or one for each. */
  at_tick?: number | Column<number> | null | undefined;
  shape: Sphere | Box | Capsule | Cylinder | Hull | Mesh;
  /** Default: `0.0`. */
  margin?: number | undefined;
  positions: Column<Vector>;
  rotations?: Column<Vector> | null | undefined;
  scales?: Column<Vector> | null | undefined;
}

/** Changes to one object. Fields that are left out stay as they are. */
export interface Patch {
  position?: Vector | undefined;
  /** A quaternion `[x, y, z, w]` of any length but zero. */
  rotation?: Vector | undefined;
  /** For each axis; negative mirrors. */
  scale?: Vector | undefined;
  /** In place of the other three. Element `4 * column + row`: translation is at 12, 13, 14. */
  matrix?: Vector | null | undefined;
  /** The object in whose frame the pose and the velocity are. It takes this one with it. */
  parent?: number | string | null | undefined;
  /** What stands for the object in every test: its shape, or a bounding volume. */
  volume?: "exact" | "sphere" | "aabb" | "obb" | "hull" | undefined;
  /** False: `pick` and `select` look through it. */
  pickable?: boolean | undefined;
  /** Two static objects are never a pair. */
  static?: boolean | undefined;
  layer?: number | undefined;
  /** A pair counts when each one's `layer` meets the other's `mask`. */
  mask?: number | undefined;
  /** Members of one group are never a pair. */
  group?: number | null | undefined;
  /** Up to 256 ids, which need not exist. Two objects are no pair if either lists the other. */
  ignore?: ReadonlyArray<number | string> | null | undefined;
  /** A tick moves the object by `velocity * dt`. */
  velocity?: Vector | undefined;
  /** Swept from its position at the last tick, so that it cannot tunnel. */
  fast?: boolean | undefined;
  /** With `fast`: its turn since the last tick is swept too, and so is that of all it meets. */
  sweep_rotation?: boolean | undefined;
  /** Any JSON up to 4 KiB, which `pick` returns. */
  data?: unknown | undefined;
  id: number | string;
  shape?: Sphere | Box | Capsule | Cylinder | Hull | Mesh | undefined;
  /** True: the move is not swept. Default: `false`. */
  teleport?: boolean | undefined;
}

/** The nearest pickable object under the mouse. */
export interface Pick {
  camera: LookAtCamera | MatrixCamera;
  viewport: Viewport;
  mouse: Mouse;
  /** Only objects whose `layer` meets this. */
  mask?: number | null | undefined;
  exclude?: Column<number | string> | null | undefined;
  /** Objects of this `group` are not seen. */
  exclude_group?: number | null | undefined;
  /** Answer as the world stood after this tick, or a fraction of the way to the next. */
  at_tick?: number | null | undefined;
  /**
   * A shape, other than a mesh, that holds the ray's start is ignored or hit on the way out.
   * Default: `"skip"`.
   */
  inside?: "skip" | "exit" | undefined;
  /** False: a triangle is hit only from the side where it winds anticlockwise. Default: `true`. */
  backfaces?: boolean | undefined;
  /** Up to 8. Each `[a, b, c, d]` cuts away where `a*x + b*y + c*z + d < 0`. */
  clip_planes?: ReadonlyArray<Vector> | null | undefined;
  /** The face that a plane cuts through a solid is hit too. Default: `false`. */
  caps?: boolean | undefined;
  /**
   * With nothing under the mouse, take the nearest outline within this many pixels. Default:
   * `0.0`.
   */
  radius?: number | undefined;
  /** The reply adds `snap`: the nearest visible one of these within `radius`. */
  snap?: ReadonlyArray<"vertex" | "edge"> | null | undefined;
  /**
   * Faces that turn by more than so many degrees have an edge to snap to between them.
   * Default: `30.0`.
   */
  crease_angle?: number | undefined;
  /** Above 1, the reply lists `hits`. Default: `1`. */
  max_hits?: number | undefined;
  /** Make a hit a `pick` event. Default: `false`. */
  notify?: boolean | undefined;
  /** Any JSON up to 4 KiB, which the event carries. */
  tag?: unknown | undefined;
}

/** The objects' matrices, in id order. */
export interface Poses {
  /** Their bounding volumes too. */
  volumes?: boolean | undefined;
  /** Only this many, those with the lowest ids. */
  limit?: number | undefined;
}

/** A mesh: arrays, a height field, or the bytes of a glTF, GLB, OBJ, STL or PLY file. */
export interface PutMesh {
  vertices?: Column<Vector> | null | undefined;
  triangles?: Column<Vector> | null | undefined;
  /** With `radius`, in place of `triangles`: lines, by the two vertices of each. */
  segments?: Column<Vector> | null | undefined;
  /** Of the ball at each vertex, or the capsule along each segment. For a file, in the query. */
  radius?: number | null | undefined;
  heightfield?: HeightField | null | undefined;
  /**
   * Close hairline cracks before the mesh is judged closed. With a file, it is in the query.
   * Default: `false`.
   */
  weld?: boolean | undefined;
  file?: Bytes | undefined;
  name: string;
}

/** The nearest hit of each ray. */
export interface Raycast {
  /** Only objects whose `layer` meets this. */
  mask?: number | null | undefined;
  exclude?: Column<number | string> | null | undefined;
  /** Objects of this `group` are not seen. One for all rows, or one for each. */
  exclude_group?: number | Column<number> | null | undefined;
  /** Answer as after this tick, which may be a fraction. One for all rows, or one for each. */
  at_tick?: number | Column<number> | null | undefined;
  /**
   * A shape, other than a mesh, that holds the ray's start is ignored or hit on the way out.
   * Default: `"skip"`.
   */
  inside?: "skip" | "exit" | undefined;
  /** False: a triangle is hit only from the side where it winds anticlockwise. Default: `true`. */
  backfaces?: boolean | undefined;
  /** Up to 8. Each `[a, b, c, d]` cuts away where `a*x + b*y + c*z + d < 0`. */
  clip_planes?: ReadonlyArray<Vector> | null | undefined;
  /** The face that a plane cuts through a solid is hit too. Default: `false`. */
  caps?: boolean | undefined;
  /** One row for all rays, or one for each. */
  origins: Column<Vector>;
  /** Of any length but zero. */
  directions: Column<Vector>;
  /** One for all rays, or one for each. */
  max_distance?: number | Column<number> | null | undefined;
  /** Above 1, the reply lists `hits`: up to this many for each ray. Default: `1`. */
  max_hits?: number | undefined;
  /** Default: `false`. */
  pickable_only?: boolean | undefined;
}

/** A dragged rectangle in window pixels. A negative side runs back from the corner. */
export interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** The pickable objects in a dragged rectangle or a lasso. */
export interface Select {
  /** Only objects whose `layer` meets this. */
  mask?: number | null | undefined;
  exclude?: Column<number | string> | null | undefined;
  /** Objects of this `group` are not seen. */
  exclude_group?: number | null | undefined;
  /** Answer as the world stood after this tick, or a fraction of the way to the next. */
  at_tick?: number | null | undefined;
  /** Up to 8. Each `[a, b, c, d]` cuts away where `a*x + b*y + c*z + d < 0`. */
  clip_planes?: ReadonlyArray<Vector> | null | undefined;
  /** The face that a plane cuts through a solid is hit too. Default: `false`. */
  caps?: boolean | undefined;
  camera: LookAtCamera | MatrixCamera;
  viewport: Viewport;
  rect?: Rect | null | undefined;
  /** In place of `rect`: a lasso of `[x, y]` pixels, filled by the even-odd rule. */
  polygon?: ReadonlyArray<Vector> | null | undefined;
  /**
   * `visible` gives what a pick at the middle of some pixel in the area would give. Default:
   * `"touching"`.
   */
  mode?: "touching" | "enclosed" | "visible" | undefined;
}

/** Many objects of one shape. A column gives each its own value of a shared field. */
export interface Spawn {
  /** Default: `[0.0, 0.0, 0.0]`. */
  position?: Vector | undefined;
  /** A quaternion `[x, y, z, w]` of any length but zero. Default: `[0.0, 0.0, 0.0, 1.0]`. */
  rotation?: Vector | undefined;
  /** For each axis; negative mirrors. Default: `[1.0, 1.0, 1.0]`. */
  scale?: Vector | undefined;
  /** In place of the other three. Element `4 * column + row`: translation is at 12, 13, 14. */
  matrix?: Vector | null | undefined;
  /** The object in whose frame the pose and the velocity are. It takes this one with it. */
  parent?: number | string | null | undefined;
  /**
   * What stands for the object in every test: its shape, or a bounding volume. Default:
   * `"exact"`.
   */
  volume?: "exact" | "sphere" | "aabb" | "obb" | "hull" | undefined;
  /** False: `pick` and `select` look through it. Default: `true`. */
  pickable?: boolean | undefined;
  /** Two static objects are never a pair. Default: `false`. */
  static?: boolean | undefined;
  /** Default: `1`. */
  layer?: number | undefined;
  /** A pair counts when each one's `layer` meets the other's `mask`. Default: `4294967295`. */
  mask?: number | undefined;
  /** Members of one group are never a pair. */
  group?: number | null | undefined;
  /** Up to 256 ids, which need not exist. Two objects are no pair if either lists the other. */
  ignore?: ReadonlyArray<number | string> | null | undefined;
  /** A tick moves the object by `velocity * dt`. Default: `[0.0, 0.0, 0.0]`. */
  velocity?: Vector | undefined;
  /** Swept from its position at the last tick, so that it cannot tunnel. Default: `false`. */
  fast?: boolean | undefined;
  /**
   * With `fast`: its turn since the last tick is swept too, and so is that of all it meets.
   * Default: `false`.
   */
  sweep_rotation?: boolean | undefined;
  /** Any JSON up to 4 KiB, which `pick` returns. */
  data?: unknown | undefined;
  shape: Sphere | Box | Capsule | Cylinder | Hull | Mesh;
  ids: Column<number | string>;
  positions?: Column<Vector> | null | undefined;
  rotations?: Column<Vector> | null | undefined;
  scales?: Column<Vector> | null | undefined;
  velocities?: Column<Vector> | null | undefined;
  parents?: Column<number | string | null> | null | undefined;
}

/** A ball about the origin. */
export interface Sphere {
  type: "sphere";
  radius: number;
}

/** The first object that a shape meets as it moves in a straight line. */
export interface Sweep {
  /** Default: `[0.0, 0.0, 0.0]`. */
  position?: Vector | undefined;
  /** A quaternion `[x, y, z, w]` of any length but zero. Default: `[0.0, 0.0, 0.0, 1.0]`. */
  rotation?: Vector | undefined;
  /** For each axis; negative mirrors. Default: `[1.0, 1.0, 1.0]`. */
  scale?: Vector | undefined;
  /** In place of the other three. Element `4 * column + row`: translation is at 12, 13, 14. */
  matrix?: Vector | null | undefined;
  /** Only objects whose `layer` meets this. */
  mask?: number | null | undefined;
  exclude?: Column<number | string> | null | undefined;
  /** Objects of this `group` are not seen. */
  exclude_group?: number | null | undefined;
  /** Answer as the world stood after this tick, or a fraction of the way to the next. */
  at_tick?: number | null | undefined;
  shape: Sphere | Box | Capsule | Cylinder | Hull | Mesh;
  translation: Vector;
  /** The shape turns to this on its way: about its position, steadily, and the short way. */
  end_rotation?: Vector | null | undefined;
}

/** The first object that a shape meets on each of many straight lines. */
export interface SweepMany {
  /** Only objects whose `layer` meets this. */
  mask?: number | null | undefined;
  exclude?: Column<number | string> | null | undefined;
  /** Objects of this `group` are not seen. One for all rows, or one for each. */
  exclude_group?: number | Column<number> | null | undefined;
  /** Answer as after this tick, which may be a fraction. One for all rows, or one for each. */
  at_tick?: number | Column<number> | null | undefined;
  shape: Sphere | Box | Capsule | Cylinder | Hull | Mesh;
  /** Default: `[1.0, 1.0, 1.0]`. */
  scale?: Vector | undefined;
  positions: Column<Vector>;
  rotations?: Column<Vector> | null | undefined;
  translations: Column<Vector>;
}

/** One step: apply the update, move by velocity, find the pairs. */
export interface Tick {
  /** Refuse with 409 unless the world is at this version. */
  if_version?: number | null | undefined;
  /** A repeat of a recent one is not applied again, and gets the first reply. */
  request_id?: string | null | undefined;
  update?: Update | null | undefined;
  /** Seconds to move objects by their velocity. Default: `0.0`. */
  dt?: number | undefined;
  /** Default: `false`. */
  contacts?: boolean | undefined;
  /** Above 1, a pair with a mesh has a contact for each surface that it meets. Default: `1`. */
  max_contacts?: number | undefined;
  /** `changes` leaves `pairs` out. Default: `"all"`. */
  report?: "all" | "changes" | undefined;
}

/** Changes to a world, applied in the order of these fields, all or nothing. */
export interface Update {
  /** Refuse with 409 unless the world is at this version. */
  if_version?: number | null | undefined;
  /** A repeat of a recent one is not applied again, and gets the first reply. */
  request_id?: string | null | undefined;
  remove?: Column<number | string> | null | undefined;
  upsert?: ReadonlyArray<Object> | null | undefined;
  spawn?: ReadonlyArray<Spawn> | null | undefined;
  patch?: ReadonlyArray<Patch> | null | undefined;
  move?: Move | null | undefined;
  walk?: Walk | null | undefined;
  /**
   * What to do when `patch` or `move` names an id that the world does not hold. Default:
   * `"error"`.
   */
  missing?: "error" | "skip" | undefined;
}

/** The part of the window that the camera draws to, in pixels from `origin`. */
export interface Viewport {
  width: number;
  height: number;
  /** Default: `0.0`. */
  x?: number | undefined;
  /** Default: `0.0`. */
  y?: number | undefined;
  /** Default: `"top-left"`. */
  origin?: "top-left" | "bottom-left" | undefined;
}

/** Characters, each moved as far as it can go. */
export interface Walk {
  /** Convex objects with no parent. */
  ids: Column<number | string>;
  /** Where each wants to go, gravity included. */
  translations: Column<Vector>;
  /** Default: `[0.0, 1.0, 0.0]`. */
  up?: Vector | undefined;
  /** The gap that is kept to everything. Default: `0.01`. */
  skin?: number | undefined;
  /** Degrees. What is steeper is a wall: it is not climbed, and is not ground. Default: `45.0`. */
  max_slope?: number | undefined;
  /** A grounded walker climbs a ledge up to this high. Default: `0.0`. */
  step_height?: number | undefined;
  /**
   * A grounded walker that is not moving up follows ground that falls away by this much.
   * Default: `0.0`.
   */
  snap?: number | undefined;
  /** Only objects whose `layer` meets this can block. Default: `4294967295`. */
  mask?: number | undefined;
}
