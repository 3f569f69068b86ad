import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { accessible, scenario } from "../harness.js";
import { loaded } from "../user.js";

const noise = (kibibytes) => randomBytes(kibibytes << 10);
const rows = async (table) => (await table.locator("tbody tr").allInnerTexts()).map((row) => row.replace(/\s+/g, " ").trim());

scenario("health shows mirrors and their conflicts, and where the space goes", async (user, open) => {
  user.write("demo", { "assets/logo.png": noise(1024), "data/old.db": noise(768), "src/cart.ts": "one\n", "src/deep/app.js": noise(256), "README.md": "# Demo\n" });
  user.run(["snapshot", "demo", "v1"]);
  user.run(["fs", "rm", "demo", "data/old.db"]);
  user.run(["fork", "demo", "fix"]);
  user.write("demo:fix", { "model.bin": noise(512) });
  user.write("other", { a: "1" });
  user.run(["nfs", "other"]);
  const { page, go } = await open();
  await go("w/demo/health");
  await loaded(page);
  assert.match(await page.locator("#health-state").innerText(), /--replica.*durafs quota demo.*durafs mount demo.*durafs mirror demo/s);
  assert.deepEqual(await rows(page.locator(".legend").first()), [
    "@v1 only in this snapshot 768 KiB 30%",
    "fix only in this branch 512 KiB 20%",
    "main only in this branch 0 B 0%",
    "Shared, or history in several trees, or only in checkpoints and deleted branches 1.3 MiB 50%",
  ]);
  assert.deepEqual(await page.locator(".stack").first().locator("rect").evaluateAll((all) => all.map((r) => parseFloat(r.getAttribute("width")).toFixed())), ["30", "20", "50"]);
  assert.deepEqual(await rows(page.locator(".ranking")), ["assets/ 1.0 MiB 1 file", "src/ 256 KiB 2 files", "Files at the top 7 B 1 file", "data/ 0 B 0 files"]);

  const costly = [];
  page.on("request", (request) => /health\/(space|folders)/.test(request.url()) && costly.push(request.url()));
  const copy = join(user.dir, "copy");
  user.run(["quota", "demo", "16MiB"]);
  user.run(["nfs", "demo:fix", "--read-only"]);
  user.run(["mirror", "demo", copy, "--via", "dir", "--interval", "0"]);
  user.write("demo", { "src/cart.ts": "two\n" });
  await page.locator("#mirrors").getByText("running").waitFor();
  await page.locator("#mounts", { hasText: "fix · NFS · read-only" }).waitFor();
  await page.locator("#quota", { hasText: /% used.*of 16 MiB/s }).waitFor();
  assert.deepEqual(costly, []);

  // A mirror that starts with another version of a file has a conflict at once.
  const second = user.folder({ "README.md": "# Mine\n" });
  user.run(["mirror", "demo", second, "--via", "dir"]);
  await page.getByText("has 1 conflict").waitFor();
  assert.match(await page.locator(".clashes").innerText(), /README\.md was changed on both sides.*README\.md\.conflict-/);
  await accessible(page, "health");
  assert.throws(() => user.run(["sync", second]), { status: 3 });
  await page.reload();
  await loaded(page);
  assert.equal(await page.locator(".clashes").count(), 0);
});
