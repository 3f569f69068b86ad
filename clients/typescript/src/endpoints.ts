// Where requests go: to the local daemon's socket, or to the URLs of one server or a fleet.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { resolve } from "node:path";
import { rootCertificates } from "node:tls";
import { urlToHttpOptions } from "node:url";
import { promisify } from "node:util";
import { badArgument, DurafsError } from "./errors.js";
import { parse } from "./text.js";

const PATIENCE = 10_000;
/** The longest time that a timer takes. */
const MAX_PATIENCE = 2 ** 31 - 1;

export interface ConnectOptions {
  /** A server's URL, or a fleet's in an array or with commas. The default is DURAFS_SERVER, unless `home` or `socket` is given. */
  server?: string | readonly string[];
  /** The default is DURAFS_TOKEN, but only for the URLs in DURAFS_SERVER. */
  token?: string;
  /** Certificate authorities in PEM, to trust beside Node's. The default is the content of SSL_CERT_FILE. */
  ca?: string;
  /** Makes the connections to a server, such as through a proxy. It takes the place of `ca`. */
  agent?: http.Agent;
  /** The local daemon's home, in place of DURAFS_HOME. */
  home?: string;
  /** The program that starts the local daemon. The default is DURAFS_BIN, or else `durafs` on PATH. */
  bin?: string;
  /** The socket of a daemon that runs already. None is started. */
  socket?: string;
  /** For how many milliseconds to wait out Retry-After, and to try to resume a stream. The default is 45,000. */
  retryFor?: number;
  /** After this many milliseconds of silence, a server is greeted, and given as long again to answer. The default is 10,000. */
  patience?: number;
}

export interface Endpoint {
  /** For messages. */
  name: string;
  request: typeof http.request;
  options: http.RequestOptions;
  /** What comes before a route, if the server's URL has a path. */
  prefix: string;
  headers: Record<string, string>;
  /** No proxy lies on the way, which might drop the trailer that says that an answer has failed. */
  direct: boolean;
}

export interface Endpoints {
  /** How many tries it takes to have asked them all. */
  readonly count: number;
  /** It is missing if a silent daemon is waited for without end. */
  readonly patience?: number;
  /** Without mayStart, a daemon that has gone is not started again. */
  current(mayStart: boolean): Endpoint | Promise<Endpoint>;
  /** Moves on from one that has failed. */
  leave(failed: Endpoint): void;
  close(): void;
}

export function chooseEndpoints(options: ConnectOptions, env: NodeJS.ProcessEnv): Endpoints {
  const local = options.home !== undefined || options.socket !== undefined;
  if (local && options.server !== undefined) throw badArgument("give a server, or a home or a socket, but not both");
  const server = options.server ?? (local ? undefined : env.DURAFS_SERVER || undefined);
  if (server !== undefined) return new Servers(parseServers(server), options, env);
  if (options.token !== undefined) throw badArgument("the local daemon's socket takes no token, and would give all rights: give a server too");
  return new LocalDaemon(options, env);
}

class LocalDaemon implements Endpoints {
  /** The first try finds that the daemon has gone, and the second starts it. */
  readonly count = 2;
  readonly #agent = new http.Agent({ keepAlive: true });
  readonly #bin: string;
  readonly #env: NodeJS.ProcessEnv;
  readonly #starts: boolean;
  #endpoint?: Endpoint;
  #gone = false;
  #starting?: Promise<Endpoint>;

  constructor({ bin, home, socket }: ConnectOptions, env: NodeJS.ProcessEnv) {
    home ??= env.DURAFS_HOME;
    this.#bin = bin ?? (env.DURAFS_BIN || "durafs");
    this.#env = { ...env, DURAFS_SERVER: undefined, DURAFS_HOME: home && resolve(home) };
    this.#starts = socket === undefined;
    if (socket !== undefined) this.#use(socket);
  }

  current(mayStart: boolean): Endpoint | Promise<Endpoint> {
    if (this.#endpoint && !(this.#gone && mayStart)) return this.#endpoint;
    return (this.#starting ??= this.#start().finally(() => (this.#starting = undefined)));
  }

  leave(failed: Endpoint): void {
    if (failed === this.#endpoint) this.#gone = this.#starts;
  }

  close(): void {
    this.#agent.destroy();
  }

  async #start(): Promise<Endpoint> {
    try {
      const { stdout } = await promisify(execFile)(this.#bin, ["status", "--json"], { env: this.#env, maxBuffer: Infinity });
      return this.#use((parse(stdout) as { socket: string }).socket);
    } catch (cause) {
      const { code, stderr, message } = cause as NodeJS.ErrnoException & { stderr?: string };
      const why = code === "ENOENT" ? `there is no program ${this.#bin}: put durafs on PATH, or name it in DURAFS_BIN` : stderr?.trim() || message;
      throw new DurafsError("ECONNREFUSED", `cannot start the daemon: ${why}`, { cause });
    }
  }

  #use(socketPath: string): Endpoint {
    this.#gone = false;
    return (this.#endpoint = { name: socketPath, request: http.request, options: { socketPath, agent: this.#agent }, prefix: "", headers: {}, direct: true });
  }
}

class Servers implements Endpoints {
  readonly count: number;
  readonly patience: number;
  readonly #ownAgent?: http.Agent;
  /** The first is the one in use. */
  readonly #queue: Endpoint[];

  constructor(urls: URL[], options: ConnectOptions, env: NodeJS.ProcessEnv) {
    const secure = urls[0]?.protocol === "https:";
    const headers = { authorization: `Bearer ${chooseToken(urls, options, env)}` };
    this.count = urls.length;
    this.patience = options.patience ?? PATIENCE;
    if (!(this.patience > 0 && this.patience <= MAX_PATIENCE)) throw badArgument(`patience must be from 1 to ${MAX_PATIENCE} milliseconds`);
    // The timeout drops an idle connection before the server does, which could be just as a request sets out.
    const pooling = { keepAlive: true, timeout: PATIENCE };
    if (!options.agent) this.#ownAgent = secure ? new https.Agent({ ...pooling, ca: authorities(options, env) }) : new http.Agent(pooling);
    this.#queue = urls.map((url) => {
      const { hostname, port } = urlToHttpOptions(url);
      const target = { hostname, port, agent: options.agent ?? this.#ownAgent, timeout: this.patience };
      return { name: url.origin, request: secure ? https.request : http.request, options: target, prefix: url.pathname.replace(/\/$/, ""), headers, direct: false };
    });
  }

  current(): Endpoint {
    return this.#queue[0] as Endpoint;
  }

  leave(failed: Endpoint): void {
    if (failed === this.#queue[0]) this.#queue.push(...this.#queue.splice(0, 1));
  }

  close(): void {
    this.#ownAgent?.destroy();
  }
}

function parseServers(server: string | readonly string[]): URL[] {
  const urls = [server].flat().join(",").split(",").map(parseServer);
  if (urls.some((url) => url.protocol !== urls[0]?.protocol)) throw badArgument("the servers must all be http, or all https");
  return urls;
}

function parseServer(text: string): URL {
  const trimmed = text.trim().replace(/\/+$/, "");
  const url = URL.canParse(trimmed) ? new URL(trimmed) : undefined;
  if (!url || !["http:", "https:"].includes(url.protocol) || url.href !== url.origin + url.pathname) {
    throw badArgument("the server must be a URL such as http://HOST:PORT or https://HOST:PORT, and its token goes in DURAFS_TOKEN or the option token");
  }
  return url;
}

function chooseToken(urls: URL[], options: ConnectOptions, env: NodeJS.ProcessEnv): string {
  const token = (options.token ?? tokenFromEnv(urls, env)).trim();
  if (token === "") throw badArgument("a server needs a token: give the option token, or set DURAFS_TOKEN and name the server in DURAFS_SERVER");
  if (/[^ -~]/.test(token)) throw badArgument("the token holds a line break or another odd character: give one token, from 'durafs token create'");
  return token;
}

function tokenFromEnv(urls: URL[], env: NodeJS.ProcessEnv): string {
  const named = env.DURAFS_SERVER ? parseServers(env.DURAFS_SERVER).map(String) : [];
  return urls.every((url) => named.includes(url.href)) ? (env.DURAFS_TOKEN ?? "") : "";
}

function authorities(options: ConnectOptions, env: NodeJS.ProcessEnv): string[] | undefined {
  const extra = options.ca ?? (env.SSL_CERT_FILE && readFileSync(env.SSL_CERT_FILE, "utf8"));
  return extra ? [...rootCertificates, extra] : undefined;
}
