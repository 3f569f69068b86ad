import { randomUUID } from "node:crypto";
import { type Abortable, Api, type RootApi, type Schema, treeApi } from "./api.js";
import { chooseEndpoints, type ConnectOptions } from "./endpoints.js";
import { badArgument } from "./errors.js";
import { type EventOptions, events, type WorkspaceEvent } from "./events.js";
import { toWire } from "./text.js";
import { Transport } from "./transport.js";
import { type HistoryOptions, Tree } from "./tree.js";
import { type Body, type Data, withBody } from "./upload.js";

type Labels = Readonly<Record<string, string>>;

export interface CreateOptions extends HistoryOptions {
  /** A tree to copy. */
  from?: Tree | string;
  /** A tar file to unpack. */
  tar?: Data;
  labels?: Labels;
  /** In bytes. */
  quota?: number;
  /** The time after which it is deleted, such as `90m` or `7d`. */
  ttl?: string;
  /** A second call with this key gets the first one's outcome. The default is a new key. */
  idempotencyKey?: string;
}

export interface TokenOptions extends Abortable, Omit<Schema<"TokenRequest">, "expires_in"> {
  /** Such as `90s` or `24h`. */
  expiresIn?: string;
}

/**
 * Returns a client, and sends nothing yet. It is for the server in DURAFS_SERVER if that is set, and otherwise for the
 * local daemon, which it starts when it needs to.
 */
export function connect(options: ConnectOptions = {}): Client {
  return new Client(new Transport(chooseEndpoints(options, process.env), options.retryFor));
}

export class Client {
  readonly tokens: Tokens;
  readonly #api: RootApi;

  /** Use `connect`. */
  constructor(transport: Transport) {
    this.#api = new Api(transport, "/v1");
    this.tokens = new Tokens(this.#api);
  }

  /** Gives the tree `NAME`, `NAME:BRANCH` or `NAME@SNAPSHOT`, without a request. The first write makes a missing workspace. */
  workspace(name: string): Tree {
    return new Tree(this.#api.transport, name);
  }

  /** Makes a workspace, whole or not at all. It fails with EEXIST if the name is taken. */
  async create(name: string, { from, tar, labels, quota, ttl, idempotencyKey = randomUUID(), replicated, signal }: CreateOptions = {}): Promise<Tree> {
    const tree = this.workspace(name);
    const query = { from: from?.toString(), label: pairs(labels), quota, ttl, replicated };
    const headers = { "idempotency-key": idempotencyKey, ...(tar !== undefined && { "content-type": "application/x-tar" }) };
    const send = (body?: Body): Promise<unknown> => treeApi(this.#api.transport, name).json("POST /create", { query, headers, body, repeatable: true, signal });
    await (tar === undefined ? send() : withBody(tar, send));
    return tree;
  }

  /** Lists the workspaces, or those that have all of some labels. */
  async list({ labels, signal }: Abortable & { labels?: Labels } = {}): Promise<Schema<"Summary">[]> {
    return this.#api.json("GET /workspaces", { query: { label: pairs(labels) }, signal });
  }

  /** Moves a workspace to the trash, or with `purge` deletes it for good. */
  async delete(name: string, { purge, signal }: Abortable & { purge?: boolean } = {}): Promise<void> {
    await this.#api.json("DELETE /workspaces/{ws}", { id: this.workspace(name).name, query: { purge }, signal });
  }

  /** Brings the last deleted workspace of a name back from the trash. */
  async undelete(name: string, { as, replicated, signal }: HistoryOptions & { as?: string } = {}): Promise<Tree> {
    return this.workspace((await this.#api.json("POST /trash/{ws}/undelete", { id: name, query: { as, replicated }, signal })).name);
  }

  /** Sets some of a workspace's labels, and removes those that are null. */
  label(name: string, labels: Readonly<Record<string, string | null>>, { signal }: Abortable = {}): Promise<Schema<"Properties">> {
    return this.#api.json("PATCH /workspaces/{ws}/labels", { id: name, json: labels, signal });
  }

  /** The backends that `exec` may use. */
  backends({ signal }: Abortable = {}): Promise<Schema<"Backend">[]> {
    return this.#api.json("GET /backends", { signal });
  }

  /** What the client's token may do. */
  whoami({ signal }: Abortable = {}): Promise<Schema<"Identity">> {
    return this.#api.json("GET /whoami", { signal });
  }

  status({ signal }: Abortable = {}): Promise<Schema<"Status">> {
    return this.#api.json("GET /status", { signal });
  }

  /** Tells what happens to workspaces, from the loop's first turn on. The first event is `ready`, and `reset` says that some were missed. */
  events(options: EventOptions = {}): AsyncGenerator<WorkspaceEvent, undefined> {
    return events(this.#api, options);
  }

  /** Drops the client's connections. Idle ones keep no process from exiting, so this is seldom needed. */
  close(): void {
    this.#api.transport.close();
  }
}

/** Over the socket these need no right, and on a server the scope `admin`. */
export class Tokens {
  readonly #api: RootApi;

  constructor(api: RootApi) {
    this.#api = api;
  }

  /** Only this answer has the token's secret. */
  async create({ expiresIn, folder, signal, ...rights }: TokenOptions): Promise<Schema<"Token"> & { secret: string }> {
    const json = { ...rights, expires_in: expiresIn, folder: folder === undefined ? undefined : toWire(folder) };
    return (await this.#api.json("POST /tokens", { json, signal })) as Schema<"Token"> & { secret: string };
  }

  list({ signal }: Abortable = {}): Promise<Schema<"Token">[]> {
    return this.#api.json("GET /tokens", { signal });
  }

  /** Revokes a token, and all that descend from it. */
  async revoke(id: string, { signal }: Abortable = {}): Promise<void> {
    await this.#api.json("DELETE /tokens/{token}", { id, signal });
  }
}

function pairs(labels: Labels = {}): string[] {
  return Object.entries(labels).map(([key, value]) => {
    if (key.includes("=")) throw badArgument(`a label's key cannot hold "=", as ${key} does`);
    return `${key}=${value}`;
  });
}
