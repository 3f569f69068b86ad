// What the tests share, beside user.js.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import axe from "axe-core";
import { launch, loaded, User } from "./user.js";

const browser = await launch();
after(() => browser.close());

/**
 * A test with a new user. open is the user's, and any fault of a page that it opens fails the test.
 * @param {string} name
 * @param {(user: User, open: (options?: Parameters<User["open"]>[1]) => ReturnType<User["open"]>) => Promise<void>} body
 */
export function scenario(name, body) {
  void test(name, async (t) => {
    const user = new User();
    t.after(() => user.leave());
    /** @type {string[][]} */
    const faults = [];
    await body(user, async (options) => {
      const opened = await user.open(browser, options);
      faults.push(opened.faults);
      return opened;
    });
    assert.deepEqual(faults.flat(), []);
  });
}

/**
 * Presses a button that asks first, agrees, and returns the notice that follows.
 * @param {import("playwright-core").Page} page
 * @param {string | RegExp} name
 */
export async function confirm(page, name) {
  await page.getByRole("main").getByRole("button", { name }).first().click();
  return noticeAfter(page, () => page.locator("#question-yes").click());
}

/**
 * Returns the notice of the page that an action leads to.
 * @param {import("playwright-core").Page} page
 * @param {() => Promise<unknown>} act
 */
export async function noticeAfter(page, act) {
  await Promise.all([page.waitForEvent("load"), act()]);
  return page.locator("#notice").innerText();
}

/**
 * Checks the page with axe, wide and light, and then at a phone's width and dark, where nothing may stick out.
 * If DURAFS_TEST_SHOTS names a folder, it saves pictures of both there.
 * @param {import("playwright-core").Page} page
 * @param {string} name
 */
export async function accessible(page, name) {
  const wide = page.viewportSize() ?? assert.fail("no viewport");
  await loaded(page);
  await page.evaluate(axe.source);
  for (const [colorScheme, size] of /** @type {const} */ ([["dark", { width: 375, height: 740 }], ["light", wide]])) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    await page.setViewportSize(size);
    const shots = process.env.DURAFS_TEST_SHOTS;
    if (shots) await page.screenshot({ path: join(shots, `${name}-${colorScheme}.png`), fullPage: true });
    /** @type {import("axe-core").AxeResults} */
    const { violations } = await page.evaluate("axe.run({resultTypes: ['violations'], preload: false})");
    const found = violations.flatMap((v) => v.nodes.map((node) => `${v.id} at ${node.target.join(" ")}: ${node.failureSummary}`));
    assert.deepEqual(found, [], `${name}, ${colorScheme}`);
    assert.equal(await page.evaluate("document.documentElement.scrollWidth"), size.width, `the width of ${name}`);
  }
}
