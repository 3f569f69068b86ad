// The same calls on node:fs/promises in a temporary folder, and on a workspace, must give the same results and errors.
import assert from "node:assert/strict";
import fs from "node:fs/promises";
import { dirname } from "node:path";
import { test } from "node:test";
import { localDaemon, temporaryFolder } from "./daemons.mjs";

const { client } = localDaemon();
process.umask(0o022);

/** DURAFS_SEEDS=1-200 runs more of them. */
const [firstSeed, lastSeed] = (process.env.DURAFS_SEEDS ?? "1-3").split("-").map(Number);
const CALLS = 250;

function generator(seed) {
  let state = Math.imul(seed, 0x9e3779b1);
  const pick = (...choices) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return choices[Math.floor((state / 2 ** 32) * choices.length)];
  };
  const name = () => pick("a", "a", "b", "b", "c", "é %+#?");
  // No path or link leads above the folder, since only a workspace has nothing there.
  const path = () => Array.from({ length: pick(1, 1, 1, 2, 2, 3) }, name).join("/");
  const loosePath = () => pick(path(), path(), path(), path(), `./${path()}`, `${name()}/../${name()}`, `${path()}/`);
  const data = () => pick("", "x", "one\r\ntwo", "\ufeffbom", Buffer.of(0, 255, 128));
  // The owner keeps its rights, or the results would depend on who runs the test.
  const mode = () => pick(0o700, 0o750, 0o777);
  const maybe = () => pick(true, false);
  const calls = [
    () => ["readFile", loosePath(), pick(undefined, "utf8", "hex", { encoding: "latin1" })],
    () => ["writeFile", path(), data()],
    () => ["writeFile", path(), data(), { flag: pick("w", "wx", "a", "ax", "r+", "w+"), mode: pick(undefined, 0o600, mode()) }],
    () => ["appendFile", path(), data()],
    () => ["truncate", path(), pick(0, 1, 9)],
    () => ["readdir", pick(".", loosePath())],
    () => ["readdir", pick(".", loosePath()), { withFileTypes: true }],
    () => [pick("stat", "lstat", "readlink", "realpath"), loosePath()],
    () => ["access", loosePath(), pick(undefined, fs.constants.R_OK, fs.constants.W_OK, fs.constants.X_OK)],
    () => ["mkdir", path(), pick(undefined, mode())],
    () => ["mkdir", path(), { recursive: true }],
    () => ["rm", path(), { recursive: maybe(), force: maybe() }],
    () => [pick("rmdir", "unlink"), path()],
    () => ["rename", path(), path()],
    () => ["rename", path(), path()],
    () => ["copyFile", path(), path(), pick(0, 0, fs.constants.COPYFILE_EXCL)],
    () => ["cp", path(), path(), { recursive: pick(true, true, false), force: maybe(), errorOnExist: maybe(), verbatimSymlinks: true }],
    () => ["symlink", path(), path()],
    () => ["link", path(), path()],
    () => ["chmod", loosePath(), mode()],
    () => ["utimes", loosePath(), 1e9, pick(1.5, new Date(2000), "3")],
  ];
  return () => pick(...calls)();
}

/** Leaves out what differs between any two file systems. Only a time that utimes has set is compared. */
function comparable(value, root) {
  if (Array.isArray(value)) return value.map((item) => JSON.stringify(comparable(item, root))).sort();
  if (typeof value === "string" && value.startsWith(root)) return value.slice(root.length) || "/";
  if (!value?.isDirectory) return value;
  const kind = [value.isFile(), value.isDirectory(), value.isSymbolicLink()];
  if ("name" in value) return { kind, name: value.name };
  if (!value.isFile()) return { kind, mode: value.isDirectory() && value.mode };
  return { kind, mode: value.mode, size: value.size, nlink: value.nlink, mtime: value.mtimeMs < 1e6 && value.mtimeMs };
}

async function outcome(files, [method, ...args], root) {
  try {
    const value = await files[method](...args);
    // Node's releases differ on whether the first folder that was made is absolute.
    return { value: comparable(method === "mkdir" ? value?.replace(`${root}/`, "") : value, root) };
  } catch (error) {
    return { code: error.code, errno: error.code.startsWith("ERR_") || error.errno };
  }
}

async function contents(files, folder = ".") {
  const found = {};
  for (const name of await files.readdir(folder)) {
    const path = `${folder}/${name}`;
    const stats = await files.lstat(path);
    const content = stats.isDirectory() ? await contents(files, path) : await (stats.isFile() ? files.readFile(path) : files.readlink(path));
    found[name] = { ...comparable(stats), content };
  }
  return found;
}

/** Says that Node's own outcome is an accident, which the client does not copy. */
async function isQuirk([method, path, to, options]) {
  const stat = (name) => fs.stat(name).catch(() => undefined);
  // Node deletes the target, and only then finds that it cannot read a folder.
  if (method === "copyFile") return (await stat(path))?.isDirectory();
  if (method === "cp" && (await stat(path))?.isDirectory()) {
    // Where a merge of two folders stops depends on the order in which the host lists them.
    // Without the option recursive, Node makes the folders above the target before it refuses.
    return options.recursive ? (await stat(to))?.isDirectory() : !(await stat(dirname(to)));
  }
  // At a link that leads nowhere, the code of a recursive mkdir depends on the link's depth in the path.
  if (method !== "mkdir") return false;
  for (let above = dirname(path); above !== "."; above = dirname(above)) {
    if (!(await stat(above)) && (await fs.readlink(above).catch(() => false))) return true;
  }
  return false;
}

for (let seed = firstSeed; seed <= lastSeed; seed++) {
  test(`seed ${seed} gives what node:fs gives`, { skip: process.platform !== "linux" && "the codes are Linux's" }, async () => {
    const [root, tree, next] = [temporaryFolder(), await client.create(`seed${seed}`), generator(seed)];
    process.chdir(root);
    for (let i = 0; i < CALLS; i++) {
      const call = next();
      if (await isQuirk(call)) continue;
      const [want, got] = [await outcome(fs, call, root), await outcome(tree, call, root)];
      assert.deepEqual(got, want, `call ${i}, ${JSON.stringify(call)}: got ${JSON.stringify(got)}, and not ${JSON.stringify(want)}`);
      if (i % 25 === 24) assert.deepEqual(await contents(tree), await contents(fs));
    }
  });
}

test("an error names its call and its paths as Node's does", async () => {
  const tree = await client.create("errors");
  process.chdir(temporaryFolder());
  const onOne = ["readFile", "readdir", "stat", "lstat", "access", "mkdir", "rmdir", "unlink", "readlink", "realpath", "truncate"].map((method) => [method]);
  const onTwo = ["rename", "copyFile", "link", "symlink"].map((method) => [method, "other/name"]);
  for (const [method, ...args] of [...onOne, ...onTwo, ["writeFile", ""], ["appendFile", ""], ["chmod", 0o600], ["utimes", 1, 1]]) {
    const { code, errno, syscall, path, dest } = await fs[method]("no/such", ...args).catch((error) => error);
    await assert.rejects(tree[method]("no/such", ...args), { code, errno, syscall, path, ...(dest && { dest }) }, method);
  }
  for (const [path, code] of [["", "ENOENT"], ["x".repeat(256), "ENAMETOOLONG"], ["a\0b", "ERR_INVALID_ARG_VALUE"]]) {
    for (const files of [fs, tree]) await assert.rejects(files.writeFile(path, ""), { code });
  }
});
