// The paths of a deep agent. Its tools take absolute ones, and those under /workspace mean the same in `execute`.
import { posix } from "node:path";
import { DurafsError } from "../errors.js";
import { toBytes } from "../text.js";
import { inTree, isWithin, ROOT } from "./root.js";

/** Where the tree has the files that deepagents saves for itself. */
export const NOTES = "/.deepagents";
/** deepagents puts those at these paths, whatever its backend. */
const NOTE_FOLDERS = ["/large_tool_results", "/conversation_history", "/blobs"];

/** deepagents takes files with these endings for media: it reads them whole, and writes them in base64. */
const MEDIA = /(?<=[^/])\.(png|jpe?g|gif|webp|hei[cf]|mp3|wav|aiff|aac|ogg|flac|mp4|webm|mpe?g|mov|avi|flv|wmv|3gpp|pdf|pptx?)$/i;

/** Models' APIs refuse text that is not Unicode. So a name has \xe9 for such a byte, and \x5c for a backslash that would look like the start of one. */
const BYTE_TO_SPELL = /[\udc80-\udcff]|\\(?=x(?:5c|[89a-f][\da-f]))/gu;
const SPELT_BYTE = /\\x(5c|[89a-f][\da-f])/g;

export function isMedia(path: string): boolean {
  return MEDIA.test(path);
}

/** Refuses a path outside the tree, since a command would find another file there, or none. */
export function treePath(path: string): string {
  if (path.includes("\0")) throw new DurafsError("EINVAL", "a path cannot have a NUL byte");
  const absolute = posix.resolve(ROOT, path.replace(SPELT_BYTE, (_, hex: string) => (hex === "5c" ? "\\" : String.fromCharCode(parseInt(`dc${hex}`, 16)))));
  if (NOTE_FOLDERS.some((folder) => isWithin(absolute, folder))) return NOTES + absolute;
  const inside = inTree(absolute);
  if (inside === undefined) throw new DurafsError("EINVAL", `the files are in ${ROOT}, here and for commands: use a path such as ${posix.join(ROOT, absolute)}`);
  return inside;
}

/** Is treePath for a search, which starts at "/" unless the model names a folder. */
export function searchedPath(path: string): string {
  return isTop(path) ? "/" : treePath(path);
}

/** Says whether a path is the folder that holds /workspace. */
export function isTop(path: string): boolean {
  return posix.resolve(ROOT, path) === "/";
}

/** Is the reverse of treePath, and gives a path that a command can use. */
export function shownPath(path: string): string {
  return posix.join(ROOT, path).replace(BYTE_TO_SPELL, (character) => `\\x${toBytes(character).toString("hex")}`);
}

/** Gives the daemon's form of a glob, which must match the whole path: from the folder that is searched, or from the root. */
export function wholeGlob(pattern: string): string {
  return isWithin(pattern, ROOT) ? pattern.slice(ROOT.length) || "/" : posix.join("/", pattern);
}
