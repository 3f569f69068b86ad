import { Writable } from "node:stream";
import { aborted } from "./errors.js";

type Send = (chunks: AsyncIterable<Buffer>, signal: AbortSignal) => Promise<void>;
type Done = (error?: Error | null) => void;

/** A stream that is the body of one request. It finishes when that has succeeded, and aborts it if it is destroyed sooner. */
export class WriteStream extends Writable {
  bytesWritten = 0;
  readonly #destroyed = new AbortController();
  readonly #sent: Promise<void>;
  /** The write that waits to be sent. */
  #pending?: { chunk: Buffer; done: Done };
  #ended = false;
  #wake?: () => void;

  constructor(send: Send, signal?: AbortSignal, encoding?: BufferEncoding | null) {
    super({ signal, defaultEncoding: encoding ?? undefined, highWaterMark: 64 << 10 });
    if (signal?.aborted) this.#destroyed.abort();
    this.#sent = send(this.#chunks(), this.#destroyed.signal);
    this.#sent.catch((error: unknown) => this.destroy(error as Error));
  }

  override _write(chunk: Buffer, _encoding: BufferEncoding, done: Done): void {
    this.#pending = { chunk, done };
    this.#wake?.();
  }

  override _writev(pieces: { chunk: Buffer }[], done: Done): void {
    this._write(Buffer.concat(pieces.map(({ chunk }) => chunk)), "binary", done);
  }

  override _final(done: Done): void {
    this.#ended = true;
    this.#wake?.();
    this.#sent.then(() => done(), done);
  }

  override _destroy(error: Error | null, done: Done): void {
    if (!this.writableFinished) {
      this.#destroyed.abort();
      this.#settle(error ?? aborted(this.#destroyed.signal));
      this.#wake?.();
    }
    done(error);
  }

  #settle(error?: Error): void {
    const pending = this.#pending;
    this.#pending = undefined;
    if (!error) this.bytesWritten += pending?.chunk.length ?? 0;
    pending?.done(error);
  }

  async *#chunks(): AsyncGenerator<Buffer, undefined> {
    for (;;) {
      if (this.#destroyed.signal.aborted) throw aborted(this.#destroyed.signal);
      if (this.#pending) {
        yield this.#pending.chunk;
        this.#settle();
      } else if (this.#ended) {
        return;
      } else {
        await new Promise<void>((resolve) => (this.#wake = resolve));
      }
    }
  }
}
