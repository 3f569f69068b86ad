import assert from "node:assert/strict";
import { test } from "node:test";
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage } from "@langchain/core/messages";
import { createDeepAgent } from "deepagents";
import { connect } from "durafs";
import { createSandbox } from "durafs/deepagents";
import { checkAbort, daemon, ENDLESS, newTree, PNG, runGuide } from "./shared.mjs";

// LangChain would send these runs to a developer's own tracing service.
for (const name of Object.keys(process.env)) if (/^LANG(SMITH|CHAIN)_/.test(name)) delete process.env[name];

/** Takes a turn for each list of calls, and then answers. */
class Scripted extends BaseChatModel {
  #turns;

  constructor(...turns) {
    super({});
    this.#turns = turns;
  }

  _llmType() {
    return "scripted";
  }

  bindTools() {
    return this;
  }

  async _generate(messages) {
    const tool_calls = (this.#turns.shift() ?? []).map(([name, args], i) => ({ type: "tool_call", id: `call${messages.length}_${i}`, name, args }));
    return { generations: [{ text: "", message: new AIMessage({ content: tool_calls.length > 0 ? "" : "done", tool_calls }) }] };
  }
}

/** Returns the tools' messages. */
async function drive(tree, turns, signal) {
  const agent = createDeepAgent({ model: new Scripted(...turns), backend: createSandbox(tree) });
  const { messages } = await agent.invoke({ messages: "go" }, { signal });
  return messages.filter(({ type }) => type === "tool");
}

async function textsOf(tree, ...calls) {
  return (await drive(tree, calls.map((call) => [call]))).map(({ text }) => text);
}

test("a path means the same file in the file tools and in execute", async () => {
  const tree = await newTree();
  const [, ran, top, read, globbed, grepped, refused] = await textsOf(
    tree,
    ["write_file", { file_path: "/workspace/src/it's.txt", content: "one\ntwo\n" }],
    ["execute", { command: `cat "/workspace/src/it's.txt"; ln -s "$PWD/src" link; echo three > b.txt` }],
    ["ls", {}],
    ["read_file", { file_path: "/workspace/link/it's.txt", offset: 1 }],
    ["glob", { pattern: "**/*.txt" }],
    ["grep", { pattern: "three" }],
    ["write_file", { file_path: "/tmp/a.py", content: "" }],
  );
  assert.equal(ran, "one\ntwo\n\n[Command succeeded with exit code 0]");
  assert.equal(top, "/workspace/ (directory)");
  assert.match(read, /\b2\b.*\ntwo$/);
  assert.equal(globbed, "/workspace/b.txt\n/workspace/src/it's.txt");
  assert.equal(grepped, "/workspace/b.txt:\n  1: three");
  assert.match(refused, /use a path such as \/workspace\/tmp\/a.py/);
  assert.deepEqual(await tree.readdir("/"), ["b.txt", "link", "src"]);
  assert.equal((await tree.runs()).length, 1, "only execute may run a command");
});

test("edits at once all count, and each change is a step of an undo", async () => {
  const tree = await newTree({ "a.txt": "a b c d\n" });
  const edits = [..."abcd"].map((letter) => ["edit_file", { file_path: "/workspace/a.txt", old_string: letter, new_string: letter.toUpperCase() }]);
  await drive(tree, [edits, [["delete", { file_path: "/workspace/a.txt" }]]]);
  assert.deepEqual(await tree.readdir("/"), []);
  await tree.undo();
  assert.equal(await tree.readFile("a.txt", "utf8"), "A B C D\n");
});

test("an image reaches the model as one", async () => {
  const tree = await newTree();
  const [, read] = await drive(tree, [[["write_file", { file_path: "/workspace/dot.png", content: PNG }]], [["read_file", { file_path: "/workspace/dot.png" }]]]);
  assert.deepEqual(read.content, [{ type: "image", mimeType: "image/png", data: PNG }]);
  assert.equal(await tree.readFile("dot.png", "base64"), PNG);
  assert.match((await createSandbox(tree).write("dot.png", "<svg/>")).error, /base64/);
});

test("a long result is saved where the model can read it, and is not taken for its work", async () => {
  const branch = await (await newTree()).fork("try");
  const [ran, read] = await textsOf(branch, ["execute", { command: "seq 30000" }], ["grep", { pattern: "29999", path: "/large_tool_results/" }]);
  const [, name] = /\/large_tool_results\/(\S+\.txt)/.exec(ran);
  assert.equal(read, `/workspace/.deepagents/large_tool_results/${name}:\n  29999: 29999`);
  assert.deepEqual((await branch.review()).files, []);
});

test("an abort cancels the run", async () => {
  const tree = await newTree();
  await checkAbort(tree, (signal) => drive(tree, [[["execute", { command: ENDLESS }]]], signal));
});

test("read gives pages of lines", async () => {
  const lines = Array.from({ length: 50_000 }, (_, i) => `líne ${i + 1}`);
  const sandbox = createSandbox(await newTree({ long: lines.join("\n"), crlf: "a\r\n\r\nb\r\n", empty: "", binary: "a\0b", "dir/a": "" }));
  for (const [offset, limit] of [[0, 1], [7, 30_000], [49_998, 2], [49_999, 100]]) {
    const endLine = Math.min(offset + limit, lines.length);
    const page = { content: lines.slice(offset, endLine).join("\n"), totalLines: lines.length, startLine: offset + 1, endLine };
    assert.deepEqual(await sandbox.read("/workspace/long", offset, limit), endLine < lines.length ? { ...page, nextOffset: endLine } : page);
  }
  assert.deepEqual(await sandbox.read("crlf"), { content: "a\r\n\r\nb\r", totalLines: 3, startLine: 1, endLine: 3 });
  assert.match((await sandbox.read("empty")).content, /empty contents/);
  assert.match((await sandbox.read("crlf", 3)).error, /exceeds file length \(3 lines\)/);
  assert.match((await sandbox.read("binary")).error, /NUL/);
  assert.match((await sandbox.read("dir")).error, /EISDIR/);
  assert.equal((await sandbox.read("/workspace/nope")).error, "File '/workspace/nope' not found");
});

test("read holds no more of a huge file than it must", async () => {
  const sandbox = createSandbox(await newTree({ huge: `first\n${"x".repeat(17 << 20)}` }));
  assert.deepEqual(await sandbox.read("huge", 0, 1), { content: "first", startLine: 1, endLine: 1, nextOffset: 1 });
  assert.match((await sandbox.read("huge", 1, 1)).error, /more than 16 MiB/);
});

test("edit changes no byte outside its match", async () => {
  const tree = await newTree({ a: Buffer.from("caf\xe9\r\nx\r\ny\r\nx\r\ny\r\n", "latin1"), empty: "" });
  const sandbox = createSandbox(tree);
  assert.match((await sandbox.edit("a", "x", "z")).error, /^Multiple occurrences/);
  assert.match((await sandbox.edit("a", "q", "z")).error, /^String not found/);
  assert.match((await sandbox.edit("a", "", "z")).error, /old text is empty/);
  assert.equal((await sandbox.edit("a", "x\ny", "$&", true)).occurrences, 2);
  assert.equal(await tree.readFile("a", "latin1"), "caf\xe9\r\n$&\r\n$&\r\n");
  assert.equal((await sandbox.edit("empty", "", "new")).occurrences, 1);
  assert.equal(await tree.readFile("empty", "utf8"), "new");
});

test("searches take their patterns as deepagents does", async () => {
  const sandbox = createSandbox(await newTree({ "a.py": "x.y\nxzy\n", "sub/b.py": "x.y\n", "sub/deep/c:1.md": "x.y\n" }));
  const paths = (found) => found.map(({ path }) => path.replace("/workspace/", "")).join(" ");
  const glob = async (...args) => paths((await sandbox.glob(...args)).files);
  assert.equal(await glob("*.py"), "a.py");
  assert.equal(await glob("*", "/workspace/sub"), "sub/b.py sub/deep");
  assert.equal(await glob("/sub/**/*.md"), "sub/deep/c:1.md");
  assert.equal(await glob("/workspace/**/*.py"), "a.py sub/b.py");
  assert.equal(paths((await sandbox.grep("x.y")).matches), "a.py sub/b.py sub/deep/c:1.md");
  assert.equal(paths((await sandbox.grep("x.y", "/", "*.py")).matches), "a.py sub/b.py");
  assert.deepEqual(await sandbox.grep("x.y", "/", null, 1), { matches: [{ path: "/workspace/a.py", line: 1, text: "x.y" }], truncated: true });
  assert.equal(paths((await sandbox.ls("/workspace/sub/")).files), "sub/b.py sub/deep/");
  assert.deepEqual(await sandbox.ls("/workspace/nope"), { files: [] });
});

test("a name that is not UTF-8 is listed as Unicode, and can be opened", async () => {
  const sandbox = createSandbox(await newTree({ "caf\udce9": Buffer.from("th\xe9", "latin1"), "caf\\xe9": "backslash" }));
  const paths = (await sandbox.ls("/workspace")).files.map(({ path }) => path);
  assert.deepEqual(paths, ["/workspace/caf\\x5cxe9", "/workspace/caf\\xe9"]);
  assert.equal((await sandbox.read(paths[0])).content, "backslash");
  assert.deepEqual((await sandbox.grep("th", paths[1])).matches, [{ path: paths[1], line: 1, text: "th\ufffd" }]);
});

test("a missing workspace is empty, and a missing branch is an error", async () => {
  const fresh = createSandbox(daemon.client.workspace("fresh"));
  assert.deepEqual(await fresh.ls("/workspace"), { files: [] });
  assert.deepEqual(await fresh.glob("**"), { files: [] });
  assert.deepEqual(await fresh.grep("a"), { matches: [] });
  assert.equal((await fresh.execute("touch a")).exitCode, 0);
  assert.match((await createSandbox(daemon.client.workspace("fresh:nope")).ls("/workspace")).error, /branch/);
});

test("a file that is refused does not stop the others", async () => {
  const tree = await newTree({ "dir/a": "" });
  const [sandbox, bytes] = [createSandbox(tree), Buffer.of(0, 255)];
  const paths = ["/workspace/dir", "/etc/passwd", "/workspace/../a", "dir/a/b", "a\0b", "new/b"];
  const errors = ["is_directory", "invalid_path", "invalid_path", "invalid_path", "invalid_path", null];
  assert.deepEqual(await sandbox.uploadFiles(paths.map((path) => [path, bytes])), paths.map((path, i) => ({ path, error: errors[i] })));
  assert.deepEqual(await sandbox.downloadFiles(["nope", "new/b"]), [
    { path: "nope", content: null, error: "file_not_found" },
    { path: "new/b", content: bytes, error: null },
  ]);
  assert.equal((await createSandbox(await tree.snapshot("s")).uploadFiles([["a", bytes]]))[0].error, "permission_denied");
  assert.match((await sandbox.delete("/workspace")).error, /Cannot delete/);
  assert.deepEqual(await tree.readdir("/"), ["dir", "new"]);
});

test("a lost daemon does not pass for a missing file", async () => {
  const sandbox = createSandbox(connect({ socket: `${daemon.home}/nothing`, retryFor: 0 }).workspace("demo"));
  await assert.rejects(sandbox.downloadFiles(["a"]), { reason: "unreachable" });
  assert.match((await sandbox.read("a")).error, /ECONNREFUSED/);
  assert.equal((await sandbox.execute("true")).exitCode, null);
});

test("execute says why a command was stopped, and keeps the ends of long output", async () => {
  const tree = await newTree({ long: `start${"x".repeat(2 << 20)}end` });
  const stopped = await createSandbox(tree, { timeout: 1 }).execute("sleep 500");
  assert.equal(stopped.exitCode, 124);
  assert.match(stopped.output, /time/);
  const { output, truncated } = await createSandbox(tree).execute("cat long");
  assert.deepEqual([output.replace(/x+/g, "x"), truncated], ["startx\n[…]\nxend", true]);
});

test("the guide's example works", async () => {
  const logged = await runGuide("Deep Agents", new Scripted([["write_file", { file_path: "/workspace/haiku.txt", content: "rain\n" }]]));
  assert.deepEqual(logged, ["done"]);
  assert.equal(await daemon.client.workspace("demo").readFile("haiku.txt", "utf8"), "rain\n");
});
