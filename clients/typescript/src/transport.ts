// What may be sent again, and where to.
import { IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import type { Endpoints } from "./endpoints.js";
import { aborted, badArgument, type DurafsError, inDoubt, isPassing, refusal } from "./errors.js";
import { collect, exchange, type Message } from "./exchange.js";
import { share, Turns } from "./turns.js";
import { Upload } from "./upload.js";

export interface Request extends Message {
  /** It may be sent twice, as a GET may: it changes nothing, or has an idempotency key. */
  repeatable?: boolean;
  /** A 429 is final, since runs are not queued. */
  unqueued?: boolean;
  /** It starts no local daemon in place of one that has gone. */
  passive?: boolean;
  /** Ends a wait between tries. Unlike signal, it leaves a try that is under way alone. */
  giveUp?: AbortSignal;
}

interface Failure {
  error: DurafsError;
  /** What it says of the request: no server had it, one may have done it, or one has refused it for now or for good. */
  kind: "unsent" | "broken" | "later" | "final";
  /** The milliseconds that the server has asked for. */
  wait?: number;
  stale?: boolean;
}

/** How many broken connections a repeatable request outlasts, beyond one for each server. */
export const SPARE_TRIES = 2;
const LEAST_WAIT = 100;

export class Transport {
  /** For the calls that end by themselves, so that thousands at once do not take a connection each. Streams never wait for one. */
  readonly turns = new Turns(32);
  readonly #endpoints: Endpoints;
  readonly #retryFor: number;

  constructor(endpoints: Endpoints, retryFor = 45_000) {
    if (!(retryFor >= 0)) throw badArgument("retryFor must be a number of milliseconds, from 0 to Infinity");
    this.#endpoints = endpoints;
    this.#retryFor = retryFor;
  }

  /**
   * Returns an answer of status 2xx, with its body unread. It asks each server in turn, and if one has named a time, it
   * waits so long and asks again. It repeats only a request that has done nothing, or that is repeatable.
   */
  async send(request: Request): Promise<IncomingMessage> {
    const deadline = Date.now() + this.#retryFor;
    const repeatable = request.repeatable ?? request.method === "GET";
    let pause: number | undefined;
    let spare = SPARE_TRIES;
    let doubt = false;
    share(request.signal ?? request.giveUp);
    for (let tries = 1; ; tries++) {
      if (request.signal?.aborted) throw aborted(request.signal);
      const endpoint = await this.#endpoints.current(!request.passive);
      const outcome = await exchange(endpoint, request, this.#endpoints.patience);
      if (outcome instanceof IncomingMessage && (outcome.statusCode ?? 0) < 300) return outcome;

      const { error, kind, wait, stale }: Failure =
        outcome instanceof IncomingMessage ? await readFailure(outcome, request) : { ...outcome, kind: outcome.sent ? "broken" : "unsent" };
      if (kind === "final") throw error;
      // A tenant's limit is waited out where it was met.
      const limited = error.status === 429;
      if (!limited) this.#endpoints.leave(endpoint);
      if (kind === "broken" && !repeatable) throw inDoubt(error);
      doubt ||= kind === "broken" && request.headers?.["idempotency-key"] !== undefined;
      if (request.body instanceof Upload && !request.body.rewind()) throw doubt ? inDoubt(error) : error;

      pause = wait ?? pause;
      if (!limited && tries % this.#endpoints.count !== 0) continue;
      if (pause === undefined && (kind === "broken" || stale) && spare-- > 0) continue;
      if (pause === undefined || Date.now() + pause > deadline) throw doubt ? inDoubt(error) : error;
      await sleep(pause, undefined, { signal: request.giveUp ?? request.signal });
    }
  }

  /** Starts the patience of a stream that can be resumed. */
  resumption(signal?: AbortSignal, retryFor = this.#retryFor): Resumption {
    return new Resumption(retryFor, signal);
  }

  close(): void {
    this.#endpoints.close();
  }
}

async function readFailure(answer: IncomingMessage, request: Request): Promise<Failure> {
  const status = answer.statusCode ?? 0;
  const body = await collect(answer).catch(() => ""); // the status says enough
  const error = refusal(status, body.toString());
  const wait = status === 503 || (status === 429 && !request.unqueued) ? retryAfter(answer.headers["retry-after"]) : undefined;
  if (wait !== undefined) return { error, kind: "later", wait };
  // A proxy says so when it has lost the daemon behind it.
  return { error, kind: error.reason === undefined && isPassing(error) ? "broken" : "final" };
}

function retryAfter(header = ""): number | undefined {
  const wait = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(wait) ? undefined : Math.max(wait, LEAST_WAIT);
}

/** Decides whether a stream that has broken is taken up again: it is, until it has made no progress for too long. */
export class Resumption {
  readonly #retryFor: number;
  readonly #signal?: AbortSignal;
  #failures = 0;
  #deadline = Infinity;

  constructor(retryFor: number, signal?: AbortSignal) {
    this.#retryFor = retryFor;
    this.#signal = signal;
  }

  progress(): void {
    this.#failures = 0;
  }

  /** Waits for the next try, or throws the error if there is to be none. */
  async after(error: unknown): Promise<void> {
    if (this.#failures === 0) this.#deadline = Date.now() + this.#retryFor;
    if (!isPassing(error) || Date.now() >= this.#deadline) throw error;
    await sleep(Math.min(10 * 2 ** this.#failures++, 1000), undefined, { signal: this.#signal });
  }
}
