/** Several calls in one request. Each is written, and its result read, as its own route would. */

import { acts, type Call, callFor, type Fields, guard, type Route, requestIdIn } from "./calls.js";
import { unpack } from "./columns.js";
import { type HitgridError, invalid, reported } from "./errors.js";
import { type Operations, ROUTES } from "./generated/operations.js";
import type { Problem } from "./generated/replies.js";
import type { Batch } from "./generated/requests.js";

type Name = keyof Operations;

/** One operation's name, with its request: `{ raycast: { origins, directions } }`. */
export type BatchCall = Batch["calls"][number];

/** Refuses a misspelt field, which TypeScript would let into an argument whose type it infers. */
export type Spelt<Calls> = {
  [At in keyof Calls]: {
    [Each in keyof Calls[At] & Name]?: {
      [Field in Exclude<keyof Calls[At][Each], keyof Operations[Each]["request"]>]: never;
    };
  };
};

/** A write that fails, fails the whole batch. A query that fails has its error in its place. */
type Result<Sent> = {
  [Each in Name]: Sent extends { [Key in Each]: object }
    ? Operations[Each]["reply"] | (Each extends "update" | "tick" ? never : HitgridError)
    : never;
}[Name];

export type Results<Calls> = { -readonly [At in keyof Calls]: Result<Calls[At]> };

export function batchCall(world: string, request: Batch): Call<unknown> {
  if (!Array.isArray(request.calls)) throw invalid("calls", "must be a list");
  const parts = request.calls.map(partOf);
  const calls = parts.map(({ name, fields }) => ({ [name]: fields }));
  const call = callFor(world, ROUTES.batch, { ...request, calls });
  return {
    ...call,
    acts: parts.some(({ route, fields }) => acts(route, fields)),
    requestId: parts[0] && requestIdIn(parts[0].fields),
    async read(response) {
      const reply = (await call.read(response)) as { results: { error?: Problem }[] };
      const results = parts.map(({ route }, at) => {
        const result = reply.results[at];
        return result?.error ? reported(result.error) : unpack(result, route.reply);
      });
      return { ...reply, results };
    },
  };
}

function partOf(call: object, at: number): { name: string; route: Route; fields: Fields } {
  const [first, second] = Object.entries(call ?? {}).filter(([, fields]) => fields != null);
  if (!first || second || !Object.hasOwn(ROUTES, first[0])) {
    throw invalid(`calls[${at}]`, "must have one key, an operation's name such as sweep_many");
  }
  const route = ROUTES[first[0] as Name];
  return { name: first[0], route, fields: guard(route, first[1]) };
}
