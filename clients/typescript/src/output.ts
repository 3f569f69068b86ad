// What the client holds of a run's output, for the loops over it and for its result.
import { DurafsError } from "./errors.js";

/** How far the connection may be ahead of a loop, and how much is kept behind one, in bytes. */
const WINDOW = 1 << 20;

export interface Output {
  stream: "stdout" | "stderr";
  data: Buffer;
}

interface Loop {
  /** The number of the piece that it takes next. */
  next: number;
}

/** Holds all of the output, except while that is looped over and nobody has asked for the result. */
export class HeldOutput {
  /** Where the daemon's next piece begins. */
  offset = 0;
  /** Whether `text` lacks some of the output. */
  truncated = false;
  readonly #mayLackStart: boolean;
  /** By their numbers, from #first up to #count. */
  readonly #pieces = new Map<number, Output>();
  #first = 0;
  #count = 0;
  #bytes = 0;
  /** The number of the first piece before which the daemon has left something out. */
  #gap?: number;
  readonly #loops = new Set<Loop>();
  #keeps: "all" | "all unless looped over" | "the end" = "all unless looped over";
  #ended = false;
  readonly #waiting: (() => void)[] = [];

  constructor(mayLackStart: boolean) {
    this.#mayLackStart = mayLackStart;
  }

  /** Resolves when there is room for more. */
  async add(offset: number, piece: Output): Promise<void> {
    this.reach(offset);
    this.offset = offset + piece.data.length;
    this.#pieces.set(this.#count++, piece);
    this.#bytes += piece.data.length;
    this.#wake();
    while (!this.#makeRoom()) await this.#change();
  }

  /** Notes that the output goes on at an offset, or ends there. */
  reach(offset: number): void {
    if (offset <= this.offset) return;
    this.truncated = true;
    if (this.#count > 0 || !this.#mayLackStart) this.#gap ??= this.#count;
  }

  /** Is for when the result is asked for, which must not wait for a loop. */
  keepAll(): void {
    this.#keeps = "all";
    this.#wake();
  }

  end(): void {
    this.#ended = true;
    this.#wake();
  }

  text(stream?: Output["stream"]): string {
    const pieces = [...this.#pieces.values()].filter((piece) => !stream || piece.stream === stream);
    return Buffer.concat(pieces.map(({ data }) => data)).toString();
  }

  async *loop(): AsyncGenerator<Output, undefined> {
    if (this.#first > 0) throw new DurafsError("ESTALE", "an earlier loop has taken the start of this output: attach to the run, to get it again");
    if (this.#keeps !== "all") this.#keeps = "the end";
    const loop = { next: 0 };
    this.#loops.add(loop);
    try {
      for (;;) {
        if (loop.next === this.#gap) throw new DurafsError("ESTALE", "some of the output is missing here, since the daemon no longer has it: the run's result has the rest");
        const piece = this.#pieces.get(loop.next);
        if (piece) {
          loop.next++;
          this.#wake();
          yield piece;
        } else if (this.#ended) {
          return;
        } else {
          await this.#change();
        }
      }
    } finally {
      this.#loops.delete(loop);
      this.#wake();
    }
  }

  /** Drops the oldest pieces that are past the window. It says false if a loop has yet to take one of those. */
  #makeRoom(): boolean {
    while (this.#keeps === "the end" && this.#bytes > WINDOW) {
      if ([...this.#loops].some(({ next }) => next === this.#first)) return false;
      this.#bytes -= this.#pieces.get(this.#first)?.data.length ?? 0;
      this.#pieces.delete(this.#first++);
      this.truncated = true;
    }
    return true;
  }

  #change(): Promise<void> {
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  #wake(): void {
    for (const wake of this.#waiting.splice(0)) wake();
  }
}
