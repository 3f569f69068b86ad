import { setMaxListeners } from "node:events";
import { aborted } from "./errors.js";

/** Lets any number of calls listen to one signal. Node would take more than ten for a leak, and warn. */
export function share(signal?: AbortSignal): void {
  if (signal) setMaxListeners(0, signal);
}

/** Lets only so many calls work at once, and the others in the order in which they came. */
export class Turns {
  readonly #waiting = new Set<() => void>();
  #free: number;

  constructor(count: number) {
    this.#free = count;
  }

  /** The work must not wait for another turn. */
  async take<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    if (this.#free > 0) this.#free--;
    else await this.#wait(signal);
    try {
      return await work();
    } finally {
      const [next] = this.#waiting;
      if (next) next();
      else this.#free++;
    }
  }

  #wait(signal?: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        this.#waiting.delete(leave);
        signal?.removeEventListener("abort", giveUp);
        resolve();
      };
      const giveUp = (): void => {
        this.#waiting.delete(leave);
        reject(aborted(signal as AbortSignal));
      };
      this.#waiting.add(leave);
      share(signal);
      if (signal?.aborted) giveUp();
      else signal?.addEventListener("abort", giveUp, { once: true });
    });
  }
}
