/** What is sent for each operation, and how its reply is read. */

import { decode, encode } from "@msgpack/msgpack";
import { isTypedArray, type Layout, pack, unpack } from "./columns.js";
import { invalid } from "./errors.js";
import { NAME } from "./generated/operations.js";

export const WORLDS = "/v1/worlds";
export const MSGPACK = "application/msgpack";
const LONGEST_QUERY = 4000; // proxies begin to refuse URLs at twice this

/** What the schema says of an operation. */
export interface Route {
  method: string;
  /** Below the world's. A `{field}` in it is that field of the request. */
  path: string;
  writes: boolean;
  /** Whether it takes a `request_id`. */
  guarded: boolean;
  /** The lists that a query holds with commas, and not by repeating their name. */
  commas: string[];
  request: Layout;
  reply: Layout;
}

/** One request, the same in every attempt. */
export interface Call<Reply> {
  method: string;
  target: string;
  headers?: Record<string, string>;
  body?: Blob | Uint8Array;
  /** Whether it changes or announces anything. */
  acts?: boolean;
  requestId?: string | undefined;
  /** Takes a success. The time-out runs until this is done. */
  read(response: Response): Promise<Reply>;
}

export type Fields = Record<string, unknown>;

/** Thrown by `read` for a reply that is whole, and so would be no better a second time. */
export class Unreadable extends Error {}

/** A name that needs no escaping in a path. `fetch` would quietly resolve one such as `..`. */
export function checkedName(field: string, name: unknown): string {
  if (typeof name === "string" && NAME.test(name)) return name;
  throw invalid(
    field,
    "a name is 1 to 128 of A-Z a-z 0-9 _ . - and starts with a letter or a digit",
  );
}

/** The request, with a `request_id` if it can carry one and has none. */
export function guard(route: Route, request: Fields): Fields {
  if (!route.guarded || requestIdIn(request) !== undefined) return request;
  // `randomUUID` is missing from pages that are served over plain HTTP.
  const words = crypto.getRandomValues(new Uint32Array(4));
  return { ...request, request_id: Array.from(words, (word) => word.toString(36)).join("-") };
}

export function requestIdIn({ request_id, update }: Fields): string | undefined {
  return (request_id ?? (update as Fields | undefined)?.request_id ?? undefined) as
    | string
    | undefined;
}

export function acts(route: Route, request: Fields): boolean {
  return route.writes || request.notify === true;
}

/** An operation on the world at `world`. The request is copied, so its arrays may be used again. */
export function callFor(world: string, route: Route, request: Fields): Call<unknown> {
  const { file, ...fields } = request;
  const path = route.path.replace(/\{(\w+)\}/g, (_, name: string) => {
    delete fields[name];
    return checkedName(name, request[name]);
  });
  const call = {
    method: route.method,
    target: world + path,
    acts: acts(route, request),
    requestId: requestIdIn(request),
    read: (response: Response) => read(response, route.reply),
  };
  if (file != null)
    return { ...call, target: call.target + query(route, fields), body: blob(file) };
  if (route.method === "GET" || route.method === "DELETE") {
    const search = query(route, fields);
    if (search.length <= LONGEST_QUERY && Object.values(fields).every(fitsQuery)) {
      return { ...call, target: call.target + search };
    }
    if (route.method === "GET") call.method = "POST"; // `fetch` lets no GET have a body
  }
  return { ...call, headers: { "Content-Type": MSGPACK }, body: body(fields, route.request) };
}

export async function read(response: Response, layout: Layout): Promise<unknown> {
  const bytes = await response.arrayBuffer();
  try {
    if (response.headers.get("Content-Type") !== MSGPACK) throw new Error("it is not MessagePack");
    return unpack(decode(bytes), layout);
  } catch (cause) {
    throw new Unreadable((cause as Error).message, { cause });
  }
}

function body(fields: Fields, layout: Layout): Uint8Array {
  try {
    return encode(pack(fields, layout), { ignoreUndefined: true });
  } catch (error) {
    throw invalid("body", `cannot be written as MessagePack: ${(error as Error).message}`);
  }
}

function blob(file: unknown): Blob {
  if (typeof file === "string") throw invalid("file", "must be the file's bytes, not its name");
  return new Blob([file as BlobPart], { type: "application/octet-stream" });
}

function itemsOf(value: unknown): unknown[] {
  return Array.isArray(value) || isTypedArray(value) ? Array.from<unknown>(value) : [value];
}

/** A query cannot hold an empty list, or tell the id `"7"` from the id `7`. */
function fitsQuery(value: unknown): boolean {
  const items = itemsOf(value);
  return items.length > 0 && !items.some((item) => typeof item === "string" && /^\d+$/.test(item));
}

function query(route: Route, fields: Fields): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(fields)) {
    if (value == null) continue;
    const items = route.commas.includes(name) ? [itemsOf(value).join()] : itemsOf(value);
    for (const item of items) search.append(name, String(item));
  }
  return `?${search}`.replace(/^\?$/, "");
}
