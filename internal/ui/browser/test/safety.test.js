import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { confirm, scenario } from "../harness.js";
import { loaded } from "../user.js";

async function send(url, options = {}) {
  const [answer] = await once(request(url, { agent: false, ...options }).end(), "response");
  return { status: answer.statusCode, headers: answer.headers, body: Buffer.concat(await answer.toArray()).toString() };
}

scenario("a link signs in once, and strangers are refused", async (user) => {
  user.write("demo", { a: "1" });
  user.run(["fork", "demo", "fix"]);
  const nextLink = user.ui();
  const link = await nextLink();
  assert.match(link, /^http:\/\/127\.0\.0\.1:/);
  assert.equal((await send(link, { method: "HEAD" })).status, 403);
  assert.equal((await send(link, { headers: { host: "rebound.example" } })).status, 403);

  const { status, headers } = await send(link);
  assert.equal(status, 303);
  assert.match(headers["set-cookie"][0], /; Path=\/\w{12}; HttpOnly; SameSite=Lax$/);
  assert.equal((await send(link)).status, 403);
  assert.equal((await send(new URL("/signin?code=", link))).status, 403);
  assert.equal((await send(await nextLink())).status, 303);

  const home = new URL(headers.location, link);
  const cookie = headers["set-cookie"][0].split(";")[0];
  const page = await send(home, { headers: { cookie } });
  assert.equal(page.status, 200);
  assert.match(page.headers["content-security-policy"], /^default-src 'none'; script-src 'self';/);
  assert.equal((await send(home, { headers: { cookie, host: "rebound.example" } })).status, 403);
  for (const url of [home, new URL("/", link), new URL("live", home)]) {
    const refused = await send(url, { headers: { cookie: "durafs=guess" } });
    assert.equal(refused.status, 401);
    assert.equal(refused.body.includes(headers.location.slice(0, -1)), false);
  }

  const discard = (from) => send(new URL("w/demo:fix/discard?confirmed=yes", home), { method: "POST", headers: { cookie, ...from } });
  for (const from of [{ origin: "http://127.0.0.1:1" }, { origin: "null" }, { "sec-fetch-site": "same-site" }]) {
    assert.equal((await discard(from)).status, 403);
  }
  assert.equal(user.run(["fs", "cat", "demo:fix", "a"]), "1");
  await discard({ origin: home.origin });
  assert.throws(() => user.run(["fs", "cat", "demo:fix", "a"]));
});

scenario("an agent's dev server on another port does not get the cookie", async (user, open) => {
  const seen = [];
  const server = createServer((req, res) => res.end(String(seen.push(req.headers.cookie)))).listen(0, "127.0.0.1");
  await once(server, "listening");
  try {
    const { page } = await open();
    await page.goto(`http://127.0.0.1:${server.address().port}/`);
    assert.deepEqual([...new Set(seen)], [undefined]);
  } finally {
    server.close().closeAllConnections();
  }
});

scenario("an agent's names, contents and commands stay text", async (user, open) => {
  const markup = `"'><img src=x onerror=alert(1)>`;
  const oddName = "two\r\nlines & 100%+#?\u202e.txt";
  user.write("demo", { [markup]: "1\n" });
  user.run(["fork", "demo", "fix"]);
  user.write("demo", { [markup]: "<b>mine</b>\n" });
  user.write("demo:fix", { [markup]: `${markup}\n`, [oddName]: "odd\n", "page.html": "<script>alert(1)</script>\n", "icon.svg": `<svg onload="alert(1)"/>\n` });
  user.run(["exec", "demo:fix", "-n", "--backend", "shell", "--", "true '<img src=x>'"]);
  const { page, go, base } = await open({ args: ["demo"] });
  await page.getByText("true '<img src=x>'").waitFor();

  await go("w/demo:fix/review");
  await loaded(page);
  const text = await page.getByRole("main").innerText();
  for (const part of [markup, "<b>mine</b>", "<script>alert(1)</script>", `<svg onload="alert(1)"/>`, String.raw`two\r\nlines & 100%+#?\u202e.txt`]) {
    assert.ok(text.includes(part), part);
  }
  assert.equal(await page.locator("main :is(img, b, script, svg[onload])").count(), 0);
  const svg = await page.request.get(`${base}w/demo:fix/changes/picture?file=/icon.svg&side=new`);
  assert.equal(svg.headers()["content-type"], "application/octet-stream");

  await page.getByLabel(/^Choose "two/).check();
  assert.match(await confirm(page, "Apply 1 chosen"), /Applied fix: 1 path/);
  assert.equal(user.run(["fs", "cat", "demo", oddName]), "odd\n");
});

scenario("a read-only token sees no buttons, and cannot act", async (user, open) => {
  user.write("demo", { a: "1\n" });
  user.write("secret", { a: "1\n" });
  for (const branch of ["fix", "gone"]) user.run(["fork", "demo", branch]);
  user.run(["delete", "demo:gone"]);
  user.write("demo:fix", { a: "2\n", b: "new\n" });
  user.write("demo", { a: "3\n" });
  const DURAFS_TOKEN = user.run(["token", "create", "demo", "--read-only"]).trim();
  const { page, go, base } = await open({ env: { DURAFS_TOKEN, DURAFS_SERVER: await user.serve() } });
  assert.deepEqual(await page.locator("#workspaces .title").allInnerTexts(), ["demo"]);
  assert.equal((await go("w/secret")).status(), 403);
  for (const view of ["w/demo", "w/demo:fix/review"]) {
    await go(view);
    await page.getByText("1 conflict").waitFor();
    assert.equal(await page.locator("main :is(button, input:not([type=hidden]))").count(), 0, view);
  }

  const version = await page.locator("[name=version]").inputValue();
  for (const action of ["demo:fix/apply", "demo:fix/discard", "demo:gone/undelete", "demo/redo"]) {
    const answer = await page.request.post(`${base}w/${action}`, { form: { version, path: "b", confirmed: "yes" } });
    assert.match(await answer.text(), /That is not allowed/, action);
  }
  assert.throws(() => user.run(["fs", "cat", "demo", "b"]));
});
