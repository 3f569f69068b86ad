// Measures the client, for the row "clients" of the repository's bench. Run `npm run build` first.
//
//   node measure.mjs SOCKET small N    prints the medians of N small reads and writes, beside those of bare node:http
//   node measure.mjs SOCKET stream N   streams N bytes up and down, and verifies them
import assert from "node:assert/strict";
import { createHash, randomBytes, randomUUID } from "node:crypto";
import http from "node:http";
import { pipeline } from "node:stream/promises";
import { connect } from "durafs";

const [socketPath, mode, size] = process.argv.slice(2);
const count = Number(size);
if (socketPath === undefined || (mode !== "small" && mode !== "stream") || !Number.isSafeInteger(count) || count < 1) {
  console.error("usage: node measure.mjs SOCKET small|stream N");
  process.exit(2);
}

/** It is in a folder, as most files are. */
const SMALL = "src/small";

const agent = new http.Agent({ keepAlive: true });
const client = connect({ socket: socketPath });
const tree = await client.create(`measure-${randomUUID()}`);
try {
  console.log(JSON.stringify(await (mode === "small" ? small() : stream())));
} finally {
  await client.delete(tree.name, { purge: true });
}

/**
 * @param {string} method
 * @param {Buffer} [body]
 * @returns {Promise<Buffer>}
 */
function bare(method, body) {
  return new Promise((resolve, reject) => {
    const request = http.request({ socketPath, agent, method, path: `/v1/workspaces/${tree.name}/file?path=${SMALL}` }, (answer) => {
      /** @type {Buffer[]} */
      const chunks = [];
      answer.on("data", (/** @type {Buffer} */ chunk) => chunks.push(chunk));
      answer.on("end", () => (answer.statusCode === 200 ? resolve(Buffer.concat(chunks)) : reject(new Error(Buffer.concat(chunks).toString()))));
    });
    request.on("error", reject).end(body);
  });
}

async function small() {
  await tree.mkdir("src");
  /** @type {Record<string, number[]>} */
  const times = {};
  /** @type {(name: string, work: () => Promise<unknown>) => Promise<unknown>} */
  const timed = async (name, work) => {
    const start = process.hrtime.bigint();
    const result = await work();
    (times[name] ??= []).push(Number(process.hrtime.bigint() - start));
    return result;
  };
  const throughClient = { prefix: "", read: () => tree.readFile(SMALL), write: (/** @type {Buffer} */ data) => tree.writeFile(SMALL, data) };
  const throughHttp = { prefix: "bare_", read: () => bare("GET"), write: (/** @type {Buffer} */ data) => bare("PUT", data) };
  for (let round = 0; round < count; round++) {
    for (const { prefix, read, write } of round % 2 ? [throughClient, throughHttp] : [throughHttp, throughClient]) {
      const data = randomBytes(1024);
      await timed(`${prefix}write_ns`, () => write(data));
      assert.deepEqual(await timed(`${prefix}read_ns`, read), data);
    }
  }
  return Object.fromEntries(Object.entries(times).map(([name, all]) => [name, all.sort((a, b) => a - b)[all.length >> 1]]));
}

async function stream() {
  const [sent, received] = [createHash("sha1"), createHash("sha1")];
  const block = randomBytes(64 << 10);
  // Each chunk is new memory with new content, as a file's would be.
  function* content() {
    for (let offset = 0; offset < count; offset += block.length) {
      block.writeDoubleLE(offset);
      const chunk = Buffer.from(block.subarray(0, count - offset));
      sent.update(chunk);
      yield chunk;
    }
  }
  await pipeline(content(), tree.createWriteStream("large"));
  for await (const chunk of /** @type {AsyncIterable<Buffer>} */ (tree.createReadStream("large"))) received.update(chunk);
  assert.equal(received.digest("hex"), sent.digest("hex"));
  return {};
}
