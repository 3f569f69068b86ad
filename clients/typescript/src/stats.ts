import type fs from "node:fs";
import { constants } from "node:fs";
import type { Schema } from "./api.js";

export type Info = Schema<"Info">;

const MODE_OF_TYPE: Readonly<Record<Info["type"], number>> = {
  file: constants.S_IFREG,
  dir: constants.S_IFDIR,
  symlink: constants.S_IFLNK,
  fifo: constants.S_IFIFO,
  socket: constants.S_IFSOCK,
  "char-device": constants.S_IFCHR,
  "block-device": constants.S_IFBLK,
};

class Typed {
  readonly #type: Info["type"];

  constructor(type: Info["type"]) {
    this.#type = type;
  }

  isFile(): boolean {
    return this.#type === "file";
  }
  isDirectory(): boolean {
    return this.#type === "dir";
  }
  isSymbolicLink(): boolean {
    return this.#type === "symlink";
  }
  isFIFO(): boolean {
    return this.#type === "fifo";
  }
  isSocket(): boolean {
    return this.#type === "socket";
  }
  isCharacterDevice(): boolean {
    return this.#type === "char-device";
  }
  isBlockDevice(): boolean {
    return this.#type === "block-device";
  }
}

/** Like the Stats of node:fs. */
export class Stats extends Typed implements fs.Stats {
  readonly dev = 0;
  readonly rdev = 0;
  readonly blksize = 4096;
  readonly ino: number;
  readonly mode: number;
  readonly nlink: number;
  readonly uid: number;
  readonly gid: number;
  readonly size: number;
  readonly blocks: number;
  readonly atimeMs: number;
  readonly mtimeMs: number;
  readonly ctimeMs: number;
  readonly birthtimeMs: number;
  readonly atime: Date;
  readonly mtime: Date;
  readonly ctime: Date;
  readonly birthtime: Date;
  /** Names this version of the file, for the option `ifMatch`. */
  readonly etag: string;

  constructor(info: Info) {
    super(info.type);
    this.ino = info.inode;
    this.mode = MODE_OF_TYPE[info.type] | parseInt(info.mode, 8);
    this.nlink = info.links;
    this.uid = info.uid;
    this.gid = info.gid;
    this.size = info.size;
    this.blocks = Math.ceil(info.used / 512);
    this.atimeMs = milliseconds(info.atime);
    this.mtimeMs = milliseconds(info.mtime);
    this.ctimeMs = milliseconds(info.ctime);
    this.birthtimeMs = milliseconds(info.btime);
    this.atime = new Date(Math.round(this.atimeMs));
    this.mtime = new Date(Math.round(this.mtimeMs));
    this.ctime = new Date(Math.round(this.ctimeMs));
    this.birthtime = new Date(Math.round(this.birthtimeMs));
    this.etag = info.etag;
  }
}

/** Keeps the fraction of a millisecond, which Date.parse drops. */
function milliseconds(time: string): number {
  return Date.parse(time) + Number(`0.${/\.\d{3}(\d+)/.exec(time)?.[1] ?? "0"}`);
}

/** Like the Dirent of node:fs. */
export class Dirent<Name extends string | Buffer = string> extends Typed {
  readonly name: Name;
  readonly parentPath: string;
  readonly #info: Info;

  constructor(name: Name, parentPath: string, info: Info) {
    super(info.type);
    this.name = name;
    this.parentPath = parentPath;
    this.#info = info;
  }

  /** What lstat gave as the entry was listed. It takes no request. */
  get stats(): Stats {
    return new Stats(this.#info);
  }
}
