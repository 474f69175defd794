/** What can go wrong. The classes are those of the Python library. */

import type { Problem } from "./generated/replies.js";

interface Details extends ErrorOptions {
  status?: number | undefined;
  errors?: Problem["errors"] | undefined;
}

/** The base of every error. The world is as it was, except perhaps after a `NoReplyError`. */
export class HitgridError extends Error {
  override name = "HitgridError";
  /** The reply's HTTP status, if there was a reply. */
  readonly status: number | undefined;
  /** The first few fields at fault, at paths such as `upsert[3].shape.radius`. */
  readonly errors: { field: string; message: string }[];

  constructor(message: string, details: Details = {}) {
    super(message, details);
    this.status = details.status;
    this.errors = details.errors ?? [];
  }
}

/** The request cannot be carried out as written; `errors` names the fields. */
export class InvalidInputError extends HitgridError {
  override name = "InvalidInputError";
}

/** The request goes past one of the server's limits. */
export class LimitError extends InvalidInputError {
  override name = "LimitError";
}

/** The server wants a key or a token, or a better one than was sent. */
export class AccessError extends HitgridError {
  override name = "AccessError";
}

/** There is no world or mesh of that name. */
export class NotFoundError extends HitgridError {
  override name = "NotFoundError";
}

/** The request is sound, but not in the world's present state. */
export class ConflictError extends HitgridError {
  override name = "ConflictError";
}

/** The server cannot be reached, or cannot take the request now. It is safe to send again. */
export class UnavailableError extends HitgridError {
  override name = "UnavailableError";
}

/** There is no room on the disk or in memory, or the stored world is damaged. */
export class StorageError extends HitgridError {
  override name = "StorageError";
}

/** No reply came back: a write may or may not have been applied. */
export class NoReplyError extends HitgridError {
  override name = "NoReplyError";
  /** If there is one, the write is safe to send again with this as its `request_id`. */
  readonly requestId: string | undefined;

  constructor(message: string, details: Details & { requestId?: string | undefined } = {}) {
    super(message, details);
    this.requestId = details.requestId;
  }
}

const BY_STATUS: Record<number, typeof HitgridError> = {
  401: AccessError,
  403: AccessError,
  404: NotFoundError,
  408: UnavailableError,
  409: ConflictError,
  413: LimitError,
  422: InvalidInputError,
  429: UnavailableError,
  503: UnavailableError,
  507: StorageError,
};

/** The error that a server reports. */
export function reported({ type, status, detail, errors }: Problem): HitgridError {
  const Kind = type === "/problems/limit" ? LimitError : (BY_STATUS[status] ?? HitgridError);
  return new Kind(detail, { status, errors });
}

/** The error for a proxy's refusal. Its 404 or 409 says nothing about a world. */
export function foreign(status: number, detail: string): HitgridError {
  return [401, 403, 408, 413, 429].includes(status)
    ? reported({ type: "", title: "", status, detail })
    : new HitgridError(detail, { status });
}

/** The error for one field, which is refused before anything is sent. */
export function invalid(field: string, message: string): InvalidInputError {
  return new InvalidInputError(`${field}: ${message}`, { errors: [{ field, message }] });
}
