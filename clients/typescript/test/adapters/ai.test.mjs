import assert from "node:assert/strict";
import { test } from "node:test";
import { generateText, stepCountIs } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { connect } from "durafs";
import { createTools } from "durafs/ai";
import { server } from "../daemons.mjs";
import { pass, proxy } from "../proxy.mjs";
import { checkAbort, daemon, ENDLESS, newTree, PNG, runGuide, toolsOverStdio } from "./shared.mjs";

/** Makes each call in a step of its own, and then answers. */
function scripted(...calls) {
  const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
  const step = (unified, part) => ({ content: [part], finishReason: { unified }, usage, warnings: [] });
  const steps = calls.map(([toolName, input], i) => step("tool-calls", { type: "tool-call", toolCallId: `call${i}`, toolName, input: JSON.stringify(input) }));
  return new MockLanguageModelV3({
    doGenerate: async ({ abortSignal }) => {
      abortSignal?.throwIfAborted(); // as a provider's fetch does
      return steps.shift() ?? step("stop", { type: "text", text: "done" });
    },
  });
}

/** Returns the model's last request. */
async function drive(tools, calls, abortSignal) {
  const model = scripted(...calls);
  await generateText({ model, tools, prompt: "go", stopWhen: stepCountIs(20), abortSignal });
  return model.doGenerateCalls.at(-1);
}

async function outputsOf(tree, ...calls) {
  const { prompt } = await drive(await createTools(tree), calls);
  return prompt.filter(({ role }) => role === "tool").map(({ content }) => content[0].output);
}

test("the model is offered what durafs mcp lists", async () => {
  const branch = await (await newTree()).fork("try");
  const cases = [
    [{}, []],
    [{ readOnly: true, backends: [] }, ["--read-only", "--backend", ""]],
    [{ backends: ["js"] }, ["--backend", "js"]],
  ];
  const definitionOf = ({ name, description, inputSchema }) => ({ name, description, inputSchema });
  for (const [options, flags] of cases) {
    const { tools } = await drive(await createTools(branch, options), []);
    assert.deepEqual(tools.map(definitionOf), (await toolsOverStdio(branch.name, ...flags)).map(definitionOf));
  }
});

test("a server that ignores the options gives the agent nothing", async () => {
  const { url, token } = await server();
  const old = await proxy(url);
  // As the first release does, it takes no notice of the query.
  old.faults = Array(4).fill((request, ...rest) => pass(Object.assign(request, { url: request.url.split("?")[0] }), ...rest));
  const tree = connect({ server: old.url, token }).workspace("demo");
  assert.ok("exec" in (await createTools(tree)));
  for (const options of [{ readOnly: true }, { backends: ["js"] }, { backends: [] }]) await assert.rejects(createTools(tree, options), { code: "ENOTSUP" });
});

test("an agent writes, edits, runs and undoes", async () => {
  const tree = await newTree();
  const outputs = await outputsOf(
    tree,
    ["write", { path: "a.txt", content: "one\n" }],
    ["edit", { path: "a.txt", old_text: "one", new_text: "twö" }],
    ["exec", { source: "cat /workspace/a.txt; rm a.txt" }],
    ["undo", {}],
  );
  assert.deepEqual(outputs[2], { type: "text", value: "twö\n[exit status 0]" });
  assert.equal(await tree.readFile("a.txt", "utf8"), "twö\n");
});

test("a failure reaches the model as an error, with its cause", async () => {
  const outputs = await outputsOf(await newTree(), ["read", { path: "nope" }], ["exec", { source: "echo oops; exit 3" }], ["read", { file: "a" }]);
  assert.deepEqual(outputs.map(({ type }) => type), ["error-text", "error-text", "error-text"]);
  assert.match(outputs[0].value, /nope.*does not exist/);
  assert.equal(outputs[1].value, "oops\n[exit status 3]");
  assert.match(outputs[2].value, /The arguments of read are: path/);
});

test("an image reaches the model as one", async () => {
  const [output] = await outputsOf(await newTree({ "dot.png": Buffer.from(PNG, "base64") }), ["read", { path: "dot.png" }]);
  assert.deepEqual(output, { type: "content", value: [{ type: "image-data", data: PNG, mediaType: "image/png" }] });
});

test("an abort cancels the run", async () => {
  const tree = await newTree();
  const tools = await createTools(tree);
  await checkAbort(tree, (signal) => drive(tools, [["exec", { source: ENDLESS }]], signal));
});

test("the guide's example works", async () => {
  const logged = await runGuide("Vercel AI SDK", scripted(["write", { path: "haiku.txt", content: "rain\n" }]));
  assert.deepEqual(logged, ["done"]);
  assert.equal(await daemon.client.workspace("demo").readFile("haiku.txt", "utf8"), "rain\n");
});

test("the guide's review works", async () => {
  await daemon.client.workspace("demo").writeFile("notes.txt", "old\n");
  const [patch] = await runGuide("Review an agent's work", scripted(["write", { path: "notes.txt", content: "new\n" }]));
  assert.match(patch, /^-old\n\+new\n/m);
  assert.equal(await daemon.client.workspace("demo").readFile("notes.txt", "utf8"), "new\n");
});
