/** Whether, and when, a failed call is sent again. */

import { type Call, Unreadable } from "./calls.js";
import { foreign, type HitgridError, NoReplyError, reported, UnavailableError } from "./errors.js";

export const FIRST_PAUSE = 100;
const LONGEST_PAUSE = 5_000;
const LONGEST_RETRY_AFTER = 30_000;
// A world gives these after it has looked the request id up, so they settle an earlier loss.
const FROM_THE_WORLD = [404, 409, 413, 422, 507];
// Only Node.js says why a fetch failed. In a browser, any request may have arrived.
const NEVER_SENT = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"];

/** The failures of one call. Each method gives the milliseconds to pause, or throws the error. */
export class Attempts {
  #pause = FIRST_PAUSE;
  #lost: NoReplyError | undefined;

  constructor(
    private readonly call: Call<unknown>,
    private readonly server: string,
    private retriesLeft: number,
  ) {}

  /** No whole reply came, or none that can be read. */
  afterError(cause: unknown): number {
    const error = cause as Error & { cause?: { code?: string; message?: string } };
    if (cause instanceof Unreadable) {
      const message = `cannot read the reply (${error.message}); is the URL a hitgrid server's?`;
      throw new NoReplyError(message, { cause, requestId: this.call.requestId });
    }
    const reason = `${this.server}: ${error.cause?.message || error.cause?.code || error.message}`;
    return NEVER_SENT.includes(error.cause?.code ?? "")
      ? this.#again(new UnavailableError(`cannot connect to ${reason}`, { cause }))
      : this.#afterLoss(`no reply from ${reason}`, { cause });
  }

  /** The reply was not a success. */
  afterRefusal({ status, headers }: Response, text: string): number {
    const [own, asked] = [reportedIn(text, status), retryAfter(headers)];
    const detail = `${this.server} answered ${status}`;
    const error = own ?? foreign(status, `${detail}, which is not a reply of hitgrid's`);
    if (error instanceof UnavailableError) return this.#again(error, asked);
    if (status >= 500 && (!own || status === 502 || status === 504)) {
      return this.#afterLoss(detail, { status }, asked); // a proxy may have passed the request on
    }
    const isSettled = !this.call.acts || (own && FROM_THE_WORLD.includes(status));
    throw isSettled ? error : (this.#lost ?? error);
  }

  #afterLoss(detail: string, details: { cause?: unknown; status?: number }, asked = 0): number {
    const { acts, requestId } = this.call;
    const message = acts ? `${detail}; the request may or may not have been applied` : detail;
    this.#lost = new NoReplyError(message, { ...details, requestId });
    if (acts && requestId === undefined) throw this.#lost;
    return this.#again(this.#lost, asked);
  }

  #again(error: HitgridError, asked = 0): number {
    // An UnavailableError promises that nothing was applied, which one loss makes untrue.
    if (this.retriesLeft-- === 0 || asked > LONGEST_RETRY_AFTER) throw this.#lost ?? error;
    const pause = this.#pause;
    this.#pause = Math.min(2 * pause, LONGEST_PAUSE);
    return asked + (pause * (1 + Math.random())) / 2; // so that clients spread out
  }
}

/** The error in a problem reply. There is none in any other, such as a proxy's page. */
function reportedIn(text: string, status: number): HitgridError | undefined {
  try {
    const problem = JSON.parse(text);
    const isOwn = problem.status === status && problem.type && typeof problem.detail === "string";
    return isOwn ? reported(problem) : undefined;
  } catch {
    return undefined;
  }
}

function retryAfter(headers: Headers): number {
  const text = headers.get("Retry-After") ?? "";
  return /^\d+$/.test(text) ? 1000 * Number(text) : Math.max(0, Date.parse(text) - Date.now()) || 0;
}
