// A run sees its tree at /workspace. The adapters that give an agent a shell show it there too, so that one path
// means one file in both. A path of the tree, in this file, is tidy and starts with a slash.
import { posix } from "node:path";
import { DurafsError, hasCode } from "../errors.js";
import type { Tree } from "../index.js";

export const ROOT = "/workspace";
const MAX_LINKS = 40;

/** Gives the tree's path for one that a run would use, or undefined if that lies outside the tree. */
export function inTree(path: string): string | undefined {
  const absolute = posix.resolve(ROOT, path);
  return isWithin(absolute, ROOT) ? absolute.slice(ROOT.length) || "/" : undefined;
}

export function isWithin(path: string, folder: string): boolean {
  return `${path}/`.startsWith(`${folder}/`);
}

/**
 * Acts on a path that may lead through a symlink to /workspace/…, such as `ln -s "$PWD/a" b` makes. The daemon's routes
 * look for an absolute target from the tree's own root. So this steps past such a link when they have found nothing.
 */
export async function throughLinks<T>(tree: Tree, path: string, last: "follow" | "nofollow", act: (path: string) => Promise<T>): Promise<T> {
  for (let links = 0; links <= MAX_LINKS; links++) {
    try {
      return await act(path);
    } catch (error) {
      const next = hasCode(error, "ENOENT") ? await pastLink(tree, path, last === "follow" ? path : posix.dirname(path)) : undefined;
      if (next === undefined) throw error;
      path = next;
    }
  }
  throw new DurafsError("ELOOP", `${path} leads through too many symlinks`);
}

/** The daemon has stopped at the longest start of a path that exists. If that is a symlink, this puts its target in its place. */
async function pastLink(tree: Tree, path: string, start: string): Promise<string | undefined> {
  if (start === "/") return undefined;
  let target: string;
  try {
    target = await tree.readlink(start);
  } catch (error) {
    if (hasCode(error, "ENOENT")) return pastLink(tree, path, posix.dirname(start));
    if (hasCode(error, "EINVAL", "ENOTDIR")) return undefined;
    throw error;
  }
  const folder = ROOT + (await tree.realpath(posix.dirname(start)));
  return inTree(posix.resolve(folder, target) + path.slice(start.length));
}
