// Asks before an action whose button has data-confirm, sends each action once, and closes menus.

const question = /** @type {HTMLDialogElement} */ (document.getElementById("question"));

/**
 * @param {HTMLElement} button
 * @returns {Promise<boolean>} whether the user agrees
 */
export function ask(button) {
  const text = /** @type {HTMLElement} */ (document.getElementById("question-text"));
  const yes = /** @type {HTMLElement} */ (document.getElementById("question-yes"));
  text.textContent = button.dataset.confirm ?? "";
  yes.textContent = [...button.childNodes].filter((node) => node instanceof Text).map((node) => node.data).join("").trim();
  yes.className = button.classList.contains("danger") ? "danger" : "primary";
  question.returnValue = "no";
  question.showModal();
  return new Promise((resolve) => question.addEventListener("close", () => resolve(question.returnValue === "yes"), { once: true }));
}

/**
 * Sends what a form held when the user was asked. The form itself may have been refreshed since.
 * @param {string} action
 * @param {FormData} fields
 */
function sendConfirmed(action, fields) {
  const form = Object.assign(document.createElement("form"), { method: "post", action, hidden: true });
  fields.set("confirmed", "yes");
  for (const [name, value] of fields) form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
  document.body.append(form);
  form.submit();
}

/** @param {boolean} busy */
function setBusy(busy) {
  document.body.setAttribute("aria-busy", String(busy));
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (!(form instanceof HTMLFormElement) || form.method !== "post" || event.defaultPrevented) return;
  if (document.body.getAttribute("aria-busy") === "true") {
    event.preventDefault();
  } else if (submitter?.dataset.confirm) {
    event.preventDefault();
    const fields = new FormData(form, submitter);
    void ask(submitter).then((agreed) => {
      setBusy(agreed);
      if (agreed) sendConfirmed(form.action, fields);
    });
  } else {
    setBusy(true);
  }
});
addEventListener("pageshow", () => setBusy(false));

/** @param {EventTarget | null} target that a menu stays open for, if it is inside */
function closeMenus(target) {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (!(target instanceof Node && menu.contains(target))) menu.removeAttribute("open");
  }
}

document.addEventListener("click", (event) => closeMenus(event.target));
document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  document.activeElement?.closest("details.menu")?.querySelector("summary")?.focus();
  closeMenus(null);
});

// A notice is shown once, so its id need not stay in the address.
const here = new URL(location.href);
if (here.searchParams.has("notice")) {
  here.searchParams.delete("notice");
  history.replaceState(null, "", here);
}
