// The daemon's routes, with the types that the OpenAPI file gives their queries, bodies and answers.
import type { IncomingMessage } from "node:http";
import { Readable } from "node:stream";
import { foreign, inDoubt, isPassing } from "./errors.js";
import { chunksOf, collect, linesOf } from "./exchange.js";
import { type Decoded, escape, parse } from "./text.js";
import { type Request, SPARE_TRIES, type Transport } from "./transport.js";
import { Upload } from "./upload.js";
import type { components, paths } from "./wire.js";

/** One of the daemon's JSON objects, by its name in the OpenAPI file. */
export type Schema<Name extends keyof components["schemas"]> = Decoded<components["schemas"][Name]>;

export interface Abortable {
  signal?: AbortSignal;
}

type Method = "get" | "put" | "post" | "patch" | "delete";

/** Each operation under a prefix, by a name such as "GET /stat". */
type Operations<Prefix extends string> = {
  [Path in keyof paths]: Path extends `${Prefix}${infer Route}`
    ? { [M in keyof paths[Path] & Method]: { name: `${Uppercase<M>} ${Route}`; operation: paths[Path][M] } }[keyof paths[Path] & Method]
    : never;
}[keyof paths];

type Table<Prefix extends string> = { [O in Operations<Prefix> as O["name"]]: O["operation"] };

type Query<O> = O extends { parameters: { query?: infer Q } } ? Q : never;
type Json<O> = O extends { requestBody?: { content: { "application/json": infer B } } } ? B : never;
type Answer<O> = O extends { responses: { 200: { content: { "application/json": infer A } } } } ? Decoded<A> : undefined;
type Line<O> = O extends { responses: { 200: { content: { "application/x-ndjson": (infer L)[] } } } } ? Decoded<L> : never;

interface Call<O> extends Omit<Request, "method" | "path"> {
  query?: Query<O>;
  json?: Json<O>;
  /** Fills the route's part in braces. */
  id?: string | number;
}

export type RootApi = Api<Table<"/v1">>;
export type TreeApi = Api<Table<"/v1/workspaces/{ws}">>;

export function treeApi(transport: Transport, name: string): TreeApi {
  return new Api(transport, `/v1/workspaces/${escape(name)}`);
}

export class Api<Routes> {
  readonly transport: Transport;
  readonly #prefix: string;

  constructor(transport: Transport, prefix: string) {
    this.transport = transport;
    this.#prefix = prefix;
  }

  /** Returns the answer with its body unread. */
  open<R extends keyof Routes & string>(route: R, { query, json, id, ...request }: Call<Routes[R]> = {}): Promise<IncomingMessage> {
    const [method = "", pattern = ""] = route.split(" ");
    const path = this.#prefix + (id === undefined ? pattern : pattern.replace(/\{\w+\}/, escape(String(id)))) + queryString(query);
    if (json !== undefined) {
      request.body = Buffer.from(JSON.stringify(json));
      request.headers = { ...request.headers, "content-type": "application/json" };
    }
    return this.transport.send({ ...request, method, path });
  }

  json<R extends keyof Routes & string>(route: R, call: Call<Routes[R]> = {}): Promise<Answer<Routes[R]>> {
    // These last as long as a stream or a run does.
    if (call.body instanceof Upload || route.includes("/runs/")) return this.#json(route, call);
    return this.transport.turns.take(() => this.#json(route, call), call.signal);
  }

  /** Gives all the lines of an answer. */
  list<R extends keyof Routes & string>(route: R, call: Call<Routes[R]> = {}): Promise<Line<Routes[R]>[]> {
    return this.transport.turns.take(() => toArray(this.lines(route, call)), call.signal);
  }

  async #json<R extends keyof Routes & string>(route: R, call: Call<Routes[R]>): Promise<Answer<Routes[R]>> {
    const repeatable = call.repeatable ?? route.startsWith("GET ");
    for (let spare = SPARE_TRIES; ; spare--) {
      const answer = await this.open(route, call);
      try {
        const body = await collect(answer, call.signal);
        return (answer.statusCode === 204 ? undefined : parse(body.toString())) as Answer<Routes[R]>;
      } catch (error) {
        if (error instanceof SyntaxError) throw foreign(answer.statusCode ?? 0);
        if (!isPassing(error)) throw error;
        if (!repeatable) throw inDoubt(error);
        if (spare === 0 || (call.body instanceof Upload && !call.body.rewind())) throw error;
      }
    }
  }

  async *lines<R extends keyof Routes & string>(route: R, call: Call<Routes[R]> = {}): AsyncGenerator<Line<Routes[R]>, undefined> {
    for await (const line of linesOf(await this.open(route, { ...call, explainFailure: true }), call.signal)) yield parse(line) as Line<Routes[R]>;
  }

  stream<R extends keyof Routes & string>(route: R, call: Call<Routes[R]> = {}): Readable {
    const open = (signal: AbortSignal): Promise<IncomingMessage> => this.open(route, { ...call, signal, explainFailure: true });
    return readableOf(async function* (signal): AsyncGenerator<Buffer, undefined> {
      yield* chunksOf(await open(signal), signal);
    }, call.signal);
  }
}

/** Makes a stream of bytes, which asks its source only as it is read, and aborts it when it is destroyed. */
export function readableOf(source: (signal: AbortSignal) => AsyncGenerator<Buffer, undefined>, signal?: AbortSignal, encoding?: BufferEncoding): Readable {
  const destroyed = new AbortController();
  const chunks = source(destroyed.signal);
  return new Readable({
    signal,
    encoding,
    read() {
      chunks.next().then(
        ({ value }) => this.push(value ?? null),
        (error: unknown) => this.destroy(error as Error),
      );
    },
    destroy(error, done) {
      if (!this.readableEnded) destroyed.abort();
      done(error);
    },
  });
}

function queryString(query: unknown): string {
  let text = "";
  for (const [name, given] of Object.entries((query ?? {}) as Record<string, string | number | boolean | string[] | undefined>)) {
    if (given === undefined) continue;
    for (const value of Array.isArray(given) ? given : [given]) text += `${text ? "&" : "?"}${name}=${escape(String(value))}`;
  }
  return text;
}

export async function toArray<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all: T[] = [];
  for await (const item of items) all.push(item);
  return all;
}
