import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { PassThrough } from "node:stream";
import { test } from "node:test";
import { all, eventually, localDaemon } from "./daemons.mjs";

const { client } = localDaemon();
const tree = client.workspace("runs");
const shell = (source, options) => tree.exec(source, { backend: "shell", ...options });
const ENDLESS = "echo began; sleep 600";
const LONG = randomBytes(1 << 20).toString("hex");
await tree.writeFile("long", LONG);
const textOf = async (output) => Buffer.concat((await all(output)).map(({ data }) => data)).toString();

test("a run gives its status and its output, byte for byte", async () => {
  await tree.mkdir("d");
  const run = shell('echo "$WHO $PWD"; echo bad >&2; cat; exit 3', { cwd: "d", env: { WHO: "a=b", UNSET: undefined }, stdin: Buffer.of(0xff) });
  const { exit, state, stdout, stderr, output, truncated } = await run;
  assert.deepEqual([exit, state, stdout, stderr, truncated], [3, "exited", "a=b /workspace/d\n\ufffd", "bad\n", false]);
  assert.equal(output.replace("bad\n", ""), stdout);
  assert.equal((await all(run)).findLast(({ stream }) => stream === "stdout").data.at(-1), 0xff);
  assert.equal((await tree.attach((await run.started).id)).output, output);
  assert.equal((await shell(["printf", "%s|", "it's", "$HOME *", ""])).stdout, "it's|$HOME *||");
});

test("output comes while the run waits for input", async () => {
  const stdin = new PassThrough();
  const run = shell('while read line; do echo "<$line>"; done', { stdin });
  stdin.write("one\n");
  for await (const { data } of run) if (data.includes("e")) stdin.end("two\n");
  assert.equal((await run).stdout, "<one>\n<two>\n");
});

test("input may be large, endless or failing", async () => {
  const stdin = randomBytes(600_000);
  assert.equal((await shell("md5sum", { stdin })).stdout.split(" ")[0], createHash("md5").update(stdin).digest("hex"));
  assert.equal((await shell("true", { stdin: new PassThrough() })).exit, 0);
  const failure = new Error("no more input");
  async function* failing() {
    yield "some";
    throw failure;
  }
  await assert.rejects(shell("cat; sleep 600", { stdin: failing() }).then(), failure);
});

test("a stream of input is let go when its run ends", async () => {
  const stdin = new PassThrough();
  await shell("true", { stdin });
  await eventually(() => stdin.destroyed);
});

test("long output that a loop has taken is not kept", async () => {
  const run = shell("cat long");
  assert.ok((await textOf(run)) === LONG);
  const { stdout, truncated } = await run;
  assert.ok(truncated && LONG.endsWith(stdout));
  assert.ok(stdout.length > 0.9 * (1 << 20) && stdout.length <= 1 << 20, `${stdout.length} characters were kept`);
  await assert.rejects(all(run), { code: "ESTALE", message: /attach/ });
  assert.ok((await tree.attach((await run.started).id)).stdout === LONG);
});

test("a loop that stands still holds back the output, but not the result or an abort", async () => {
  const hasEnded = ({ id }) => eventually(async () => (await tree.runs()).find((record) => record.id === id).state !== "running");
  const run = shell("cat long");
  const loop = run[Symbol.asyncIterator]();
  const rest = LONG.slice((await loop.next()).value.data.length);
  await hasEnded(await run.started);
  assert.ok((await run).stdout.endsWith(rest));
  assert.ok((await textOf(loop)) === rest);

  const aborting = new AbortController();
  const endless = shell("cat long; sleep 600", { signal: aborting.signal });
  const stalled = endless[Symbol.asyncIterator]();
  await stalled.next();
  aborting.abort();
  await hasEnded(await endless.started);
  await assert.rejects(all(stalled), { name: "AbortError" });
});

test("an abort kills the run, even before its id is known", async () => {
  for (const early of [true, false]) {
    const aborting = new AbortController();
    const run = shell(ENDLESS, { signal: aborting.signal });
    if (!early) await run.started;
    aborting.abort("enough");
    await assert.rejects(all(run), { name: "AbortError", cause: "enough" });
    const { id } = await run.started;
    assert.equal((await tree.runs()).find((record) => record.id === id).state, "cancelled");
  }
  await assert.rejects(shell("touch never", { signal: AbortSignal.abort() }).then(), { name: "AbortError" });
  await assert.rejects(tree.access("never"), { code: "ENOENT" });
});

test("a run that is killed, times out or is refused says so", async () => {
  const run = shell(ENDLESS);
  await run.kill();
  assert.equal((await run).state, "cancelled");
  assert.equal((await shell(ENDLESS, { timeout: 1 })).state, "timed_out");
  await assert.rejects(shell("true", { backend: "absent" }).started, /absent/);
  assert.equal((await shell("touch dropped; false", { atomic: true })).exit, 1);
  await assert.rejects(tree.access("dropped"), { code: "ENOENT" });
});

test("a run whose daemon is killed ends as failed, and is not run again", async () => {
  const run = shell(`echo once >> count; ${ENDLESS}`, { idempotencyKey: "key" });
  await run[Symbol.asyncIterator]().next();
  await tree.writeFile("durable", "yes");
  process.kill((await client.status()).pid, "SIGKILL");
  assert.equal((await run).state, "failed");
  assert.equal((await shell(`echo once >> count; ${ENDLESS}`, { idempotencyKey: "key" })).state, "failed");
  assert.deepEqual([await tree.readFile("count", "utf8"), await tree.readFile("durable", "utf8")], ["once\n", "yes"]);
});

test("the tools are the MCP server's, narrowed by their options", async () => {
  const named = async (options) => Object.fromEntries((await tree.tools(options)).map((tool) => [tool.name, tool]));
  const { write, read, exec } = await named();
  assert.deepEqual([exec.inputSchema.properties.backend.enum, read.annotations.readOnlyHint], [["shell", "js"], true]);
  assert.equal((await write.call({ path: "note", content: "é\u2028\n" })).isError, false);
  assert.match((await read.call({ path: "note" })).text, /é\u2028/);
  for (const args of [{ path: "none" }, { path: 7 }, undefined]) assert.ok((await read.call(args)).isError);
  assert.equal((await named({ backends: [] })).exec, undefined);
  assert.equal((await named({ readOnly: true })).write, undefined);
  await assert.rejects(tree.tools({ backends: ["absent"] }), { code: "EINVAL" });

  const aborting = new AbortController();
  const call = exec.call({ source: "sleep 601" }, { signal: aborting.signal });
  const record = async () => (await tree.runs()).find(({ source }) => source === "sleep 601");
  await eventually(record);
  aborting.abort();
  await assert.rejects(call, { name: "AbortError" });
  await eventually(async () => (await record()).state === "cancelled");
});
