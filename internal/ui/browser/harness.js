// What the tests share, beside user.js.
//
// A page shows before its scripts have run, and its live parts are replaced at any time. So go to another page only with
// go, follow, confirm or noticeAfter, and wait for a text where several changes lead to it.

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
 * Follows a link by keyboard, and waits for its page.
 * @param {import("playwright-core").Locator} link
 */
export async function follow(link) {
  await link.waitFor();
  await pageAfter(link.page(), () => link.press("Enter"));
}

/**
 * Waits until the page that an action leads to has run its scripts.
 * @param {import("playwright-core").Page} page
 * @param {() => Promise<unknown>} act
 */
export async function pageAfter(page, act) {
  await page.waitForLoadState(); // or else this page's own event could pass for the next one's
  await Promise.all([page.waitForEvent("load"), act()]);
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
  await pageAfter(page, act);
  return page.locator("#notice").innerText();
}

/** Runs in a page, until axe has seen it whole: it would find fault with the elements of a part that is replaced meanwhile. */
const violationsAtRest = `(async () => {
  for (;;) {
    let replaced = false;
    addEventListener("filled", () => (replaced = true), { once: true });
    const { violations } = await axe.run({ resultTypes: ["violations"], preload: false });
    if (!replaced) return violations;
  }
})()`;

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
    /** @type {import("axe-core").Result[]} */
    const violations = await page.evaluate(violationsAtRest);
    const found = violations.flatMap((v) => v.nodes.map((node) => `${v.id} at ${node.target.join(" ")}: ${node.failureSummary}`));
    assert.deepEqual(found, [], `${name}, ${colorScheme}`);
    assert.equal(await page.evaluate("document.documentElement.scrollWidth"), size.width, `the width of ${name}`);
  }
}
