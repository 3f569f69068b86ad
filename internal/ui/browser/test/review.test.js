import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { makeShop } from "../demo.js";
import { accessible, confirm, follow, noticeAfter, scenario } from "../harness.js";
import { loaded } from "../user.js";

const cat = (user, ws, path) => user.run(["fs", "cat", ws, path]);

function branchWith(user, before, after) {
  user.write("demo", before);
  user.run(["fork", "demo", "fix"]);
  user.write("demo:fix", after);
}

scenario("a review shows the changes, and applies the chosen ones", async (user, open) => {
  makeShop(user);
  const { page } = await open({ args: ["shop:rounding-a"] });
  assert.deepEqual(await page.locator(".change > summary code").allInnerTexts(), ["src/cart.ts", "src/catalog.ts", "test/cart.test.ts"]);
  assert.equal(await page.locator(".removed mark").first().innerText(), "priceOf");
  assert.equal(await page.locator(".added .k").first().innerText(), "import");
  assert.equal(await page.getByText("dist/").isVisible(), false);
  await accessible(page, "review");

  await page.keyboard.press("j");
  await page.keyboard.press("j");
  assert.match(await page.locator(":focus").innerText(), /catalog\.ts/);

  await page.getByLabel("Choose all in src").check();
  await follow(page.getByRole("link", { name: "Side by side" }));
  await page.getByRole("button", { name: "Apply 2 chosen" }).waitFor();
  assert.equal(await page.locator("tr:has(.text.removed):has(.text.added)").first().isVisible(), true);
  await accessible(page, "review-split");

  assert.match(await confirm(page, "Apply 2 chosen"), /Applied rounding-a: 2 paths of main changed/);
  assert.match(cat(user, "shop", "src/cart.ts"), /centsOf/);
  assert.deepEqual(await page.locator(".change > summary code").allInnerTexts(), ["test/cart.test.ts"]);
  assert.match(await confirm(page, "Undo"), /Undone/);
  assert.doesNotMatch(cat(user, "shop", "src/cart.ts"), /centsOf/);
  assert.match(await noticeAfter(page, () => page.getByRole("button", { name: "Redo" }).click()), /Redone/);
  assert.match(cat(user, "shop", "src/cart.ts"), /centsOf/);

  await follow(page.getByRole("link", { name: "Compare" }));
  await follow(page.getByRole("main").getByRole("link", { name: "rounding-b" }));
  await page.getByText("Only rounding-b changed").click();
  assert.match(await page.locator("#group-2").innerText(), /README\.md/);
  assert.match(await page.locator(".diffs").innerText(), /toFixed/);
  await accessible(page, "compare");
});

scenario("each conflict gets the side that is chosen for it", async (user, open) => {
  branchWith(user, { a: "1\n", b: "1\n" }, { a: "agent\n", b: "agent\n" });
  user.write("demo", { a: "mine\n", b: "mine\n" });
  const { page } = await open({ args: ["demo:fix"] });
  const side = (file, name) => page.getByRole("group", { name: new RegExp(`^${file} `) }).getByRole("radio", { name });
  await side("a", "Take fix").check();
  await accessible(page, "conflicts");
  assert.match(await confirm(page, "Apply all"), /Nothing was applied, because of 1 conflict/);
  assert.equal(cat(user, "demo", "a"), "mine\n");

  await side("b", "Keep main").check();
  assert.match(await confirm(page, "Apply all"), /Applied/);
  assert.deepEqual([cat(user, "demo", "a"), cat(user, "demo", "b")], ["agent\n", "mine\n"]);
});

scenario("a conflict that a choice brings to light gets a choice too", async (user, open) => {
  branchWith(user, { "d/a": "1\n" }, { "d/a": "agent\n" });
  user.run(["fs", "rm", "-r", "demo", "d"]);
  user.write("demo", { d: "now a file\n" });
  const { page } = await open({ args: ["demo:fix"] });
  const take = (file) => page.getByRole("group", { name: new RegExp(`^${file} `) }).getByRole("radio", { name: "Take fix" }).check();
  await take("d/a");
  assert.match(await confirm(page, "Apply all"), /Nothing was applied, because of 1 conflict: d\n/);
  await take("d");
  assert.match(await confirm(page, "Apply all"), /^Applied/);
  assert.equal(cat(user, "demo", "d/a"), "agent\n");
});

scenario("a branch that has moved is not applied", async (user, open) => {
  branchWith(user, { a: "1\n" }, { a: "seen\n" });
  const { page } = await open({ args: ["demo:fix"] });
  await page.getByRole("button", { name: "Apply all" }).click();
  user.write("demo:fix", { a: "unseen\n" });
  await page.getByText("fix has changed since this page was loaded").waitFor();
  assert.match(await noticeAfter(page, () => page.locator("#question-yes").click()), /Nothing was applied, because fix has changed/);
  assert.equal(cat(user, "demo", "a"), "1\n");
  assert.match(await page.locator(".diffs").innerText(), /unseen/);
});

scenario("discarding asks first, and can be taken back", async (user, open) => {
  branchWith(user, { a: "1\n" }, { a: "2\n" });
  const { page, base } = await open({ args: ["demo:fix"] });
  await page.getByRole("button", { name: "Discard" }).click();
  await accessible(page, "question");
  await page.keyboard.press("Escape");
  await page.request.post(`${base}w/demo:fix/discard`);
  await page.request.post(`${base}w/demo/discard`, { form: { confirmed: "yes" } });
  assert.equal(cat(user, "demo:fix", "a"), "2\n");

  assert.match(await confirm(page, "Discard"), /Discarded fix/);
  assert.throws(() => cat(user, "demo:fix", "a"));
  assert.match(await noticeAfter(page, () => page.getByRole("button", { name: "Bring it back" }).click()), /Brought back fix/);
  assert.equal(cat(user, "demo:fix", "a"), "2\n");
});

scenario("pictures are shown, and huge or binary files are summed up", async (user, open) => {
  const gif = (width) => Buffer.from(`4749463839610${width}000100800000ff00000000002c00000000010001000002024401003b`, "hex");
  const lines = (count) => Array.from({ length: count }, (_, i) => `line ${i}\n`).join("");
  branchWith(user, { "logo.gif": gif(1) }, { "logo.gif": gif(2), "blob.bin": Buffer.alloc(4096), "huge.txt": lines(200_000), "long.txt": lines(700), "min.js": "x=1;".repeat(50_000) });
  const { page } = await open({ args: ["demo:fix"] });
  const change = (file) => page.locator(".change", { hasText: file });
  for (const [side, width] of [["before", 1], ["after", 2]]) {
    const image = page.getByAltText(`logo.gif ${side}`);
    await image.scrollIntoViewIfNeeded();
    assert.equal(await image.evaluate((img) => img.decode().then(() => img.naturalWidth)), width);
  }
  assert.match(await change("blob.bin").innerText(), /binary.*4\.0 KiB/);
  assert.match(await change("huge.txt").innerText(), /large: 200,000 lines/);
  assert.ok((await page.content()).length < 50_000);

  const [download] = await Promise.all([page.waitForEvent("download"), change("huge.txt").getByText("Download its patch").click()]);
  assert.match(readFileSync(await download.path(), "utf8"), /\+line 199999\n$/);
  await follow(change("long.txt").getByText("Show it"));
  await page.getByText("line 699").waitFor();
});

scenario("a large review comes in parts, and any of its files can be chosen", async (user, open) => {
  const files = (content) => Object.fromEntries(Array.from({ length: 60 }, (_, i) => [`d${i % 3}/f${100 + i}`, `${content} ${i}\n`]));
  branchWith(user, files("old"), files("new"));
  const { page } = await open({ args: ["demo:fix"] });
  await page.getByLabel("Choose d2/f159").check();
  while ((await page.locator(".change").count()) < 60) await page.evaluate("scrollTo(0, document.body.scrollHeight)");
  assert.equal(new Set(await page.locator(".change > summary code").allInnerTexts()).size, 60);
  await page.reload();
  await loaded(page);
  assert.match(await confirm(page, "Apply 1 chosen"), /Applied fix: 1 path/);
  assert.deepEqual([cat(user, "demo", "d2/f159"), cat(user, "demo", "d2/f156")], ["new 59\n", "old 56\n"]);
});

scenario("a run on the user's own folder is applied to that folder", async (user, open) => {
  user.cwd = user.folder({ "greeting.txt": "Helo\n" });
  user.run(["run", "--as", "typo", "--", "sed", "-i", "s/Helo/Hello/", "greeting.txt"]);
  const greeting = () => readFileSync(join(user.cwd, "greeting.txt"), "utf8");
  user.run(["run", "--as", "other", "--", "sh", "-c", "echo agent > notes.txt"]);
  user.folder({ "notes.txt": "mine\n" }, user.cwd);
  const { page } = await open();
  await page.locator("#branch-other").getByText("1 conflict").waitFor();
  await follow(page.getByRole("link", { name: "Review typo" }));
  assert.match(await confirm(page, "Apply all"), /Applied typo: 1 path/);
  assert.equal(greeting(), "Hello\n");
  assert.match(await confirm(page, "Undo"), /Undone/);
  assert.equal(greeting(), "Helo\n");
});
