// Makes the README's picture. It needs durafs and chromium on PATH.

import { fileURLToPath } from "node:url";
import { makeShop } from "./demo.js";
import { launch, loaded, User } from "./user.js";

const browser = await launch();
const user = new User();
try {
  makeShop(user);
  const { page } = await user.open(browser, { args: ["shop:rounding-a"], context: { viewport: { width: 1180, height: 760 }, deviceScaleFactor: 1.5 } });
  await loaded(page);
  await page.getByText("Live").waitFor();
  await page.screenshot({ path: fileURLToPath(new URL("../../../docs/review.png", import.meta.url)) });
} finally {
  await user.leave();
  await browser.close();
}
