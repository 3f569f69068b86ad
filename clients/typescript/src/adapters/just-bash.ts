// A tree as a file system of just-bash.
import { posix } from "node:path";
import { getSystemErrorMap } from "node:util";
import {
  type BufferEncoding as Encoding,
  type ByteString,
  type CpOptions,
  type CreateExclusiveOptions,
  DefenseInDepthBox,
  type FileContent,
  type FsStat,
  type IFileSystem,
  type MkdirOptions,
  MountableFs,
  type RmOptions,
  unsafeBytesFromLatin1,
} from "just-bash";
import { DurafsError, hasCode } from "../errors.js";
import type { Dirent, Stats, Tree } from "../index.js";
import { inTree, ROOT, throughLinks } from "./root.js";

type Entry = Awaited<ReturnType<NonNullable<IFileSystem["readdirWithFileTypes"]>>>[number];
type Encoded = Encoding | { encoding?: Encoding | null };

/**
 * Gives the option `fs` of `Bash`, with the tree at /workspace. All else is in memory, so that /tmp, /dev and
 * the shell's own /bin stay out of the tree.
 */
export function createFs(tree: Tree): MountableFs {
  return new WorkspaceFs(new TreeFs(tree));
}

/** MountableFs lists only names, after which `find` and `grep -r` would make a request for each. */
class WorkspaceFs extends MountableFs {
  readonly #tree: TreeFs;

  constructor(tree: TreeFs) {
    super({ mounts: [{ mountPoint: ROOT, filesystem: tree }] });
    this.#tree = tree;
  }

  async readdirWithFileTypes(path: string): Promise<Entry[]> {
    const inside = inTree(posix.resolve("/", path));
    if (inside !== undefined) return this.#tree.readdirWithFileTypes(inside);
    const describe = async (name: string): Promise<Entry> => ({ ...(await this.lstat(posix.join(path, name))), name });
    return Promise.all((await this.readdir(path)).map(describe));
  }
}

/** MountableFs gives it paths of the tree. */
class TreeFs implements IFileSystem {
  readonly #tree: Tree;

  constructor(tree: Tree) {
    this.#tree = tree;
  }

  async readFile(path: string, options?: Encoded): Promise<string> {
    return (await this.readFileBuffer(path)).toString(encodingOf(options));
  }

  async readFileBytes(path: string): Promise<ByteString> {
    return unsafeBytesFromLatin1(await this.readFile(path, "latin1"));
  }

  readFileBuffer(path: string): Promise<Buffer> {
    return this.#following(path, (file) => this.#tree.readFile(file));
  }

  /** It makes missing folders, as just-bash's own file systems do. */
  writeFile(path: string, content: FileContent, options?: Encoded): Promise<void> {
    return this.#following(path, (file) => this.#tree.writeFile(file, bytesOf(content, options), { parents: true }));
  }

  appendFile(path: string, content: FileContent, options?: Encoded): Promise<void> {
    return this.#following(path, (file) => this.#tree.appendFile(file, bytesOf(content, options), { parents: true }));
  }

  createExclusive(path: string, { mode, directory }: CreateExclusiveOptions): Promise<void> {
    return this.#at(path, async (name) => {
      await (directory ? this.#tree.mkdir(name, { mode }) : this.#tree.writeFile(name, "", { mode, flag: "wx" }));
    });
  }

  async exists(path: string): Promise<boolean> {
    try {
      await this.stat(path);
      return true;
    } catch (error) {
      if (hasCode(error, "ENOENT", "ENOTDIR", "ELOOP", "ENAMETOOLONG")) return false;
      throw error;
    }
  }

  async stat(path: string): Promise<FsStat> {
    return this.#statOf(await this.#following(path, (name) => this.#tree.stat(name)));
  }

  async lstat(path: string): Promise<FsStat> {
    return this.#statOf(await this.#at(path, (name) => this.#tree.lstat(name)));
  }

  async mkdir(path: string, { recursive }: MkdirOptions = {}): Promise<void> {
    // The link in the way may be one that only throughLinks can follow.
    if (recursive && (await this.exists(path)) && (await this.stat(path)).isDirectory) return;
    await this.#at(path, (name) => this.#tree.mkdir(name, { recursive }));
  }

  readdir(path: string): Promise<string[]> {
    return this.#following(path, (folder) => this.#tree.readdir(folder));
  }

  async readdirWithFileTypes(path: string): Promise<Entry[]> {
    const entries = await this.#following(path, (folder) => this.#tree.readdir(folder, { withFileTypes: true }));
    return entries.map((entry) => ({ name: entry.name, ...kindOf(entry) }));
  }

  /** Without `recursive`, it still removes a folder that is empty. */
  async rm(path: string, { recursive, force }: RmOptions = {}): Promise<void> {
    try {
      await this.#at(path, async (name) => {
        if (recursive) return this.#tree.rm(name, { recursive });
        return (await this.#tree.lstat(name)).isDirectory() ? this.#tree.rmdir(name) : this.#tree.unlink(name);
      });
    } catch (error) {
      if (!(force && hasCode(error, "ENOENT"))) throw error;
    }
  }

  /** As in cp(1), only a recursive copy keeps a symlink as one. */
  cp(from: string, to: string, { recursive }: CpOptions = {}): Promise<void> {
    const copy = (source: string): Promise<void> =>
      throughLinks(this.#tree, to, "nofollow", (target) => this.#tree.cp(source, target, { recursive, dereference: !recursive }));
    return recursive ? this.#at(from, copy) : this.#following(from, copy);
  }

  mv(from: string, to: string): Promise<void> {
    return this.#at(from, (source) => throughLinks(this.#tree, to, "nofollow", (target) => this.#tree.rename(source, target)));
  }

  link(existing: string, path: string): Promise<void> {
    return this.#at(existing, (source) => throughLinks(this.#tree, path, "nofollow", (target) => this.#tree.link(source, target)));
  }

  symlink(target: string, path: string): Promise<void> {
    return this.#at(path, (name) => this.#tree.symlink(target, name));
  }

  readlink(path: string): Promise<string> {
    return this.#at(path, (name) => this.#tree.readlink(name));
  }

  realpath(path: string): Promise<string> {
    return this.#following(path, (name) => this.#tree.realpath(name));
  }

  chmod(path: string, mode: number): Promise<void> {
    return this.#following(path, (name) => this.#tree.chmod(name, mode));
  }

  utimes(path: string, atime: Date, mtime: Date): Promise<void> {
    return this.#following(path, (name) => this.#tree.utimes(name, atime, mtime));
  }

  resolvePath(base: string, path: string): string {
    return posix.resolve("/", base, path);
  }

  /** The interface allows an empty list, and has no way to wait for a true one. Globs use readdir. */
  getAllPaths(): string[] {
    return [];
  }

  #statOf(stats: Stats): FsStat {
    // Branches share inode numbers, and `cp` refuses to copy a file onto itself.
    return { ...kindOf(stats), mode: stats.mode & 0o7777, size: stats.size, mtime: stats.mtime, identity: `durafs:${this.#tree.name}:${stats.ino}` };
  }

  #following<T>(path: string, act: (path: string) => Promise<T>): Promise<T> {
    return asHost(path, () => throughLinks(this.#tree, path, "follow", act));
  }

  #at<T>(path: string, act: (path: string) => Promise<T>): Promise<T> {
    return asHost(path, () => throughLinks(this.#tree, path, "nofollow", act));
  }
}

/** While a script runs, just-bash blocks timers and process.env, which the client needs to try again and to start a daemon. */
async function asHost<T>(path: string, work: () => Promise<T>): Promise<T> {
  try {
    return await DefenseInDepthBox.runTrustedAsync(work);
  } catch (error) {
    throw inNodesWords(error, path);
  }
}

/** just-bash tells failures apart by their text. */
function inNodesWords(error: unknown, path: string): unknown {
  if (!hasCode(error, "ENOENT", "EEXIST", "EISDIR", "ENOTDIR", "ENOTEMPTY", "EPERM", "ELOOP") || error.errno === undefined) return error;
  const [, words = error.code] = getSystemErrorMap().get(error.errno) ?? [];
  return new DurafsError(error.code, `${words}, ${error.syscall ?? "open"} '${ROOT}${path}'`, { cause: error });
}

function kindOf(node: Stats | Dirent): Omit<Entry, "name"> {
  return { isFile: node.isFile(), isDirectory: node.isDirectory(), isSymbolicLink: node.isSymbolicLink() };
}

/** just-bash takes "ascii" for UTF-8, where Node would drop each byte's high bit. */
function encodingOf(options?: Encoded): BufferEncoding {
  const encoding = typeof options === "string" ? options : options?.encoding;
  return !encoding || encoding === "ascii" ? "utf8" : encoding;
}

function bytesOf(content: FileContent, options?: Encoded): Uint8Array {
  return typeof content === "string" ? Buffer.from(content, encodingOf(options)) : content;
}
