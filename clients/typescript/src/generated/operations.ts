// Made from the OpenAPI schema by `make generate`. Do not edit.

import type { Route } from "../calls.js";
import type { CallOptions } from "../transport.js";
import type * as replies from "./replies.js";
import type * as requests from "./requests.js";

export const NAME = /^[A-Za-z0-9][A-Za-z0-9_.-]{0,127}$/;

export const EVENT_TYPES = ["gap", "pick", "tick", "update"];

export type WorldEvent =
  | ({ type: "gap" } & replies.GapEvent)
  | ({ type: "pick" } & replies.PickEvent)
  | ({ type: "tick" } & replies.TickEvent)
  | ({ type: "update" } & replies.UpdateEvent);

export interface Operations {
  configure: { request: requests.Configure; reply: replies.WorldInfo };
  info: { request: Record<string, never>; reply: replies.WorldInfo };
  update: { request: requests.Update; reply: replies.Updated };
  objects: { request: requests.Objects; reply: replies.ObjectPage };
  poses: { request: requests.Poses; reply: replies.Poses };
  domains: { request: requests.Domains; reply: replies.Domains };
  tick: { request: requests.Tick; reply: replies.Ticked };
  collisions: { request: requests.Collisions; reply: replies.Collisions };
  pick: { request: requests.Pick; reply: replies.Picked };
  raycast: { request: requests.Raycast; reply: replies.RayHits };
  nearest: { request: requests.Nearest; reply: replies.Neighbours };
  select: { request: requests.Select; reply: replies.Selected };
  overlap: { request: requests.Overlap; reply: replies.Overlaps };
  sweep: { request: requests.Sweep; reply: replies.Swept };
  sweep_many: { request: requests.SweepMany; reply: replies.SweepHits };
  overlap_many: { request: requests.OverlapMany; reply: replies.OverlapHits };
  nearest_many: { request: requests.NearestMany; reply: replies.NearestHits };
  check: { request: requests.Check; reply: replies.Checked };
  distance: { request: requests.Distance; reply: replies.Separation };
  put_mesh: { request: requests.PutMesh; reply: replies.MeshInfo };
  get_mesh: { request: requests.GetMesh; reply: replies.MeshGeometry };
  delete_mesh: { request: requests.DeleteMesh; reply: replies.Updated };
  meshes: { request: Record<string, never>; reply: replies.MeshList };
  import_file: { request: requests.ImportFile; reply: replies.Imported };
  batch: { request: requests.Batch; reply: replies.Batched };
}

export const ROUTES: Record<keyof Operations, Route> = {
  configure: {"method": "PUT", "path": "", "writes": true, "guarded": false, "commas": [], "request": {}, "reply": {}},
  info: {"method": "GET", "path": "", "writes": false, "guarded": false, "commas": [], "request": {}, "reply": {}},
  update: {"method": "POST", "path": "/update", "writes": true, "guarded": true, "commas": [], "request": {"remove": "ids", "upsert": {"shape": {"points": "numbers"}}, "spawn": {"shape": {"points": "numbers"}, "ids": "ids", "positions": "numbers", "rotations": "numbers", "scales": "numbers", "velocities": "numbers", "parents": "ids"}, "patch": {"shape": {"points": "numbers"}}, "move": {"ids": "ids", "positions": "numbers", "rotations": "numbers", "velocities": "numbers", "matrices": "numbers"}, "walk": {"ids": "ids", "translations": "numbers"}}, "reply": {"walked": {"positions": "numbers", "ground_ids": "ids", "ground_normals": "numbers", "blocked_ids": "ids", "blocked_normals": "numbers"}}},
  objects: {"method": "GET", "path": "/objects", "writes": false, "guarded": false, "commas": [], "request": {"id": "ids"}, "reply": {"objects": {"shape": {"points": "numbers"}}}},
  poses: {"method": "GET", "path": "/poses", "writes": false, "guarded": false, "commas": [], "request": {}, "reply": {"ids": "ids", "matrices": "numbers", "volumes": {"centres": "numbers", "radii": "numbers", "half_extents": "numbers", "boxes": "numbers"}}},
  domains: {"method": "GET", "path": "/domains", "writes": false, "guarded": false, "commas": [], "request": {}, "reply": {"corners": "numbers", "sizes": "numbers", "counts": "indices"}},
  tick: {"method": "POST", "path": "/tick", "writes": true, "guarded": true, "commas": [], "request": {"update": {"remove": "ids", "upsert": {"shape": {"points": "numbers"}}, "spawn": {"shape": {"points": "numbers"}, "ids": "ids", "positions": "numbers", "rotations": "numbers", "scales": "numbers", "velocities": "numbers", "parents": "ids"}, "patch": {"shape": {"points": "numbers"}}, "move": {"ids": "ids", "positions": "numbers", "rotations": "numbers", "velocities": "numbers", "matrices": "numbers"}, "walk": {"ids": "ids", "translations": "numbers"}}}, "reply": {"pairs": "pairs", "began": "pairs", "ended": "pairs", "contacts": {"points": "numbers", "normals": "numbers", "depths": "numbers", "times": "numbers", "exact": "indices", "rows": "indices"}, "walked": {"positions": "numbers", "ground_ids": "ids", "ground_normals": "numbers", "blocked_ids": "ids", "blocked_normals": "numbers"}}},
  collisions: {"method": "GET", "path": "/collisions", "writes": false, "guarded": false, "commas": ["between"], "request": {"id": "ids"}, "reply": {"pairs": "pairs", "contacts": {"points": "numbers", "normals": "numbers", "depths": "numbers", "times": "numbers", "exact": "indices", "rows": "indices"}, "clashes": {"depths": "numbers", "points": "numbers"}}},
  pick: {"method": "POST", "path": "/pick", "writes": false, "guarded": false, "commas": [], "request": {"exclude": "ids"}, "reply": {}},
  raycast: {"method": "POST", "path": "/raycast", "writes": false, "guarded": false, "commas": [], "request": {"exclude": "ids", "exclude_group": "indices", "at_tick": "numbers", "origins": "numbers", "directions": "numbers", "max_distance": "numbers"}, "reply": {"ids": "ids", "distances": "numbers", "points": "numbers", "normals": "numbers", "triangles": "optional indices", "hits": {"rows": "indices", "ids": "ids", "distances": "numbers", "points": "numbers", "normals": "numbers", "triangles": "optional indices", "caps": "indices"}, "caps": "indices"}},
  nearest: {"method": "POST", "path": "/nearest", "writes": false, "guarded": false, "commas": [], "request": {"exclude": "ids"}, "reply": {}},
  select: {"method": "POST", "path": "/select", "writes": false, "guarded": false, "commas": [], "request": {"exclude": "ids"}, "reply": {"ids": "ids"}},
  overlap: {"method": "POST", "path": "/overlap", "writes": false, "guarded": false, "commas": [], "request": {"exclude": "ids", "shape": {"points": "numbers"}}, "reply": {"ids": "ids", "contacts": {"points": "numbers", "normals": "numbers", "depths": "numbers", "times": "numbers", "exact": "indices", "rows": "indices"}}},
  sweep: {"method": "POST", "path": "/sweep", "writes": false, "guarded": false, "commas": [], "request": {"exclude": "ids", "shape": {"points": "numbers"}}, "reply": {}},
  sweep_many: {"method": "POST", "path": "/sweep_many", "writes": false, "guarded": false, "commas": [], "request": {"exclude": "ids", "exclude_group": "indices", "at_tick": "numbers", "shape": {"points": "numbers"}, "positions": "numbers", "rotations": "numbers", "translations": "numbers"}, "reply": {"ids": "ids", "times": "numbers", "points": "numbers", "normals": "numbers", "depths": "numbers", "triangles": "optional indices"}},
  overlap_many: {"method": "POST", "path": "/overlap_many", "writes": false, "guarded": false, "commas": [], "request": {"exclude": "ids", "exclude_group": "indices", "at_tick": "numbers", "shape": {"points": "numbers"}, "positions": "numbers", "rotations": "numbers", "scales": "numbers"}, "reply": {"rows": "indices", "ids": "ids"}},
  nearest_many: {"method": "POST", "path": "/nearest_many", "writes": false, "guarded": false, "commas": [], "request": {"exclude": "ids", "exclude_group": "indices", "at_tick": "numbers", "points": "numbers", "max_distance": "numbers"}, "reply": {"ids": "ids", "distances": "numbers", "points": "numbers"}},
  check: {"method": "POST", "path": "/check", "writes": false, "guarded": false, "commas": [], "request": {"ids": "ids", "positions": "numbers", "rotations": "numbers", "matrices": "numbers"}, "reply": {"pairs": "pairs", "distances": "numbers"}},
  distance: {"method": "POST", "path": "/distance", "writes": false, "guarded": false, "commas": [], "request": {"exclude": "ids", "a": "ids", "b": "ids"}, "reply": {}},
  put_mesh: {"method": "PUT", "path": "/meshes/{name}", "writes": true, "guarded": false, "commas": [], "request": {"vertices": "numbers", "triangles": "indices", "segments": "indices", "heightfield": {"heights": "numbers"}}, "reply": {}},
  get_mesh: {"method": "GET", "path": "/meshes/{name}", "writes": false, "guarded": false, "commas": [], "request": {}, "reply": {"vertices": "numbers", "triangles": "indices", "segments": "indices"}},
  delete_mesh: {"method": "DELETE", "path": "/meshes/{name}", "writes": true, "guarded": false, "commas": [], "request": {}, "reply": {"walked": {"positions": "numbers", "ground_ids": "ids", "ground_normals": "numbers", "blocked_ids": "ids", "blocked_normals": "numbers"}}},
  meshes: {"method": "GET", "path": "/meshes", "writes": false, "guarded": false, "commas": [], "request": {}, "reply": {}},
  import_file: {"method": "POST", "path": "/import", "writes": true, "guarded": false, "commas": ["matrix"], "request": {}, "reply": {"ids": "ids"}},
  batch: {"method": "POST", "path": "/batch", "writes": false, "guarded": false, "commas": [], "request": {"calls": {"update": {"remove": "ids", "upsert": {"shape": {"points": "numbers"}}, "spawn": {"shape": {"points": "numbers"}, "ids": "ids", "positions": "numbers", "rotations": "numbers", "scales": "numbers", "velocities": "numbers", "parents": "ids"}, "patch": {"shape": {"points": "numbers"}}, "move": {"ids": "ids", "positions": "numbers", "rotations": "numbers", "velocities": "numbers", "matrices": "numbers"}, "walk": {"ids": "ids", "translations": "numbers"}}, "tick": {"update": {"remove": "ids", "upsert": {"shape": {"points": "numbers"}}, "spawn": {"shape": {"points": "numbers"}, "ids": "ids", "positions": "numbers", "rotations": "numbers", "scales": "numbers", "velocities": "numbers", "parents": "ids"}, "patch": {"shape": {"points": "numbers"}}, "move": {"ids": "ids", "positions": "numbers", "rotations": "numbers", "velocities": "numbers", "matrices": "numbers"}, "walk": {"ids": "ids", "translations": "numbers"}}}, "collisions": {"id": "ids"}, "check": {"ids": "ids", "positions": "numbers", "rotations": "numbers", "matrices": "numbers"}, "distance": {"exclude": "ids", "a": "ids", "b": "ids"}, "pick": {"exclude": "ids"}, "raycast": {"exclude": "ids", "exclude_group": "indices", "at_tick": "numbers", "origins": "numbers", "directions": "numbers", "max_distance": "numbers"}, "nearest": {"exclude": "ids"}, "select": {"exclude": "ids"}, "overlap": {"exclude": "ids", "shape": {"points": "numbers"}}, "sweep": {"exclude": "ids", "shape": {"points": "numbers"}}, "sweep_many": {"exclude": "ids", "exclude_group": "indices", "at_tick": "numbers", "shape": {"points": "numbers"}, "positions": "numbers", "rotations": "numbers", "translations": "numbers"}, "overlap_many": {"exclude": "ids", "exclude_group": "indices", "at_tick": "numbers", "shape": {"points": "numbers"}, "positions": "numbers", "rotations": "numbers", "scales": "numbers"}, "nearest_many": {"exclude": "ids", "exclude_group": "indices", "at_tick": "numbers", "points": "numbers", "max_distance": "numbers"}}}, "reply": {}},
};

export abstract class Methods {
  protected abstract perform<Name extends keyof Operations>(
    name: Name,
    request: Operations[Name]["request"],
    options?: CallOptions,
  ): Promise<Operations[Name]["reply"]>;

  /** Change the settings that are named. */
  configure(request: requests.Configure = {}, options?: CallOptions): Promise<replies.WorldInfo> {
    return this.perform("configure", request, options);
  }

  /** Read the counters and settings. */
  info(request: Record<string, never> = {}, options?: CallOptions): Promise<replies.WorldInfo> {
    return this.perform("info", request, options);
  }

  /** Create, change and remove objects, all or nothing. */
  update(request: requests.Update = {}, options?: CallOptions): Promise<replies.Updated> {
    return this.perform("update", request, options);
  }

  /** List objects in id order. */
  objects(request: requests.Objects = {}, options?: CallOptions): Promise<replies.ObjectPage> {
    return this.perform("objects", request, options);
  }

  /** Read every object's matrix, for drawing. */
  poses(request: requests.Poses = {}, options?: CallOptions): Promise<replies.Poses> {
    return this.perform("poses", request, options);
  }

  /** List the occupied domains, fullest first. */
  domains(request: requests.Domains = {}, options?: CallOptions): Promise<replies.Domains> {
    return this.perform("domains", request, options);
  }

  /** Apply an update, move by velocity, and find the colliding pairs. */
  tick(request: requests.Tick = {}, options?: CallOptions): Promise<replies.Ticked> {
    return this.perform("tick", request, options);
  }

  /** Find the colliding pairs without ticking. */
  collisions(request: requests.Collisions = {}, options?: CallOptions): Promise<replies.Collisions> {
    return this.perform("collisions", request, options);
  }

  /** Find the nearest pickable object under the mouse. */
  pick(request: requests.Pick, options?: CallOptions): Promise<replies.Picked> {
    return this.perform("pick", request, options);
  }

  /** Find the nearest hit of each ray. */
  raycast(request: requests.Raycast, options?: CallOptions): Promise<replies.RayHits> {
    return this.perform("raycast", request, options);
  }

  /** Find the objects nearest to a point. */
  nearest(request: requests.Nearest, options?: CallOptions): Promise<replies.Neighbours> {
    return this.perform("nearest", request, options);
  }

  /** Find the pickable objects in a dragged rectangle or a lasso. */
  select(request: requests.Select, options?: CallOptions): Promise<replies.Selected> {
    return this.perform("select", request, options);
  }

  /** Find the objects that a shape touches. */
  overlap(request: requests.Overlap, options?: CallOptions): Promise<replies.Overlaps> {
    return this.perform("overlap", request, options);
  }

  /** Find the first object in the way of a moving shape. */
  sweep(request: requests.Sweep, options?: CallOptions): Promise<replies.Swept> {
    return this.perform("sweep", request, options);
  }

  /** Find the first object in a shape's way, for each of many moves. */
  sweepMany(request: requests.SweepMany, options?: CallOptions): Promise<replies.SweepHits> {
    return this.perform("sweep_many", request, options);
  }

  /** Find the objects that a shape touches, in each of many poses. */
  overlapMany(request: requests.OverlapMany, options?: CallOptions): Promise<replies.OverlapHits> {
    return this.perform("overlap_many", request, options);
  }

  /** Find the object that is nearest to each point. */
  nearestMany(request: requests.NearestMany, options?: CallOptions): Promise<replies.NearestHits> {
    return this.perform("nearest_many", request, options);
  }

  /** Find which of many sets of poses would collide, and change nothing. */
  check(request: requests.Check, options?: CallOptions): Promise<replies.Checked> {
    return this.perform("check", request, options);
  }

  /** Find the nearest two objects, one from each list. */
  distance(request: requests.Distance, options?: CallOptions): Promise<replies.Separation> {
    return this.perform("distance", request, options);
  }

  /** Create or replace a mesh, from arrays, a height field or a file. */
  putMesh(request: requests.PutMesh, options?: CallOptions): Promise<replies.MeshInfo> {
    return this.perform("put_mesh", request, options);
  }

  /** Read a mesh's vertices and triangles. */
  getMesh(request: requests.GetMesh, options?: CallOptions): Promise<replies.MeshGeometry> {
    return this.perform("get_mesh", request, options);
  }

  /** Remove a mesh that no object uses. */
  deleteMesh(request: requests.DeleteMesh, options?: CallOptions): Promise<replies.Updated> {
    return this.perform("delete_mesh", request, options);
  }

  /** List the meshes. */
  meshes(request: Record<string, never> = {}, options?: CallOptions): Promise<replies.MeshList> {
    return this.perform("meshes", request, options);
  }

  /** Make an object of each part of a file. */
  importFile(request: requests.ImportFile, options?: CallOptions): Promise<replies.Imported> {
    return this.perform("import_file", request, options);
  }
}
