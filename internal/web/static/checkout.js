// @ts-check

const POLL_MS = 2000;
const RETURN_MS = 4000;

const MINUTE = 60;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

/**
 * Words the time left as the server does, in the patterns that it put on the clock.
 * @param {number} left seconds
 * @param {DOMStringMap} patterns
 */
function timeLeft(left, { days = "", hours = "" }) {
  /** @type {(pattern: string, large: number, small: number) => string} */
  const fill = (pattern, large, small) => pattern.replace("%d", String(Math.floor(large))).replace("%d", String(Math.floor(small)));
  /** @param {number} n */
  const pad = (n) => String(Math.floor(n)).padStart(2, "0");
  if (left >= 2 * DAY) return fill(days, left / DAY, (left % DAY) / HOUR);
  if (left >= HOUR) return fill(hours, left / HOUR, (left % HOUR) / MINUTE);
  return `${pad(left / MINUTE)}:${pad(left % MINUTE)}`;
}

/**
 * Counts from the server's seconds, since the shopper's clock may be wrong.
 * @param {HTMLElement} clock
 */
function countDown(clock) {
  const end = Date.now() + Number(clock.dataset.seconds) * 1000;
  setInterval(() => {
    const left = Math.max(0, Math.round((end - Date.now()) / 1000));
    clock.textContent = timeLeft(left, clock.dataset);
  }, 500);
}

/**
 * Loads the page again when the server would show another, or ask for another amount.
 * @param {string} shown
 * @param {string} query
 */
async function watch(shown, query) {
  try {
    const response = await fetch(`${location.pathname}/status${query}`, { signal: AbortSignal.timeout(10_000) });
    /** @type {{state?: string, due?: number}} */
    const { state, due = 0 } = await response.json();
    const changed = state !== shown || due !== Number(document.body.dataset.due);
    if (response.ok && changed) return location.replace(location.pathname + query);
  } catch {
    // A phone that is away paying drops requests. The next one will tell.
  }
  setTimeout(() => watch(shown, query), POLL_MS);
}

const clock = document.getElementById("countdown");
if (clock) countDown(clock);

const { watch: shown, query = "" } = document.body.dataset;
if (shown) setTimeout(() => watch(shown, query), POLL_MS);

// A page that the Back button restores may still ask for money that has been paid since.
window.addEventListener("pageshow", (event) => {
  if (event.persisted) location.replace(location.pathname + query);
});

// It replaces this page, so that the Back button at the shop does not lead straight to the shop again.
const shop = document.querySelector("a[data-return]");
if (shop instanceof HTMLAnchorElement) setTimeout(() => location.replace(shop.href), RETURN_MS);
