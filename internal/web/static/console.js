// @ts-check

document.addEventListener("keydown", (event) => {
  const typing = event.target instanceof Element && event.target.matches("input, textarea, select");
  if (event.key !== "/" || typing || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  document.getElementById("search")?.focus();
});

// On a phone the sections are a strip that scrolls.
const section = document.querySelector(".sections [aria-current]");
if (section instanceof HTMLElement) section.parentElement?.scrollTo({ left: section.offsetLeft - 100 });

// A notice is for the moment after a form, not for a reload or a bookmark.
const address = new URL(location.href);
if (address.searchParams.has("done")) {
  address.searchParams.delete("done");
  address.searchParams.delete("repeat");
  history.replaceState(history.state, "", address);
}
