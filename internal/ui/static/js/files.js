// Keeps the linked line of a file marked, and what is typed in a search.

// A line that has come with new content is no longer the page's :target.
function markLine() {
  document.querySelector(".source .linked")?.classList.remove("linked");
  if (/^#L\d+$/.test(location.hash)) document.querySelector(location.hash)?.classList.add("linked");
}
document.getElementById("file-content")?.addEventListener("filled", markLine);
addEventListener("hashchange", markLine);

document.querySelector(".search-form")?.addEventListener("input", ({ target }) => {
  if (!(target instanceof HTMLInputElement) || target.name !== "q") return;
  for (const link of document.querySelectorAll(".search-form .switch a")) {
    const url = new URL(link.getAttribute("href") ?? "", location.href);
    url.searchParams.set("q", target.value);
    link.setAttribute("href", url.href);
  }
});
