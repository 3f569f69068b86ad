// The tools of the daemon's MCP server, reached by JSON-RPC over its HTTP route, which keeps no session.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Abortable, TreeApi } from "./api.js";
import { aborted, DurafsError, inDoubt, isPassing, unreachable } from "./errors.js";
import { collect } from "./exchange.js";
import type { Request } from "./transport.js";

const PROTOCOL_VERSION = "2025-06-18";
const CANCEL_INTERVAL = 100;

export interface ToolOptions extends Abortable {
  /**
   * What `exec` may run on, its default first. With an empty array there is no `exec`. The default is `shell` and
   * `js` on the local daemon, and the token's backends on a server.
   */
  backends?: readonly string[];
  /** Leaves out every tool that writes. */
  readOnly?: boolean;
  /** What a native backend runs a command with, unless the call names another. The default is sh. */
  shell?: "sh" | "bash";
}

export type ToolContent = { type: "text"; text: string } | { type: "image"; /** In base64. */ data: string; mimeType: string };

export interface ToolResult {
  content: ToolContent[];
  /** All the text of `content`. */
  text: string;
  /** The tool has failed in a way that the model should read about, as for a missing file or an exit status other than 0. */
  isError: boolean;
}

export interface Tool {
  name: string;
  title?: string;
  description: string;
  /** A JSON Schema. */
  inputSchema: { type: "object"; properties?: Record<string, object>; required?: string[]; [keyword: string]: unknown };
  annotations: { title?: string; readOnlyHint?: boolean; destructiveHint?: boolean; idempotentHint?: boolean; openWorldHint?: boolean };
  /** It rejects only if the tool could not be reached, or for an abort, which also kills a run. */
  call: (args?: unknown, options?: Abortable) => Promise<ToolResult>;
}

interface Reply {
  id?: unknown;
  result?: unknown;
  error?: { message: string };
}

interface Sending extends Pick<Request, "signal" | "giveUp" | "repeatable" | "passive"> {
  session?: string;
}

export class ToolServer {
  readonly #api: TreeApi;
  readonly #options: ToolOptions;

  constructor(api: TreeApi, options: ToolOptions) {
    this.#api = api;
    this.#options = options;
  }

  async list(): Promise<Tool[]> {
    const reply = await this.#send({ id: 1, method: "tools/list" }, { repeatable: true, signal: this.#options.signal });
    if (reply?.result === undefined) throw new DurafsError("EIO", `cannot list the tools: ${reply?.error?.message ?? "there was no reply"}`);
    const { tools } = reply.result as { tools: Omit<Tool, "call">[] };
    if (!tools.every((tool) => keepsTo(this.#options, tool))) {
      throw new DurafsError("ENOTSUP", "this server is too old for the options backends and readOnly: update it, or use a token that has only those rights");
    }
    return tools.map((tool) => ({ ...tool, call: (args, options) => this.#call(tool, args ?? {}, options?.signal) }));
  }

  async #call({ name, annotations }: Omit<Tool, "call">, args: unknown, signal?: AbortSignal): Promise<ToolResult> {
    if (signal?.aborted) throw aborted(signal);
    const session = randomUUID();
    const over = new AbortController();
    const cancel = (): void => void this.#cancel(session, over.signal).catch(() => undefined);
    signal?.addEventListener("abort", cancel);
    try {
      const message = { id: 1, method: "tools/call", params: { name, arguments: args } };
      const reply = await this.#send(message, { session, repeatable: annotations.readOnlyHint === true && name !== "exec", giveUp: signal });
      if (signal?.aborted) throw aborted(signal);
      return resultOf(reply);
    } finally {
      signal?.removeEventListener("abort", cancel);
      over.abort();
    }
  }

  /** The notice may overtake its call, and is then ignored. So it goes again until the call has ended. */
  async #cancel(session: string, over: AbortSignal): Promise<never> {
    for (;;) {
      await this.#send({ method: "notifications/cancelled", params: { requestId: 1 } }, { session, repeatable: true, passive: true });
      await sleep(CANCEL_INTERVAL, undefined, { signal: over });
    }
  }

  async #send(message: object, { session, ...call }: Sending): Promise<Reply | undefined> {
    const { backends, readOnly, shell } = this.#options;
    const answer = await this.#api.open("POST /mcp", {
      ...call,
      query: { backend: backends?.length === 0 ? [""] : backends?.slice(), read_only: readOnly, shell },
      headers: { accept: "application/json, text/event-stream", "mcp-protocol-version": PROTOCOL_VERSION, ...(session && { "mcp-session-id": session }) },
      json: { jsonrpc: "2.0", ...message },
    });
    const body = await collect(answer, call.signal).catch((error: unknown) => {
      throw isPassing(error) && !call.repeatable ? inDoubt(error) : error;
    });
    const lines = body.toString().split("\n");
    const messages = lines.filter((line) => line.startsWith("data: {")).map((line) => JSON.parse(line.slice("data: ".length)) as Reply);
    return messages.find(({ id }) => id !== undefined);
  }
}

/** The first release ignores these options, and would give an agent all that the token allows. */
function keepsTo({ backends, readOnly }: ToolOptions, { name, annotations, inputSchema }: Omit<Tool, "call">): boolean {
  if (readOnly && !annotations.readOnlyHint) return false;
  if (!backends || name !== "exec") return true;
  const backend: { enum?: string[] } | undefined = inputSchema.properties?.backend;
  return backend?.enum?.every((id) => backends.includes(id)) ?? false;
}

function resultOf(reply?: Reply): ToolResult {
  if (!reply) throw unreachable("the tool gave no result, and may have acted");
  // Arguments that do not fit the schema are the model's to mend.
  const outcome = reply.error ? { content: [{ type: "text", text: reply.error.message }], isError: true } : reply.result;
  const { content, isError = false } = outcome as { content: ToolContent[]; isError?: boolean };
  return { content, isError, text: content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n") };
}
