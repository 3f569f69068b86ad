import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { connect } from "durafs";
import { all, bin, eventually, execute, localDaemon, server, temporaryFolder } from "./daemons.mjs";
import { proxy } from "./proxy.mjs";

function connectWith(env, options) {
  const before = process.env;
  process.env = { ...before, ...env };
  try {
    return connect(options);
  } finally {
    process.env = before;
  }
}

test("the local daemon is started, and started again when it has gone", async () => {
  const { home, env, command } = localDaemon();
  const client = connectWith({ DURAFS_HOME: home, DURAFS_SERVER: "" });
  const tree = client.workspace("w");
  await Promise.all([tree.appendFile("f", "1"), tree.appendFile("f", "1")]);
  const { pid, socket } = await client.status();

  const events = client.events();
  assert.equal((await events.next()).value.type, "ready");
  process.kill(pid, "SIGKILL");
  const fixed = connect({ socket });
  await eventually(() => fixed.status().then(() => false, (error) => error.code === "ECONNREFUSED"));
  await tree.appendFile("f", ["2"]);
  assert.equal((await events.next()).value.type, "reset");
  await events.return();

  // The event loop stands still meanwhile, so the client still has its connections to the old daemon.
  await Promise.all([tree.stat("f"), tree.stat("f"), tree.stat("f")]);
  execFileSync(bin, ["stop"], { env, stdio: "ignore" });
  await tree.appendFile("f", "3");

  await command("stop");
  await assert.rejects(fixed.workspace("w").rm("f", { force: true }), { reason: "unreachable" });
  assert.equal(await tree.readFile("f", "utf8"), "1123");
});

test("a home is the same after a change of the working folder", async (t) => {
  const { home, command } = localDaemon();
  const [before, elsewhere] = [process.cwd(), localDaemon().home];
  t.after(() => process.chdir(before));
  process.chdir(home);
  const client = connect({ home: "." });
  process.chdir(elsewhere);
  assert.equal((await client.status()).socket, JSON.parse(await command("status", "--json")).socket);
});

test("a client that cannot work says why", async () => {
  const home = temporaryFolder();
  await assert.rejects(connectWith({ DURAFS_BIN: join(home, "none") }, { home }).workspace("w").stat("f"), { code: "ECONNREFUSED", message: /DURAFS_BIN/ });
  for (const server of ["", "127.0.0.1:1", "http://user:secret@127.0.0.1:1", "http://127.0.0.1:1?a", "http://127.0.0.1:1,https://127.0.0.1:1"]) {
    assert.throws(() => connect({ server, token: "t" }), /must (all )?be/, server);
  }
  assert.throws(() => connect({ server: "http://127.0.0.1:1", token: "a\nb" }), /line break/);
  assert.throws(() => connect({ home, token: "t" }), /takes no token/);
  for (const patience of [0, NaN, Infinity]) assert.throws(() => connect({ server: "http://127.0.0.1:1", token: "t", patience }), /patience must be/);
  for (const retryFor of [-1, NaN, "45s"]) assert.throws(() => connect({ home, retryFor }), /retryFor must be/);
});

test("a server is found by the environment, and keeps to the token", async () => {
  const { url, token, client: admin } = await server();
  await admin.workspace("w").writeFile("f", "x");
  const env = { DURAFS_SERVER: `${url}/`, DURAFS_TOKEN: `${token}\n` };
  assert.equal(await connectWith(env).workspace("w").readFile("f", "utf8"), "x");
  const other = await proxy(url);
  assert.throws(() => connectWith(env, { server: other.url }), /needs a token/);

  const made = await admin.tokens.create({ workspaces: ["w"], scopes: ["read"], expiresIn: "24h" });
  const reader = connect({ server: url, token: made.secret });
  assert.deepEqual((await reader.whoami()).scopes, ["read"]);
  assert.deepEqual(await reader.backends(), []);
  assert.ok((await reader.workspace("w").tools()).every(({ annotations }) => annotations.readOnlyHint));
  await assert.rejects(reader.workspace("w").writeFile("f", Buffer.alloc(8 << 20)), { code: "EACCES", reason: "denied" });
  assert.ok((await admin.tokens.list()).some(({ id }) => id === made.id));

  const events = reader.events();
  await events.next();
  await admin.tokens.revoke(made.id);
  await assert.rejects(all(events), { code: "EACCES", reason: "unauthorized" });
});

test("a server's certificate is checked", async () => {
  const [cert, key] = ["cert.pem", "key.pem"].map((name) => join(temporaryFolder(), name));
  const subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"];
  await execute("openssl", ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", ...subject, "-out", cert, "-keyout", key]);
  const { url, token, client } = await server({ args: ["--tls-cert", cert, "--tls-key", key] });
  await assert.rejects(client.workspace("w").writeFile("f", "x"), { code: "DEPTH_ZERO_SELF_SIGNED_CERT", message: /cannot reach/ });
  await connect({ server: url, token, ca: readFileSync(cert, "utf8") }).workspace("w").writeFile("f", "x");
  assert.equal(await connectWith({ SSL_CERT_FILE: cert }, { server: url, token }).workspace("w").readFile("f", "utf8"), "x");
});

const bucket = process.env.DURAFS_TEST_BUCKET;

test("a fleet's client goes on when a daemon leaves", { skip: !bucket && "it needs the bucket that `go test ./e2e` provides" }, async () => {
  const env = { ...Object.fromEntries(bucket.split("\n").map((line) => line.split("="))), DURAFS_TOKEN: "a-token-that-the-whole-fleet-shares" };
  const [first, second] = await Promise.all([1, 2].map(() => server({ env, args: ["--lease", "1h", "--drain-timeout", "1h"] })));
  const tree = connect({ server: [first.url, second.url], token: env.DURAFS_TOKEN, retryFor: Infinity, patience: 600_000 }).workspace("w");
  await tree.appendFile("log", "1");
  await first.kill("SIGTERM");
  await tree.appendFile("log", "2", { replicated: true });
  assert.equal(await second.local.workspace("w").readFile("log", "utf8"), "12");
});
