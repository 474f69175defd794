/** A reader's place in a world's events, which outlasts any one connection. */

import { Unreadable } from "./calls.js";
import { EVENT_TYPES, type WorldEvent } from "./generated/operations.js";
import { FIRST_PAUSE } from "./retries.js";
import { type CallOptions, sleep, type Transport } from "./transport.js";

const STREAM_TYPE = "text/event-stream";
const DEAD_AFTER = 45_000; // a quiet stream still sends a line every 15 s

export interface EventOptions<Type> extends CallOptions {
  /** Only these, and `gap`. Default: all. */
  types?: readonly Type[] | undefined;
}

/** An iterator of events, which reconnects. After an error, iterating again resumes. */
export interface EventStream<Event = WorldEvent> extends AsyncIterableIterator<Event> {
  /** End the iteration, also where it is waiting. Leaving a `for await` does so too. */
  close(): void;
}

export class Cursor implements EventStream {
  readonly #closed = new AbortController();
  #reader: ReadableStreamDefaultReader<string> | undefined;
  #lastId = "";
  #line = "";
  #fields = new Map<string, string>();
  #unread: WorldEvent[] = [];
  #turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly transport: Transport,
    private readonly world: string,
    private readonly options: EventOptions<string>,
  ) {
    if (options.signal?.aborted) this.close();
    options.signal?.addEventListener("abort", this.close);
  }

  /** The first connection, from which on no event is missed unannounced. */
  async open(): Promise<this> {
    try {
      await this.#connect();
      return this;
    } catch (error) {
      this.close();
      throw error;
    }
  }

  readonly close = (): void => {
    this.options.signal?.removeEventListener("abort", this.close);
    this.#closed.abort(this.options.signal?.reason);
    this.#hangUp();
  };

  [Symbol.asyncIterator](): this {
    return this;
  }

  next(): Promise<IteratorResult<WorldEvent>> {
    const next = () => this.#next();
    const result = this.#turn.then(next, next); // calls that overlap take turns
    this.#turn = result;
    return result;
  }

  async return(): Promise<IteratorResult<WorldEvent>> {
    this.close();
    return { done: true, value: undefined };
  }

  async #next(): Promise<IteratorResult<WorldEvent>> {
    const { signal } = this.#closed;
    while (!signal.aborted) {
      const value = this.#unread.shift();
      if (value) return { done: false, value };
      try {
        await (this.#reader ? this.#read(this.#reader) : this.#connect());
      } catch (error) {
        if (!signal.aborted) throw error;
      }
    }
    this.options.signal?.throwIfAborted();
    return this.return();
  }

  async #connect(): Promise<void> {
    const search = new URLSearchParams({ types: this.options.types?.join() ?? "" });
    const call = {
      method: "GET",
      target: `${this.world}/events?${search}`,
      headers: { Accept: STREAM_TYPE, "Last-Event-ID": this.#lastId },
      read: async ({ headers, body }: Response) => {
        if (!body || !headers.get("Content-Type")?.startsWith(STREAM_TYPE)) {
          await body?.cancel();
          throw new Unreadable("it is no event stream");
        }
        this.#lastId ||= headers.get("Hitgrid-Start-Id") ?? "";
        return body.pipeThrough(new TextDecoderStream()).getReader();
      },
    };
    const { signal } = this.#closed;
    this.#reader = await this.transport.send(call, { ...this.options, signal });
    if (signal.aborted) this.#hangUp();
  }

  async #read(reader: ReadableStreamDefaultReader<string>): Promise<void> {
    const timer = setTimeout(() => this.#hangUp(), DEAD_AFTER);
    const chunk = await reader.read().catch(() => undefined);
    clearTimeout(timer);
    if (chunk?.value !== undefined) return this.#feed(chunk.value);
    this.#hangUp();
    await sleep(FIRST_PAUSE, this.#closed.signal);
  }

  /** Half an event will be sent again, so it goes. */
  #hangUp(): void {
    this.#reader?.cancel().catch(() => {});
    this.#reader = undefined;
    this.#line = "";
    this.#fields.clear();
  }

  #feed(chunk: string): void {
    const ends = chunk.split("\n");
    const rest = ends.pop();
    for (const end of ends) {
      const line = (this.#line + end).replace(/\r$/, "");
      const [name = ""] = line.split(":", 1);
      this.#line = "";
      if (line) this.#fields.set(name, line.slice(name.length + 1).trimStart());
      else this.#dispatch();
    }
    this.#line += rest;
  }

  /** An id alone is no event, but moves the place past those of other types. */
  #dispatch(): void {
    const { event: type = "", data = "{}", id } = Object.fromEntries(this.#fields);
    this.#fields.clear();
    if (EVENT_TYPES.includes(type)) this.#unread.push({ type, ...JSON.parse(data) });
    this.#lastId = id || this.#lastId;
  }
}
