import assert from "node:assert/strict";
import { test } from "node:test";
import { Agent, Runner, setTracingDisabled, Usage } from "@openai/agents-core";
import { createTools } from "durafs/openai-agents";
import { checkAbort, daemon, ENDLESS, newTree, PNG, runGuide, toolsOverStdio } from "./shared.mjs";

setTracingDisabled(true);

/** Makes each call in a turn of its own, and then answers. As in strict mode, it gives null for each argument that it leaves out. */
function scripted(...calls) {
  return {
    async getResponse(request) {
      request.signal?.throwIfAborted(); // as a provider's fetch does
      this.request = request;
      const answer = { type: "message", role: "assistant", status: "completed", content: [{ type: "output_text", text: "done" }] };
      if (calls.length === 0) return { usage: new Usage(), output: [answer] };
      const [name, given] = calls.shift();
      const nulls = Object.fromEntries(request.tools.find((tool) => tool.name === name).parameters.required.map((key) => [key, null]));
      return { usage: new Usage(), output: [{ type: "function_call", callId: `call${calls.length}`, name, arguments: JSON.stringify({ ...nulls, ...given }) }] };
    },
  };
}

/** Returns the model's last request. */
async function drive(tree, calls, signal) {
  const model = scripted(...calls);
  await new Runner().run(new Agent({ name: "test", model, tools: await createTools(tree) }), "go", { signal });
  return model.request;
}

async function outputsOf(tree, ...calls) {
  const { input } = await drive(tree, calls);
  return input.filter(({ type }) => type === "function_call_result").map(({ output }) => output);
}

const STRICT_KEYWORDS = ["type", "description", "enum", "minimum", "properties", "required", "additionalProperties", "items", "anyOf"];

/** Checks that a schema keeps to strict mode, and says what the MCP server's does, with null for an argument that is left out. */
function checkStrict(strict, original, optional = false) {
  for (const keyword of Object.keys(strict)) assert.ok(STRICT_KEYWORDS.includes(keyword), `strict mode may not take ${keyword}`);
  assert.equal(strict.description, original.description);
  const [schema, alternative] = strict.anyOf ?? [strict];
  if (optional) assert.ok([alternative?.type, schema.type].flat().includes("null"), "an optional argument must take null");
  else assert.equal(alternative, undefined);
  for (const keyword of ["type", "enum", "minimum"]) assert.deepEqual(schema[keyword], original[keyword]);
  if (original.items) checkStrict(schema.items, original.items);
  if (schema.type !== "object") return;
  assert.equal(schema.additionalProperties, false);
  assert.deepEqual(schema.required, Object.keys(original.properties));
  for (const key of schema.required) checkStrict(schema.properties[key], original.properties[key], !original.required?.includes(key));
}

test("the model is offered what durafs mcp lists, in a form that strict mode takes", async () => {
  const branch = await (await newTree()).fork("try");
  const [{ tools }, listed] = [await drive(branch, []), await toolsOverStdio(branch.name)];
  assert.deepEqual(tools.map(({ name, description }) => [name, description]), listed.map(({ name, description }) => [name, description]));
  for (const [i, { name, strict, parameters }] of tools.entries()) {
    assert.match(name, /^[\w-]{1,64}$/);
    assert.equal(strict, true);
    assert.equal(parameters.type, "object");
    checkStrict(parameters, listed[i].inputSchema);
  }
});

test("an agent writes, edits, runs and undoes", async () => {
  const tree = await newTree();
  const outputs = await outputsOf(
    tree,
    ["write", { path: "a.txt", content: "one\n" }],
    ["edit", { path: "a.txt", old_text: "one", new_text: "two", more: [{ old_text: "two", new_text: "thrëe", replace_all: null }] }],
    ["exec", { source: "cat /workspace/a.txt; rm a.txt" }],
    ["undo", {}],
  );
  assert.deepEqual(outputs[2], { type: "text", text: "thrëe\n[exit status 0]" });
  assert.equal(await tree.readFile("a.txt", "utf8"), "thrëe\n");
});

test("a failure reaches the model as an error, with its cause", async () => {
  const outputs = await outputsOf(await newTree(), ["read", { path: "nope" }], ["exec", { source: "echo oops; exit 3" }], ["read", { path: 7 }]);
  assert.match(outputs[0].text, /^Error: .*nope.*does not exist/);
  assert.equal(outputs[1].text, "Error: oops\n[exit status 3]");
  assert.match(outputs[2].text, /^Error: .*The arguments of read are: path/s);
});

test("an image reaches the model as one", async () => {
  const [output] = await outputsOf(await newTree({ "dot.png": Buffer.from(PNG, "base64") }), ["read", { path: "dot.png" }]);
  assert.deepEqual(output, [{ type: "input_image", image: `data:image/png;base64,${PNG}` }]);
});

test("an abort cancels the run", async () => {
  const tree = await newTree();
  await checkAbort(tree, (signal) => drive(tree, [["exec", { source: ENDLESS }]], signal));
});

test("the guide's example works", async () => {
  const logged = await runGuide("OpenAI Agents SDK", scripted(["write", { path: "haiku.txt", content: "rain\n" }]));
  assert.deepEqual(logged, ["done"]);
  assert.equal(await daemon.client.workspace("demo").readFile("haiku.txt", "utf8"), "rain\n");
});
