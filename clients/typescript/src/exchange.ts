// One try of one request, and the reading of its answer.
import type { ClientRequest, IncomingMessage, OutgoingHttpHeaders } from "node:http";
import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Endpoint } from "./endpoints.js";
import { aborted, type DurafsError, refusal, unreachable } from "./errors.js";
import { type Body, MAX_RESENT, Upload } from "./upload.js";

/** How long a long body is held back, for the server to say that it will take it. */
const CONTINUE_WAIT = 5_000;

export interface Message {
  method: string;
  /** With its query. */
  path: string;
  headers?: OutgoingHttpHeaders;
  body?: Body;
  signal?: AbortSignal;
  /** The milliseconds after which an answer that has regular signs of life counts as lost. */
  maxSilence?: number;
  /** Asks for the cause if the answer fails after it has begun. A download learns that as it resumes. */
  explainFailure?: boolean;
}

/** A try that got no answer. */
export interface Miss {
  error: DurafsError;
  /** Whether the server may have had the whole request. */
  sent: boolean;
  /** It was made on a kept connection, which the server may have closed long before. */
  stale: boolean;
}

/** Resolves when the answer's header has come. It rejects only for an abort, or if the body's source fails. */
export function exchange(to: Endpoint, message: Message, patience?: number): Promise<IncomingMessage | Miss> {
  const { method, body, signal } = message;
  const holdsBack = body instanceof Upload || (body !== undefined && body.length >= MAX_RESENT);
  const headers: OutgoingHttpHeaders = { ...to.headers, ...message.headers };
  if (message.explainFailure && to.direct) headers.te = "trailers";
  if (holdsBack) headers.expect = "100-continue";
  if (body instanceof Buffer) headers["content-length"] = body.length;

  return new Promise((resolve, reject) => {
    const request = to.request({ ...to.options, method, path: to.prefix + message.path, headers, signal });
    let connected = false;
    let invited = false;
    request.on("socket", (socket: Socket) => {
      if (!socket.connecting) connected = true;
      else socket.once("encrypted" in socket ? "secureConnect" : "connect", () => (connected = true));
    });
    request.on("response", (answer) => {
      if (!request.writableEnded) answer.once("close", () => request.destroy());
      resolve(answer);
    });
    request.on("error", (error: NodeJS.ErrnoException) => {
      if (signal?.aborted) {
        reject(aborted(signal));
        return;
      }
      const stale = request.reusedSocket;
      if (stale) dropIdleConnections(to);
      // A kept connection that is found closed as the request is written has not carried all of it.
      const sent = holdsBack ? invited && connected : connected && !(stale && error.code === "EPIPE");
      resolve({ sent, stale, error: unreachable(sent ? `the connection to ${to.name} broke before an answer` : `cannot reach ${to.name}`, error) });
    });
    if (patience !== undefined) request.once("timeout", () => void watch(request, to, patience, message.maxSilence));

    if (!holdsBack) {
      request.end(body);
      return;
    }
    sendWhenInvited(request, body, () => (invited = true)).catch((error: unknown) => {
      reject(error instanceof Error ? error : new Error("the body's source has failed", { cause: error }));
      request.destroy(); // without its last chunk, so that the server drops what it has
    });
  });
}

function dropIdleConnections({ options: { agent } }: Endpoint): void {
  if (typeof agent !== "object") return;
  for (const socket of Object.values(agent.freeSockets).flat()) socket?.destroy();
}

async function sendWhenInvited(request: ClientRequest, body: Body, onBegin: () => void): Promise<void> {
  const answered = new AbortController();
  await new Promise<void>((resolve) => {
    const timer = setTimeout(resolve, CONTINUE_WAIT);
    const decide = (): void => {
      clearTimeout(timer);
      resolve();
    };
    const stop = (): void => {
      answered.abort();
      decide();
    };
    request.once("continue", decide).once("response", stop).once("close", stop);
  });
  const isOver = (): boolean => answered.signal.aborted;
  if (isOver()) return;
  onBegin();
  if (!(body instanceof Upload)) {
    request.end(body);
    return;
  }
  try {
    for await (const chunk of body.read()) {
      if (isOver()) return;
      await new Promise((written) => request.write(chunk, written));
      if (isOver()) return;
    }
  } catch (error) {
    if (!isOver()) throw error;
  }
  if (!isOver()) request.end();
}

/** A server can be silent for long over a large job. So one that is gets asked, on another connection, whether it lives. */
async function watch(request: ClientRequest, to: Endpoint, patience: number, maxSilence = Infinity): Promise<void> {
  const traffic = (): number => (request.socket?.bytesRead ?? 0) + (request.socket?.bytesWritten ?? 0);
  let seen = traffic();
  let since = Date.now() - patience;
  while (!request.destroyed) {
    const lives = Date.now() - since < maxSilence && (await answers(to, patience));
    if (traffic() !== seen) {
      [seen, since] = [traffic(), Date.now()];
    } else if (!lives) {
      request.destroy(Object.assign(new Error(`it has been silent for ${Date.now() - since} ms`), { code: "ETIMEDOUT" }));
    }
    await sleep(patience, undefined, { ref: false });
  }
}

/** Takes a refusal, even of the connection, for a sign of life: a server that drains finishes what it has begun. */
function answers(to: Endpoint, patience: number): Promise<boolean> {
  return new Promise((resolve) => {
    const signal = AbortSignal.timeout(patience);
    const greeting = to.request({ ...to.options, path: `${to.prefix}/health`, signal }, (answer) => {
      answer.resume();
      resolve(true);
    });
    greeting.on("error", (error: NodeJS.ErrnoException) => resolve(error.code === "ECONNREFUSED")).end();
  });
}

function brokeOff(cause: unknown, signal?: AbortSignal): Error {
  return signal?.aborted ? aborted(signal) : unreachable("the answer broke off", cause as Error);
}

/** The error with which the daemon has ended an answer that it had begun. */
function lateError(answer: IncomingMessage): DurafsError | undefined {
  const trailer = answer.trailers["durafs-error"];
  return trailer ? refusal(500, decodeURIComponent(trailer.replaceAll("+", " "))) : undefined;
}

/** Reads a whole answer that has no trailer. It is quicker than chunksOf for a small one. */
export function collect(answer: IncomingMessage, signal?: AbortSignal): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    if (answer.destroyed) reject(brokeOff(answer.errored, signal));
    answer.on("data", (chunk: Buffer) => chunks.push(chunk));
    answer.on("error", (error) => reject(brokeOff(error, signal)));
    answer.on("end", () => resolve(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks)));
  });
}

export async function* chunksOf(answer: IncomingMessage, signal?: AbortSignal): AsyncGenerator<Buffer, undefined> {
  try {
    yield* answer as AsyncIterable<Buffer>;
  } catch (error) {
    throw brokeOff(error, signal);
  }
  const error = lateError(answer);
  if (error) throw error;
}

/** Every line of the daemon's has an end, so one without is the rest of a broken answer. */
export async function* linesOf(answer: IncomingMessage, signal?: AbortSignal): AsyncGenerator<string, undefined> {
  const decoder = new TextDecoder();
  let begun = "";
  for await (const chunk of chunksOf(answer, signal)) {
    const [first = "", ...rest] = decoder.decode(chunk, { stream: true }).split("\n");
    begun += first;
    for (const line of rest) {
      if (signal?.aborted) throw aborted(signal);
      yield begun;
      begun = line;
    }
  }
  if (begun !== "") throw unreachable("the answer broke off within a line");
}
