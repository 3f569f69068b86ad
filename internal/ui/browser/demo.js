// A small shop's repository, on which four scripted agents have worked.

const cart = `import { priceOf } from "./catalog";
import type { Cart, Line } from "./types";

const FREE_SHIPPING_FROM = 50;

/** The price of all lines, before shipping. */
export function subtotal(cart: Cart): number {
  return cart.lines.reduce((sum, line) => sum + lineTotal(line), 0);
}

function lineTotal(line: Line): number {
  return priceOf(line.sku) * line.quantity;
}

export function total(cart: Cart): number {
  const goods = subtotal(cart);
  const shipping = goods > FREE_SHIPPING_FROM ? 0 : 4.9;
  return goods + shipping;
}
`;

const inCents = cart
  .replace("FROM = 50;", "FROM = 5000; // cents")
  .replaceAll("priceOf", "centsOf")
  .replace("goods > FREE_SHIPPING_FROM ? 0 : 4.9", "goods >= FREE_SHIPPING_FROM ? 0 : 490");

const catalog = `import prices from "../data/prices.json";

export function priceOf(sku: string): number {
  return prices[sku];
}
`;

const cartTest = `import { expect, test } from "vitest";
import { total } from "../src/cart";

test("three pens cost exactly 8.20, with shipping", () => {
  expect(total({ lines: [{ sku: "pen", quantity: 3 }] })).toBe(820);
});
`;

/**
 * Makes the workspace "shop". One branch is applied, one applies cleanly, one has a conflict, and one is still at work.
 * @param {import("./user.js").User} user
 */
export function makeShop(user) {
  /** @type {(branch: string, files: Record<string, string>, command: string) => void} */
  const work = (branch, files, command) => {
    user.write(`shop:${branch}`, files);
    user.run(["exec", `shop:${branch}`, "-n", "--backend", "shell", "--", command]);
  };
  const readme = "# Shop\n\nRun `npm start`, and open the page.\n";
  user.write("shop", { ".gitignore": "dist/\n", "README.md": readme, "src/cart.ts": cart, "src/catalog.ts": catalog, "data/prices.json": '{ "pen": 1.1 }\n' });
  for (const branch of ["docs", "rounding-a", "rounding-b"]) user.run(["fork", "shop", branch]);
  work("docs", { "README.md": readme.replace("npm start", "npm run dev") }, "grep -c npm README.md");
  work("rounding-a", {
    "src/cart.ts": inCents,
    "src/catalog.ts": catalog.replace("priceOf", "centsOf").replace("prices[sku]", "Math.round(prices[sku] * 100)"),
    "test/cart.test.ts": cartTest,
    "dist/bundle.js": "built\n",
  }, "grep -rn centsOf src");
  work("rounding-b", {
    "src/cart.ts": cart.replace("return goods + shipping", "return Number((goods + shipping).toFixed(2))"),
    "README.md": readme.replace("npm start", "npm test"),
  }, "grep -n toFixed src/cart.ts");
  user.run(["apply", "shop:docs"]);
  user.run(["fork", "shop", "coupons"]);
  user.write("shop:coupons", { "src/coupons.ts": "export const coupons = new Map<string, number>();\n" });
  user.run(["exec", "shop:coupons", "-n", "--detach", "--backend", "shell", "--", "echo watching src; sleep 500"]);
}
