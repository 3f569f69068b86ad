// Chooses files and sides in a review, and moves between its diffs.

const form = document.querySelector("form[data-remember]");

/**
 * @param {ParentNode} root
 * @param {string} selector
 */
function inputs(root, selector) {
  return [...root.querySelectorAll(selector)].filter((e) => e instanceof HTMLInputElement);
}

/**
 * Keeps the choices for one version of a branch, across reloads, other layouts and parts that arrive later.
 * @param {HTMLFormElement} form
 */
function rememberChoices(form) {
  const key = form.dataset.remember ?? "";
  /** @type {Record<string, string>} the value of each radio group, and "on" for each ticked path */
  const chosen = JSON.parse(sessionStorage.getItem(key) ?? "{}");
  const paths = () => Object.keys(chosen).filter((name) => name.startsWith("%2F"));

  function show() {
    for (const box of inputs(form, "[name=path]")) box.checked = box.value in chosen;
    for (const radio of inputs(form, "[type=radio]")) radio.checked = chosen[radio.name] === radio.value;
    for (const folder of inputs(form, "[data-folder]")) {
      const boxes = inputs(folder.parentElement ?? folder, "[name=path]");
      folder.checked = boxes.every((box) => box.checked);
      folder.indeterminate = !folder.checked && boxes.some((box) => box.checked);
    }
    const moved = form.querySelector("[data-moved]") !== null;
    for (const button of form.querySelectorAll("button[name=files]")) button.toggleAttribute("disabled", moved);
    const button = document.getElementById("apply-chosen");
    const count = paths().length;
    const listed = inputs(form, "[name=path]:checked").length === count;
    button?.toggleAttribute("disabled", moved || count === 0 || !listed);
    button?.replaceChildren(count > 0 ? `Apply ${count.toLocaleString("en")} chosen` : "Apply chosen");
  }

  form.addEventListener("change", ({ target }) => {
    if (!(target instanceof HTMLInputElement)) return;
    if (target.type === "radio") {
      chosen[target.name] = target.value;
    } else {
      for (const box of inputs(target.parentElement ?? target, "[name=path]")) {
        if (target.checked) chosen[box.value] = "on";
        else delete chosen[box.value];
      }
    }
    show();
    sessionStorage.setItem(key, JSON.stringify(chosen));
  });
  // Enter in a checkbox would press the form's first button.
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target instanceof HTMLInputElement) event.preventDefault();
  });
  form.addEventListener("filled", show);
  show();
}

/** @param {Element | null | undefined} change */
function goTo(change) {
  change?.scrollIntoView();
  change?.querySelector("summary")?.focus({ preventScroll: true });
}

// A file's link leads to a page of its own, unless its diff is on this one.
document.addEventListener("click", (event) => {
  const link = event.target instanceof Element ? event.target.closest("a[data-anchor]") : null;
  const change = document.getElementById(link?.getAttribute("data-anchor") ?? "");
  if (!change || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  location.hash = change.id;
  change.setAttribute("open", "");
  goTo(change);
});

document.addEventListener("keydown", (event) => {
  const step = { j: 1, k: -1 }[event.key];
  const busy = document.querySelector("dialog[open], input:not([type=checkbox], [type=radio]):focus");
  if (!step || busy || event.ctrlKey || event.metaKey || event.altKey) return;
  const changes = [...document.querySelectorAll(".change")];
  const at = changes.findIndex((change) => change.contains(document.activeElement));
  goTo(at < 0 ? changes.find((change) => change.getBoundingClientRect().bottom > 0) : changes[at + step]);
});

if (form instanceof HTMLFormElement) rememberChoices(form);
