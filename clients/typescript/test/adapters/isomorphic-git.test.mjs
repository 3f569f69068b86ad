import assert from "node:assert/strict";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createFs } from "durafs/isomorphic-git";
import git from "isomorphic-git";
import { execute, temporaryFolder } from "../daemons.mjs";
import { daemon, newTree, runGuide } from "./shared.mjs";

const author = { name: "Test", email: "test@example.com" };

async function realGit(folder, ...args) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
  return (await execute("git", ["-C", folder, "-c", `user.name=${author.name}`, "-c", `user.email=${author.email}`, ...args], { env })).stdout;
}

/** Exports a tree, and has real git find it sound and clean. */
async function checkedExport(tree) {
  const folder = temporaryFolder();
  await daemon.command("export", tree.name, folder);
  assert.equal(await realGit(folder, "fsck", "--strict", "--no-dangling"), "");
  assert.equal(await realGit(folder, "status", "--porcelain"), "");
  return folder;
}

async function commitAll(repo, message) {
  for (const [filepath, , inFolder] of await git.statusMatrix(repo)) await (inFolder ? git.add : git.remove)({ ...repo, filepath });
  return git.commit({ ...repo, author, message });
}

test("real git accepts the commits, branches and merge that isomorphic-git has made", async () => {
  const tree = await newTree({ "a.txt": "1\n2\n3\n4\n5\n", "dir/é b.bin": Buffer.of(0, 255), ".gitignore": "*.log\n", "x.log": "" });
  const repo = { fs: createFs(tree), dir: "/" };
  await git.init({ ...repo, defaultBranch: "main" });
  await commitAll(repo, "first");

  await git.branch({ ...repo, ref: "side", checkout: true });
  await tree.writeFile("bin/run", "#!/bin/sh\n", { mode: 0o755, parents: true });
  await tree.symlink("a.txt", "link");
  await tree.rm("dir", { recursive: true });
  await tree.edit("a.txt", "1", "one");
  await commitAll(repo, "side");

  await git.checkout({ ...repo, ref: "main" });
  assert.deepEqual(await tree.readFile("dir/é b.bin"), Buffer.of(0, 255));
  for (const path of ["bin/run", "link"]) await assert.rejects(tree.lstat(path), { code: "ENOENT" });
  await tree.edit("a.txt", "5", "V"); // of the same size, so that only its times tell
  await commitAll(repo, "main");
  await git.merge({ ...repo, theirs: "side", author, message: "merge" });
  await git.checkout({ ...repo, ref: "main", force: true });

  assert.equal(await tree.readFile("link", "utf8"), "one\n2\n3\n4\nV\n");
  assert.equal((await tree.stat("bin/run")).mode & 0o777, 0o755);
  const folder = await checkedExport(tree);
  assert.equal(await realGit(folder, "log", "--first-parent", "--format=%s"), "merge\nmain\nfirst\n");
  assert.equal((await realGit(folder, "ls-files", "--stage")).replace(/ \w+ 0\t/g, " "), "100644 .gitignore\n100644 a.txt\n100755 bin/run\n120000 link\n");
});

test("isomorphic-git goes on with a packed repository of real git's", async () => {
  const source = temporaryFolder();
  mkdirSync(join(source, "many"));
  for (let i = 0; i < 40; i++) writeFileSync(join(source, "many", `${i}.txt`), `${i}\n`);
  symlinkSync("/nowhere", join(source, "dangling"));
  for (const command of ["init -b main", "add .", "commit -m theirs", "gc"]) await realGit(source, ...command.split(" "));
  const tree = await newTree();
  await daemon.command("import", tree.name, source);

  const repo = { fs: createFs(tree), dir: "/" };
  await tree.rm("many", { recursive: true });
  await git.checkout({ ...repo, force: true });
  assert.equal((await tree.readdir("many")).length, 40);
  await tree.writeFile("many/7.txt", "seven\n");
  await git.add({ ...repo, filepath: "." });
  await git.commit({ ...repo, author, message: "ours" });
  assert.equal(await realGit(await checkedExport(tree), "log", "-1", "--format=%s", "--name-status"), "ours\n\nM\tmany/7.txt\n");
});

test("the guide's example works", async () => {
  const [id] = await runGuide("isomorphic-git");
  assert.equal(await realGit(await checkedExport(daemon.client.workspace("demo")), "log", "--format=%H"), `${id}\n`);
});
