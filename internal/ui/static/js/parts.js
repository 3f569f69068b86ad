// Fills the parts of a page that come on their own, and brings live ones up to date.
//
//   data-load="URL"   The element's content comes from URL: at once, or with data-when="seen" when it is nearly in view.
//   data-live         The element, which needs an id, is fetched again after each change: from data-load, or else with the page.
//
// Each new content raises "filled" on its element. All markup is the server's, and is only moved here.

/** What each element was last filled with, so that one which has not changed is left alone. @type {WeakMap<Element, string>} */
const filledWith = new WeakMap();

/** The last request for each element, so that a slow answer cannot replace a newer one. @type {WeakMap<Element, object>} */
const lastRequest = new WeakMap();

const nearlySeen = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting && target instanceof HTMLElement) {
        nearlySeen.unobserve(target);
        void load(target);
      }
    }
  },
  { rootMargin: "2000px" },
);

/**
 * @param {string} url
 * @param {Record<string, string>} headers
 */
async function fetchDocument(url, headers) {
  const answer = await fetch(url, { headers });
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  // A click would be lost if what it began on were replaced before it ended.
  while (document.querySelector("a:active, button:active, summary:active, label:active, input:active")) await new Promise(requestAnimationFrame);
  return { ok: answer.ok, page };
}

/** @param {HTMLElement} element */
async function load(element) {
  const request = {};
  lastRequest.set(element, request);
  try {
    const { page } = await fetchDocument(element.dataset.load ?? "", { "Durafs-Part": "true" });
    if (lastRequest.get(element) === request) fill(element, page.body);
  } catch {
    for (const waiting of element.querySelectorAll("[data-loading]")) {
      waiting.className = "quiet";
      waiting.textContent = "This could not be loaded. Check that “durafs ui” still runs, and reload the page.";
    }
  }
}

/**
 * Moves the content of source into element, and keeps the focus and what is unfolded.
 * @param {HTMLElement} element
 * @param {Element} source
 */
function fill(element, source) {
  const markup = source.innerHTML;
  if (filledWith.get(element) === markup) return;
  filledWith.set(element, markup);
  for (const details of element.querySelectorAll("details[id]")) {
    source.querySelector(`details#${CSS.escape(details.id)}`)?.toggleAttribute("open", details.hasAttribute("open"));
  }
  const focused = element.contains(document.activeElement) ? identity(document.activeElement) : undefined;
  element.replaceChildren(...source.childNodes);
  if (focused) {
    const again = [...element.querySelectorAll("a, button, input, summary, [tabindex]")].find((e) => identity(e) === focused);
    if (again instanceof HTMLElement) again.focus({ preventScroll: true });
  }
  loadParts(element);
  element.dispatchEvent(new Event("filled", { bubbles: true }));
}

/**
 * Tells a control from the others, in a way that outlasts new content.
 * @param {Element | null} control
 */
function identity(control) {
  const attributes = ["class", "href", "name", "value", "aria-label"].map((name) => control?.getAttribute(name));
  return control?.id || JSON.stringify([control?.tagName, control?.closest("[id]")?.id, control?.closest("form")?.getAttribute("action"), attributes]);
}

/** @param {ParentNode} root */
function loadParts(root) {
  for (const element of root.querySelectorAll("[data-load]")) {
    if (!(element instanceof HTMLElement)) continue;
    if (element.dataset.when === "seen") nearlySeen.observe(element);
    else void load(element);
  }
}

/** @param {HTMLElement[]} elements */
async function refreshFromPage(elements) {
  if (elements.length === 0) return;
  const { ok, page } = await fetchDocument(location.href, {});
  const why = ok ? null : page.querySelector("main");
  for (const element of elements) {
    const source = page.getElementById(element.id) ?? (element === elements[0] ? why : null);
    if (source) fill(element, source);
  }
}

/** Fetches every live element again. */
export async function refresh() {
  const live = [...document.querySelectorAll("[data-live]")].filter((e) => e instanceof HTMLElement);
  await Promise.allSettled([...live.filter((e) => e.dataset.load).map(load), refreshFromPage(live.filter((e) => !e.dataset.load))]);
}

for (const element of document.querySelectorAll("[data-live]:not([data-load])")) filledWith.set(element, element.innerHTML);
loadParts(document);
