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

// A part of a page that changes by itself, such as a running sale, names the address to read it from.
const LIVE_EVERY_MS = 3000;

async function refreshLivePart() {
  const part = document.querySelector("[data-live]");
  if (!(part instanceof HTMLElement)) return;
  try {
    if (document.hidden || part.contains(document.activeElement)) return;
    const answer = await fetch(part.dataset.live ?? "", { redirect: "error" });
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    const fresh = page.querySelector(".page > .page");
    if (answer.ok && fresh && !fresh.isEqualNode(part)) part.replaceWith(fresh);
  } catch {
    // The next turn tries again.
  } finally {
    setTimeout(refreshLivePart, LIVE_EVERY_MS);
  }
}
setTimeout(refreshLivePart, LIVE_EVERY_MS);
