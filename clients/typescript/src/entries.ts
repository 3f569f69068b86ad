// Making, moving and removing entries. The daemon's routes act as mkdir(1), mv(1) and rm(1) do, and these as the system calls.
import { type ChangeOptions, octal, parseMode, UMASK } from "./content.js";
import { DurafsError, hasCode } from "./errors.js";
import { type Context, describe, lookUp, needParent, realpath, split } from "./lookup.js";
import type { Info } from "./stats.js";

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

export async function rename(context: Context, from: string, to: string, { checkpoint, replicated }: ChangeOptions): Promise<void> {
  if (await leadsToFolder(context, to)) {
    // The daemon would move the source into it.
    await needParent(context, from);
    const [source, target] = [await describe(context, from, false), await describe(context, to, false)];
    if (source.inode === target.inode) return;
    await checkReplacement(context, source, target);
    to = await locate(context, to); // its path may lead through itself
    from = await locate(context, from);
    await remove(context, to, { checkpoint }, target.etag);
    checkpoint = undefined;
  }
  try {
    await context.api.json("POST /mv", { query: { path: from, to, checkpoint, replicated }, signal: context.signal });
  } catch (error) {
    // The system call looks at both folders before it looks for the source.
    if (hasCode(error, "ENOENT")) for (const path of [from, to]) await needParent(context, path);
    throw error;
  }
}

async function leadsToFolder(context: Context, path: string): Promise<boolean> {
  try {
    return (await describe(context, path, true)).type === "dir";
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR", "ELOOP", "ENAMETOOLONG", "EINVAL", "EACCES")) return false;
    throw error;
  }
}

/** Resolves all of a path but its last name. */
export async function locate(context: Context, path: string): Promise<string> {
  const [folder, name] = split(path);
  if (["", ".", ".."].includes(name)) return realpath(context, path);
  return `${await realpath(context, folder || "/")}/${name}`.replace(/^\/\//, "/");
}

/** Refuses all that would make a rename fail, before its target is removed for it. */
async function checkReplacement(context: Context, source: Info, target: Info): Promise<void> {
  if ([source, target].some(({ path }) => ["", ".", ".."].includes(split(path)[1]))) {
    throw new DurafsError("EBUSY", 'the root, "." and ".." cannot be moved or replaced: name an entry');
  }
  const [from, to] = [await locate(context, source.path), await locate(context, target.path)];
  if (to.startsWith(`${from}/`)) throw new DurafsError("EINVAL", `${source.path} cannot be moved into itself`);
  if (from.startsWith(`${to}/`)) throw new DurafsError("ENOTEMPTY", `${target.path} is a folder that is not empty`);
  if (source.type === "dir" && target.type !== "dir") throw new DurafsError("ENOTDIR", `a folder cannot replace ${target.path}, which is none`);
  if (source.type !== "dir" && target.type === "dir") throw new DurafsError("EISDIR", `${target.path} is a folder: end the path with the file's new name`);
}
