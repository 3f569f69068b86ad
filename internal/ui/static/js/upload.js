// Uploads the files that are chosen, or dropped on the page. The form streams them, after the plan that upload.go describes.

import { ask } from "./controls.js";

const form = document.getElementById("upload");

/** @param {...Node} nodes that say how the upload stands */
function say(...nodes) {
  document.getElementById("upload-state")?.replaceChildren(...nodes);
}

/**
 * @param {string} className
 * @param {string} textContent
 */
function paragraph(className, textContent) {
  return Object.assign(document.createElement("p"), { className, textContent });
}

/** @param {string} question */
function agrees(question) {
  const button = Object.assign(document.createElement("button"), { className: "danger", textContent: "Replace" });
  button.dataset.confirm = question;
  return ask(button);
}

/**
 * @param {HTMLFormElement} form
 * @param {FileList} files which the form holds
 * @returns {Promise<boolean>} whether they are on their way
 */
async function send(form, files) {
  const body = new URLSearchParams([...files].map((file) => ["name", file.name]));
  const answer = await fetch(form.dataset.plan ?? "", { method: "POST", body, headers: { "Durafs-Part": "true" } });
  if (!answer.ok) {
    say(...new DOMParser().parseFromString(await answer.text(), "text/html").body.childNodes);
    return false;
  }
  const { plan, question } = /** @type {{plan: unknown[], question: string}} */ (await answer.json());
  if (question && !(await agrees(question))) return false;
  document.getElementById("upload-plan")?.setAttribute("value", JSON.stringify(plan));
  say(paragraph("loading", `Uploading ${files.length === 1 ? "1 file" : `${files.length} files`}… Keep this page open.`));
  form.submit();
  return true;
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLInputElement} input
 */
async function upload(form, input) {
  if (!input.files?.length) return;
  say();
  const sent = await send(form, input.files).catch(() => {
    say(paragraph("notice bad", "Nothing was uploaded. Check that “durafs ui” still runs, and try again."));
    return false;
  });
  if (sent) document.body.setAttribute("aria-busy", "true");
  else form.reset(); // so that choosing the same files again is a change
}

/**
 * Says whether a drag has files, and the page is a folder that takes them.
 * @param {DragEvent} event
 */
function takes(event) {
  return event.dataTransfer?.types.includes("Files") && document.getElementById("upload-choose") !== null;
}

/** @param {boolean} shown */
function showTarget(shown) {
  document.getElementById("browse")?.classList.toggle("dropping", shown);
}

if (form instanceof HTMLFormElement) {
  const input = /** @type {HTMLInputElement} */ (document.getElementById("upload-files"));
  input.addEventListener("change", () => void upload(form, input));
  document.addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest("#upload-choose")) input.click();
  });
  document.addEventListener("dragover", (event) => {
    if (!takes(event)) return;
    event.preventDefault();
    showTarget(true);
  });
  document.addEventListener("dragleave", (event) => showTarget(event.relatedTarget !== null && takes(event) === true));
  document.addEventListener("drop", (event) => {
    if (!event.dataTransfer || !takes(event)) return;
    event.preventDefault();
    showTarget(false);
    if (document.body.getAttribute("aria-busy") === "true") return;
    if ([...event.dataTransfer.items].some((item) => item.webkitGetAsEntry()?.isDirectory)) {
      say(paragraph("notice warn", "Nothing was uploaded, because that has a folder. Drop only files, or use “durafs import”."));
      return;
    }
    input.files = event.dataTransfer.files;
    void upload(form, input);
  });
  addEventListener("pageshow", ({ persisted }) => {
    if (!persisted) return;
    form.reset();
    say();
  });
}
