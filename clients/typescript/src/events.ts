import type { Abortable, RootApi, Schema } from "./api.js";
import { unreachable } from "./errors.js";
import { linesOf } from "./exchange.js";
import { parse } from "./text.js";

/** A quiet stream gives a sign of life every 15 seconds. */
const MAX_SILENCE = 60_000;

export type WorkspaceEvent = Schema<"Event">;

export interface EventOptions extends Abortable {
  /** Names, and prefixes with `*` after them. The default is all. */
  workspaces?: readonly string[];
  /** The id of the event after which to go on. The default is now. */
  after?: string;
  /** With false, the stream ends after what has happened so far. */
  follow?: boolean;
}

/** Once it has begun, it waits for a daemon that has gone for as long as it takes, and starts none. */
export async function* events(api: RootApi, { workspaces, after, follow = true, signal }: EventOptions): AsyncGenerator<WorkspaceEvent, undefined> {
  const resumption = api.transport.resumption(signal, follow ? Infinity : undefined);
  for (let begun = false; ; ) {
    try {
      const query = { workspace: workspaces?.slice(), last_event_id: after, follow };
      const answer = await api.open("GET /events", { query, signal, passive: begun && follow, maxSilence: MAX_SILENCE });
      for await (const { id, data } of messagesOf(linesOf(answer, signal))) {
        after = id ?? after;
        resumption.progress();
        if (data === undefined) continue;
        const event = parse(data) as WorkspaceEvent;
        // A resumption that has missed nothing is no news.
        if (!(begun && event.type === "ready")) yield event;
        begun = true;
      }
      if (!follow) return;
      throw unreachable("the daemon has ended the stream");
    } catch (error) {
      if (!begun) throw error;
      await resumption.after(error);
    }
  }
}

interface Message {
  id?: string;
  data?: string;
}

/** Reads server-sent events as the daemon writes them, with one line of data at most. */
async function* messagesOf(lines: AsyncIterable<string>): AsyncGenerator<Message, undefined> {
  let message: Message = {};
  for await (const line of lines) {
    if (line.startsWith("id: ")) message.id = line.slice("id: ".length);
    if (line.startsWith("data: ")) message.data = line.slice("data: ".length);
    if (line !== "") continue;
    yield message;
    message = {};
  }
}
