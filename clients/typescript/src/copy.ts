// Copies, which share their content with the original and so send none of it.
import type { ChangeOptions } from "./content.js";
import { locate, mkdir, unlink } from "./entries.js";
import { DurafsError } from "./errors.js";
import { type Context, describe, join, lookUp, split } from "./lookup.js";
import type { Info } from "./stats.js";

export interface CpOptions extends ChangeOptions {
  recursive?: boolean;
  /** Replaces files. The default is true. */
  force?: boolean;
  /** Without `force`, fails at a file that exists, where the default is to leave it. */
  errorOnExist?: boolean;
  dereference?: boolean;
  preserveTimestamps?: boolean;
  /** Says whether a path is to be copied. */
  filter?: (source: string, destination: string) => boolean | Promise<boolean>;
}

export async function copyFile(context: Context, from: string, to: string, exclusive: boolean, options: ChangeOptions): Promise<void> {
  const source = await describe(context, from, true);
  const target = await lookUp(context, to, !exclusive);
  if (target && exclusive) throw new DurafsError("EEXIST", `${to} exists already`);
  if (target?.type === "dir") throw new DurafsError("EISDIR", `${to} is a folder: end the path with the copy's name`);
  if (source.type === "dir") throw new DurafsError("EISDIR", `${from} is a folder: use cp, with the option recursive`);
  if (source.inode !== target?.inode) await share(context, from, to, exclusive, options);
}

async function share({ api, signal }: Context, path: string, to: string, exclusive: boolean, { checkpoint, replicated }: ChangeOptions): Promise<void> {
  await api.json("POST /copy", { query: { path, to, no_replace: exclusive, checkpoint, replicated }, signal });
}

export async function cp(context: Context, from: string, to: string, options: CpOptions): Promise<void> {
  if (options.filter && !(await options.filter(from, to))) return;
  const source = await describe(context, from, options.dereference ?? false);
  const target = await lookUp(context, to, options.dereference ?? false);
  checkKinds(source, target);
  if (source.type === "dir") await checkOutside(context, from, to);
  if (source.type === "dir" && !options.recursive) throw new DurafsError("ERR_FS_EISDIR", `${from} is a folder: give the option recursive`);

  const copying = new Copying(context, options);
  const [folder] = split(to);
  if (folder && !(await lookUp(context, folder, true))) await mkdir(context, folder, { ...copying.step(), recursive: true });
  await copying.copy(source, to, target);
}

function checkKinds(source: Info, target?: Info): void {
  if (!target) return;
  if (source.inode === target.inode) throw new DurafsError("ERR_FS_CP_EINVAL", `${source.path} and ${target.path} are the same`);
  if (source.type === "dir" && target.type !== "dir") throw new DurafsError("ERR_FS_CP_DIR_TO_NON_DIR", `a folder cannot replace ${target.path}, which is none`);
  if (source.type !== "dir" && target.type === "dir") throw new DurafsError("ERR_FS_CP_NON_DIR_TO_DIR", `${target.path} is a folder, and ${source.path} is none`);
}

async function checkOutside(context: Context, from: string, to: string): Promise<void> {
  let [folder] = split(to);
  while (folder && !(await lookUp(context, folder, true))) [folder] = split(folder);
  const [source, holder] = [await locate(context, join(from, ".")), await locate(context, join(folder, "."))];
  if (join(holder, "").startsWith(join(source, ""))) throw new DurafsError("ERR_FS_CP_EINVAL", `${from} cannot be copied into itself`);
}

class Copying {
  readonly #context: Context;
  readonly #options: CpOptions;
  #begun = false;

  constructor(context: Context, options: CpOptions) {
    this.#context = context;
    this.#options = options;
  }

  /** Gives the options of the next change, of which only the first takes the checkpoint. */
  step(): ChangeOptions {
    const checkpoint = this.#begun ? undefined : this.#options.checkpoint;
    this.#begun = true;
    return { checkpoint, replicated: this.#options.replicated };
  }

  async copy(source: Info, to: string, target?: Info): Promise<void> {
    if (source.type === "dir") return this.#folder(source, to, target);
    if (source.target !== undefined) return this.#symlink(source.target, to, target);
    return this.#file(source, to, target);
  }

  async #folder(source: Info, to: string, target?: Info): Promise<void> {
    const { api, signal } = this.#context;
    const { filter, dereference = false, preserveTimestamps } = this.#options;
    if (!target && !filter && !dereference && !preserveTimestamps) return share(this.#context, source.path, to, true, this.step());
    if (!target) {
      await mkdir(this.#context, to, this.step());
      await api.json("POST /chmod", { query: { path: to, mode: source.mode, ...this.step() }, signal });
    }
    for (const entry of await api.list("GET /ls", { query: { path: source.path }, signal })) {
      const inside = join(to, entry.name);
      if (filter && !(await filter(entry.path, inside))) continue;
      const child = dereference ? await describe(this.#context, entry.path, true) : entry;
      const old = target && (await lookUp(this.#context, inside, dereference));
      checkKinds(child, old);
      await this.copy(child, inside, old);
    }
  }

  async #symlink(leadsTo: string, path: string, old?: Info): Promise<void> {
    if (old?.type === "symlink") await unlink(this.#context, path, this.step());
    await this.#context.api.json("POST /symlink", { query: { path, target: leadsTo, ...this.step() }, signal: this.#context.signal });
  }

  async #file(source: Info, to: string, old?: Info): Promise<void> {
    const { force = true, errorOnExist, preserveTimestamps } = this.#options;
    if (old && !force && errorOnExist) throw new DurafsError("ERR_FS_CP_EEXIST", `${to} exists already`);
    if (old && !force) return;
    // As in Node, the copy replaces a link, and leaves the file behind that alone.
    if (old && (old.type !== "file" || old.links > 1)) await unlink(this.#context, to, this.step());
    await share(this.#context, source.path, to, !force, this.step());
    if (!preserveTimestamps) return;
    await this.#context.api.json("POST /times", { query: { path: to, atime: source.atime, mtime: source.mtime, ...this.step() }, signal: this.#context.signal });
  }
}
