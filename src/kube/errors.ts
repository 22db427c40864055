export interface StatusCause {
  readonly reason?: string;
  readonly field?: string;
  readonly message?: string;
}

/** The server answered, with a failure. */
export class ApiError extends Error {
  override readonly name = "ApiError";
  readonly status: number;
  /** Such as `Conflict` or `Invalid`; empty if the server gave none. */
  readonly reason: string;
  readonly causes: readonly StatusCause[];
  readonly retryAfterSeconds: number | undefined;

  constructor(
    status: number,
    reason: string,
    message: string,
    details: { readonly causes?: readonly StatusCause[]; readonly retryAfterSeconds?: number } = {},
  ) {
    super(message);
    this.status = status;
    this.reason = reason;
    this.causes = details.causes ?? [];
    this.retryAfterSeconds = details.retryAfterSeconds;
  }
}

/** No answer came. */
export class ConnectionError extends Error {
  override readonly name = "ConnectionError";
  /** False only when the request certainly never left. */
  readonly maybeSent: boolean;

  constructor(message: string, options: { readonly maybeSent: boolean; readonly cause?: unknown }) {
    super(message, { cause: options.cause });
    this.maybeSent = options.maybeSent;
  }
}

/** The write was not sent, because this process may no longer lead, or may be out of date. */
export class FencedError extends Error {
  override readonly name = "FencedError";

  constructor() {
    super("the write was not sent: this process may not write now");
  }
}

export function hasStatus(error: unknown, status: number): boolean {
  return error instanceof ApiError && error.status === status;
}

export function isNotFound(error: unknown): boolean {
  return hasStatus(error, 404);
}

export function isAlreadyExists(error: unknown): boolean {
  return error instanceof ApiError && error.status === 409 && error.reason === "AlreadyExists";
}

/** A `resourceVersion` or `uid` precondition did not hold. */
export function isConflict(error: unknown): boolean {
  return hasStatus(error, 409) && !isAlreadyExists(error);
}

/** The server can't continue from the version or page asked for: list afresh. */
export function isExpired(error: unknown): boolean {
  if (!(error instanceof ApiError)) return false;
  return (
    error.status === 410 ||
    error.causes.some((cause) => cause.reason === "ResourceVersionTooLarge") ||
    error.message.includes("Too large resource version")
  );
}

/** Whether a write that failed this way may have been committed, or may yet be. */
export function outcomeUnknown(error: unknown): boolean {
  if (error instanceof ConnectionError) return error.maybeSent;
  return error instanceof ApiError && error.status >= 500;
}

/** Undefined if the client lacks the right to it. */
export async function unlessForbidden<T>(
  request: Promise<T>,
  onForbidden?: (error: unknown) => void,
): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    onForbidden?.(error);
    return undefined;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
