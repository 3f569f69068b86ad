// A proxy on the loopback address that can fail each request in a chosen way.
import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { atEnd } from "./daemons.mjs";

/** `faults` is a queue: a request takes the first, and is passed on as it is if there is none. `seen` lists the requests. */
export async function proxy(target) {
  const state = { faults: [], seen: [] };
  // It has no time limits, which a loaded machine could reach.
  const server = http.createServer({ keepAliveTimeout: 0, headersTimeout: 0, requestTimeout: 0 }).on("request", handle).on("checkContinue", handle);
  function handle(request, response) {
    state.seen.push({ method: request.method, url: new URL(request.url, target), headers: request.headers });
    (state.faults.shift() ?? pass)(request, response, (onAnswer) => forward(target, request, response, onAnswer));
  }
  await once(server.listen(0, "127.0.0.1"), "listening");
  atEnd(() => new Promise((closed) => server.close(closed).closeAllConnections()));
  return Object.assign(state, { url: `http://127.0.0.1:${server.address().port}` });
}

/** Gives a URL that refuses connections. Its port is the near end of a connection, so no other test can come to listen there. */
export async function closedPort() {
  const socket = net.connect(new URL((await proxy()).url).port, "127.0.0.1").on("error", () => undefined);
  await once(socket, "connect");
  atEnd(() => socket.destroy());
  return `http://127.0.0.1:${socket.localPort}`;
}

function forward(target, request, response, onAnswer) {
  const { expect, ...headers } = request.headers;
  if (expect) response.writeContinue();
  const onward = http.request(target + request.url, { method: request.method, headers, agent: false }, onAnswer);
  onward.on("error", () => response.destroy());
  response.on("close", () => onward.destroy());
  request.pipe(onward);
}

export function pass(request, response, send) {
  send((answer) => answer.on("error", () => response.destroy()).pipe(response.writeHead(answer.statusCode, answer.headers)));
}

/** Answers without asking the daemon, and without taking a body that is held back. */
export function refuse(status, headers = {}, code = undefined) {
  return (request, response) => response.writeHead(status, headers).end(code ? JSON.stringify({ code, message: "not now" }) : "<h1>No</h1>");
}

/** Takes the whole body first, as a proxy that buffers uploads does. */
export function swallowing(fault) {
  return (request, response) => {
    response.writeContinue();
    request.resume().on("end", () => fault(request, response));
  };
}

/** Lets the daemon do what is asked, and cuts the connection in place of its answer. */
export function loseAnswer(request, response, send) {
  send(() => response.destroy());
}

/** Passes on so many bytes of the answer's body, or all up to the end of some text. It cuts once `ready` has resolved. */
export function cutAfter(end, ready = () => undefined) {
  return (request, response, send) =>
    send((answer) => {
      response.writeHead(answer.statusCode, answer.headers);
      let body = Buffer.alloc(0);
      answer.on("error", () => undefined);
      answer.on("end", () => answer.listenerCount("data") > 0 && response.end());
      answer.on("data", (chunk) => {
        const sent = body.length;
        body = Buffer.concat([body, chunk]);
        const length = typeof end === "number" ? end : body.includes(end) ? body.indexOf(end) + Buffer.byteLength(end) : Infinity;
        if (body.length < length) return response.write(chunk);
        answer.removeAllListeners("data").pause();
        response.write(body.subarray(sent, length), () => Promise.resolve(ready()).then(() => response.socket.end()));
      });
    });
}

/** Takes the request, and never answers. */
export function ignore() {}
