// The content of files, as deepagents reads and writes it.
import type { ReadResult } from "deepagents";
import { DurafsError } from "../errors.js";

const NEWLINE = 0x0a;
/** A page may have this many bytes. It is also how far past a page's end lines are counted. */
export const MAX_TEXT = 16 << 20;

/** Reads `limit` lines from line `offset`, which counts from 0. Only those are held in memory. */
export async function readPage(chunks: AsyncIterable<Buffer>, offset: number, limit: number): Promise<ReadResult> {
  const end = offset + limit;
  const kept: Buffer[] = [];
  let [line, keptBytes, laterBytes, unfinished] = [0, 0, 0, false];
  for await (const chunk of chunks) {
    let [from, to] = [line < offset ? chunk.length : 0, line < end ? chunk.length : 0];
    for (let at = chunk.indexOf(NEWLINE); at >= 0; at = chunk.indexOf(NEWLINE, at + 1)) {
      line++;
      if (line === offset) from = at + 1;
      if (line === end) to = at + 1;
    }
    if (from < to) kept.push(chunk.subarray(from, to));
    keptBytes += Math.max(to - from, 0);
    laterBytes += chunk.length - to;
    unfinished = chunk.at(-1) !== NEWLINE;
    if (keptBytes > MAX_TEXT) throw new DurafsError("EFBIG", `those lines have more than ${MAX_TEXT >> 20} MiB: read fewer, or cut them with a command`);
    if (laterBytes > MAX_TEXT) return { content: textOf(kept), startLine: offset + 1, endLine: end, nextOffset: end };
  }
  const totalLines = unfinished ? line + 1 : line;
  if (totalLines === 0) return { content: "System reminder: File exists but has empty contents" };
  if (offset >= totalLines) return { error: `Line offset ${offset} exceeds file length (${totalLines} lines)` };
  return { content: textOf(kept), totalLines, startLine: offset + 1, endLine: Math.min(end, totalLines), ...(end < totalLines && { nextOffset: end }) };
}

function textOf(pieces: Buffer[]): string {
  const bytes = Buffer.concat(pieces);
  if (bytes.includes(0)) throw new DurafsError("EINVAL", "it has NUL bytes, so it is not text in UTF-8: look at it with a command, such as od");
  return bytes.toString().replace(/\n$/, "");
}

/** Replaces what is not Unicode, which models' APIs refuse. */
export function wellFormed(text: string): string {
  return Buffer.from(text).toString();
}

/** Counts as an edit matches, for which LF and CRLF are alike. */
export function countOccurrences(text: string, part: string): number {
  const [whole, sought] = [text.replaceAll("\r\n", "\n"), part.replaceAll("\r\n", "\n")];
  let count = 0;
  for (let at = whole.indexOf(sought); at >= 0 && sought !== ""; at = whole.indexOf(sought, at + sought.length)) count++;
  return count;
}

/** Buffer.from would skip what is not base64, and so store garbage. */
export function fromBase64(content: string): Buffer {
  const letters = content.replace(/^\s*data:[^,]*,|\s/g, "");
  if (!/^[\w+/-]*={0,2}$/.test(letters)) throw new DurafsError("EINVAL", "a file with this ending is written in base64, which the content is not");
  return Buffer.from(letters, "base64");
}
