import assert from "node:assert/strict";
import { confirm, follow, scenario } from "../harness.js";

const cat = (user, path) => user.run(["fs", "cat", "demo", path]);

/** Gives main an apply that no test is to take back, and the branch "fix" a change of b. */
function afterAnApply(user) {
  user.write("demo", { a: "1\n", b: "1\n" });
  for (const [branch, file] of [["first", "a"], ["fix", "b"]]) {
    user.run(["fork", "demo", branch]);
    user.write(`demo:${branch}`, { [file]: "2\n" });
  }
  user.run(["apply", "demo:first"]);
}

scenario("an apply that has been undone is not undone again, nor drawn", async (user, open) => {
  afterAnApply(user);
  const { page, go } = await open({ args: ["demo:fix"] });
  await confirm(page, "Apply all");
  user.run(["undo", "demo"]);
  assert.match(await confirm(page, /^Undo$/), /Nothing was undone/);
  assert.deepEqual([cat(user, "a"), cat(user, "b")], ["2\n", "1\n"]);

  const drawn = async () => {
    await go("w/demo");
    return (await page.locator("#graph-canvas").getAttribute("aria-label")).match(/\w+(?= applied)/g);
  };
  assert.deepEqual(await drawn(), ["first"]);
  user.run(["redo", "demo"]);
  assert.deepEqual(await drawn(), ["first", "fix"]);
});

scenario("a step that has changed nothing has no Undo", async (user, open) => {
  afterAnApply(user);
  user.write("demo", { b: "mine\n" });
  const { page } = await open({ args: ["demo:fix"] });
  await page.getByRole("radio", { name: "Keep main" }).check();
  assert.match(await confirm(page, "Apply all"), /^Applied/);
  assert.equal(await page.locator("#notice button").count(), 0);
});

scenario("the Undo of a restore or an upload leaves what an agent has written since", async (user, open) => {
  user.write("demo", { a: "old" });
  user.run(["snapshot", "demo", "v1"]);
  user.write("demo", { a: "new" });
  const { page, go } = await open();
  await go("w/demo@v1/files?path=a");
  await confirm(page, "Restore");
  user.write("demo", { first: "the agent's" });
  await confirm(page, "Undo");
  assert.equal(cat(user, "a"), "new");

  await follow(page.getByRole("heading").getByRole("link", { name: "main" }));
  await page.locator("#upload-files").setInputFiles({ name: "mine", mimeType: "text/plain", buffer: Buffer.from("") });
  await page.getByText("Uploaded mine").waitFor();
  await page.waitForLoadState();
  user.write("demo", { second: "the agent's" });
  await confirm(page, "Undo");
  assert.equal(user.run(["fs", "ls", "demo"]), "a\nfirst\nsecond\n");
});
