// A tree as the sandbox of a deep agent. The files deepagents-*.ts have that framework's conventions for paths, text and errors.
import { posix } from "node:path";
import { buffer } from "node:stream/consumers";
import { AsyncLocalStorageProviderSingleton } from "@langchain/core/singletons";
import {
  BaseSandbox,
  type DeleteResult,
  type EditResult,
  type ExecuteResponse,
  type FileDownloadResponse,
  type FileInfo,
  type FileUploadResponse,
  type GlobResult,
  type GrepMatch,
  type GrepResult,
  type LsResult,
  normalizeReadPagination,
  type ReadRawResult,
  type ReadResult,
  type WriteResult,
} from "deepagents";
import { DurafsError, hasCode } from "../errors.js";
import type { Abortable, Dirent, ExecOptions, RunResult, Tree } from "../index.js";
import { fileErrorOf, isMissingFile, reporting } from "./deepagents-errors.js";
import { isMedia, isTop, NOTES, searchedPath, shownPath, treePath, wholeGlob } from "./deepagents-paths.js";
import { countOccurrences, fromBase64, MAX_TEXT, readPage, wellFormed } from "./deepagents-text.js";
import { isWithin, ROOT, throughLinks } from "./root.js";

/** Of more characters of output than this, the two ends are kept. */
const MAX_OUTPUT = 1 << 20;
/** The most paths or lines that a search gives. */
const MAX_FOUND = 50_000;
/** deepagents sends a model no larger file. */
const MAX_MEDIA = 10 << 20;

/** How `execute` runs a command. The default backend is `shell`. */
export type SandboxOptions = Pick<ExecOptions, "backend" | "env" | "shell" | "timeout">;

/** Gives the option `backend` of `createDeepAgent`, with the tree at /workspace. */
export function createSandbox(tree: Tree, options: SandboxOptions = {}): BaseSandbox {
  return new TreeSandbox(tree, options);
}

/** BaseSandbox would do its file operations by shell commands, and this does each by its route. */
class TreeSandbox extends BaseSandbox {
  readonly id: string;
  readonly #tree: Tree;
  readonly #options: SandboxOptions;

  constructor(tree: Tree, options: SandboxOptions) {
    super();
    this.id = `durafs:${tree.name}`;
    this.#tree = tree;
    this.#options = { ...options, backend: options.backend ?? "shell" };
  }

  async execute(command: string): Promise<ExecuteResponse> {
    try {
      const result = await this.#tree.exec(command, { ...this.#options, ...ofTheAgent() });
      const cut = result.output.length > MAX_OUTPUT;
      const output = cut ? `${result.output.slice(0, MAX_OUTPUT / 2)}\n[…]\n${result.output.slice(-MAX_OUTPUT / 2)}` : result.output;
      const notes = notesOn(result, command).map((note) => `\n[${note}]`);
      return { output: wellFormed(output + notes.join("")), exitCode: result.exit, truncated: cut || result.truncated };
    } catch (error) {
      if (!(error instanceof DurafsError)) throw error;
      return { output: `Error: ${error.message}`, exitCode: null, truncated: false };
    }
  }

  override async ls(path: string): Promise<LsResult> {
    if (isTop(path)) return { files: [{ path: `${ROOT}/`, is_dir: true }] };
    return this.#search<LsResult>(path, { files: [] }, async (folder) => {
      const entries = await this.#tree.readdir(folder, { withFileTypes: true, ...ofTheAgent() });
      return { files: await Promise.all(entries.map((entry) => this.#listed(posix.join(folder, entry.name), entry))) };
    });
  }

  /** A symlink is listed as what it leads to. */
  async #listed(path: string, entry: Dirent): Promise<FileInfo> {
    const stats = entry.isSymbolicLink() ? await this.#following(path, (name) => this.#tree.stat(name)).catch(() => entry.stats) : entry.stats;
    const is_dir = stats.isDirectory();
    return { path: shownPath(path) + (is_dir ? "/" : ""), is_dir, size: stats.size, modified_at: stats.mtime.toISOString() };
  }

  override read(path: string, offset = 0, limit = 500): Promise<ReadResult> {
    return reporting("read", path, async () => {
      if (isMedia(path)) return this.#readMedia(path);
      const page = normalizeReadPagination(offset, limit);
      if (page.limit === 0) return { content: "" };
      return this.#following(treePath(path), (file) => readPage(this.#tree.createReadStream(file, ofTheAgent()), page.offset, page.limit));
    });
  }

  async #readMedia(path: string): Promise<ReadResult> {
    const { size } = await this.#following(treePath(path), (file) => this.#tree.stat(file));
    if (size > MAX_MEDIA) throw new DurafsError("EFBIG", `it has ${size} bytes, and a model is sent at most ${MAX_MEDIA >> 20} MiB: make a smaller copy`);
    return super.read(path); // which downloads it, and knows its type
  }

  override readRaw(path: string): Promise<ReadRawResult> {
    return reporting("read", path, async () => {
      const { birthtime, mtime } = await this.#following(treePath(path), (file) => this.#tree.stat(file));
      const { data, error } = await super.readRaw(path);
      return data ? { data: { ...data, created_at: birthtime.toISOString(), modified_at: mtime.toISOString() } } : { error };
    });
  }

  override write(path: string, content: string): Promise<WriteResult> {
    return reporting("write", path, async () => {
      await this.#put(path, isMedia(path) ? fromBase64(content) : content, "write_file");
      return { path };
    });
  }

  async #put(path: string, content: string | Uint8Array, tool?: string): Promise<void> {
    const file = treePath(path);
    const isNote = isWithin(file, NOTES);
    // So that neither git nor an apply takes them for the agent's work.
    if (isNote) await this.#tree.writeFile(`${NOTES}/.gitignore`, "*\n", { parents: true });
    const options = tool === undefined || isNote ? ofTheAgent() : stepOf(tool, path);
    await this.#following(file, (name) => this.#tree.writeFile(name, content, { ...options, parents: true }));
  }

  override edit(path: string, oldText: string, newText: string, replaceAll = false): Promise<EditResult> {
    return reporting("edit", path, () =>
      this.#following(treePath(path), async (file): Promise<EditResult> => {
        const done = (occurrences: number): EditResult => ({ path, occurrences });
        const { etag, size } = await this.#tree.stat(file);
        if (size === 0 && oldText === "") {
          await this.#tree.writeFile(file, newText, { ...stepOf("edit_file", path), ifMatch: etag });
          return done(newText === "" ? 0 : 1);
        }
        // The daemon decides what is replaced, in one step. The count is only for the report.
        const text = await buffer(this.#tree.createReadStream(file, { end: MAX_TEXT }));
        const count = countOccurrences(text.toString(), oldText);
        if (count > 0 && oldText === newText) return done(count);
        try {
          await this.#tree.edit(file, oldText, newText, { ...stepOf("edit_file", path), replaceAll });
          return done(replaceAll ? Math.max(count, 1) : 1);
        } catch (error) {
          if (!hasCode(error, "EINVAL") || oldText === "" || count === 1 || text.includes(0)) throw error;
          return { error: wellFormed(`${count === 0 ? "String not found" : "Multiple occurrences found"} in '${path}': ${error.message}`) };
        }
      }),
    );
  }

  override delete(path: string): Promise<DeleteResult> {
    return reporting("delete", path, async () => {
      await throughLinks(this.#tree, treePath(path), "nofollow", (name) => this.#tree.rm(name, { ...stepOf("delete", path), recursive: true }));
      return { path };
    });
  }

  override grep(pattern: string, path: string | null = "/", glob: string | null = null, maxCount: number | null = null): Promise<GrepResult> {
    return this.#search<GrepResult>(path ?? "/", { matches: [] }, async (folder) => {
      const filter = glob?.includes("/") ? wholeGlob(glob) : (glob ?? undefined);
      const matches: GrepMatch[] = [];
      let truncated = false;
      for await (const match of this.#tree.grep(pattern, { path: folder, glob: filter, fixed: true, ...ofTheAgent() })) {
        if (match.error !== undefined && match.path === folder) throw new DurafsError("EIO", match.error);
        truncated ||= match.error !== undefined; // a file could not be read
        if (match.line === undefined) continue;
        if (matches.length >= (maxCount ?? MAX_FOUND)) return { matches, truncated: true };
        matches.push({ path: shownPath(match.path), line: match.line, text: wellFormed(match.text) });
      }
      return { matches, truncated };
    });
  }

  /** Its paths are absolute, as the tool's description promises the model. */
  override glob(pattern: string, path = "/"): Promise<GlobResult> {
    return this.#search<GlobResult>(path, { files: [] }, async (folder) => {
      const files: FileInfo[] = [];
      for await (const info of this.#tree.find({ path: folder, glob: wholeGlob(pattern), ...ofTheAgent() })) {
        if (info.path === folder) continue;
        if (files.length === MAX_FOUND) return { files, truncated: true };
        files.push({ path: shownPath(info.path), is_dir: info.type === "dir", size: info.size, modified_at: new Date(info.mtime).toISOString() });
      }
      return { files };
    });
  }

  /** A folder that is missing holds nothing, as in other backends. deepagents looks for skills in such folders. */
  #search<Result>(path: string, nothing: Result, look: (folder: string) => Promise<Result>): Promise<Result | { error: string }> {
    return reporting("look in", path, async () => {
      try {
        return await this.#following(searchedPath(path), look);
      } catch (error) {
        if (isMissingFile(error)) return nothing;
        throw error;
      }
    });
  }

  /** A file that is refused does not stop the others. */
  async uploadFiles(files: [string, Uint8Array][]): Promise<FileUploadResponse[]> {
    const responses = [];
    for (const [path, content] of files) {
      responses.push({ path, error: await this.#put(path, content).then(() => null, fileErrorOf) });
    }
    return responses;
  }

  async downloadFiles(paths: string[]): Promise<FileDownloadResponse[]> {
    const responses = [];
    for (const path of paths) {
      try {
        responses.push({ path, content: await this.#following(treePath(path), (file) => this.#tree.readFile(file, ofTheAgent())), error: null });
      } catch (error) {
        responses.push({ path, content: null, error: fileErrorOf(error) });
      }
    }
    return responses;
  }

  #following<T>(path: string, act: (path: string) => Promise<T>): Promise<T> {
    return throughLinks(this.#tree, path, "follow", act);
  }
}

/** deepagents passes a backend no signal, but LangChain keeps that of the tool's call in its context. */
function ofTheAgent(): Abortable {
  const config = AsyncLocalStorageProviderSingleton.getRunnableConfig() as Abortable | undefined;
  return { signal: config?.signal };
}

/** Makes a tool's change one step of an undo, as a run is. */
function stepOf(tool: string, path: string): Abortable & { checkpoint: string } {
  return { ...ofTheAgent(), checkpoint: `tool ${tool}: ${path}` };
}

function notesOn({ error, confinement, sync_pending }: RunResult, command: string): string[] {
  const notes = error ? [error] : [];
  if (sync_pending) notes.push("Its changes may not have reached the file tools yet.");
  // Only these can put the tree at a path of their choice.
  if (!["bubblewrap", "interpreter"].includes(confinement.name) && command.includes(ROOT)) {
    notes.push(`For commands, ${ROOT} is the working folder, and may have another path. Write ./a for ${ROOT}/a.`);
  }
  return notes;
}
