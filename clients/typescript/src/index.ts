export * as fromBabylon from "./babylon.js";
export type { BatchCall } from "./batch.js";
export { Client, type ReplyOf, type RequestOf, type World } from "./client.js";
export type { Id } from "./columns.js";
export {
  AccessError,
  ConflictError,
  HitgridError,
  InvalidInputError,
  LimitError,
  NoReplyError,
  NotFoundError,
  StorageError,
  UnavailableError,
} from "./errors.js";
export type { EventStream } from "./events.js";
export type { WorldEvent } from "./generated/operations.js";
export * as fromThree from "./three.js";
export type { CallOptions, ClientOptions } from "./transport.js";
