// Reading and writing the content of a file.
import { type Abortable, toArray } from "./api.js";
import { badArgument, DurafsError, hasCode, isPassing } from "./errors.js";
import { chunksOf, collect } from "./exchange.js";
import { type Context, describe, lookUp } from "./lookup.js";
import { type Body, Upload, withBody } from "./upload.js";

export const UMASK = 0o022;
/** How often a change that reads the file first starts again, because another writer was quicker. */
const MAX_OVERTAKEN = 32;

export interface ChangeOptions extends Abortable {
  /** Takes a checkpoint first, with this cause, so that `undo` takes back just this change. */
  checkpoint?: string;
  /** Returns only when the replica's bucket has the change. */
  replicated?: boolean;
}

export interface WriteOptions extends ChangeOptions {
  encoding?: BufferEncoding | null;
  /** `w`, `a`, `wx`, `ax` or `r+`, or one of the first four with `+`. */
  flag?: string;
  /** For a file that is new. The umask is 022. */
  mode?: number | string;
  /** Makes missing folders. */
  parents?: boolean;
  /** Writes only if the file still has this ETag, and fails with ESTALE otherwise. */
  ifMatch?: string;
}

export function octal(mode: number): string {
  return (mode & 0o7777).toString(8);
}

export function parseMode(mode: number | string): number {
  const number = typeof mode === "string" && /^[0-7]+$/.test(mode) ? parseInt(mode, 8) : mode;
  if (typeof number !== "number" || !Number.isInteger(number) || number < 0) throw badArgument("a mode must be a whole number, or a string of octal digits");
  return number;
}

export function readWhole(context: Context, path: string): Promise<Buffer> {
  const { api, signal } = context;
  return api.transport.turns.take(async () => {
    const answer = await api.open("GET /file", { query: { path }, signal });
    try {
      return await collect(answer, signal);
    } catch (error) {
      if (!isPassing(error)) throw error;
      return Buffer.concat(await toArray(download(context, path)));
    }
  }, signal);
}

interface Part {
  start?: number;
  /** The first byte that is left out. */
  end?: number;
  etag?: string;
}

/** Gives one version of a file. It resumes an answer that breaks off, and fails with ESTALE if that version has gone. */
export async function* download({ api, signal }: Context, path: string, { start = 0, end = Infinity, etag }: Part = {}): AsyncGenerator<Buffer, undefined> {
  const resumption = api.transport.resumption(signal);
  for (let offset = start, begun = false; ; ) {
    try {
      const query = { path, offset, length: end === Infinity ? undefined : Math.max(end - offset, 0) };
      const answer = await api.open("GET /file", { query, headers: etag === undefined ? {} : { "if-match": etag }, signal });
      // A proxy that compresses weakens the tag, or drops it.
      etag ??= answer.headers.etag?.replace(/^W\//, "");
      begun = true;
      for await (const chunk of chunksOf(answer, signal)) {
        offset += chunk.length;
        resumption.progress();
        yield chunk;
      }
      return;
    } catch (error) {
      if (!begun || etag === undefined) throw error;
      await resumption.after(error);
    }
  }
}

export async function write(context: Context, path: string, body: Body, options: WriteOptions, defaultFlag: "w" | "a"): Promise<void> {
  const flag = options.flag ?? defaultFlag;
  if (flag === "r+") return overwriteStart(context, path, body, options);
  if (!/^([wa]x?|x[wa]|as)\+?$/.test(flag)) throw badArgument(`the flag must be w, a, wx, ax or r+, and not ${flag}`);
  const exclusive = flag.includes("x");
  const mode = options.mode === undefined ? undefined : parseMode(options.mode) & ~UMASK;

  const old = exclusive || mode !== undefined ? await lookUp(context, path, !exclusive) : undefined;
  if (exclusive && old) throw exists(path);
  try {
    const headers = { ...(exclusive && { "if-none-match": "*" }), ...(options.ifMatch !== undefined && { "if-match": options.ifMatch }) };
    await (flag.includes("a") && !exclusive ? append : put)(context, path, body, { ...options, headers, newMode: old ? undefined : mode });
  } catch (error) {
    throw exclusive && hasCode(error, "ESTALE") ? exists(path) : error;
  }
}

function exists(path: string): DurafsError {
  return new DurafsError("EEXIST", `${path} exists already`);
}

interface Sending extends ChangeOptions {
  headers: Record<string, string>;
  newMode?: number;
  parents?: boolean;
}

async function put({ api, signal }: Context, path: string, body: Body, { headers, newMode, parents = false, checkpoint, replicated }: Sending): Promise<void> {
  const mode = newMode === undefined ? undefined : octal(newMode);
  await api.json("PUT /file", { query: { path, mode, parents, checkpoint, replicated }, headers, body, signal });
}

async function append({ api, signal }: Context, path: string, body: Body, { headers, newMode, parents = false, checkpoint, replicated }: Sending): Promise<void> {
  const umask = newMode === undefined ? undefined : octal(~newMode & 0o777);
  const info = await api.json("POST /append", { query: { path, umask, parents, checkpoint, replicated }, headers, body, signal });
  // A umask cannot add the bits that a new file lacks.
  if (newMode !== undefined && parseInt(info.mode, 8) !== newMode) await api.json("POST /chmod", { query: { path, mode: octal(newMode), replicated }, signal });
}

/** The daemon writes whole files, so this sends the old file's rest after the new start. */
async function overwriteStart(context: Context, path: string, body: Body, options: WriteOptions): Promise<void> {
  const { etag } = await describe(context, path, true);
  async function* content(): AsyncGenerator<Buffer, undefined> {
    let start = 0;
    for await (const chunk of body instanceof Upload ? body.read() : [body]) {
      start += chunk.length;
      yield chunk;
    }
    yield* download(context, path, { start, etag });
  }
  await replace(context, path, options.ifMatch ?? etag, content(), options);
}

export async function truncate(context: Context, path: string, length: number, options: ChangeOptions): Promise<void> {
  for (let tries = 1; ; tries++) {
    const { size, etag } = await describe(context, path, true);
    try {
      await replace(context, path, etag, resized(context, path, { end: Math.min(size, length), etag }, length - size), options);
      return;
    } catch (error) {
      if (!hasCode(error, "ESTALE") || tries === MAX_OVERTAKEN) throw error;
    }
  }
}

async function* resized(context: Context, path: string, kept: Part, padding: number): AsyncGenerator<Buffer, undefined> {
  yield* download(context, path, kept);
  const zeros = Buffer.alloc(64 << 10);
  for (let left = padding; left > 0; left -= zeros.length) yield zeros.subarray(0, left);
}

async function replace(context: Context, path: string, etag: string, content: AsyncGenerator<Buffer, undefined>, options: ChangeOptions): Promise<void> {
  await withBody(content, (body) => put(context, path, body, { ...options, headers: { "if-match": etag } }));
}
