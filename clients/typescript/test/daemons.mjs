// Real daemons for the tests, each with a home of its own. `durafs` must be on PATH, or named in DURAFS_BIN.
import { execFile, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { connect } from "durafs";

export const bin = process.env.DURAFS_BIN || "durafs";
export const execute = promisify(execFile);

const cleanups = [];
after(async () => {
  for (const cleanup of cleanups.reverse()) await cleanup();
});

/** Has something done when the file's tests have ended. The last comes first. */
export function atEnd(cleanup) {
  cleanups.push(cleanup);
}

export function temporaryFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "durafs-")));
  atEnd(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

/** Gives a home whose daemon starts with the first call, with a client and a way to run commands. */
export function localDaemon() {
  const home = temporaryFolder();
  const env = { ...process.env, DURAFS_HOME: home, DURAFS_SERVER: undefined };
  const command = async (...args) => (await execute(bin, args, { env })).stdout;
  atEnd(() => command("stop", "--force"));
  return { home, env, command, client: connect({ home }) };
}

/** Runs `durafs serve` on a free port of the loopback address, and makes a token that may do everything. */
export async function server({ args = [], env: more } = {}) {
  const local = localDaemon();
  const child = spawn(bin, ["serve", "--listen", "127.0.0.1:0", ...args], { env: { ...local.env, DURAFS_TOKEN: randomUUID(), ...more }, stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(child, "exit");
  let log = "";
  child.stderr.on("data", (chunk) => (log += chunk));
  const [address] = await eventually(() => {
    if (child.exitCode !== null) throw new Error(`the daemon has exited: ${log}`);
    return /127\.0\.0\.1:[1-9]\d*/.exec(log);
  });
  const kill = (signal = "SIGKILL") => child.kill(signal) && exited;
  atEnd(kill);
  const scopes = ["read", "write", "exec", "history", "admin"];
  const { secret: token } = await local.client.tokens.create({ workspaces: ["*"], scopes, backends: ["shell", "js"] });
  const url = `${args.includes("--tls-cert") ? "https" : "http"}://${address}`;
  return { ...local, url, token, kill, local: local.client, client: connect({ server: url, token, patience: 600_000 }) };
}

/** Waits until a check gives something. The test's own time limit is the only one. */
export async function eventually(check) {
  for (;;) {
    const result = await check();
    if (result) return result;
    await sleep(10);
  }
}

export async function all(items) {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}
