// Listens for changes while the page is in view, and says in the header whether it is up to date.

import { refresh } from "./parts.js";

/** For what raises no event, such as a replica's lag, and "3 minutes ago". */
const refreshEvery = 15_000;
const leastPause = 400;
const retryAfter = 3000;

/** @type {EventSource | undefined} */
let events;
let refreshing = false;
let stale = false;

/**
 * @param {"live" | "lost" | "still"} state
 * @param {string} text
 */
function show(state, text) {
  const badge = document.getElementById("connection");
  if (badge && badge.textContent !== text) {
    badge.dataset.state = state;
    badge.textContent = text;
  }
}

/** Refreshes now, or after the refresh that is under way. It pauses so that a busy workspace cannot keep the daemon busy too. */
async function catchUp() {
  stale = true;
  if (refreshing) return;
  refreshing = true;
  while (stale) {
    stale = false;
    const began = performance.now();
    await refresh();
    await new Promise((resolve) => setTimeout(resolve, Math.max(leastPause, 2 * (performance.now() - began))));
  }
  refreshing = false;
}

/** @param {MessageEvent<string>} message */
function hear({ data }) {
  if (data === "change") {
    show("live", "Live");
    void catchUp();
  } else if (data === "offline") {
    stale = false; // a refresh would start a daemon, and so undo a stop
    show("lost", "The daemon is away: reload to try it");
  } else {
    events?.close();
    show("still", "Reload for changes");
  }
}

/** A hidden page gives up its stream, since a browser makes only six connections to one server. */
function listenIfSeen() {
  events?.close();
  const url = document.body.dataset.events;
  if (!url || document.hidden) return;
  events = new EventSource(url);
  events.onmessage = hear;
  events.onerror = () => {
    show("lost", "Disconnected: is “durafs ui” running?");
    // A browser gives up for good after an error page, such as comes if the daemon dies just then.
    if (events?.readyState === EventSource.CLOSED) setTimeout(listenIfSeen, retryAfter);
  };
}

document.addEventListener("visibilitychange", listenIfSeen);
setInterval(() => {
  if (!document.hidden && document.getElementById("connection")?.dataset.state === "live") void catchUp();
}, refreshEvery);
listenIfSeen();
