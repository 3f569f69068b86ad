// The part of a tree that looks like node:fs/promises. Each method reads Node's arguments, and names itself in errors.
import { constants } from "node:fs";
import type { Readable } from "node:stream";
import { type Abortable, readableOf, type TreeApi } from "./api.js";
import { type ChangeOptions, download, octal, parseMode, readWhole, truncate, write, type WriteOptions } from "./content.js";
import { copyFile, cp, type CpOptions } from "./copy.js";
import { mkdir, type MkdirOptions, rename, rm, rmdir, type RmOptions, unlink } from "./entries.js";
import { badArgument, blame, DurafsError, hasCode, type Subject } from "./errors.js";
import { glob } from "./glob.js";
import { type Context, describe, lookUp, nameOf, needParent, present, realpath, split } from "./lookup.js";
import { Dirent, Stats } from "./stats.js";
import { type Path, toBytes } from "./text.js";
import { type Data, withBody } from "./upload.js";
import { WriteStream } from "./write-stream.js";

export interface ReadOptions extends Abortable {
  encoding?: BufferEncoding | null;
  flag?: "r" | "rs" | "r+" | "rs+";
}

export interface ReadStreamOptions extends Abortable {
  encoding?: BufferEncoding;
  start?: number;
  /** The last byte to read. */
  end?: number;
  /** Reads only the version that has this ETag, and fails with ESTALE otherwise. */
  ifMatch?: string;
}

export interface WriteStreamOptions extends Omit<WriteOptions, "flag"> {
  flags?: string;
}

interface NameOptions extends Abortable {
  encoding?: BufferEncoding | "buffer" | null;
}

export interface ReaddirOptions extends NameOptions {
  withFileTypes?: boolean;
  /** Lists all that lies below too. It follows no symlink. */
  recursive?: boolean;
}

export interface GlobOptions extends Abortable {
  cwd?: Path;
  withFileTypes?: boolean;
  /** Patterns for what to leave out, with all that lies under it. */
  exclude?: readonly string[];
}

type AsBuffer = "buffer" | (Abortable & { encoding: "buffer" });
type AsString = BufferEncoding | null | (Abortable & { encoding?: BufferEncoding | null });
type Time = Date | number | string;

export class Files {
  readonly #api: TreeApi;

  constructor(api: TreeApi) {
    this.#api = api;
  }

  /** Reads a file as it was at one instant. */
  readFile(path: Path, options?: (ReadOptions & { encoding?: null }) | null): Promise<Buffer>;
  readFile(path: Path, options: BufferEncoding | (ReadOptions & { encoding: BufferEncoding })): Promise<string>;
  readFile(path: Path, options?: BufferEncoding | ReadOptions | null): Promise<string | Buffer>;
  async readFile(path: Path, given?: BufferEncoding | ReadOptions | null): Promise<string | Buffer> {
    const options = optionsOf(given);
    if (options.flag && !options.flag.startsWith("r")) throw badArgument("readFile makes no file, so its flag must be r");
    const content = await this.#call("open", path, options, readWhole);
    return options.encoding ? content.toString(options.encoding) : content;
  }

  /** Gives a file its content in one step, so a write that fails leaves the old content. */
  writeFile(path: Path, data: Data, options?: BufferEncoding | WriteOptions | null): Promise<void> {
    return this.#write(path, data, optionsOf(options), "w");
  }

  /** Adds to a file in one step, never mixed with another writer's bytes. */
  appendFile(path: Path, data: Data, options?: BufferEncoding | WriteOptions | null): Promise<void> {
    return this.#write(path, data, optionsOf(options), "a");
  }

  /** Streams one version of a file, and resumes it if the connection breaks. */
  createReadStream(path: Path, given?: BufferEncoding | ReadStreamOptions): Readable {
    const { start = 0, end = Infinity, ifMatch, encoding, signal } = optionsOf(given);
    if (!(Number.isSafeInteger(start) && start >= 0 && start <= end)) throw badArgument("start must be a whole number from 0 to end");
    const api = this.#api;
    const name = nameOf(path);
    async function* chunks(destroyed: AbortSignal): AsyncGenerator<Buffer, undefined> {
      try {
        yield* download({ api, signal: destroyed }, present(name), { start, end: end + 1, etag: ifMatch });
      } catch (error) {
        throw blame(error, { syscall: "open", path: name });
      }
    }
    return readableOf(chunks, signal, encoding);
  }

  /** The file changes in one step as the stream finishes. If that is destroyed before its end, the old content stays. */
  createWriteStream(path: Path, given?: BufferEncoding | WriteStreamOptions): WriteStream {
    const { flags, encoding, signal, ...options } = optionsOf(given);
    return new WriteStream((chunks, destroyed) => this.#write(path, chunks, { ...options, flag: flags, signal: destroyed }, "w"), signal, encoding);
  }

  /** Sends what the file keeps to the client and back. */
  async truncate(path: Path, length = 0, options: ChangeOptions = {}): Promise<void> {
    if (!Number.isSafeInteger(length)) throw badArgument("a length must be a whole number");
    return this.#call("open", path, options, (context, name) => truncate(context, name, Math.max(length, 0), options));
  }

  async stat(path: Path, options: Abortable = {}): Promise<Stats> {
    return new Stats(await this.#call("stat", path, options, (context, name) => describe(context, name, true)));
  }

  async lstat(path: Path, options: Abortable = {}): Promise<Stats> {
    return new Stats(await this.#call("lstat", path, options, (context, name) => describe(context, name, false)));
  }

  /** Modes do not restrict a client, so it is judged as root is. A token's rights are not looked at. */
  access(path: Path, mode: number = constants.F_OK, options: Abortable = {}): Promise<void> {
    return this.#call("access", path, options, async (context, name) => {
      const info = await describe(context, name, true);
      const runs = info.type === "dir" || (parseInt(info.mode, 8) & 0o111) !== 0;
      if (mode & constants.X_OK && !runs) throw new DurafsError("EACCES", `${name} is not executable`);
    });
  }

  /** Lists in the order of the names' bytes. */
  readdir(path: Path, options: ReaddirOptions & { withFileTypes: true; encoding: "buffer" }): Promise<Dirent<Buffer>[]>;
  readdir(path: Path, options: ReaddirOptions & { withFileTypes: true }): Promise<Dirent[]>;
  readdir(path: Path, options: "buffer" | (ReaddirOptions & { encoding: "buffer" })): Promise<Buffer[]>;
  readdir(path: Path, options?: BufferEncoding | ReaddirOptions | null): Promise<string[]>;
  readdir(path: Path, given?: BufferEncoding | "buffer" | ReaddirOptions | null): Promise<(string | Buffer | Dirent<string | Buffer>)[]> {
    const options = optionsOf<ReaddirOptions>(given);
    return this.#call("scandir", path, options, async ({ api, signal }, name) => {
      const top = name.replace(/(?<!\/)\/*$/, "/"); // the slash makes the daemon refuse a file
      const entries = [];
      for (const info of await api.list(options.recursive ? "GET /find" : "GET /ls", { query: { path: top }, signal })) {
        const below = info.path.slice(top.length);
        if (below === "") continue;
        const [folder] = split(below);
        const parent = folder ? top + folder.slice(0, -1) : name;
        entries.push(options.withFileTypes ? new Dirent(encode(info.name, options), parent, info) : encode(below, options));
      }
      return entries;
    });
  }

  /** Takes `*`, `?`, `[a-z]`, `{a,b}` and `**`. None matches a leading dot, or leads through a symlink. */
  glob(pattern: string | readonly string[], options: GlobOptions & { withFileTypes: true }): AsyncGenerator<Dirent, undefined>;
  glob(pattern: string | readonly string[], options?: GlobOptions): AsyncGenerator<string, undefined>;
  async *glob(pattern: string | readonly string[], { cwd = ".", withFileTypes, exclude = [], signal }: GlobOptions = {}): AsyncGenerator<string | Dirent, undefined> {
    for await (const [path, info] of glob({ api: this.#api, signal }, [pattern].flat(), nameOf(cwd), exclude)) {
      yield withFileTypes ? new Dirent(info.name, split(info.path)[0].replace(/(?<=.)\/$/, "") || ".", info) : path;
    }
  }

  /** With `recursive`, it returns the first folder that it has made. */
  mkdir(path: Path, given?: MkdirOptions | number | string | null): Promise<string | undefined> {
    const options = typeof given === "object" ? (given ?? {}) : { mode: given };
    return this.#call("mkdir", path, options, (context, name) => mkdir(context, name, options));
  }

  rm(path: Path, options: RmOptions = {}): Promise<void> {
    return this.#call("rm", path, options, (context, name) => rm(context, name, options));
  }

  rmdir(path: Path, options: ChangeOptions = {}): Promise<void> {
    return this.#call("rmdir", path, options, (context, name) => rmdir(context, name, options));
  }

  unlink(path: Path, options: ChangeOptions = {}): Promise<void> {
    return this.#call("unlink", path, options, (context, name) => unlink(context, name, options));
  }

  /** It is one step, unless the new path is an empty folder or a symlink to a folder. That is removed first. */
  rename(from: Path, to: Path, options: ChangeOptions = {}): Promise<void> {
    return this.#callOnTwo("rename", from, to, options, (context, source, target) => rename(context, source, target, options));
  }

  copyFile(from: Path, to: Path, mode = 0, options: ChangeOptions = {}): Promise<void> {
    const exclusive = (mode & constants.COPYFILE_EXCL) !== 0;
    return this.#callOnTwo("copyfile", from, to, options, (context, source, target) => copyFile(context, source, target, exclusive, options));
  }

  /** Copies to a new folder in one step, unless an option needs each file seen. Symlinks keep their targets as they are. */
  cp(from: Path, to: Path, options: CpOptions = {}): Promise<void> {
    return this.#callOnTwo("cp", from, to, options, (context, source, target) => cp(context, source, target, options));
  }

  symlink(target: Path, path: Path, _type?: string | null, { checkpoint, replicated, signal }: ChangeOptions = {}): Promise<void> {
    return this.#callOnTwo("symlink", target, path, { signal }, async ({ api }, leadsTo, name) => {
      await api.json("POST /symlink", { query: { path: name, target: leadsTo, checkpoint, replicated }, signal });
    });
  }

  link(existing: Path, path: Path, { checkpoint, replicated, signal }: ChangeOptions = {}): Promise<void> {
    return this.#callOnTwo("link", existing, path, { signal }, async (context, source, to) => {
      try {
        await context.api.json("POST /link", { query: { path: source, to, checkpoint, replicated }, signal });
      } catch (error) {
        if (!hasCode(error, "EISDIR")) throw error;
        await needParent(context, to);
        if (await lookUp(context, to, false)) throw new DurafsError("EEXIST", `${to} exists already`);
        throw new DurafsError("EPERM", "a folder has one name: make a symlink to it");
      }
    });
  }

  readlink(path: Path, options: AsBuffer): Promise<Buffer>;
  readlink(path: Path, options?: AsString): Promise<string>;
  readlink(path: Path, given?: AsBuffer | AsString): Promise<string | Buffer> {
    const options = optionsOf<NameOptions>(given);
    return this.#call("readlink", path, options, async (context, name) => {
      const { target } = await describe(context, name, false);
      if (target === undefined) throw new DurafsError("EINVAL", `${name} is not a symlink`);
      return encode(target, options);
    });
  }

  /** The result starts with a slash, which is the tree's root. */
  realpath(path: Path, options: AsBuffer): Promise<Buffer>;
  realpath(path: Path, options?: AsString): Promise<string>;
  async realpath(path: Path, given?: AsBuffer | AsString): Promise<string | Buffer> {
    const options = optionsOf<NameOptions>(given);
    return encode(await this.#call("realpath", path, options, realpath), options);
  }

  chmod(path: Path, mode: number | string, { checkpoint, replicated, signal }: ChangeOptions = {}): Promise<void> {
    return this.#call("chmod", path, { signal }, async ({ api }, name) => {
      await api.json("POST /chmod", { query: { path: name, mode: octal(parseMode(mode)), checkpoint, replicated }, signal });
    });
  }

  /** A time that is not a Date counts seconds. */
  utimes(path: Path, atime: Time, mtime: Time, { checkpoint, replicated, signal }: ChangeOptions = {}): Promise<void> {
    return this.#call("utime", path, { signal }, async ({ api }, name) => {
      await api.json("POST /times", { query: { path: name, atime: timestamp(atime), mtime: timestamp(mtime), checkpoint, replicated }, signal });
    });
  }

  #write(path: Path, data: Data, options: WriteOptions, defaultFlag: "w" | "a"): Promise<void> {
    return withBody(data, (body) => this.#call("open", path, options, (context, name) => write(context, name, body, options, defaultFlag)), options.encoding);
  }

  async #call<T>(syscall: string, path: Path, { signal }: Abortable, work: (context: Context, name: string) => Promise<T>, more?: Subject): Promise<T> {
    const name = nameOf(path);
    try {
      return await work({ api: this.#api, signal }, present(name));
    } catch (error) {
      throw blame(error, { syscall, path: name, ...more });
    }
  }

  async #callOnTwo(syscall: string, from: Path, to: Path, options: Abortable, work: (context: Context, from: string, to: string) => Promise<void>): Promise<void> {
    const dest = nameOf(to);
    return this.#call(syscall, from, options, (context, name) => work(context, name, present(dest)), { dest });
  }
}

/** Node takes an encoding in place of the options. */
function optionsOf<Options extends NameOptions>(given: Options | string | null | undefined): Partial<Options> {
  const options = (typeof given === "string" ? { encoding: given } : (given ?? {})) as Partial<Options>;
  const { encoding } = options;
  if (encoding && encoding !== "buffer" && !Buffer.isEncoding(encoding)) throw badArgument(`there is no encoding ${encoding}`);
  return options;
}

function encode(name: string, { encoding }: NameOptions): string | Buffer {
  if (!encoding || /^utf-?8$/i.test(encoding)) return name;
  return encoding === "buffer" ? toBytes(name) : toBytes(name).toString(encoding);
}

function timestamp(time: Time): string {
  const microseconds = Math.round(time instanceof Date ? time.getTime() * 1e3 : Number(time) * 1e6);
  const date = new Date(Math.floor(microseconds / 1e3));
  if (Number.isNaN(date.getTime())) throw badArgument("a time must be a Date, or a number of seconds");
  return date.toISOString().replace("Z", `${String(microseconds - date.getTime() * 1e3).padStart(3, "0")}Z`);
}
