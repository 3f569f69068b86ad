import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { accessible, confirm, follow, noticeAfter, scenario } from "../harness.js";
import { loaded } from "../user.js";

const shell = (user, ws, source) => user.run(["exec", ws, "-n", "--backend", "shell", "--", source]);
const titles = (page) => page.locator(".moments .title").allInnerTexts();
const buttons = (page) => page.getByRole("main").getByRole("button");

scenario("the timeline has steps, runs and snapshots in order, and goes back to any", async (user, open) => {
  const cat = (path) => user.run(["fs", "cat", "demo:fix", path]);
  user.write("demo", { "src/cart.ts": "one\n", "notes.txt": "notes\n" });
  user.run(["snapshot", "demo", "of-main"]);
  user.run(["fork", "demo", "fix"]);
  const { page, go } = await open();
  await go("w/demo:fix/timeline");
  await page.getByText("durafs exec demo:fix").waitFor();
  await loaded(page);
  assert.deepEqual(await buttons(page).allInnerTexts(), ["Take snapshot"]);

  shell(user, "demo:fix", "grep -rn one src");
  shell(user, "demo:fix", "echo two > src/cart.ts; mv notes.txt NOTES.md; echo t > src/cart.test.ts");
  await page.locator("#run-2").getByText("3 files changed").waitFor();
  await page.getByLabel("Name of a new snapshot").fill("tests-pass");
  assert.match(await noticeAfter(page, () => page.keyboard.press("Enter")), /Took the snapshot tests-pass/);
  assert.throws(() => shell(user, "demo:fix", "echo three > src/cart.ts; false"));
  await page.locator("#run-3").getByText("exit 1").waitFor();
  assert.deepEqual(await titles(page), ["Run 3", "Snapshot tests-pass", "Run 2", "Run 1", "Forked from main"]);
  assert.match(await page.locator("#run-1").innerText(), /No file changed/);

  await page.getByRole("button", { name: "Undo last step" }).and(page.locator('[data-confirm*="Run 3"]')).waitFor();
  assert.match(await confirm(page, "Undo last step"), /Undone/);
  assert.equal(cat("src/cart.ts"), "two\n");
  assert.match(await page.locator("#run-3").innerText(), /undone/);
  await page.locator("#run-2 summary").click();
  await page.getByRole("link", { name: "NOTES.md" }).waitFor();
  await accessible(page, "timeline");

  assert.match(await noticeAfter(page, () => page.locator("#last-step").getByRole("button", { name: "Redo" }).click()), /Redone/);
  assert.equal(cat("src/cart.ts"), "three\n");
  await loaded(page);
  assert.deepEqual((await titles(page)).slice(0, 3), ["Redo of run 3", "Undo", "Run 3"]);
  assert.equal(await page.getByRole("button", { name: "Redo", exact: true }).count(), 0);

  await page.locator("#run-2 summary").click();
  assert.match(await confirm(page, "Restore NOTES.md"), /Restored NOTES.md and notes.txt/);
  assert.equal(user.run(["fs", "ls", "demo:fix"]), "notes.txt\nsrc\n");
  assert.match(await confirm(page, /^Undo$/), /Restored/);
  assert.equal(user.run(["fs", "ls", "demo:fix"]), "NOTES.md\nsrc\n");

  assert.match(await confirm(page, "Restore to before Run 1"), /Restored fix to _1/);
  assert.equal(cat("src/cart.ts"), "one\n");
  await confirm(page, /^Undo$/);
  assert.equal(cat("src/cart.ts"), "three\n");
  await confirm(page, "Restore Snapshot tests-pass");
  assert.equal(cat("src/cart.ts"), "two\n");

  await follow(page.getByRole("link", { name: "Diff from Run 3" }));
  assert.deepEqual(await page.locator(".diff .text").allInnerTexts(), ["two", "three"]);
});

scenario("a long timeline has pages, and a branch has none of its namesake's runs", async (user, open) => {
  user.write("demo", { a: "1" });
  user.run(["fork", "demo", "fix"]);
  shell(user, "demo:fix", "echo 2 > a");
  user.run(["delete", "demo:fix"]);
  user.run(["fork", "demo", "fix"]);
  const { page, go, base } = await open();
  for (let i = 1; i <= 52; i++) await page.request.post(`${base}w/demo:fix/timeline/snapshot`, { form: { name: `s${i}` }, maxRedirects: 0 });
  await go("w/demo:fix/timeline");
  await follow(page.getByRole("link", { name: "Older" }));
  await page.getByRole("link", { name: "Newest" }).waitFor();
  assert.deepEqual(await titles(page), ["Snapshot s2", "Snapshot s1", "Forked from main"]);
  await page.goBack();
  await page.getByRole("link", { name: "Older" }).waitFor();
  assert.equal((await titles(page))[0], "Snapshot s52");
});

scenario("a project's main offers only what works on its folder", async (user, open) => {
  user.cwd = user.folder({ "greeting.txt": "Helo\n", "mine.txt": "1\n" });
  const greeting = () => readFileSync(join(user.cwd, "greeting.txt"), "utf8");
  user.run(["run", "--as", "typo", "--", "sed", "-i", "s/Helo/Hello/", "greeting.txt"]);
  const { page } = await open();
  await follow(page.getByRole("link", { name: "sed -i" }));
  await page.getByText("goes to its own terminal").waitFor();
  await page.locator("#run-changes").getByRole("link", { name: "greeting.txt" }).waitFor();

  user.run(["apply", ".:typo"]);
  user.folder({ "mine.txt": "2\n" }, user.cwd);
  await page.goto(page.url().replace(/:typo.*|%3Atypo.*/, "/timeline"));
  const apply = page.locator(".moments > li", { hasText: "Apply of typo" });
  await apply.locator("summary").click();
  assert.equal((await apply.locator(".step-files").innerText()).trim(), "greeting.txt");
  await loaded(page);
  assert.deepEqual(await buttons(page).allInnerTexts(), ["Undo last step", "Take snapshot"]);

  await page.reload();
  assert.match(await confirm(page, "Undo last step"), /Undone/);
  assert.equal(greeting(), "Helo\n");
  await loaded(page);
  assert.deepEqual((await titles(page)).filter((title) => title.includes("typo")), ["Undo of “Apply of typo”", "Apply of typo"]);
  assert.deepEqual(await page.locator("#last-step button").allInnerTexts(), ["Redo"]);
  await page.locator("#last-step button").click();
  await noticeAfter(page, () => page.locator("#question-yes").click());
  assert.equal(greeting(), "Hello\n");
  await page.getByLabel("Name of a new snapshot").fill("fixed");
  assert.match(await noticeAfter(page, () => page.keyboard.press("Enter")), /Took the snapshot/);
});

scenario("each token gets the timeline, the runs and the health that it may have", async (user, open) => {
  user.write("demo", { "src/a": "1\n" });
  user.run(["fork", "demo", "fix"]);
  shell(user, "demo:fix", "echo 2 > src/a");
  const token = (...flags) => user.run(["token", "create", "demo", ...flags]).trim();
  const tokens = [token("--read-only"), token("--branch", "fix", "--backend", "shell", "--scope", "write,history,exec"), token("--folder", "src")];
  const DURAFS_SERVER = await user.serve();
  const as = async (DURAFS_TOKEN) => {
    const opened = await open({ env: { DURAFS_TOKEN, DURAFS_SERVER } });
    const read = async (view) => {
      await opened.go(`w/demo:fix/${view}`);
      await loaded(opened.page);
      return opened.page.getByRole("main").innerText();
    };
    return { ...opened, read };
  };

  const reader = await as(tokens[0]);
  assert.match(await reader.read("timeline"), /Run 1.*echo 2/s);
  await reader.page.locator("#step_1 summary").click();
  await reader.page.getByRole("link", { name: "src/a" }).waitFor();
  assert.equal(await reader.page.locator("main :is(button, input)").count(), 0);
  assert.match(await reader.read("runs/1"), /sees no runs/);
  assert.match(await reader.read("health"), /no token sees them.*Stored content.*src\//s);
  for (const action of ["timeline/snapshot", "timeline/restore", "timeline/restore/paths", "runs/1/stop"]) {
    const answer = await reader.page.request.post(`${reader.base}w/demo:fix/${action}`, { form: { name: "s", point: "_1", path: "/src/a", confirmed: "yes" } });
    assert.match(await answer.text(), /That is not allowed/, action);
  }
  assert.equal(user.run(["fs", "cat", "demo:fix", "src/a"]), "2\n");

  const agent = await as(tokens[1]);
  assert.match(await agent.read("health"), /only part of the workspace/);
  assert.doesNotMatch(await agent.read("timeline"), /Diff|not allowed/);
  assert.match(await agent.read("runs/1"), /Files changed while it ran.*src\/a/s);
  await confirm(agent.page, "Restore src/a");
  assert.equal(user.run(["fs", "cat", "demo:fix", "src/a"]), "1\n");

  assert.match(await (await as(tokens[2])).read("timeline"), /sees no history/);
});
