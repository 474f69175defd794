/** Sends calls with `fetch`: keys, time-outs, aborts and the loop of attempts. */

import { type Call, MSGPACK } from "./calls.js";
import { invalid } from "./errors.js";
import { Attempts } from "./retries.js";

export const DEFAULT_URL = "http://127.0.0.1:8000";
const LONGEST_TIMER = 2 ** 31 - 1; // a longer one fires at once

export interface CallOptions {
  /** Ends the call, which then rejects with the signal's reason. A write may still be applied. */
  signal?: AbortSignal | undefined;
  /** The milliseconds that each attempt may take, or `Infinity`. Default: 30,000. */
  timeout?: number | undefined;
  /** How often a call is sent again, where that cannot apply it twice. Default: 4. */
  retries?: number | undefined;
}

export interface ClientOptions extends Omit<CallOptions, "signal"> {
  /** A key or a token. A function is asked before each attempt, so it can renew a token. */
  key?: string | (() => string | Promise<string>) | undefined;
}

export class Transport {
  readonly #url: URL;
  readonly #options: ClientOptions;

  constructor(url: string | URL, options: ClientOptions) {
    this.#url = checkedUrl(url);
    this.#options = { ...options };
    this.#limits({});
  }

  async send<Reply>(call: Call<Reply>, options: CallOptions = {}): Promise<Reply> {
    const { signal } = options;
    const { timeout, retries } = this.#limits(options);
    const attempts = new Attempts(call, this.#url.origin, retries);
    const url = this.#url.href.replace(/\/+$/, "") + call.target;
    for (;;) {
      const headers = { Accept: MSGPACK, ...call.headers, ...(await this.#authorization()) };
      signal?.throwIfAborted();
      const attempt = new AbortController();
      const abort = () => attempt.abort(new Error(`timed out after ${timeout} ms`));
      const timer = setTimeout(abort, Math.min(timeout, LONGEST_TIMER));
      signal?.addEventListener("abort", abort);
      let judge: () => number;
      try {
        const response = await fetch(url, {
          method: call.method,
          headers,
          body: call.body as BodyInit,
          signal: attempt.signal,
          redirect: "manual", // following one can turn a write into a GET
        });
        if (response.ok) return await call.read(response);
        const text = await response.text();
        judge = () => attempts.afterRefusal(response, text);
      } catch (error) {
        judge = () => attempts.afterError(error);
      } finally {
        clearTimeout(timer);
        signal?.removeEventListener("abort", abort);
      }
      signal?.throwIfAborted();
      await sleep(judge(), signal);
    }
  }

  #limits(options: CallOptions): { timeout: number; retries: number } {
    const timeout = options.timeout ?? this.#options.timeout ?? 30_000;
    const retries = options.retries ?? this.#options.retries ?? 4;
    if (!(timeout > 0)) throw invalid("timeout", "must be a number of milliseconds above 0");
    if (!Number.isInteger(retries) || retries < 0) {
      throw invalid("retries", "must be an integer, 0 or more");
    }
    return { timeout, retries };
  }

  async #authorization(): Promise<Record<string, string>> {
    const { key } = this.#options;
    const text = (typeof key === "function" ? await key() : key)?.trim();
    if (!text) return {};
    // The error of `fetch` would repeat the key.
    if (/\p{Cc}/u.test(text)) throw invalid("key", "must be one line of text");
    // A header holds bytes, and the server reads them as UTF-8.
    return { Authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(text))}` };
  }
}

/** Resolves after so many milliseconds, or as soon as the signal aborts. */
export function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, signal?.aborted ? 0 : milliseconds);
    signal?.addEventListener("abort", wake);
  });
}

/** In a page, the URL may be relative to it. No error repeats the URL, which may hold a secret. */
function checkedUrl(given: string | URL): URL {
  try {
    const url = new URL(given, globalThis.location?.href);
    const isBare = url.href === url.origin + url.pathname;
    if (isBare && /^https?:$/.test(url.protocol)) return url;
  } catch {
    // refused below
  }
  throw invalid("url", `must be a server's address, such as ${DEFAULT_URL}`);
}
