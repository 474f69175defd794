/** A server, and the worlds on it. */

import { type BatchCall, batchCall, type Results, type Spelt } from "./batch.js";
import { callFor, checkedName, type Fields, guard, read, WORLDS } from "./calls.js";
import { Cursor, type EventOptions, type EventStream } from "./events.js";
import { Methods, type Operations, ROUTES, type WorldEvent } from "./generated/operations.js";
import type { WorldList } from "./generated/replies.js";
import { type CallOptions, type ClientOptions, DEFAULT_URL, Transport } from "./transport.js";

/** What an operation takes, by its name on the wire: `RequestOf<"sweep_many">`. */
export type RequestOf<Name extends keyof Operations> = Operations[Name]["request"];
/** What an operation gives. */
export type ReplyOf<Name extends keyof Operations> = Operations[Name]["reply"];

/** A hitgrid server. It holds nothing that needs closing. */
export class Client {
  readonly #transport: Transport;

  constructor(url: string | URL = DEFAULT_URL, options: ClientOptions = {}) {
    this.#transport = new Transport(url, options);
  }

  /** The world of this name, which need not exist yet. Nothing is sent. */
  world(name: string): World {
    return new World(this.#transport, worldPath(name));
  }

  /** The counters and settings of every world, and the names of those that cannot be loaded. */
  async worlds(options?: CallOptions): Promise<WorldList> {
    const call = { method: "GET", target: WORLDS, read: (reply: Response) => read(reply, {}) };
    return (await this.#transport.send(call, options)) as WorldList;
  }

  /** Remove a world, and what was stored of it. */
  async deleteWorld(name: string, options?: CallOptions): Promise<void> {
    const call = { method: "DELETE", target: worldPath(name), acts: true, read: async () => {} };
    await this.#transport.send(call, options);
  }
}

/** A world on a server, with a method for each operation. */
export class World extends Methods {
  readonly #transport: Transport;
  readonly #path: string;

  constructor(transport: Transport, path: string) {
    super();
    this.#transport = transport;
    this.#path = path;
  }

  /** Make several calls in one request. The first may be an `update` or a `tick`. */
  async batch<const Calls extends readonly BatchCall[]>(
    request: { calls: Calls & NoInfer<Spelt<Calls>> },
    options?: CallOptions,
  ): Promise<{ results: Results<Calls> }> {
    const reply = await this.#transport.send(batchCall(this.#path, request), options);
    return reply as { results: Results<Calls> };
  }

  /** The events from the moment that this resolves. */
  async events<Type extends WorldEvent["type"] = WorldEvent["type"]>(
    options: EventOptions<Type> = {},
  ): Promise<EventStream<Extract<WorldEvent, { type: Type | "gap" }>>> {
    const stream: EventStream = await new Cursor(this.#transport, this.#path, options).open();
    return stream as EventStream<Extract<WorldEvent, { type: Type | "gap" }>>;
  }

  protected async perform<Name extends keyof Operations>(
    name: Name,
    request: RequestOf<Name>,
    options?: CallOptions,
  ): Promise<ReplyOf<Name>> {
    const route = ROUTES[name];
    const call = callFor(this.#path, route, guard(route, request as Fields));
    return (await this.#transport.send(call, options)) as ReplyOf<Name>;
  }
}

function worldPath(name: string): string {
  return `${WORLDS}/${checkedName("world", name)}`;
}
