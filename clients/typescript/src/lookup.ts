// Paths, and what they lead to.
import type { TreeApi } from "./api.js";
import { badArgument, DurafsError, hasCode } from "./errors.js";
import type { Info } from "./stats.js";
import { fromBytes, type Path } from "./text.js";

const MAX_LINKS = 40;

/** What the steps of one call share. */
export interface Context {
  api: TreeApi;
  signal?: AbortSignal;
}

export function nameOf(path: Path): string {
  const name = path instanceof Uint8Array ? fromBytes(path) : path;
  if (typeof name !== "string" || name.includes("\0")) throw badArgument("a path must be a string or a Buffer, without NUL bytes");
  return name;
}

export function optionalName(path?: Path): string | undefined {
  return path === undefined ? undefined : present(nameOf(path));
}

/** An empty list must not come to mean all paths, as it would in a query. */
export function namesOf(paths?: readonly Path[]): string[] | undefined {
  if (paths?.length === 0) throw badArgument("paths is empty: name some, or leave it out for all");
  return paths?.map(nameOf);
}

/** Refuses the empty path, which some routes would take for the root. */
export function present(path: string): string {
  if (path === "") throw new DurafsError("ENOENT", "the path is empty");
  return path;
}

/** Does not tidy the path, since "link/.." is not ".". */
export function join(folder: string, name: string): string {
  return folder.endsWith("/") ? folder + name : `${folder}/${name}`;
}

/** Splits off the last name. The folder keeps its slash, and is empty if the path names none. */
export function split(path: string): [folder: string, name: string] {
  const trimmed = path.replace(/(?<!\/)\/+$/, "");
  const cut = trimmed.lastIndexOf("/") + 1;
  return [trimmed.slice(0, cut), trimmed.slice(cut)];
}

export function describe({ api, signal }: Context, path: string, follow: boolean): Promise<Info> {
  return api.json("GET /stat", { query: { path, follow }, signal });
}

/** Is describe, but gives undefined for a path that is free. */
export async function lookUp(context: Context, path: string, follow: boolean): Promise<Info | undefined> {
  try {
    return await describe(context, path, follow);
  } catch (error) {
    if (hasCode(error, "ENOENT")) return undefined;
    throw error;
  }
}

/** Fails unless the folder that is to hold a path exists. */
export async function needParent(context: Context, path: string): Promise<void> {
  const [folder] = split(path);
  if (/[^/]/.test(folder) && folder !== "./") await describe(context, folder, true);
}

export async function realpath(context: Context, path: string): Promise<string> {
  await describe(context, path, true); // for the daemon's verdict on loops, and on links that it does not follow
  const resolved: string[] = [];
  const pending = path.split("/");
  for (let links = 0, name = pending.shift(); name !== undefined; name = pending.shift()) {
    if (name === "..") resolved.pop();
    if (["", ".", ".."].includes(name)) continue;
    const { target } = await describe(context, [...resolved, name].join("/"), false);
    if (target === undefined) {
      resolved.push(name);
      continue;
    }
    if (++links > MAX_LINKS) throw new DurafsError("ELOOP", `${path} leads through too many symlinks`);
    if (target.startsWith("/")) resolved.length = 0;
    pending.unshift(...target.split("/"));
  }
  return `/${resolved.join("/")}`;
}
