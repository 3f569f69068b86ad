import assert from "node:assert/strict";
import { makeShop } from "../demo.js";
import { accessible, follow, pageAfter, scenario } from "../harness.js";

scenario("the overview says how each branch stands, and follows changes", async (user, open) => {
  makeShop(user);
  const { page } = await open();
  await page.getByRole("link", { name: "running coupons" }).waitFor();
  await accessible(page, "home");

  await follow(page.getByRole("link", { name: "shop", exact: true }));
  const row = (branch) => page.locator(`#branch-${branch}`);
  assert.match(await row("rounding-a").innerText(), /exit 0.*3 files.*\+12.*−6.*applies cleanly/s);
  assert.match(await row("rounding-b").innerText(), /1 conflict/);
  assert.match(await row("docs").innerText(), /applied/);
  assert.match(await row("coupons").innerText(), /running.*echo watching/s);
  assert.match(await page.locator("#graph-canvas").getAttribute("aria-label"), /rounding-b forked from main\. docs applied to main\. coupons forked/);
  await accessible(page, "overview");

  const focused = row("rounding-a").getByRole("link", { name: "Review" });
  await focused.focus();
  user.run(["fork", "shop:coupons", "late"]);
  user.write("shop:late", { "a.txt": "one\ntwo\n" });
  await row("late").getByText("+2").waitFor();
  assert.match(await page.locator(":focus").innerText(), /Review\s*rounding-a/);

  await pageAfter(page, () => page.keyboard.press("Enter"));
  await page.getByRole("heading", { name: "rounding-a into main" }).waitFor();
  await page.goBack();
  await row("late").waitFor();
});

scenario("empty and missing things say what to do next", async (user, open) => {
  const { page, go } = await open();
  assert.match(await page.getByRole("main").innerText(), /no workspaces yet.*durafs run/s);
  await accessible(page, "home-empty");
  user.write("demo", { "a.txt": "a" });
  await follow(page.getByRole("link", { name: "demo", exact: true }));
  await page.getByText("durafs fork demo").waitFor();

  assert.equal((await go("w/demo:nothing/review")).status(), 404);
  assert.match(await page.getByRole("main").innerText(), /nothing.*Go back/s);
  await accessible(page, "missing");
  assert.equal((await go("w/other")).status(), 404);
  assert.deepEqual(JSON.parse(user.run(["list", "--json"])).map((ws) => ws.name), ["demo"]);
});

scenario("the page outlasts its daemon", async (user, open) => {
  user.write("demo", { "a.txt": "a" });
  const { page, go } = await open();
  await page.getByText("Live", { exact: true }).waitFor();
  await page.route(/\/live\?/, (route) => route.fulfill({ status: 502 }), { times: 1 });
  await go("w/demo");
  await page.getByText("Live", { exact: true }).waitFor();
  process.kill(JSON.parse(user.run(["status", "--json"])).pid, "SIGKILL");
  user.run(["fork", "demo", "after"]);
  await page.locator("#branch-after").waitFor();
});

scenario("a page is told that its daemon has stopped, and when another has come", async (user, open) => {
  const { page, go, base } = await open();
  await go("nowhere"); // a page with live parts might be fetching one, which would start a daemon
  await page.evaluate((url) => {
    new EventSource(url).onmessage = ({ data }) => (document.querySelector("h1").textContent = data);
  }, `${base}live`);
  const hears = (news) => page.getByRole("heading", { name: news, exact: true }).waitFor();
  await hears("change");
  user.run(["stop"]);
  await hears("offline");
  user.write("demo", { a: "1" });
  await hears("change");
});

scenario("of discarded branches with one name, only the one that can come back is listed", async (user, open) => {
  user.write("demo", { a: "1" });
  for (const content of ["older", "newer"]) {
    user.run(["fork", "demo", "fix"]);
    user.write("demo:fix", { a: content });
    user.run(["delete", "demo:fix"]);
  }
  const { page } = await open({ args: ["demo"] });
  await page.locator("#discarded summary").click();
  assert.equal(await page.locator("#discarded li").count(), 1);
  await pageAfter(page, () => page.getByRole("button", { name: "Bring back fix" }).click());
  assert.equal(user.run(["fs", "cat", "demo:fix", "a"]), "newer");
});
