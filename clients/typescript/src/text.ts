// Names and lines need not be UTF-8. In a string, each byte that is not part of a character stands as one of
// the lone surrogates U+DC80 to U+DCFF, as in Python. So whatever is listed can be passed back.
import { isUtf8 } from "node:buffer";
import type { components } from "./wire.js";

type WireText = components["schemas"]["Text"];

/** An answer of the daemon, with a string for each text. */
export type Decoded<T> = T extends { base64: string } ? string : T extends object ? { [K in keyof T]: Decoded<T[K]> } : T;

/** A path from the tree's root. */
export type Path = string | Uint8Array;

const ESCAPE_BASE = 0xdc00;
const ESCAPED_BYTE = /([\udc80-\udcff])/u;
const LONE_SURROGATE = /\p{Surrogate}/u;

/** Gives the exact bytes of a name or a text that the client has returned. */
export function toBytes(text: string): Buffer {
  if (!ESCAPED_BYTE.test(text)) return Buffer.from(text);
  const parts = text.split(ESCAPED_BYTE);
  return Buffer.concat(parts.map((part, i) => (i % 2 ? Buffer.of(part.charCodeAt(0) - ESCAPE_BASE) : Buffer.from(part))));
}

/** Gives a Buffer of the same memory. */
export function asBuffer(bytes: ArrayBufferView): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

/** Undoes toBytes. */
export function fromBytes(view: Uint8Array): string {
  const bytes = asBuffer(view);
  if (isUtf8(bytes)) return bytes.toString();
  let text = "";
  let start = 0;
  for (let at = 0; at < bytes.length; ) {
    const lead = bytes.readUInt8(at);
    const length = lead < 0x80 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    if (length === 1 || isUtf8(bytes.subarray(at, at + length))) {
      at += length;
    } else {
      text += bytes.toString("utf8", start, at) + String.fromCharCode(ESCAPE_BASE + lead);
      start = ++at;
    }
  }
  return text + bytes.toString("utf8", start);
}

export function toWire(text: string | Uint8Array): WireText {
  const bytes = typeof text === "string" ? toBytes(text) : asBuffer(text);
  return isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString("base64") };
}

/** Percent-encodes a part of a URL. */
export function escape(text: string): string {
  return LONE_SURROGATE.test(text) ? toBytes(text).toString("hex").replace(/../g, "%$&") : encodeURIComponent(text);
}

/** Parses an answer, with a string for each text. */
export function parse(json: string): unknown {
  const value: unknown = JSON.parse(json);
  return json.includes('"base64"') ? decode(value) : value;
}

/** These fields hold the user's own JSON, in which "base64" is a key like any other. */
const VERBATIM = ["labels", "result"];

function decode(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(decode);
  if ("base64" in value && typeof value.base64 === "string") return fromBytes(Buffer.from(value.base64, "base64"));
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, VERBATIM.includes(key) ? field : decode(field)]));
}
