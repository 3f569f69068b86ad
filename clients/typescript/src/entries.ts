// Making, moving and removing entries. The daemon's routes act as mkdir(1) and rm(1) do, and these as the system calls.
import { type ChangeOptions, octal, parseMode, UMASK } from "./content.js";
import { DurafsError, hasCode } from "./errors.js";
import { type Context, describe, lookUp, realpath, split } from "./lookup.js";

export interface MkdirOptions extends ChangeOptions {
  recursive?: boolean;
  mode?: number | string;
}

export interface RmOptions extends ChangeOptions {
  recursive?: boolean;
  force?: boolean;
}

/** Returns the first folder that a recursive call has made. */
export async function mkdir(context: Context, path: string, { recursive, mode = 0o777, checkpoint, replicated }: MkdirOptions): Promise<string | undefined> {
  const first = recursive ? await firstMissing(context, path) : undefined;
  if (recursive && first === undefined) return undefined;
  const umask = octal((~parseMode(mode) & 0o777) | UMASK);
  await context.api.json("POST /mkdir", { query: { path, parents: recursive, umask, checkpoint, replicated }, signal: context.signal });
  return first;
}

async function firstMissing(context: Context, path: string): Promise<string | undefined> {
  const there = await lookUp(context, path, true);
  if (there && there.type !== "dir") throw new DurafsError("EEXIST", `${path} exists, and is not a folder`);
  if (there) return undefined;
  const [folder, name] = split(path);
  return (/[^/]/.test(folder) ? await firstMissing(context, folder) : undefined) ?? folder + name;
}

async function remove({ api, signal }: Context, path: string, { recursive, checkpoint, replicated }: RmOptions, etag?: string): Promise<void> {
  await api.json("DELETE /file", { query: { path, recursive, checkpoint, replicated }, headers: etag ? { "if-match": etag } : {}, signal });
}

export async function unlink(context: Context, path: string, { checkpoint, replicated }: ChangeOptions): Promise<void> {
  if ((await describe(context, path, false)).type === "dir") throw new DurafsError("EISDIR", `${path} is a folder: use rmdir or rm`);
  await remove(context, path, { checkpoint, replicated });
}

export async function rmdir(context: Context, path: string, { checkpoint, replicated }: ChangeOptions): Promise<void> {
  for (;;) {
    const { type, etag } = await describe(context, path, false);
    if (type !== "dir") throw new DurafsError("ENOTDIR", `${path} is not a folder: use unlink or rm`);
    try {
      // The condition spares a file that has taken the folder's place.
      await remove(context, path, { checkpoint, replicated }, etag);
      return;
    } catch (error) {
      if (!hasCode(error, "ESTALE")) throw error;
    }
  }
}

export async function rm(context: Context, path: string, options: RmOptions): Promise<void> {
  try {
    await (options.recursive ? remove : unlink)(context, path, options);
  } catch (error) {
    if (hasCode(error, "EISDIR")) throw new DurafsError("ERR_FS_EISDIR", `${path} is a folder: give the option recursive`);
    if (!(options.force && hasCode(error, "ENOENT"))) throw error;
  }
}

export async function rename({ api, signal }: Context, from: string, to: string, { checkpoint, replicated }: ChangeOptions): Promise<void> {
  await api.json("POST /mv", { query: { path: from, onto: to, checkpoint, replicated }, signal });
}

/** Resolves all of a path but its last name. */
export async function locate(context: Context, path: string): Promise<string> {
  const [folder, name] = split(path);
  if (["", ".", ".."].includes(name)) return realpath(context, path);
  return `${await realpath(context, folder || "/")}/${name}`.replace(/^\/\//, "/");
}
