// What the adapters' tests share: one daemon for each file, and the guide's examples.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { bin, eventually, localDaemon } from "../daemons.mjs";

export const daemon = localDaemon();

/** One transparent pixel. */
export const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==";

let made = 0;

/** Makes a workspace with these files. */
export async function newTree(files = {}) {
  const name = `w${++made}`;
  await daemon.client.create(name);
  const tree = daemon.client.workspace(name);
  for (const [path, content] of Object.entries(files)) await tree.writeFile(path, content, { parents: true });
  return tree;
}

/** Asks `durafs mcp` for its tools, over standard input and output. */
export async function toolsOverStdio(...args) {
  const child = spawn(bin, ["mcp", ...args], { env: daemon.env, stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  send({ id: 1, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } } });
  for await (const line of createInterface({ input: child.stdout })) {
    const { id, result } = JSON.parse(line);
    if (id === 1) {
      send({ method: "notifications/initialized" });
      send({ id: 2, method: "tools/list" });
    } else if (id === 2) {
      child.stdin.end();
      await exited;
      return result.tools;
    }
  }
  assert.fail("durafs mcp has listed no tools");
}

/** A command that ends only if it is killed. */
export const ENDLESS = "touch begun; sleep 500";

/** Aborts an agent once it is running ENDLESS, and sees that the run is cancelled. */
export async function checkAbort(tree, startAgent) {
  const controller = new AbortController();
  let ended = false;
  const outcome = startAgent(controller.signal).catch((error) => error).finally(() => (ended = true));
  await eventually(async () => ended || (await tree.readdir("/")).includes("begun"));
  controller.abort();
  assert.match(String(await outcome), /abort/i);
  const { state } = await eventually(async () => (await tree.runs()).find((run) => run.state !== "running"));
  assert.equal(state, "cancelled");
}

/** Runs the examples under a heading of the guide as one module, with `model` defined, and returns what they log. */
export async function runGuide(heading, model) {
  const guide = readFileSync(new URL("../../../../docs/guides/frameworks.md", import.meta.url), "utf8");
  const section = guide.split(/^## /m).find((text) => text.startsWith(`${heading}\n`));
  const examples = [...section.matchAll(/^```js\n(.*?)^```/gms)].map(([, code]) => code).join("\n");
  const resolved = examples.replace(/ from "(.+)";/g, (_, name) => ` from "${import.meta.resolve(name)}";`);
  const logged = [];
  globalThis.forTheGuide = { model, console: { log: (value) => logged.push(value) } };
  process.env.DURAFS_HOME = daemon.home;
  delete process.env.DURAFS_SERVER;
  await import(`data:text/javascript,${encodeURIComponent(`const { model, console } = globalThis.forTheGuide;\n${resolved}`)}`);
  return logged;
}
