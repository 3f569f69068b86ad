import { IncomingMessage } from "node:http";
import { Readable } from "node:stream";
import { badArgument } from "./errors.js";
import { asBuffer } from "./text.js";

/** How much of a stream is kept, to be sent again. */
export const MAX_RESENT = 256 << 10;

type Chunk = string | ArrayBufferView;
type Pieces = Iterable<Chunk> | AsyncIterable<Chunk>;

/** Content to send: whole, or in pieces from a stream or any other iterable. */
export type Data = Chunk | Pieces;

export type Body = Buffer | Upload;

export function toBody(data: Data, encoding?: BufferEncoding | null): Body {
  return typeof data === "string" || ArrayBuffer.isView(data) ? toBuffer(data, encoding) : new Upload(data, encoding);
}

/** Lends a request its body, and lets a stream go afterwards. */
export async function withBody<T>(data: Data, send: (body: Body) => Promise<T>, encoding?: BufferEncoding | null): Promise<T> {
  const body = toBody(data, encoding);
  try {
    return await send(body);
  } finally {
    if (body instanceof Upload) body.close();
  }
}

function toBuffer(chunk: unknown, encoding?: BufferEncoding | null): Buffer {
  if (typeof chunk === "string") return Buffer.from(chunk, encoding ?? "utf8");
  if (ArrayBuffer.isView(chunk)) return asBuffer(chunk);
  throw badArgument("the data must be a string, a Buffer, a typed array, or a stream or an iterable of those");
}

async function* buffersOf(data: Pieces, encoding?: BufferEncoding | null): AsyncGenerator<Buffer, undefined> {
  for await (const chunk of data) yield toBuffer(chunk, encoding);
}

/** A streamed body that can be read again from its start, until more than MAX_RESENT has been read. */
export class Upload {
  readonly #pieces: Pieces;
  readonly #source: AsyncGenerator<Buffer, undefined>;
  /** Promises, since an abandoned request may still be waiting for one. The source's end is undefined. */
  readonly #kept: Promise<Buffer | undefined>[] = [];
  #keptBytes = 0;
  #spent = false;
  #turn = 0;

  constructor(pieces: Pieces, encoding?: BufferEncoding | null) {
    this.#pieces = pieces;
    this.#source = buffersOf(pieces, encoding);
    // A stream that fails before anything listens to it would end the process. The reader gets the error later.
    this.#chunk(0).catch(() => undefined);
  }

  /** Ends the readers that there are, and says whether a new one would have the whole body. */
  rewind(): boolean {
    this.#turn++;
    return !this.#spent;
  }

  async *read(): AsyncGenerator<Buffer, undefined> {
    for (let i = 0, turn = this.#turn; turn === this.#turn; i++) {
      const chunk = await this.#chunk(i);
      if (chunk === undefined) return;
      yield chunk;
    }
    throw new Error("the body has gone to another request");
  }

  /** Lets the source go. */
  close(): void {
    this.#turn++;
    this.#source.return(undefined).catch(() => undefined);
    // That waits for a read that is under way, so a silent stream would keep the process from exiting.
    // A request to the user's own server is spared, since its connection has yet to carry an answer.
    const pieces = this.#pieces;
    if (pieces instanceof Readable && !pieces.readableEnded && !(pieces instanceof IncomingMessage)) pieces.destroy();
  }

  #chunk(index: number): Promise<Buffer | undefined> {
    if (index < this.#kept.length || this.#keptBytes < MAX_RESENT) return (this.#kept[index] ??= this.#keepNext());
    this.#spent = true;
    return this.#source.next().then(({ value }) => value);
  }

  async #keepNext(): Promise<Buffer | undefined> {
    const { value } = await this.#source.next();
    this.#keptBytes += value?.length ?? 0;
    return value && Buffer.from(value); // a source may fill the same memory again
  }
}
