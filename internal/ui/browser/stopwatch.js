// Times pages for the benchmark. It signs in with the link in its argument, and answers each line of its input with milliseconds.

import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { launch, patience } from "./user.js";

/**
 * Runs in each page, and notes two moments since its navigation began. The page is "drawn" after the first frame that has
 * all of its HTML, and "loaded" after the first that has all the parts which do not wait to be seen.
 */
const noteMoments = `
  const after = (isReached) => new Promise((resolve) => {
    const look = () => requestAnimationFrame(() => (isReached() ? setTimeout(() => resolve(performance.now())) : look()));
    addEventListener("DOMContentLoaded", look);
  });
  window.moments = {
    drawn: after(() => true),
    loaded: after(() => !document.querySelector("main [data-load]:not([data-when]) > [data-loading]")),
  };`;

const browser = await launch();
try {
  const page = await browser.newPage({ viewport: { width: 1280, height: 860 } });
  page.setDefaultTimeout(patience);
  await page.addInitScript(noteMoments);
  await page.goto(process.argv[2] ?? "");
  const home = page.url();
  // A page that stayed open would follow the next change. One of the same site keeps the browser's process and its cache.
  const leave = () => page.goto(`${home}nowhere`);
  await leave();
  for await (const line of createInterface({ input: process.stdin })) {
    const { path, mark, until } = /** @type {{path: string, mark: string, until: string}} */ (JSON.parse(line));
    await page.goto(home + path);
    const took = /** @type {number} */ (await page.evaluate(`moments.${until}`));
    await page.evaluate("moments.loaded");
    assert.ok((await page.locator("main").textContent())?.includes(mark), `${path} lacks ${mark}`);
    await leave();
    console.log(took);
  }
} finally {
  process.stdin.destroy();
  await browser.close();
}
