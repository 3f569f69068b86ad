// What the client does when the way to a daemon fails.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import { connect } from "durafs";
import { all, eventually, server } from "./daemons.mjs";
import { closedPort, cutAfter, ignore, loseAnswer, pass, proxy, refuse, swallowing } from "./proxy.mjs";

const daemon = await server();
const direct = await daemon.local.create("w");
const later = (status, code) => refuse(status, { "retry-after": "0" }, code);

/** Gives a client whose URLs are proxies, each with its faults. */
async function through(faultsOfEach, options) {
  const ways = await Promise.all(faultsOfEach.map(async (faults) => Object.assign(await proxy(daemon.url), { faults })));
  const client = connect({ server: ways.map(({ url }) => url), token: daemon.token, retryFor: Infinity, patience: 600_000, ...options });
  return { client, tree: client.workspace("w"), ways, seen: ways[0].seen };
}

test("a refusal with Retry-After is waited out", async () => {
  const { tree, seen } = await through([[refuse(429, { "retry-after": "1" }), refuse(503, { "retry-after": new Date(0).toUTCString() })]]);
  const start = performance.now();
  await tree.appendFile("waited", "once");
  assert.ok(performance.now() - start > 1000);
  assert.deepEqual([seen.length, await direct.readFile("waited", "utf8")], [3, "once"]);
});

test("a small read or write is one request, also in a folder", async () => {
  const { tree, seen } = await through([[]]);
  await direct.mkdir("folder");
  await tree.writeFile("folder/f", "1");
  await tree.appendFile("folder/f", "2");
  assert.equal(await tree.readFile("folder/f", "utf8"), "12");
  assert.deepEqual(seen.map(({ method }) => method), ["PUT", "POST", "GET"]);
});

test("the wait has its limits", async () => {
  const forAnHour = refuse(503, { "retry-after": "3600" }, "stopping");
  await assert.rejects((await through([[forAnHour]], { retryFor: undefined })).tree.stat("."), { code: "EAGAIN", status: 503 });
  await assert.rejects((await through([[later(429, "EEXEC_BUSY")]])).tree.exec("true").then(), { code: "EAGAIN", reason: "EEXEC_BUSY" });

  const { tree, seen } = await through([[forAnHour]]);
  const aborting = new AbortController();
  const call = tree.stat(".", { signal: aborting.signal });
  await eventually(() => seen.length > 0);
  aborting.abort();
  await assert.rejects(call, { name: "AbortError" });
});

test("a stream is sent again only if all of it can be", async (t) => {
  // The client sends a held body unasked after some seconds, which a slow proxy must not bring about here.
  t.mock.method(globalThis, "setTimeout", () => undefined);
  const chunks = Array.from({ length: 8 }, () => randomBytes(100_000));
  const upload = async (fault, content) => (await through([[fault]])).tree.writeFile("again", content.values());
  await upload(later(503), chunks);
  assert.ok(Buffer.concat(chunks).equals(await direct.readFile("again")));
  await upload(swallowing(later(503)), ["sm", "all"]);
  await assert.rejects(upload(swallowing(later(503)), chunks), { status: 503 });
  assert.equal(await direct.readFile("again", "utf8"), "small");
});

test("a change whose answer is lost is not repeated, unless it has a key", async () => {
  for (const fault of [loseAnswer, cutAfter(1)]) {
    await assert.rejects((await through([[fault], []])).tree.appendFile("doubt", "x"), { reason: "unreachable", message: /may have been made/ });
    assert.equal((await (await through([[fault]])).tree.exec("echo ran >> doubt; echo done", { backend: "shell" })).stdout, "done\n");
    await (await through([[fault]])).client.create("made");
    await daemon.local.delete("made", { purge: true });
    assert.ok((await (await through([[fault]])).tree.stat("doubt")).isFile());
  }
  assert.equal(await direct.readFile("doubt", "utf8"), "xran\nxran\n");
  assert.ok((await (await through([[refuse(502)], []])).tree.stat(".")).isDirectory());
  await assert.rejects((await through([[refuse(502)], []])).tree.mkdir("doubtful"), { status: 502, message: /may have been made/ });
});

test("a tool whose answer breaks off says that it may have acted", async () => {
  const { tree, seen } = await through([[pass, cutAfter(1)]]);
  const write = (await tree.tools()).find(({ name }) => name === "write");
  await assert.rejects(write.call({ path: "by-tool", content: "x" }), { reason: "unreachable", message: /may have been made/ });
  assert.equal(seen.length, 2);
});

test("a server that is not durafs is named as the fault", async () => {
  await assert.rejects((await through([[refuse(200)]])).tree.stat("."), { code: "EIO", message: /check the URL/ });
});

test("a redirect is not followed", async () => {
  const elsewhere = await proxy(daemon.url);
  const { tree } = await through([[refuse(307, { location: `${elsewhere.url}/v1/workspaces/w/stat?path=.` })]]);
  await assert.rejects(tree.stat("."), { status: 307, message: /redirect/ });
  assert.deepEqual(elsewhere.seen, []);
});

test("a download resumes, and never joins two versions", async () => {
  const content = randomBytes(200_000);
  await direct.writeFile("large", content);
  const resumed = await through([[cutAfter(70_000), loseAnswer, cutAfter(1)]]);
  assert.ok(content.subarray(10, 190_001).equals(await buffer(resumed.tree.createReadStream("large", { start: 10, end: 190_000 }))));
  assert.ok(content.equals(await (await through([[cutAfter(9), cutAfter(9)]])).tree.readFile("large")));

  const changed = await through([[cutAfter(9, () => direct.writeFile("large", randomBytes(200_000)))]]);
  await assert.rejects(buffer(changed.tree.createReadStream("large")), { code: "ESTALE" });
  await assert.rejects(buffer((await through([[cutAfter(9)]], { retryFor: 0 })).tree.createReadStream("large")), { reason: "unreachable" });
});

test("a listing or an archive that breaks off is an error", async () => {
  for (const name of ["a", "b"]) await direct.writeFile(`listed/${name}`, "", { parents: true });
  const { tree } = await through([[cutAfter("}\n"), cutAfter(512)]]);
  await assert.rejects(tree.readdir("listed"), { reason: "unreachable", syscall: "scandir" });
  await assert.rejects(buffer(tree.export({ path: "listed" })), { reason: "unreachable" });
});

test("a run's output resumes, with nothing twice", async () => {
  const open = (gate) => () => direct.writeFile(gate, "");
  const { tree, seen } = await through([[cutAfter('"é1"}\n', open("first")), cutAfter('"é2', open("second")), cutAfter('{"type":"ended"')]]);
  const gate = (name) => `until [ -e ${name} ]; do sleep 0.01; done`;
  const run = tree.exec(`printf é1; ${gate("first")}; printf é2; ${gate("second")}; printf é3`, { backend: "shell" });
  assert.equal(Buffer.concat((await all(run)).map(({ data }) => data)).toString(), "é1é2é3");
  assert.deepEqual([(await run).exit, (await run).truncated, seen.map(({ method }) => method)], [0, false, ["POST", "GET", "GET", "GET"]]);
});

test("a loop over a run's output fails where some of that is missing", async () => {
  const skip = (request, ...rest) => pass(Object.assign(request, { url: request.url.replace(/offset=\d+/, "offset=4") }), ...rest);
  const { tree } = await through([[cutAfter('"one"}\n', () => direct.writeFile("gap", "")), skip]]);
  const run = tree.exec("printf one; until [ -e gap ]; do sleep 0.01; done; printf two", { backend: "shell" });
  await assert.rejects(all(run), { code: "ESTALE", message: /missing/ });
  assert.equal((await run).truncated, true);
});

test("events resume, with none lost and none twice", async () => {
  const { client, seen } = await through([[cutAfter('"e-2'), refuse(503), cutAfter('"e-3'), pass]]);
  const events = [];
  for await (const event of client.events({ workspaces: ["e-*"] })) {
    if (event.type === "ready") for (const n of [1, 2, 3]) await daemon.local.create(`e-${n}`);
    if (["ready", "reset", "workspace_created"].includes(event.type)) events.push(event);
    if (event.workspace === "e-3") break;
  }
  assert.deepEqual(events.map(({ type, workspace }) => workspace ?? type), ["ready", "e-1", "e-2", "e-3"]);
  assert.equal(seen.length, 4);
  const polled = await all(client.events({ workspaces: ["e-*"], after: events[2].id, follow: false }));
  assert.deepEqual(polled.filter(({ type }) => type === "workspace_created").map(({ workspace }) => workspace), ["e-3"]);
});

test("a client moves to the next URL, and stays there", async () => {
  const { tree, ways } = await through([[pass, later(503, "stopping")], [pass, pass, later(429, "rate_limited")]]);
  for (const line of ["1", "2", "3", "4"]) await tree.appendFile("moved", [line]);
  assert.equal(await direct.readFile("moved", "utf8"), "1234");
  assert.deepEqual(ways.map(({ seen }) => seen.length), [2, 4]);

  const server = [await closedPort(), daemon.url];
  await connect({ server, token: daemon.token, patience: 600_000 }).workspace("w").appendFile("moved", "5");
  assert.equal(await direct.readFile("moved", "utf8"), "12345");
});

test("many calls at once wait their turn, and can be aborted meanwhile", async () => {
  const held = [];
  const { tree, seen } = await through([Array(32).fill((...exchange) => held.push(exchange))]);
  const calls = Array.from({ length: 100 }, () => tree.stat("."));
  const aborting = new AbortController();
  const last = tree.stat(".", { signal: aborting.signal });
  await eventually(() => held.length === 32);
  await tree.appendFile("streamed", ["x"]);
  aborting.abort();
  await assert.rejects(last, { name: "AbortError" });
  assert.equal(seen.filter(({ url }) => url.pathname.endsWith("/stat")).length, 32);
  for (const exchange of held) pass(...exchange);
  assert.ok((await Promise.all(calls)).every((stats) => stats.isDirectory()));
});

test("a write stream takes nothing more while the server does not", async () => {
  const held = [];
  const { tree } = await through([[(...exchange) => held.push(exchange)]]);
  const stream = tree.createWriteStream("held");
  // It is more than the connection's buffers hold.
  assert.equal(stream.write(Buffer.alloc(32 << 20)), false);
  await eventually(() => held.length === 1);
  held[0][1].writeContinue();
  await eventually(() => held[0][0].readableLength > 0);
  assert.deepEqual([stream.writableNeedDrain, stream.bytesWritten], [true, 0]);
  stream.destroy();
});

test("a server that has gone silent is given up", async () => {
  const { tree } = await through([Array(100).fill(ignore)], { patience: 50 });
  await assert.rejects(tree.mkdir("silent"), { code: "ETIMEDOUT" });
});
