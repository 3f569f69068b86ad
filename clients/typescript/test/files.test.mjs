import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createReadStream } from "node:fs";
import fs from "node:fs/promises";
import http from "node:http";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { finished, pipeline } from "node:stream/promises";
import { test } from "node:test";
import { Dirent, DurafsError, Stats, toBytes } from "durafs";
import { all, execute, localDaemon, temporaryFolder } from "./daemons.mjs";

const { client } = localDaemon();
let trees = 0;

async function treeWith(files = {}) {
  const tree = await client.create(`w${++trees}`);
  for (const [path, content] of Object.entries(files)) await tree.writeFile(path, content, { parents: true });
  return tree;
}

test("a name that is not UTF-8 survives a listing, a search and a review", async () => {
  const tree = await (await treeWith()).fork("b");
  const names = [Buffer.from("caf\xe9", "latin1"), Buffer.of(0xf0, 0x9f, 0x92), Buffer.of(0xed, 0xb2, 0x80, 0x41), Buffer.from("💀 a+b%20&=?#\n")].sort(Buffer.compare);
  for (const name of names) await tree.writeFile(name, name);
  assert.deepEqual(await tree.readdir(".", "buffer"), names);
  const listed = await tree.readdir(".");
  assert.deepEqual(listed.map(toBytes), names);
  assert.deepEqual(await Promise.all(listed.map((name) => tree.readFile(name))), names);
  assert.deepEqual(await all(tree.glob("caf*")), ["caf\udce9"]);
  assert.deepEqual(await all(tree.grep("caf")), [{ path: "/caf\udce9", line: 1, text: "caf\udce9" }]);
  const { files } = await tree.apply({ paths: ["caf\udce9"] });
  assert.deepEqual(files, [{ status: "added", path: "/caf\udce9" }]);
});

test("a user's own JSON is not taken for encoded text", async () => {
  await client.create("labelled", { labels: { base64: "aGk=" } });
  assert.deepEqual((await client.list({ labels: { base64: "aGk=" } }))[0].labels, { base64: "aGk=" });
  const { result } = await client.workspace("labelled").exec("export default (input) => input", { backend: "js", input: { base64: "aGk=" } });
  assert.deepEqual(result, { base64: "aGk=" });
});

test("Stats and Dirent have Node's fields", async () => {
  const tree = await treeWith({ "d/e/f": "abc" });
  await tree.symlink("../d", "d/up");
  await tree.utimes("d/e/f", new Date(-1500), 1.0005);
  const stats = await tree.stat("d/up/up/e/f");
  assert.ok(stats instanceof Stats);
  assert.deepEqual([stats.size, stats.mode, stats.atime, stats.mtimeMs], [3, 0o100644, new Date(-1500), 1000.5]);
  assert.equal(await tree.realpath("d/up/../d/up/e/f"), "/d/e/f");
  for (const top of ["d", "/d/", "./d//"]) assert.deepEqual(await tree.readdir(top, { recursive: true }), ["e", "e/f", "up"]);
  assert.deepEqual(await tree.readdir("/", { recursive: true }), ["d", "d/e", "d/e/f", "d/up"]);
  const entries = await tree.readdir("d", { recursive: true, withFileTypes: true });
  assert.ok(entries[0] instanceof Dirent);
  assert.deepEqual(entries.map(({ parentPath, name }) => [parentPath, name]), [["d", "e"], ["d/e", "f"], ["d", "up"]]);
  assert.deepEqual(entries[1].stats, stats);
});

test("glob matches as bash does", async () => {
  const paths = ["a.ts", "b.js", ".c.ts", "src/d.ts", "src/e1.tsx", "src/[id]/f.ts", "src/.git/g.ts", "lib/src/h.ts"];
  const [tree, folder] = [await treeWith(Object.fromEntries(paths.map((path) => [path, ""]))), temporaryFolder()];
  await execute("tar", ["-xf", await saved(tree.export()), "-C", folder]);
  for (const pattern of ["*", "*.ts", ".*.ts", "**/*.ts", "src/*", "*/*.{ts,tsx}", "src/?[0-9].*", "src/[!d]*", "**/src/*.ts", "src/\\[id\\]/*", "src/.git/*", "{a,{b,z}}.*", "no/*", "a.ts/*"]) {
    const { stdout } = await execute("bash", ["-O", "globstar", "-O", "nullglob", "-c", `printf '%s\\n' ${pattern}`], { cwd: folder });
    assert.deepEqual((await all(tree.glob(pattern))).sort(), stdout.split("\n").filter(Boolean).sort(), pattern);
  }
  assert.deepEqual(await all(tree.glob(["**/*.ts", "d.ts"], { cwd: "src", exclude: ["*]"] })), ["d.ts"]);
  assert.deepEqual(await all(tree.glob("/*/")), ["/lib", "/src"]);
  assert.deepEqual((await all(tree.glob("src/d.*", { withFileTypes: true }))).map((entry) => [entry.name, entry.isFile()]), [["d.ts", true]]);
  await assert.rejects(all(tree.glob("{a,b}".repeat(40))), /at most 1024/);
  await assert.rejects(all(client.workspace("absent").glob("*")), { code: "ENOENT", missing: "workspace" });
});

async function saved(stream) {
  const file = join(temporaryFolder(), "saved");
  await fs.writeFile(file, stream);
  return file;
}

test("cp merges into a folder that exists, and keeps to its options", async () => {
  const tree = await treeWith({ "from/both": "new", "from/d/f": "f", "from/skipped": "", "to/both": "old", "to/d/own": "own" });
  await tree.symlink("both", "from/link");
  await tree.utimes("from/d/f", 5, 5);
  await tree.cp("from", "to", { recursive: true, force: false, preserveTimestamps: true, filter: async (path) => path !== "from/skipped" });
  assert.deepEqual(await tree.readdir("to", { recursive: true }), ["both", "d", "d/f", "d/own", "link"]);
  assert.deepEqual([await tree.readFile("to/link", "utf8"), (await tree.stat("to/d/f")).mtimeMs], ["old", 5000]);
  await assert.rejects(tree.cp("from", "to", { recursive: true, force: false, errorOnExist: true }), { code: "ERR_FS_CP_EEXIST" });
  await tree.cp("from", "to", { recursive: true, checkpoint: "copy" });
  assert.equal(await tree.readFile("to/both", "utf8"), "new");
  await tree.undo();
  assert.equal(await tree.readFile("to/both", "utf8"), "old");
  await tree.cp("from", "deep/er", { recursive: true, dereference: true });
  assert.ok((await tree.lstat("deep/er/link")).isFile());
});

test("a refused rename or copy leaves its target", async () => {
  const tree = await treeWith({ "d/f": "", file: "kept" });
  await tree.mkdir("d/empty");
  await tree.symlink("d", "link");
  await assert.rejects(tree.rename("d", "link/empty"), { code: "EINVAL" });
  await assert.rejects(tree.rename("d/f", "d/empty"), { code: "EISDIR" });
  await assert.rejects(tree.rename("file/", "link"), { code: "ENOTDIR" });
  await assert.rejects(tree.copyFile("d", "file"), { code: "EISDIR" });
  assert.deepEqual(await tree.readdir(".", { recursive: true }), ["d", "d/empty", "d/f", "file", "link"]);
  await tree.rename("link/f", "link");
  assert.ok((await tree.lstat("link")).isFile());
});

test("of many exclusive or conditional writes, one wins", async () => {
  const tree = await treeWith();
  const race = async (options) => {
    const outcomes = await Promise.allSettled([1, 2, 3, 4].map((n) => tree.writeFile("f", String(n), options)));
    return outcomes.map(({ reason }) => reason?.code ?? "won").sort();
  };
  assert.deepEqual(await race({ flag: "wx" }), ["EEXIST", "EEXIST", "EEXIST", "won"]);
  assert.deepEqual(await race({ ifMatch: (await tree.stat("f")).etag }), ["ESTALE", "ESTALE", "ESTALE", "won"]);
});

test("streams carry a file both ways, whole or in part", async () => {
  const [tree, content] = [await treeWith(), randomBytes(1 << 20)];
  const reused = Buffer.alloc(50_000);
  await tree.writeFile("f", (function* () {
    for (let at = 0; at < content.length; at += reused.length) yield reused.subarray(0, content.copy(reused, 0, at));
  })());
  const copy = tree.createWriteStream("copy", { mode: 0o700 });
  await pipeline(tree.createReadStream("f"), copy);
  assert.ok(content.equals(await tree.readFile("copy")));
  assert.deepEqual([copy.bytesWritten, (await tree.stat("copy")).mode], [content.length, 0o100700]);
  assert.equal(await text(tree.createReadStream("f", { start: 5, end: 7, encoding: "hex" })), content.toString("hex", 5, 8));
  await pipeline(["a", "b"], tree.createWriteStream("f", { flags: "a" }));
  assert.equal(await text(tree.createReadStream("f", { start: content.length })), "ab");
  await finished(tree.createWriteStream("f").end());
  assert.equal((await buffer(tree.createReadStream("f"))).length, 0);
  await assert.rejects(buffer(tree.createReadStream("f", { ifMatch: "" })), { code: "ESTALE" });
  await assert.rejects(buffer(tree.createReadStream("none")), { code: "ENOENT", path: "none" });
  await assert.rejects(pipeline(["a"], tree.createWriteStream("no/folder")), { code: "ENOENT", syscall: "open" });
});

test("a stream that is not read takes little of its file", async () => {
  const tree = await treeWith({ f: "" });
  await tree.truncate("f", 4 << 20);
  const stream = tree.createReadStream("f");
  await once(stream, "readable");
  await tree.readFile("f"); // meanwhile the whole file could have come
  assert.ok(stream.readableLength < 1 << 20);
  await tree.writeFile("f", "changed");
  assert.ok((await buffer(stream)).equals(Buffer.alloc(4 << 20)));
});

test("an upload that fails leaves the old content", async () => {
  const tree = await treeWith({ f: "old" });
  const failure = new Error("the source has failed");
  const aborting = new AbortController();
  async function* source(end) {
    yield* [randomBytes(300_000), "more"];
    await end();
  }
  await assert.rejects(tree.writeFile("f", source(() => Promise.reject(failure))), failure);
  await assert.rejects(tree.appendFile("f", source(() => aborting.abort()), { signal: aborting.signal }), { name: "AbortError", code: "ABORT_ERR" });
  await assert.rejects(tree.writeFile("f", createReadStream(join(temporaryFolder(), "none"))), { code: "ENOENT" });
  await assert.rejects(tree.writeFile("f", 7), TypeError);
  await assert.rejects(pipeline(source(() => Promise.reject(failure)), tree.createWriteStream("f")), failure);
  const destroyed = tree.createWriteStream("f");
  await new Promise((written) => destroyed.write("new", written));
  await once(destroyed.destroy(), "close");
  assert.equal(await tree.readFile("f", "utf8"), "old");
});

test("a write that fails lets its stream go, even while that is silent", async () => {
  const [tree, silent] = [await treeWith(), new PassThrough()];
  await assert.rejects(tree.writeFile(".", silent), { code: "EISDIR" });
  assert.ok(silent.destroyed);
});

test("a server that passes on an upload can still answer when that fails", async (t) => {
  const tree = await treeWith();
  const server = http.createServer((request, response) => tree.writeFile(".", request).catch(({ code }) => response.end(code)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const request = http.request({ host: "127.0.0.1", port: server.address().port, method: "PUT" });
  request.flushHeaders();
  const [answer] = await once(request, "response");
  assert.equal(await text(answer), "EISDIR");
  request.destroy();
});

test("many calls share one signal without a warning", async (t) => {
  const [tree, { signal }] = [await treeWith(), new AbortController()];
  const warn = t.mock.method(process, "emitWarning");
  await Promise.all(Array.from({ length: 100 }, () => tree.stat(".", { signal })));
  assert.equal(warn.mock.callCount(), 0);
});

test("a tree goes out as a tar file and comes in as one", async () => {
  const tree = await treeWith({ "d/f": "content", other: "" });
  const made = await client.create("from-tar", { tar: tree.export() });
  assert.deepEqual(await made.readdir(".", { recursive: true }), ["d", "d/f", "other"]);
  const { files, failed } = await made.import(tree.export({ path: "d" }), { delete: true });
  assert.deepEqual([files, failed, await made.readdir(".")], [1, 0, ["f"]]);
  await assert.rejects(made.import("no archive".repeat(100)), DurafsError);
  await assert.rejects(made.import(await buffer(tree.export()), { path: "", delete: true }), { code: "ENOENT" });
  await assert.rejects(buffer(tree.export({ path: "none" })), { code: "ENOENT" });
});

test("grep, find and edit take their options", async () => {
  const tree = await treeWith({ "a.go": "one\r\nTwo (2)\r\n", "b/c.ts": "two\n", ".gitignore": "b\n" });
  const paths = async (items) => (await all(items)).map(({ path }) => path);
  assert.deepEqual(await paths(tree.grep("two", { ignoreCase: true })), ["/a.go", "/b/c.ts"]);
  assert.deepEqual(await paths(tree.grep("two", { ignoreCase: true, types: ["ts"] })), ["/b/c.ts"]);
  assert.deepEqual((await all(tree.grep("(2", { fixed: true, before: 1 }))).map(({ line }) => line), [1, 2]);
  await assert.rejects(all(tree.grep("(")), { code: "EINVAL" });
  assert.deepEqual(await paths(tree.find({ type: "file", gitignore: true, glob: "*.{go,ts}" })), ["/a.go"]);
  assert.equal((await tree.edit("a.go", "Two", "three")).line, 2);
  assert.equal(await tree.readFile("a.go", "utf8"), "one\r\nthree (2)\r\n");
  await assert.rejects(tree.edit("a.go", "absent", ""), { code: "EINVAL", path: "a.go" });
});

test("a branch is reviewed, applied, undone and discarded", async () => {
  const main = await treeWith({ f: "1\n" });
  const branch = await main.fork("b");
  for (const [tree, path, content] of [[branch, "f", "2\n"], [branch, "g", "g\n"], [main, "f", "3\n"]]) await tree.writeFile(path, content);
  const page = await branch.review({ limit: 1, patches: true });
  assert.match(page.files[0].patch, /-1\n\+2/);
  assert.deepEqual((await branch.review({ limit: 1, cursor: page.next })).files.map(({ path }) => path), ["/g"]);
  assert.match(await text(branch.patch({ against: main })), /-3\n\+2/);
  assert.deepEqual([(await branch.reviewSummary()).conflicts, (await branch.apply()).applied], [1, false]);
  await assert.rejects(branch.apply({ paths: [] }), TypeError);

  await branch.writeFile("g", "later\n");
  await assert.rejects(branch.apply({ version: page.version, prefer: "from" }), { code: "ESTALE" });
  const [{ id }] = await branch.conflicts();
  assert.ok((await branch.apply({ into: main, choices: { [id]: "from" } })).applied);
  assert.deepEqual(await all(main.diff(branch)), []);
  await main.undo();
  assert.equal(await main.readFile("f", "utf8"), "3\n");
  await main.redo();
  assert.equal(await main.readFile("f", "utf8"), "2\n");
  assert.ok((await main.checkpoints()).some(({ cause }) => cause === "apply :b"));

  await branch.discard();
  assert.deepEqual(await main.branches(), []);
  await assert.rejects(branch.stat("f"), { code: "ENOENT", missing: "branch" });
  assert.ok((await branch.undo()).undeleted);
  for (const whole of [main, client.workspace(`${main}:main`)]) await assert.rejects(whole.discard(), /whole workspace/);
});

test("a snapshot is read-only, and can be restored", async () => {
  const tree = await treeWith({ f: "1", g: "1" });
  const snapshot = await tree.snapshot("s");
  await assert.rejects(snapshot.writeFile("f", ""), { code: "EACCES" });
  for (const path of ["f", "g"]) await tree.rm(path);
  await tree.restore("s", { paths: ["g"] });
  assert.deepEqual(await tree.readdir("."), ["g"]);
  await tree.restore("s");
  assert.deepEqual([await tree.readdir("."), (await tree.log()).some(({ name }) => name === "s")], [["f", "g"], true]);
});

test("a workspace is made, labelled, deleted and brought back", async () => {
  const made = await client.create("life", { from: await treeWith({ f: "x" }), quota: 8 << 20, ttl: "7d" });
  await assert.rejects(client.create("life"), { code: "EEXIST" });
  await client.label("life", { team: "a=b" });
  const { labels, quota_bytes } = await made.describe();
  assert.deepEqual([labels, quota_bytes], [{ team: "a=b" }, 8 << 20]);
  await client.delete("life");
  await assert.rejects(made.readFile("f"), { code: "ENOENT", reason: "no_workspace", status: 404 });
  assert.equal(await (await client.undelete("life", { as: "again" })).readFile("f", "utf8"), "x");
  assert.throws(() => client.workspace(""), TypeError);
});

test("a write makes a missing workspace only if it can succeed", async () => {
  const tree = client.workspace("by-writing");
  for (const method of ["writeFile", "appendFile"]) await assert.rejects(tree[method]("d/f", ""), { code: "ENOENT", missing: "workspace" });
  await assert.rejects(tree.describe(), { missing: "workspace" });
  await tree.writeFile("./f", "");
  await assert.rejects(tree.writeFile("d/f", ""), { code: "ENOENT", missing: "file" });
  assert.deepEqual(await tree.readdir("."), ["f"]);
});
