// Three agents fork one workspace and mend a function at once. The project's tests score them, and the best work is applied.
import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { text } from "node:stream/consumers";
import { connect } from "durafs";
import { agents } from "./agents.mjs";

/** @typedef {import("durafs").Tree} Tree */

const main = await connect().create(process.argv[2] ?? `three-agents-${randomUUID().slice(0, 8)}`, { ttl: "1d" });
for (const name of ["slug.mjs", "test.mjs"]) await main.writeFile(name, await readFile(new URL(`project/${name}`, import.meta.url)));
await main.snapshot("start");
console.log(`${main.name}: ${await score(main, "main")} tests pass`);

const attempts = await Promise.all(Object.entries(agents).map(([name, steps]) => attempt(name, steps)));
for (const { name, passed } of attempts) console.log(`${name}: ${passed} tests pass`);
const best = attempts.reduce((leader, next) => (next.passed > leader.passed ? next : leader));

// The version makes sure that what is applied is what was shown.
const { version } = await best.branch.review();
console.log(`\n${await text(best.branch.patch({ version }))}`);
const { applied } = await best.branch.apply({ version });
if (!applied) throw new Error(`the work of ${best.name} conflicts with a change to ${main.name}`);
for (const { branch } of attempts) await branch.discard();
console.log(`Applied the work of ${best.name}, and ${await score(main, "main")} tests pass. To take it back: durafs undo ${main.name}`);

/**
 * Lets an agent work on a branch of its own.
 * @param {string} name
 * @param {import("./agents.mjs").Step[]} steps
 */
async function attempt(name, steps) {
  const branch = await main.fork(name);
  const tools = await branch.tools({ backends: ["shell", "js"] });
  for (const [tool, args] of steps) await tools.find((offered) => offered.name === tool)?.call(args);
  return { name, branch, passed: await score(branch, name) };
}

/**
 * Counts the tests that pass. It runs the original tests on a branch apart, so an agent gains nothing by changing them.
 * @param {Tree} tree
 * @param {string} name
 */
async function score(tree, name) {
  const trial = await tree.fork(`${name}-trial`);
  await trial.restore("start", { paths: ["test.mjs"] });
  const { stdout } = await trial.exec('import "./test.mjs";', { backend: "js" });
  await trial.discard();
  return stdout.split("\n").filter((line) => line.startsWith("ok: ")).length;
}
