// The package as its users get it, its example, and its generated types.
import assert from "node:assert/strict";
import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { execute, localDaemon, temporaryFolder } from "./daemons.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const { client, env } = localDaemon();

async function node(cwd, ...args) {
  const run = execute(process.execPath, args, { cwd, env });
  return (await run.catch(({ stdout, stderr }) => assert.fail(`node ${args.join(" ")}:\n${stdout}${stderr}`))).stdout;
}

test("the wire types are those of the OpenAPI file", () => node(root, "scripts/generate.mjs", "--check"));

test("the README's examples type-check and run against the installed package", async () => {
  const app = temporaryFolder();
  // The build has run before the tests, and others are using it.
  const tarball = (await execute("npm", ["pack", "--silent", "--ignore-scripts", "--pack-destination", app], { cwd: root })).stdout.trim();
  await writeFile(join(app, "package.json"), '{"type": "module"}');
  await execute("npm", ["install", "--offline", "--no-audit", "--no-fund", `./${tarball}`], { cwd: app });
  assert.deepEqual((await readdir(join(app, "node_modules"))).filter((name) => !name.startsWith(".")), ["durafs"]);

  const readme = await readFile(join(root, "README.md"), "utf8");
  const blocks = (language) => [...readme.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map(([, code]) => code);
  await writeFile(join(app, "readme.js"), blocks("js").join("\n"));
  const types = ["--types", "node", "--typeRoots", join(root, "node_modules/@types"), "--skipLibCheck", "--lib", "es2023"];
  await node(app, join(root, "node_modules/typescript/bin/tsc"), "--noEmit", "--strict", "--checkJs", "--module", "nodenext", ...types, "readme.js");
  assert.equal(await node(app, "readme.js"), blocks("text").join(""));
});

test("three agents compete, and the best work is applied", async () => {
  const output = await node(root, "examples/three-agents/main.mjs", "contest");
  assert.match(output, /^contest: 1 tests pass\nhasty: 3 tests pass\ncareful: 6 tests pass\nsly: 3 tests pass\n/);
  assert.match(output, /Applied the work of careful, and 6 tests pass/);
  const tree = client.workspace("contest");
  assert.match(await tree.readFile("slug.mjs", "utf8"), /normalize/);
  assert.deepEqual(await tree.branches(), []);
});
