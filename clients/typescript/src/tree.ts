// What a tree has beyond files: search, runs, tools, history, review and archives.
import type { Readable } from "node:stream";
import { type Abortable, type Schema, treeApi, type TreeApi } from "./api.js";
import type { ChangeOptions } from "./content.js";
import { badArgument, blame } from "./errors.js";
import { Files } from "./files.js";
import { nameOf, namesOf, optionalName } from "./lookup.js";
import { apply, type ApplyOptions, type CompareOptions, comparison, review, type ReviewOptions, type Selection, selection } from "./review.js";
import { attach, exec, type ExecOptions, type Run, type RunRecord } from "./run.js";
import { find, type FindOptions, grep, type GrepOptions } from "./search.js";
import type { Info } from "./stats.js";
import { type Path, toWire } from "./text.js";
import { type Tool, type ToolOptions, ToolServer } from "./tools.js";
import type { Transport } from "./transport.js";
import { type Data, withBody } from "./upload.js";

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

  /** Lists what lies under a folder, in name order. It follows no symlink. */
  find(options: FindOptions = {}): AsyncGenerator<Info, undefined> {
    return find(this.#api, options);
  }

  /** The pattern is in RE2's syntax. A file that cannot be read gives an item with `error`. */
  grep(pattern: string, options: GrepOptions = {}): AsyncGenerator<Schema<"Match">, undefined> {
    return grep(this.#api, pattern, options);
  }

  /** Starts a run. An array is a command with its arguments, each taken as it is. Aborting the signal kills the run. */
  exec(source: string | readonly string[], options: ExecOptions = {}): Run {
    return exec(this.#api, typeof source === "string" ? source : source.map(quote).join(" "), options);
  }

  /** Joins a run by its id, with as much of its output as is kept. */
  attach(id: number): Run {
    return attach(this.#api, id);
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
  review(options: ReviewOptions = {}): Promise<Schema<"Review">> {
    return review(this.#api, options);
  }

  /** Counts those changes, and the conflicts that an apply would stop at. */
  async reviewSummary(options: CompareOptions = {}): Promise<Schema<"ReviewSummary">> {
    return this.#api.json("GET /review/summary", { query: comparison(options), signal: options.signal });
  }

  /** The same changes, as a patch for `git apply`. */
  patch(options: CompareOptions = {}): Readable {
    return this.#api.stream("GET /review/patch", { query: comparison(options), signal: options.signal });
  }

  /** The conflicts that an apply would stop at. */
  async conflicts(options: Selection = {}): Promise<Schema<"ApplyConflict">[]> {
    return this.#api.json("GET /review/conflicts", { query: selection(options), signal: options.signal });
  }

  /** Brings the changes into a branch, all or none. If conflicts stop it, the result has them, and `applied` is false. */
  apply(options: ApplyOptions = {}): Promise<Schema<"Applied">> {
    return apply(this.#api, options);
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

function quote(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}
