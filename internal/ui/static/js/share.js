// Copies a new share link.

const button = document.getElementById("share-copy");
const link = document.getElementById("share-url");

/**
 * @param {HTMLElement} button
 * @param {HTMLInputElement} link
 */
async function copy(button, link) {
  try {
    await navigator.clipboard.writeText(link.value);
    button.textContent = "Copied";
  } catch {
    // A page that comes over plain HTTP from another machine has no clipboard.
    link.select();
    button.textContent = "Copy it with the keyboard";
  }
}

if (button && link instanceof HTMLInputElement) button.addEventListener("click", () => void copy(button, link));
