import { constants } from "node:os";
import { parse } from "./text.js";

/** What a call failed on, as Node's own errors have it. */
export interface Subject {
  syscall?: string;
  path?: string;
  dest?: string;
}

interface Details extends Subject {
  reason?: string;
  missing?: string;
  status?: number;
  cause?: unknown;
}

/** A failure of a call. Like an error of node:fs, it has a `code` such as ENOENT. */
export class DurafsError extends Error implements NodeJS.ErrnoException {
  override name = "DurafsError";
  readonly code: string;
  readonly errno: number | undefined;
  declare syscall?: string;
  declare path?: string;
  declare dest?: string;
  /** The daemon's own code, such as `no_workspace`; or `unreachable` if no whole answer came. */
  declare readonly reason?: string;
  /** With ENOENT, what is not there: `file`, `branch`, `snapshot`, `workspace` and so on. */
  declare readonly missing?: string;
  /** The HTTP status, if there was an answer. */
  declare readonly status?: number;

  constructor(code: string, message: string, { cause, ...details }: Details = {}) {
    super(`${code}: ${message}`, cause === undefined ? undefined : { cause });
    const number = (constants.errno as Record<string, number | undefined>)[code];
    this.code = code;
    this.errno = number && -number;
    Object.assign(this, details);
  }
}

const CODE_OF_REASON: Readonly<Record<string, string>> = {
  invalid: "EINVAL",
  refused: "EINVAL",
  key_reused: "EINVAL",
  unauthorized: "EACCES",
  denied: "EACCES",
  no_workspace: "ENOENT",
  not_found: "ENOENT",
  exists: "EEXIST",
  not_dir: "ENOTDIR",
  is_dir: "EISDIR",
  not_empty: "ENOTEMPTY",
  busy: "EBUSY",
  locked: "EBUSY",
  owned: "EBUSY",
  changed: "ESTALE",
  precondition_failed: "ESTALE",
  rate_limited: "EAGAIN",
  EEXEC_BUSY: "EAGAIN",
  stopping: "EAGAIN",
  unavailable: "EAGAIN",
  no_space: "ENOSPC",
};

/** The reasons of which the daemon's errno says more, such as ELOOP or EROFS. */
const BROAD_REASONS = ["invalid", "denied"];

/** Reads the body of an error, which may be a proxy's page and not the daemon's JSON. */
export function refusal(status: number, body: string): DurafsError {
  const { code: reason, message, missing, errno } = parseLeniently(body);
  if (typeof reason !== "string" || typeof message !== "string") return foreign(status);
  const finer = BROAD_REASONS.includes(reason) && typeof errno === "string" ? errno : undefined;
  const details = { reason, status, ...(typeof missing === "string" && { missing }) };
  return new DurafsError(finer ?? CODE_OF_REASON[reason] ?? "EIO", message, details);
}

/** The error for an answer that is not the daemon's. */
export function foreign(status: number): DurafsError {
  const advice = status >= 300 && status < 400 ? "a redirect is never followed, so give the final URL" : "check the URL, and any proxy before it";
  return new DurafsError("EIO", `the server answered with status ${status}, and not as durafs does: ${advice}`, { status });
}

function parseLeniently(body: string): Record<string, unknown> {
  try {
    return { ...(parse(body) as object) };
  } catch {
    return {};
  }
}

/** The error of a request that got no whole answer. It keeps the system's code, such as ECONNREFUSED. */
export function unreachable(what: string, cause?: NodeJS.ErrnoException): DurafsError {
  // A socket's file that is missing must not pass for a missing file of the tree.
  const code = cause?.code === "ENOENT" ? "ECONNREFUSED" : (cause?.code ?? "ECONNRESET");
  return new DurafsError(code, cause?.message ? `${what}: ${cause.message}` : what, { reason: "unreachable", cause });
}

export function inDoubt(error: DurafsError): DurafsError {
  error.message += "; the change may have been made, so look before you repeat it";
  return error;
}

/** Says whether connecting again may mend a failure. */
export function isPassing(error: unknown): error is DurafsError {
  if (!(error instanceof DurafsError)) return false;
  return ["unreachable", "stopping", "owned", "unavailable"].includes(error.reason ?? "") || [502, 503, 504].includes(error.status ?? 0);
}

export function hasCode(error: unknown, ...codes: string[]): error is DurafsError {
  return error instanceof DurafsError && codes.includes(error.code);
}

/** Says which call an error is of, in place of whichever step of it failed. */
export function blame(error: unknown, subject: Subject): unknown {
  return error instanceof DurafsError ? Object.assign(error, subject) : error;
}

/** The error that node:fs gives for an aborted call. */
export function aborted(signal: AbortSignal): Error {
  return Object.assign(new Error("The operation was aborted", { cause: signal.reason }), { name: "AbortError", code: "ABORT_ERR" });
}

export function badArgument(message: string): TypeError {
  return Object.assign(new TypeError(message), { code: "ERR_INVALID_ARG_VALUE" });
}
