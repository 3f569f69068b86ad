import { randomUUID } from "node:crypto";
import type { Abortable, Schema, TreeApi } from "./api.js";
import { aborted, badArgument, DurafsError, isPassing, unreachable } from "./errors.js";
import { nameOf } from "./lookup.js";
import { type Path, toBytes, toWire } from "./text.js";
import { type Body, type Data, toBody, Upload } from "./upload.js";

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

export interface Output {
  stream: "stdout" | "stderr";
  data: Buffer;
}

/** A run's last record, with its output. */
export interface RunResult extends RunRecord {
  stdout: string;
  stderr: string;
  /** Both streams, in the order in which they were written. */
  output: string;
  /** Some of the output was no longer kept when the client asked for it. */
  truncated: boolean;
}

/** A run under way. Await it for its result, whatever its exit status, and iterate over it for its output. */
export class Run implements PromiseLike<RunResult>, AsyncIterable<Output> {
  /** The run's first record, which has its id. */
  readonly started: Promise<RunRecord>;
  readonly #api: TreeApi;
  readonly #result: Promise<RunResult>;
  readonly #pieces: Output[] = [];
  readonly #over = new AbortController();
  #first?: RunRecord;
  #announce: (record: RunRecord) => void = () => undefined;
  #waiting: (() => void)[] = [];
  #offset = 0;
  #truncated = false;
  #inputFailure?: Error;

  /** `begin` gives the events of the first connection. Use `exec` or `attach` of a tree. */
  constructor(api: TreeApi, begin: (run: Run) => AsyncIterable<RunEvent>, signal?: AbortSignal) {
    this.#api = api;
    this.started = new Promise((resolve, reject) => {
      this.#announce = resolve;
      queueMicrotask(() => void this.#result.catch(reject));
    });
    this.started.catch(() => undefined); // whoever waits for the result is told
    this.#result = this.#see(begin, signal);
  }

  then<A = RunResult, B = never>(onResult?: ((result: RunResult) => A | PromiseLike<A>) | null, onError?: ((error: unknown) => B | PromiseLike<B>) | null): Promise<A | B> {
    return this.#result.then(onResult, onError);
  }

  catch<B = never>(onError?: ((error: unknown) => B | PromiseLike<B>) | null): Promise<RunResult | B> {
    return this.#result.catch(onError);
  }

  finally(onEnd?: (() => void) | null): Promise<RunResult> {
    return this.#result.finally(onEnd);
  }

  /** Gives the output from its start. Leaving the loop does not kill the run. */
  async *[Symbol.asyncIterator](): AsyncGenerator<Output, undefined> {
    for (let next = 0; next < this.#pieces.length || !this.#over.signal.aborted; ) {
      const piece = this.#pieces[next];
      if (piece) {
        next++;
        yield piece;
      } else {
        await new Promise<void>((resolve) => this.#waiting.push(resolve));
      }
    }
    await this.#result;
  }

  /** Cancels the run, and waits for its end. Its result then has the state `cancelled`. */
  async kill(): Promise<void> {
    const { id } = await this.started;
    if (!this.#over.signal.aborted) await this.#api.json("POST /runs/{id}/kill", { id, repeatable: true });
  }

  static exec(api: TreeApi, source: string, options: ExecOptions): Run {
    return new Run(api, (run) => run.#start(source, options), options.signal);
  }

  #start(source: string, { backend, cwd, env = {}, stdin, input, timeout, atomic, shell, idempotencyKey, signal }: ExecOptions): AsyncIterable<RunEvent> {
    const body = stdin === undefined ? undefined : toBody(stdin);
    const streamed = body instanceof Upload || (body !== undefined && body.length > MAX_INLINE_STDIN);
    if (streamed && idempotencyKey !== undefined) throw badArgument("a run with an idempotency key takes its stdin whole, and at most 512 KiB of it");
    if (streamed) void this.#feed(body);
    return this.#api.lines("POST /exec", {
      json: {
        source: toWire(source),
        backend,
        input,
        atomic,
        shell,
        dir: cwd === undefined ? undefined : toWire(nameOf(cwd)),
        env: Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : [toWire(`${name}=${value}`)])),
        timeout: timeout === undefined ? undefined : `${timeout}ms`,
        ...(streamed ? { open_stdin: true } : { stdin: body && toWire(body) }),
      },
      query: { save_output: true },
      // A second try could not go on with the first one's stream, so such a run has no key.
      headers: streamed ? {} : { "idempotency-key": idempotencyKey ?? randomUUID() },
      repeatable: !streamed,
      unqueued: true,
      // To hang up would leave the run going, and its id unknown.
      giveUp: signal,
      maxSilence: MAX_SILENCE,
    });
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

  async #see(begin: (run: Run) => AsyncIterable<RunEvent>, signal?: AbortSignal): Promise<RunResult> {
    const cancel = (): void => this.#cancel();
    signal?.addEventListener("abort", cancel);
    try {
      signal?.throwIfAborted();
      const record = await this.#follow(begin(this));
      if (record.state === "cancelled" && this.#inputFailure) throw this.#inputFailure;
      if (record.state === "cancelled") signal?.throwIfAborted();
      return { ...record, stdout: this.#text("stdout"), stderr: this.#text("stderr"), output: this.#text(), truncated: this.#truncated };
    } catch (error) {
      throw signal?.aborted && error === signal.reason ? aborted(signal) : error;
    } finally {
      signal?.removeEventListener("abort", cancel);
      this.#over.abort();
      this.#wakeReaders();
    }
  }

  async #follow(events: AsyncIterable<RunEvent>): Promise<RunRecord> {
    const resumption = this.#api.transport.resumption();
    for (;;) {
      try {
        let last: RunRecord | undefined;
        for await (const event of events) {
          if (event.type !== "started") resumption.progress();
          if (event.type === "ended") last = event.run;
          this.#take(event);
        }
        if (last) return last;
        throw unreachable("the answer ended before the run did");
      } catch (error) {
        if (!this.#first) throw error;
        const { id } = this.#first;
        await resumption.after(error).catch((final: unknown) => {
          if (isPassing(final)) final.message += `; run ${id} may go on`;
          throw final;
        });
        events = this.#api.lines("GET /runs/{id}", { id, query: { offset: this.#offset }, maxSilence: MAX_SILENCE });
      }
    }
  }

  #take({ type, run, stream = "stdout", offset = 0, data = "" }: RunEvent): void {
    if (type === "started" && run) {
      this.#first ??= run;
      // After a takeover that lost the run's record, its id may have gone to another.
      if (Date.parse(run.started) !== Date.parse(this.#first.started)) throw new DurafsError("ESTALE", `run ${run.id} was lost with its daemon`);
      this.#announce(run);
    }
    if (type === "ended" && run) this.#truncated ||= run.output_bytes > this.#offset;
    if (type !== "output") return;
    const bytes = toBytes(data);
    this.#truncated ||= offset > this.#offset;
    this.#offset = offset + bytes.length;
    this.#pieces.push({ stream, data: bytes });
    this.#wakeReaders();
  }

  #wakeReaders(): void {
    for (const wake of this.#waiting.splice(0)) wake();
  }

  #text(stream?: Output["stream"]): string {
    return Buffer.concat(this.#pieces.filter((piece) => !stream || piece.stream === stream).map(({ data }) => data)).toString();
  }
}
