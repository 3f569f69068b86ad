// Streams a run's output into #output, as plain lines. run_output.go bounds how fast it comes, and this how much is kept.

const maxLines = 3000;
const maxCharacters = 400_000;
/** A longer line goes on in the next. */
const maxLine = 4000;
const drawEvery = 60;
const retryAfter = 700;

/* eslint-disable no-control-regex -- finding those is what these are for */
/** A control sequence, a string such as a title or a link, or a short escape, as ECMA-48 has them. */
const escapes = /\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]/g;
/** The start of one, whose end may be in the next piece. */
const unfinishedEscape = /\x1b(?:\[[0-?]*[ -/]*|[\]PX^_][^\x07\x1b\n]*\x1b?|[ -/]*)$/;
/** Moves to the first column, as a carriage return does. */
const toFirstColumn = /\x1b\[[01]?G/g;
/* eslint-enable no-control-regex */
const silentControls = /[^\P{Cc}\t\n\r\b]/gu;
/** These would reorder or break the text around them, so they are spelled out. */
const misleading = /[\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

/**
 * @typedef {{skipped?: string, stream?: string, text?: string, next: number, ended?: boolean, failure?: string}} News
 * @typedef {{kind: string, text: string, node?: HTMLElement, dropped?: boolean}} Line
 * @typedef {{held: string, line?: Line, rewound: boolean}} Cursor where one stream writes next
 */

/** The last lines of a run's output. */
class Transcript {
  /** @type {Line[]} */
  lines = [];
  /** @type {Map<string, Cursor>} */
  cursors = new Map();
  due = false;
  notice = Object.assign(document.createElement("div"), { className: "skipped", textContent: "Earlier output is left out." });

  /** @param {HTMLElement} box */
  constructor(box) {
    this.box = box;
  }

  /** @param {string} size */
  skip(size) {
    this.cursors.clear();
    this.lines.push({ kind: "skipped", text: `${size} of output is left out here.` });
    this.drawSoon();
  }

  /**
   * @param {string} stream
   * @param {string} piece
   */
  write(stream, piece) {
    const cursor = this.cursors.get(stream) ?? { held: "", rewound: false };
    this.cursors.set(stream, cursor);
    const text = cursor.held + piece;
    const cut = unfinishedEscape.exec(text)?.index ?? text.length;
    cursor.held = text.slice(cut, cut + maxLine);
    for (const part of plain(text.slice(0, cut)).split(/([\n\r\b])/)) {
      if (part) this.put(stream, cursor, part);
    }
    this.drawSoon();
  }

  /**
   * @param {string} stream
   * @param {Cursor} cursor
   * @param {string} part some text, or one character that moves the cursor
   */
  put(stream, cursor, part) {
    if (part === "\r") {
      cursor.rewound = true;
      return;
    }
    if (!cursor.line || cursor.line.dropped || (cursor.line.text.length >= maxLine && part !== "\n")) {
      cursor.line = { kind: stream, text: "" };
      this.lines.push(cursor.line);
    }
    if (part === "\n") cursor.line = undefined;
    else if (part === "\b") cursor.line.text = cursor.line.text.slice(0, -1);
    else cursor.line.text = cursor.rewound ? part : cursor.line.text + part;
    cursor.rewound = false;
  }

  drawSoon() {
    if (!this.due) setTimeout(() => this.draw(), drawEvery);
    this.due = true;
  }

  /** Keeps to the end, unless the reader has scrolled away from it. */
  draw() {
    const { box } = this;
    const following = box.scrollHeight - box.scrollTop - box.clientHeight < 30;
    this.due = false;
    this.dropOldest();
    for (const line of this.lines) {
      line.node ??= box.appendChild(Object.assign(document.createElement("div"), { className: line.kind }));
      if (line.node.textContent !== line.text) line.node.textContent = line.text;
    }
    if (following) box.scrollTop = box.scrollHeight;
  }

  dropOldest() {
    let room = maxCharacters;
    const last = this.lines.findLastIndex((line, i) => (room -= line.text.length) < 0 || i < this.lines.length - maxLines);
    for (const line of this.lines.splice(0, last + 1)) {
      line.dropped = true;
      line.node?.remove();
    }
    if (last >= 0) this.box.prepend(this.notice);
  }
}

/** @param {string} text */
function plain(text) {
  return text
    .replace(toFirstColumn, "\r")
    .replace(escapes, "")
    .replace(silentControls, "")
    .replace(misleading, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/**
 * Reads the output to its end, and goes on after each break from the offset that it has reached.
 * @param {HTMLElement} box
 * @param {HTMLElement} state
 */
function follow(box, state) {
  const transcript = new Transcript(box);
  let offset = 0;
  let over = false;
  /** @type {EventSource | undefined} */
  let events;

  /** @param {News} news */
  function hear(news) {
    offset = news.next;
    if (news.skipped) transcript.skip(news.skipped);
    if (news.stream && news.text) transcript.write(news.stream, news.text);
    over = Boolean(news.ended || news.failure);
    if (over) {
      events?.close();
      transcript.draw();
    }
    const nothing = news.ended ? "No output was recorded." : "Nothing so far.";
    const text = news.failure ? `The rest cannot be read: ${news.failure}` : transcript.lines.length > 0 ? "" : nothing;
    if (state.textContent !== text) state.textContent = text;
    box.toggleAttribute("data-ended", over);
  }

  /** A hidden page gives up its stream, as in live.js. */
  function listen() {
    events?.close();
    if (over || document.hidden) return;
    let heard = false;
    events = new EventSource(`${box.dataset.output}?offset=${offset}`);
    events.onmessage = ({ data }) => {
      heard = true;
      hear(JSON.parse(data));
    };
    events.onerror = () => {
      events?.close();
      if (!heard) state.textContent = "Disconnected. Trying again…";
      setTimeout(listen, retryAfter);
    };
  }

  document.addEventListener("visibilitychange", listen);
  listen();
}

const box = document.getElementById("output");
const state = document.getElementById("output-state");
if (box && state) follow(box, state);
