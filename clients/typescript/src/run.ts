import { randomUUID } from "node:crypto";
import type { IncomingMessage } from "node:http";
import type { Abortable, Schema, TreeApi } from "./api.js";
import { aborted, badArgument, DurafsError, isPassing, unreachable } from "./errors.js";
import { linesOf } from "./exchange.js";
import { nameOf } from "./lookup.js";
import { HeldOutput, type Output } from "./output.js";
import { parse, type Path, toBytes, toWire } from "./text.js";
import type { Resumption } from "./transport.js";
import { type Body, type Data, toBody, Upload } from "./upload.js";
import type { components } from "./wire.js";

/** Input up to this size goes in the request, which may have 4 MiB even if each byte takes six in JSON. */
const MAX_INLINE_STDIN = 512 << 10;
/** A quiet run gives a sign of life every 25 seconds. */
const MAX_SILENCE = 75_000;

export type RunRecord = Schema<"Run">;
type RunEvent = Schema<"RunEvent">;

export interface ExecOptions extends Abortable {
  /** `native`, `shell`, `js`, or one that the daemon declares. The default is the daemon's. */
  backend?: string;
  /** The working folder, from the tree's root. */
  cwd?: Path;
  env?: Readonly<Record<string, string | undefined>>;
  stdin?: Data;
  /** For the default export of a js module. */
  input?: unknown;
  /** In milliseconds. It can only be shorter than the backend's. */
  timeout?: number;
  /** Keeps the run's changes only if it exits with 0. */
  atomic?: boolean;
  /** What a native backend runs the source with. The default is sh. */
  shell?: "sh" | "bash";
  /** A second call with this key gets the first one's run. The default is a new key. */
  idempotencyKey?: string;
}

/** A run's last record, with its output. */
export interface RunResult extends RunRecord {
  stdout: string;
  stderr: string;
  /** Both streams, in the order in which the daemon got their pieces. */
  output: string;
  /** These three lack some of the output: a loop has taken it, or the daemon no longer had it. */
  truncated: boolean;
}

/** How to reach a run's events for the first time. */
interface Opening {
  open: () => Promise<IncomingMessage>;
  /** Opening again gives the same run. */
  repeatable: boolean;
  /** Input that is sent once the run has started. */
  stdin?: Body;
  /** The run may be old, so that only the end of its output is left. */
  joins?: boolean;
}

export function exec(api: TreeApi, source: string, options: ExecOptions): Run {
  const { stdin, idempotencyKey, signal } = options;
  const body = stdin === undefined ? undefined : toBody(stdin);
  const streamed = body instanceof Upload || (body !== undefined && body.length > MAX_INLINE_STDIN);
  if (streamed && idempotencyKey !== undefined) throw badArgument("a run with an idempotency key takes its stdin whole, and at most 512 KiB of it");
  const call = {
    json: { ...requestOf(source, options), ...(streamed ? { open_stdin: true } : { stdin: body && toWire(body) }) },
    query: { save_output: true },
    // A second try could not go on with the first one's stream, so such a run has no key.
    headers: streamed ? {} : { "idempotency-key": idempotencyKey ?? randomUUID() },
    repeatable: !streamed,
    unqueued: true,
    // To hang up would leave the run going, and its id unknown.
    giveUp: signal,
    maxSilence: MAX_SILENCE,
  };
  return new Run(api, { open: () => api.open("POST /exec", call), repeatable: !streamed, stdin: streamed ? body : undefined }, signal);
}

function requestOf(source: string, { backend, cwd, env = {}, input, timeout, atomic, shell }: ExecOptions): components["schemas"]["RunRequest"] {
  return {
    source: toWire(source),
    backend,
    input,
    atomic,
    shell,
    dir: cwd === undefined ? undefined : toWire(nameOf(cwd)),
    env: Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : [toWire(`${name}=${value}`)])),
    timeout: timeout === undefined ? undefined : `${timeout}ms`,
  };
}

export function attach(api: TreeApi, id: number): Run {
  return new Run(api, { open: () => api.open("GET /runs/{id}", { id, maxSilence: MAX_SILENCE }), repeatable: true, joins: true });
}

/** A run under way. Await it for its result, whatever its exit status, and iterate over it for its output. */
export class Run implements PromiseLike<RunResult>, AsyncIterable<Output> {
  /** The run's first record, which has its id. */
  readonly started: Promise<RunRecord>;
  readonly #api: TreeApi;
  readonly #result: Promise<RunResult>;
  readonly #output: HeldOutput;
  readonly #over = new AbortController();
  #first?: RunRecord;
  #announce: (record: RunRecord) => void = () => undefined;
  #inputFailure?: Error;

  /** Use `exec` or `attach` of a tree. */
  constructor(api: TreeApi, opening: Opening, signal?: AbortSignal) {
    this.#api = api;
    this.#output = new HeldOutput(opening.joins ?? false);
    this.#result = this.#see(opening, signal);
    this.started = new Promise((resolve, reject) => {
      this.#announce = resolve;
      this.#result.catch(reject);
    });
    this.started.catch(() => undefined); // whoever waits for the result is told
    if (opening.stdin) void this.#feed(opening.stdin);
  }

  then<A = RunResult, B = never>(onResult?: ((result: RunResult) => A | PromiseLike<A>) | null, onError?: ((error: unknown) => B | PromiseLike<B>) | null): Promise<A | B> {
    this.#output.keepAll();
    return this.#result.then(onResult, onError);
  }

  catch<B = never>(onError?: ((error: unknown) => B | PromiseLike<B>) | null): Promise<RunResult | B> {
    return this.then(undefined, onError);
  }

  finally(onEnd?: (() => void) | null): Promise<RunResult> {
    return this.then().finally(onEnd);
  }

  /**
   * Gives the output from its start, with no gap. Until the result is asked for, only the last MiB of what a loop has
   * taken is kept. Leaving the loop does not kill the run.
   */
  async *[Symbol.asyncIterator](): AsyncGenerator<Output, undefined> {
    yield* this.#output.loop();
    await this.#result;
  }

  /** Cancels the run, and waits for its end. Its result then has the state `cancelled`. */
  async kill(): Promise<void> {
    const { id } = await this.started;
    if (!this.#over.signal.aborted) await this.#api.json("POST /runs/{id}/kill", { id, repeatable: true });
  }

  async #feed(body: Body): Promise<void> {
    try {
      await this.#api.json("POST /runs/{id}/stdin", { id: (await this.started).id, body, signal: this.#over.signal });
    } catch (error) {
      if (this.#over.signal.aborted) return;
      this.#inputFailure = error as Error;
      this.#cancel();
    } finally {
      if (body instanceof Upload) body.close();
    }
  }

  /** Kills the run as soon as the daemon can be reached. The run's end says how that went. */
  #cancel(): void {
    const resumption = this.#api.transport.resumption(this.#over.signal);
    const attempt = (): Promise<void> => this.kill().catch((error: unknown) => resumption.after(error).then(attempt));
    attempt().catch(() => undefined);
  }

  async #see(opening: Opening, signal?: AbortSignal): Promise<RunResult> {
    const cancel = (): void => this.#cancel();
    signal?.addEventListener("abort", cancel);
    try {
      signal?.throwIfAborted();
      const record = await this.#follow(opening);
      if (record.state === "cancelled" && this.#inputFailure) throw this.#inputFailure;
      if (record.state === "cancelled") signal?.throwIfAborted();
      const held = this.#output;
      return { ...record, stdout: held.text("stdout"), stderr: held.text("stderr"), output: held.text(), truncated: held.truncated };
    } catch (error) {
      throw signal?.aborted && error === signal.reason ? aborted(signal) : error;
    } finally {
      signal?.removeEventListener("abort", cancel);
      this.#over.abort();
      this.#output.end();
    }
  }

  async #follow(opening: Opening): Promise<RunRecord> {
    const resumption = this.#api.transport.resumption();
    let answer: IncomingMessage | undefined = await opening.open();
    for (;;) {
      try {
        return await this.#read(answer ?? (await this.#reopen(opening)), resumption);
      } catch (error) {
        answer = undefined;
        try {
          if (!this.#first && !opening.repeatable) throw error;
          await resumption.after(error);
        } catch (final) {
          if (isPassing(final)) final.message += this.#first ? `; run ${this.#first.id} may go on` : "; the run may have started";
          throw final;
        }
      }
    }
  }

  #reopen(opening: Opening): Promise<IncomingMessage> {
    if (!this.#first) return opening.open();
    return this.#api.open("GET /runs/{id}", { id: this.#first.id, query: { offset: this.#output.offset }, maxSilence: MAX_SILENCE });
  }

  /** Takes the events of one connection, and returns the run's last record. */
  async #read(answer: IncomingMessage, resumption: Resumption): Promise<RunRecord> {
    let last: RunRecord | undefined;
    for await (const line of linesOf(answer)) {
      const { type, run, stream = "stdout", offset = 0, data = "" } = parse(line) as RunEvent;
      if (type !== "started") resumption.progress();
      if (type === "started" && run) this.#recognise(run);
      if (type === "output") await this.#output.add(offset, { stream, data: toBytes(data) });
      if (type === "ended") last = run;
    }
    if (!last) throw unreachable("the answer ended before the run did");
    this.#output.reach(last.output_bytes);
    return last;
  }

  #recognise(run: RunRecord): void {
    this.#first ??= run;
    // After a takeover that lost the run's record, its id may have gone to another.
    if (Date.parse(run.started) !== Date.parse(this.#first.started)) throw new DurafsError("ESTALE", `run ${run.id} was lost with its daemon`);
    this.#announce(run);
  }
}
