import type { Abortable, Schema, TreeApi } from "./api.js";
import { optionalName } from "./lookup.js";
import type { Info } from "./stats.js";
import type { Path } from "./text.js";

interface SearchOptions extends Abortable {
  /** The folder to search. The default is the root. */
  path?: Path;
  /** A pattern for the last name, with `*`, `?` and `[a-z]`. */
  name?: string;
  /** As `name`, with `{a,b}` and `**` too. With a slash, it matches the whole path. */
  glob?: string;
  /** Leaves out `.git`, and what git's patterns ignore. */
  gitignore?: boolean;
}

export interface FindOptions extends SearchOptions {
  type?: Info["type"];
  maxDepth?: number;
}

export interface GrepOptions extends SearchOptions {
  /** The pattern is plain text. */
  fixed?: boolean;
  ignoreCase?: boolean;
  /** Only files of these types, such as `go` or `ts`. */
  types?: readonly string[];
  /** The most matches in one file. */
  maxCount?: number;
  /** How many lines to give on each side of a match. */
  context?: number;
  before?: number;
  after?: number;
}

export function find(api: TreeApi, { path, name, glob, gitignore, type, maxDepth, signal }: FindOptions): AsyncGenerator<Info, undefined> {
  return api.lines("GET /find", { query: { path: optionalName(path), name, glob, gitignore, type, max_depth: maxDepth }, signal });
}

export function grep(api: TreeApi, pattern: string, options: GrepOptions): AsyncGenerator<Schema<"Match">, undefined> {
  const { path, name, glob, gitignore, fixed, ignoreCase, types, maxCount, context, before, after, signal } = options;
  const files = { path: optionalName(path), name, glob, gitignore, type: types?.slice() };
  return api.lines("GET /grep", { query: { ...files, pattern, fixed, ignore_case: ignoreCase, max_count: maxCount, context, before, after }, signal });
}
