// deepagents wants a backend to return its failures, and not to throw them.
import type { FileOperationError } from "deepagents";
import { DurafsError, hasCode } from "../errors.js";
import { wellFormed } from "./deepagents-text.js";

const FILE_ERRORS: Readonly<Record<string, FileOperationError>> = {
  EISDIR: "is_directory",
  EACCES: "permission_denied",
  EROFS: "permission_denied",
  ENOSPC: "permission_denied",
  EINVAL: "invalid_path",
  EEXIST: "invalid_path",
  ENOTDIR: "invalid_path",
  ELOOP: "invalid_path",
  ENAMETOOLONG: "invalid_path",
};

/** Gives a failure to the model. An abort is the caller's to hear of. */
export async function reporting<Result>(verb: string, path: string, work: () => Promise<Result>): Promise<Result | { error: string }> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof DurafsError)) throw error;
    return { error: isMissingFile(error) ? `File '${path}' not found` : wellFormed(`Cannot ${verb} '${path}': ${error.message}`) };
  }
}

/** A workspace that is missing counts as empty, since the first write makes it. A branch that is missing does not. */
export function isMissingFile(error: unknown): boolean {
  return hasCode(error, "ENOENT") && error.missing !== "branch" && error.missing !== "snapshot";
}

/** Rethrows what has no code in deepagents, such as a lost server. To call that a missing file would have it overwritten. */
export function fileErrorOf(error: unknown): FileOperationError {
  if (isMissingFile(error)) return "file_not_found";
  const code = error instanceof DurafsError && error.reason !== "unreachable" ? FILE_ERRORS[error.code] : undefined;
  if (code === undefined) throw error;
  return code;
}
