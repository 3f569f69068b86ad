// What a tree has beyond files: search, runs, tools, history, review and archives.
import type { Readable } from "node:stream";
import { type Abortable, type Schema, treeApi, type TreeApi } from "./api.js";
import type { ChangeOptions } from "./content.js";
import { badArgument, blame } from "./errors.js";
import { Files } from "./files.js";
import { nameOf } from "./lookup.js";
import { type ExecOptions, Run, type RunRecord } from "./run.js";
import type { Info } from "./stats.js";
import { type Path, toWire } from "./text.js";
import { type Tool, type ToolOptions, ToolServer } from "./tools.js";
import type { Transport } from "./transport.js";
import { type Data, withBody } from "./upload.js";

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

export interface EditOptions extends ChangeOptions {
  replaceAll?: boolean;
  ifMatch?: string;
}

export interface HistoryOptions extends Abortable {
  /** Returns only when the replica's bucket has the change. */
  replicated?: boolean;
}

interface Narrowed {
  /** Only these, with what lies under them. It must not be empty. */
  paths?: readonly Path[];
}

export interface ReviewOptions extends Abortable, Narrowed {
  /** The branch that the changes are for. The default is the one that the tree came from. */
  into?: Tree | string;
  /** Includes what git ignores. */
  all?: boolean;
}

export interface ApplyOptions extends ReviewOptions, HistoryOptions {
  dryRun?: boolean;
  /** Applies with both sides of each conflict in the file. */
  markers?: boolean;
  /** The side that wins the lines in conflict. */
  prefer?: "from" | "into";
}

export interface ImportOptions extends ChangeOptions {
  /** The folder to unpack into. The default is the root. */
  path?: Path;
  /** Then removes what the archive lacks. */
  delete?: boolean;
}

export interface ExportOptions extends Abortable {
  path?: Path;
  /** The default is tar. */
  format?: "tar" | "tar.gz" | "zip";
}

/** A branch or a snapshot of a workspace. Paths start at its root. */
export class Tree extends Files {
  /** `NAME`, `NAME:BRANCH`, `NAME@SNAPSHOT` or `NAME:BRANCH@SNAPSHOT`. */
  readonly name: string;
  readonly #api: TreeApi;

  /** Use `workspace` of a client. */
  constructor(transport: Transport, name: string) {
    if (typeof name !== "string" || /^\.{0,2}$/.test(name)) throw badArgument("give a workspace's name, with any :BRANCH or @SNAPSHOT");
    const api = treeApi(transport, name);
    super(api);
    this.name = name;
    this.#api = api;
  }

  override toString(): string {
    return this.name;
  }

  /** The tree's sizes, and its workspace's labels and quota. */
  describe({ signal }: Abortable = {}): Promise<Schema<"WorkspaceStatus">> {
    return this.#api.json("GET ", { signal });
  }

  /** Replaces the one occurrence of some text, in one step, and returns the diff. */
  async edit(path: Path, oldText: string, newText: string, { replaceAll, ifMatch, checkpoint, replicated, signal }: EditOptions = {}): Promise<Schema<"Edited">> {
    const query = { path: nameOf(path), checkpoint, replicated };
    const json = { old_text: toWire(oldText), new_text: toWire(newText), replace_all: replaceAll };
    try {
      return await this.#api.json("POST /edit", { query, json, headers: ifMatch === undefined ? {} : { "if-match": ifMatch }, signal });
    } catch (error) {
      throw blame(error, { syscall: "edit", path: query.path });
    }
  }

  find({ path, name, glob, gitignore, type, maxDepth, signal }: FindOptions = {}): AsyncGenerator<Info, undefined> {
    return this.#api.lines("GET /find", { query: { path: optionalName(path), name, glob, gitignore, type, max_depth: maxDepth }, signal });
  }

  /** The pattern is in RE2's syntax. A file that cannot be read gives an item with `error`. */
  grep(pattern: string, options: GrepOptions = {}): AsyncGenerator<Schema<"Match">, undefined> {
    const { path, name, glob, gitignore, fixed, ignoreCase, types, maxCount, context, before, after, signal } = options;
    const where = { path: optionalName(path), name, glob, gitignore, type: types?.slice() };
    return this.#api.lines("GET /grep", { query: { ...where, pattern, fixed, ignore_case: ignoreCase, max_count: maxCount, context, before, after }, signal });
  }

  /** Starts a run. An array is a command with its arguments, each taken as it is. Aborting the signal kills the run. */
  exec(source: string | readonly string[], options: ExecOptions = {}): Run {
    return Run.exec(this.#api, typeof source === "string" ? source : source.map(quote).join(" "), options);
  }

  /** Joins a run by its id, with as much of its output as is kept. */
  attach(id: number): Run {
    return new Run(this.#api, () => this.#api.lines("GET /runs/{id}", { id }));
  }

  /** The workspace's last runs, on all its trees, oldest first. */
  runs({ signal }: Abortable = {}): Promise<RunRecord[]> {
    return this.#api.json("GET /runs", { signal });
  }

  /** The tools that durafs gives an agent over MCP, for this tree. A missing workspace is made. */
  tools(options: ToolOptions = {}): Promise<Tool[]> {
    return new ToolServer(this.#api, options).list();
  }

  /** Starts a branch from this tree, and returns it. */
  async fork(name: string, { replicated, signal }: HistoryOptions = {}): Promise<Tree> {
    return this.#sibling(await this.#api.json("POST /fork", { query: { name, replicated }, signal }));
  }

  /** Keeps the tree as it is now, and returns that copy, which is read-only. */
  async snapshot(name: string, { replicated, signal }: HistoryOptions = {}): Promise<Tree> {
    return this.#sibling(await this.#api.json("POST /snapshot", { query: { name, replicated }, signal }));
  }

  /** Makes the branch, or some paths of it, hold what a snapshot or a checkpoint of that name does. */
  restore(snapshot: string, options: HistoryOptions & Required<Narrowed>): Promise<Schema<"Reverted">>;
  restore(snapshot: string, options?: HistoryOptions): Promise<Schema<"Restored">>;
  async restore(snapshot: string, { paths, replicated, signal }: HistoryOptions & Narrowed = {}): Promise<Schema<"Reverted" | "Restored">> {
    const path = namesOf(paths);
    if (path) return this.#api.json("POST /restore/paths", { query: { snapshot, path, replicated }, signal });
    return this.#api.json("POST /restore", { query: { snapshot, replicated }, signal });
  }

  /** Takes the branch back to its last checkpoint, or brings it back if it was discarded. */
  async undo({ paths, replicated, signal }: HistoryOptions & Narrowed = {}): Promise<Schema<"Reverted">> {
    return this.#api.json("POST /undo", { query: { path: namesOf(paths), replicated }, signal });
  }

  redo({ replicated, signal }: HistoryOptions = {}): Promise<Schema<"Reverted">> {
    return this.#api.json("POST /redo", { query: { replicated }, signal });
  }

  /** The branch's checkpoints, newest first. */
  checkpoints({ signal }: Abortable = {}): Promise<Schema<"Checkpoint">[]> {
    return this.#api.json("GET /checkpoints", { signal });
  }

  /** The workspace's branches and snapshots, with their sizes. */
  log({ signal }: Abortable = {}): Promise<Schema<"LogEntry">[]> {
    return this.#api.json("GET /log", { signal });
  }

  /** The workspace's branches other than main, each with its last run and the size of its work. */
  branches({ signal }: Abortable = {}): Promise<Schema<"Branch">[]> {
    return this.#api.json("GET /branches", { signal });
  }

  /** What differs from this tree to another. */
  diff(to: Tree | string, { signal }: Abortable = {}): AsyncGenerator<Schema<"Difference">, undefined> {
    return this.#api.lines("GET /diff", { query: { to: String(to) }, signal });
  }

  /** What the tree has changed since it was forked or last applied. */
  async review({ patches, ...options }: ReviewOptions & { /** Gives each file its patch. */ patches?: boolean } = {}): Promise<Schema<"Review">> {
    return this.#api.json("GET /review", { query: { ...reviewQuery(options), patches }, signal: options.signal });
  }

  /** The same changes, as a patch for `git apply`. */
  patch(options: ReviewOptions = {}): Readable {
    return this.#api.stream("GET /review/patch", { query: reviewQuery(options), signal: options.signal });
  }

  /** Brings those changes into a branch, all or none. If conflicts stop it, the result has them, and `applied` is false. */
  async apply({ dryRun, markers, prefer, replicated, ...options }: ApplyOptions = {}): Promise<Schema<"Applied">> {
    return this.#api.json("POST /apply", { query: { ...reviewQuery(options), dry_run: dryRun, markers, prefer, replicated }, signal: options.signal });
  }

  /** Deletes this branch, which `undo` brings back, or this snapshot. It never deletes a workspace. */
  async discard({ signal }: Abortable = {}): Promise<void> {
    if (!/[:@][^/]+(?<!\.db|:main)$/.test(this.name)) throw badArgument(`${this.name} is a whole workspace, and not a branch of one: use the client's delete`);
    await this.#api.json("DELETE ", { signal });
  }

  /** Unpacks a tar file. Entries that could not be unpacked are in the result's `problems`. */
  import(tar: Data, { path, delete: prune, checkpoint, replicated, signal }: ImportOptions = {}): Promise<Schema<"Imported">> {
    return withBody(tar, (body) => {
      const query = { path: optionalName(path), delete: prune, checkpoint, replicated };
      return this.#api.json("POST /import", { query, headers: { "content-type": "application/x-tar" }, body, signal });
    });
  }

  /** Streams a folder as an archive. */
  export({ path, format = "tar", signal }: ExportOptions = {}): Readable {
    return this.#api.stream("GET /export", { query: { path: optionalName(path), format }, signal });
  }

  #sibling({ workspace }: Schema<"Made">): Tree {
    return new Tree(this.#api.transport, workspace);
  }
}

function optionalName(path?: Path): string | undefined {
  return path === undefined ? undefined : nameOf(path);
}

/** An empty list must not come to mean all paths, as it would in a query. */
function namesOf(paths?: readonly Path[]): string[] | undefined {
  if (paths?.length === 0) throw badArgument("paths is empty: name some, or leave it out for all");
  return paths?.map(nameOf);
}

function reviewQuery({ into, paths, all }: ReviewOptions): { into?: string; path?: string[]; all?: boolean } {
  return { into: into?.toString(), path: namesOf(paths), all };
}

function quote(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}
