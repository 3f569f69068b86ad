import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { accessible, confirm, follow, noticeAfter, pageAfter, scenario } from "../harness.js";
import { loaded } from "../user.js";

const main = (page) => page.getByRole("main");
const link = (page, name) => main(page).getByRole("link", { name, exact: true });
const names = (page) => page.locator(".entries a").allTextContents();
const linkedLine = (page) => page.locator("tr:is(:target, .linked)");

async function downloaded(page, name) {
  const [download] = await Promise.all([page.waitForEvent("download"), link(page, name).press("Enter")]);
  return { name: download.suggestedFilename(), bytes: await readFile(await download.path()) };
}

const cart = `import { priceOf } from "./catalog";

/** The price of all lines, before shipping. */
export function subtotal(cart: Cart): number {
  return cart.lines.reduce((sum, line) => sum + priceOf(line.sku) * line.quantity, 0);
}
`;
const shop = { ".gitignore": "dist/\n", "README.md": "# Shop\n\nEach price is in euros.\n", "src/cart.ts": cart, "src/[id].ts": "// priceOf\n", "dist/price.js": "priceOf()\n" };

scenario("files are browsed and searched, now and in the past", async (user, open) => {
  user.write("shop", shop);
  user.run(["snapshot", "shop", "v1"]);
  const { page, go } = await open();
  await go("w/shop/files");
  assert.deepEqual(await names(page), ["dist", "src", ".gitignore", "README.md"]);
  user.write("shop", { "new.txt": "new\n", "src/cart.ts": cart.replace("subtotal", "goods") });
  await link(page, "new.txt").waitFor();
  await accessible(page, "folder");

  await page.getByRole("searchbox").fill("PRICE");
  await pageAfter(page, () => page.keyboard.press("Enter"));
  await page.getByText("5 lines in 3 files").waitFor();
  assert.deepEqual([...new Set(await page.locator("mark").allInnerTexts())], ["price"]);
  await accessible(page, "search");
  await follow(page.getByRole("link", { name: /^Line 5:/ }));
  assert.match(await linkedLine(page).innerText(), /^5\s+return cart/);
  assert.equal(await page.locator("#L4 .k").first().innerText(), "export");
  user.write("shop", { "src/cart.ts": cart.replace("subtotal", "goods").replace("quantity", "count") });
  await linkedLine(page).getByText("count").waitFor();

  await page.locator("#point-menu summary").click();
  await follow(page.getByRole("link", { name: /^v1/ }));
  assert.match(await main(page).innerText(), /This is the past.*function subtotal/s);
  await page.locator("#point-menu summary").press("Enter");
  await page.locator("#point-list [aria-current]").waitFor();
  await accessible(page, "past");
  await page.keyboard.press("Escape");
  assert.match(await confirm(page, "Restore"), /Restored src\/cart.ts/);
  assert.equal(user.run(["fs", "cat", "shop", "src/cart.ts"]), cart);
  assert.equal(user.run(["fs", "cat", "shop", "new.txt"]), "new\n");
  await confirm(page, "Undo");
  assert.match(await page.locator("#L4").innerText(), /function goods/);

  assert.equal((await go("w/shop@v1/files?path=/new.txt")).status(), 404);
  assert.match(await main(page).innerText(), /not there at this point/);
  await follow(link(page, "Back to now"));
  assert.match(await page.locator("#L1").innerText(), /new/);
  await go("w/shop@v1/files");
  await confirm(page, "Restore");
  assert.deepEqual(await names(page), ["dist", "src", ".gitignore", "README.md"]);

  const search = async (query) => {
    await go(`w/shop/search?${query}`);
    await loaded(page);
    return page.locator("#results").innerText();
  };
  assert.match(await search("q=(&regexp=true"), /cannot be used.*missing closing \)/s);
  assert.match(await search("q=price.f&regexp=true&all=true&path=dist"), /1 line in 1 file/);
  assert.match(await search("q=PRICE&case=true"), /Nothing matches/);
  for (const [query, want] of [["[ID", ["src/[id].ts"]], ["*.md", ["README.md"]], ["src/Car", ["src/cart.ts"]], ["price", []]]) {
    await search(`names=true&q=${query}`);
    assert.deepEqual(await names(page), want, query);
  }
});

scenario("every kind of file is shown safely, under any name", async (user, open) => {
  const png = Buffer.from("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==", "base64");
  const odd = "two\r\nlines & 100%41+#?";
  const dir = user.folder({
    [`${odd}/in.txt`]: "needle\n", "wide.txt": Buffer.from("\ufeffhé\r\n", "utf16le"), "dot.png": png, "binary": "a\0b", "huge.log": "",
    "page.html": "<script>alert(1)</script>", "icon.svg": `<svg onload="alert(1)"/>`,
    "long.txt": Array.from({ length: 2100 }, (_, i) => `row ${i + 1}`).join("\n"),
  });
  truncateSync(join(dir, "huge.log"), 5 << 20);
  symlinkSync("wide.txt", join(dir, "link"));
  execFileSync("mkfifo", [join(dir, "pipe")]);
  const tar = join(user.dir, "files.tar");
  execFileSync("tar", ["cf", tar, "-C", dir, "."]);
  user.run(["import", "demo", tar]);
  execFileSync("sh", ["-c", String.raw`echo stray | durafs fs put demo "$(printf 'bad\377')"`], { env: user.env });
  const { page, go, base } = await open();

  for (const [name, want] of [
    ["binary", /not text.*3 B/s], ["huge.log", /too large.*5.0 MiB/s], ["pipe", /special file: a fifo/],
    ["page.html", /<script>alert\(1\)<\/script>/], ["icon.svg", /<svg onload/], ["link", /points to wide.txt/],
  ]) {
    await go(`w/demo/files?path=${name}`);
    assert.match(await page.locator("#browse").innerText(), want);
  }
  await follow(link(page, "wide.txt"));
  assert.match(await page.locator("#browse").innerText(), /UTF-16.*\n1\s+hé\s*$/s);
  await go("w/demo/files?path=dot.png");
  assert.equal(await page.getByAltText("dot.png").evaluate((img) => img.naturalWidth), 1);
  for (const view of ["download?path=page.html", "picture?path=icon.svg"]) {
    assert.match((await page.request.get(`${base}w/demo/files/${view}`)).headers()["content-disposition"], /^attachment/);
  }
  await go("w/demo/files?path=long.txt&line=2050#L2050");
  assert.match(await linkedLine(page).innerText(), /row 2050/);
  assert.equal(await page.locator(".source tr").count(), 100);
  await go("w/demo/search?q=row");
  await page.getByText("This file has more than these 20").waitFor();

  await go("w/demo/files");
  assert.match((await downloaded(page, "Download zip")).bytes.toString("latin1"), /^PK.*long\.txt.*wide\.txt/s);
  await follow(link(page, String.raw`"bad\xff"`));
  assert.deepEqual(await downloaded(page, "Download"), { name: "bad_", bytes: Buffer.from("stray\n") });
  await page.goBack();
  await follow(link(page, JSON.stringify(odd)));
  await page.getByRole("searchbox").fill("needle");
  await pageAfter(page, () => page.keyboard.press("Enter"));
  await follow(page.getByRole("link", { name: "Line 1: needle" }));
  assert.match(await linkedLine(page).innerText(), /needle/);
});

scenario("a large folder comes in pages, and a large search is cut", async (user, open) => {
  const all = Array.from({ length: 2001 }, (_, i) => `f${String(i).padStart(4, "0")}`);
  user.write("demo", Object.fromEntries(all.map((name) => [name, ""])));
  const { page, go } = await open();
  await go("w/demo/files");
  const first = await names(page);
  await follow(link(page, "Next page"));
  assert.equal(new Set([...first, ...(await names(page))]).size, 200);
  await follow(link(page, "Sort by name"));
  await follow(link(page, "Next page"));
  assert.deepEqual(await names(page), all.slice(100, 200));
  await go("w/demo/search?names=true&q=f");
  await page.getByText("These are only the first 300").waitFor();
});

scenario("an upload asks before it replaces, can be undone, and loses nothing", async (user, open) => {
  user.write("demo", { "docs/a.txt": "old", "docs/folder/x": "" });
  const { page, go, base } = await open();
  await go("w/demo/files?path=/docs");
  const cat = (name) => user.run(["fs", "cat", "demo", `docs/${name}`]);
  const choose = async (files) => {
    const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.getByRole("button", { name: "Upload" }).press("Enter")]);
    await chooser.setFiles(Object.entries(files).map(([name, text]) => ({ name, mimeType: "text/plain", buffer: Buffer.from(text) })));
  };
  const replace = () => noticeAfter(page, () => page.getByRole("button", { name: "Replace" }).click());

  const odd = 'é "b"\n%22.txt';
  await choose({ "a.txt": "new", [odd]: "b" });
  await page.getByText("Replace a.txt in main?").waitFor();
  assert.match(await replace(), /Uploaded a.txt and /);
  assert.deepEqual([cat("a.txt"), cat(odd)], ["new", "b"]);
  await confirm(page, "Undo");
  assert.deepEqual(await names(page), ["folder", "a.txt"]);
  assert.equal(cat("a.txt"), "old");

  await choose({ "c.txt": "c", "a.txt": "x".repeat(4 << 20) });
  await page.getByText("Replace a.txt in main?").waitFor();
  user.write("demo", { "docs/a.txt": "the agent's" });
  assert.match(await replace(), /Uploaded c.txt, but not a.txt.*changed here meanwhile/s);
  await choose({ folder: "" });
  await page.getByText("is not a plain file").waitFor();

  const dropped = join(user.dir, "dropped.txt");
  writeFileSync(dropped, "dropped");
  const devtools = await page.context().newCDPSession(page);
  const drag = (type) => devtools.send("Input.dispatchDragEvent", { type, x: 600, y: 500, data: { items: [], files: [dropped], dragOperationsMask: 1 } });
  await drag("dragEnter");
  await drag("dragOver");
  await page.locator(".dropping").waitFor();
  assert.match(await noticeAfter(page, () => drag("drop")), /Uploaded dropped.txt/);
  assert.equal(cat("dropped.txt"), "dropped");
  await page.locator("#point-menu summary").click();
  await follow(page.getByRole("link", { name: "before upload dropped.txt" }));
  assert.match(await confirm(page, "Restore"), /Restored docs/);
  assert.deepEqual(await names(page), ["folder", "a.txt", "c.txt"]);

  const post = async (plan, end) => {
    const data = `--b\r\n\r\n${JSON.stringify([plan])}\r\n--b\r\n\r\nhalf of it${end}`;
    return (await page.request.post(`${base}w/demo/files/upload?path=docs`, { data, headers: { "content-type": "multipart/form-data; boundary=b" } })).text();
  };
  const { etag } = JSON.parse(user.run(["fs", "stat", "--json", "demo", "docs/a.txt"]));
  assert.match(await post({ name: "a.txt", replaces: etag }, ""), /Nothing was uploaded/);
  assert.match(await post({ name: "a.txt" }, "\r\n--b--\r\n"), /Nothing was uploaded/);
  assert.match(await post({ name: "../up" }, "\r\n--b--\r\n"), /cannot be the name/);
  assert.equal(cat("a.txt"), "the agent's");
});

scenario("a share link is shown once and revoked, and tokens keep to their rights", async (user, open) => {
  user.write("demo", { "docs/a.txt": "shared\n", "secret.txt": "" });
  user.run(["snapshot", "demo", "v1"]);
  user.run(["fork", "demo", "fix"]);
  user.run(["snapshot", "demo:fix", "own"]);
  const token = (...flags) => user.run(["token", "create", "demo", ...flags]).trim();
  const [reader, inFolder, onBranch] = [token("--read-only"), token("--folder", "docs"), token("--branch", "fix")];
  const { page, go } = await open({ context: { permissions: ["clipboard-read", "clipboard-write"] } });
  await go("w/demo/files?path=docs/a.txt");
  await follow(link(page, "Share"));
  const make = () => noticeAfter(page, () => page.getByRole("button", { name: "Make a link" }).click());
  assert.match(await make(), /No link was made.*serve --listen/s);
  await page.getByText("Nothing is shared").waitFor();

  await go("nowhere"); // an open page would start a daemon of its own
  const DURAFS_SERVER = await user.serve();
  await go("w/demo/share?path=docs/a.txt");
  await make();
  await page.getByRole("button", { name: "Copy" }).click();
  await page.getByText("Copied").waitFor();
  const url = await page.evaluate("navigator.clipboard.readText()");
  assert.equal(await (await fetch(url)).text(), "shared\n");
  await accessible(page, "share");
  await page.reload();
  assert.equal(await page.locator("#share-url").count(), 0);
  await page.getByRole("button", { name: "Revoke the link" }).press("Enter");
  await noticeAfter(page, () => page.locator("#question-yes").click());
  assert.equal((await fetch(url)).status, 404);

  const as = (DURAFS_TOKEN) => open({ env: { DURAFS_TOKEN, DURAFS_SERVER } });
  const readOnly = await as(reader);
  for (const view of ["w/demo/files", "w/demo@v1/files", "w/demo/share"]) {
    await readOnly.go(view);
    assert.equal(await readOnly.page.locator("main :is(button, [type=file], [href*='/share'])").count(), 0, view);
  }
  const multipart = { plan: '[{"name": "b"}]', file: "b" };
  for (const [action, body] of [["demo/files/upload", { multipart }], ["demo@v1/files/restore?confirmed=yes", {}], ["demo/share?life=1h", {}]]) {
    assert.match(await (await readOnly.page.request.post(`${readOnly.base}w/${action}`, body)).text(), /That is not allowed/, action);
  }

  const folder = await as(inFolder);
  assert.deepEqual(await names(folder.page), ["a.txt"]);
  assert.equal(await folder.page.locator(".menu").count(), 0); // it can list neither branches nor history
  assert.match(await (await folder.page.request.post(`${folder.base}w/demo/files/upload`, { multipart })).text(), /Uploaded b/);
  assert.equal(user.run(["fs", "cat", "demo", "docs/b"]), "b");

  const branch = await as(onBranch);
  await branch.page.locator("#point-menu summary").click();
  await follow(branch.page.getByRole("link", { name: /^own/ }));
  assert.deepEqual(await names(branch.page), ["docs", "secret.txt"]);

  // The header leads to the first of these, and `durafs ui demo:fix` to the second.
  for (const view of ["w/demo", "w/demo:fix/review"]) {
    await branch.go(view);
    assert.deepEqual(await names(branch.page), ["docs", "secret.txt"], view);
  }
});

scenario("a project's main takes no uploads, and a project has no links", async (user, open) => {
  user.cwd = user.folder({ "greeting.txt": "Hello\n" });
  user.run(["run", "--as", "idle", "--", "true"]);
  const [{ name }] = JSON.parse(user.run(["list", "--json"]));
  const { page, go } = await open();
  await go(`w/${name}/files`);
  assert.match(await main(page).innerText(), /takes no uploads/);
  assert.equal(await main(page).getByRole("button").count(), 0);
  await go(`w/${name}:idle/files`);
  await page.getByRole("button", { name: "Upload" }).waitFor();
  await follow(link(page, "Share"));
  assert.match(await main(page).innerText(), /cannot have share links.*durafs import/s);
});

scenario("an attached bucket takes no uploads", async (user, open) => {
  const listing = `<ListBucketResult><IsTruncated>false</IsTruncated><Contents><Key>sub/a</Key><Size>1</Size><ETag>"1"</ETag>
    <LastModified>2024-01-01T00:00:00Z</LastModified></Contents></ListBucketResult>`;
  const bucket = createServer((_, answer) => answer.end(listing)).listen(0, "127.0.0.1");
  await once(bucket, "listening");
  try {
    const endpoint = `http://127.0.0.1:${bucket.address().port}`;
    Object.assign(user.env, { AWS_ENDPOINT_URL: endpoint, AWS_ENDPOINT_URL_S3: endpoint, AWS_REGION: "us-east-1", AWS_ACCESS_KEY_ID: "id", AWS_SECRET_ACCESS_KEY: "secret" });
    user.write("demo", { "database/a": "" });
    assert.deepEqual(await once(user.start(["bucket", "attach", "demo", "/data", "s3://sets/"]).child, "exit"), [0, null]);
  } finally {
    bucket.close().closeAllConnections();
  }
  const { page, go } = await open();
  for (const [folder, buttons] of [["data", 0], ["data/sub", 0], ["database", 1]]) {
    await go(`w/demo/files?path=${folder}`);
    assert.equal(await page.getByRole("button", { name: "Upload" }).count(), buttons, folder);
    assert.equal(await page.getByText("s3://sets/").count(), 1 - buttons, folder);
  }
});
