import assert from "node:assert/strict";
import { accessible, confirm, scenario } from "../harness.js";
import { loaded } from "../user.js";

/** Starts a run that waits at each `read` until next is called. It returns once the run has printed a line. */
async function begin(user, source) {
  const { child, out } = user.start(["exec", "demo", "--backend", "shell", "--", source]);
  await out.next();
  await out.return();
  child.stdout.resume();
  return { next: () => child.stdin.write("\n") };
}

const lines = (page) => page.locator("#output > div").evaluateAll((all) => all.map((line) => `${line.className}: ${line.textContent}`));
const files = (page) => page.locator("#run-changes li code").allInnerTexts();

scenario("a run's output comes live and as plain text, and only its own files are listed", async (user, open) => {
  user.write("demo", { "src/cart.ts": "one\n" });
  const { next } = await begin(user, String.raw`printf '\033[1;32mPASS\033[0m cart <b>adds</b>\n\033]0;title\007 10%%\r100%%\n\033[3'
echo two > src/cart.ts; echo report > report.txt; read x
printf '1mFAIL\033[0m \377 \342\200\256\n'; read x; echo 'expected 820' >&2; read x; exit 3`);
  const { page, go } = await open();
  await go("w/demo/runs/1");
  await page.locator("#output").getByText("100%").waitFor();
  await page.locator("#run-changes").getByText("report.txt").first().waitFor();
  next();
  await page.locator("#output").getByText("FAIL").waitFor();

  // A hidden page gives up its stream, and has to go on where it was.
  const setHidden = (hidden) => page.evaluate((value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, hidden);
  await setHidden(true);
  next();
  await setHidden(false);
  await page.locator("#output .stderr").waitFor();
  next();
  await page.locator("h1").getByText("exit 3").waitFor();
  await page.locator("#output[data-ended]").waitFor();
  const want = ["stdout: PASS cart <b>adds</b>", "stdout: 100%", "stdout: FAIL \ufffd \\u202e", "stderr: expected 820"];
  assert.deepEqual(await lines(page), want);

  user.write("demo", { "later.txt": "not the run's\n", "report.txt": "edited\n" });
  await page.reload();
  await page.locator("#output[data-ended]").waitFor();
  await loaded(page);
  assert.deepEqual(await lines(page), want);
  assert.deepEqual(await files(page), ["report.txt", "src/cart.ts"]);
  assert.deepEqual(await page.locator("#run-changes li:has(.pill) code").allInnerTexts(), ["report.txt"]);
  await accessible(page, "run");

  user.run(["gc", "demo", "--checkpoints"]);
  await page.reload();
  await page.getByText("checkpoint from before the run is gone").waitFor();
  assert.deepEqual(await files(page), ["report.txt", "src/cart.ts"]);
  assert.equal(await page.locator("#run-changes :is(a, button)").count(), 0);
  assert.equal((await go("w/demo/runs/99")).status(), 404);
});

scenario("a flood of output is cut, a run can be stopped, and a crash is owned up to", async (user, open) => {
  user.write("demo", { line: "0123456789".repeat(9).concat("\n").repeat(10_000) });
  const flood = await begin(user, "echo ready; read x; cat line line line line; echo the end; read x");
  const { page, go } = await open();
  await go("w/demo/runs/1");
  await page.locator("#output").getByText("ready").waitFor();
  user.run(["exec", "demo", "-n", "--backend", "shell", "--", "echo x > beside"]);
  flood.next();
  await page.locator("#output").getByText("the end").waitFor();
  const shown = await lines(page);
  assert.ok(shown.length <= 3001, `${shown.length} lines`);
  assert.match(shown[0], /^skipped: .*left out/);
  assert.ok(await page.locator("#output").evaluate((box) => box.scrollHeight - box.scrollTop - box.clientHeight < 30), "it shows the end");

  assert.match(await confirm(page, "Stop"), /Stopped run 1/);
  assert.match(await page.locator("h1").innerText(), /cancelled/);
  await page.locator("#output[data-ended]").waitFor();
  assert.match((await lines(page))[0], /^skipped: 3\.4 MiB of output is left out/);
  await page.getByText("may be the work of run 2").waitFor();

  await begin(user, "echo x > half; echo ready; read x");
  await go("w/demo/runs/3");
  await page.locator("#output").getByText("ready").waitFor();
  process.kill(JSON.parse(user.run(["status", "--json"])).pid, "SIGKILL");
  await page.locator("#output[data-ended]").waitFor();
  await page.getByText("the daemon ended during the run").waitFor();
  await page.getByText("Its changes were not recorded").waitFor();
});

scenario("git's records do not crowd out the files of a run, but a hook is listed", async (user, open) => {
  user.write("demo", { ".git/objects/00/old": "", ".git/hooks/sample": "" });
  const objects = Array.from({ length: 101 }, (_, i) => `.git/objects/00/${i}`).join(" ");
  const { next } = await begin(user, `touch ${objects} .git/index .git/ORIG_HEAD .git/hooks/pre-commit work; echo ready; read x`);
  const { page, go } = await open();
  const listed = async () => {
    await go("w/demo/runs/1");
    await loaded(page);
    assert.deepEqual(await files(page), [".git/hooks/pre-commit", "work"]);
    assert.match(await page.locator("#run-changes").innerText(), /git's own records/);
  };
  await listed();
  next();
  await page.locator("h1").getByText("exit 0").waitFor();
  await listed();
});
