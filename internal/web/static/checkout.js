// @ts-check

const POLL_MS = 2000;
const RETURN_MS = 4000;

/**
 * Counts from the server's seconds, since the shopper's clock may be wrong.
 * @param {HTMLElement} clock
 */
function countDown(clock) {
  const end = Date.now() + Number(clock.dataset.seconds) * 1000;
  /** @param {number} n */
  const pad = (n) => String(Math.floor(n)).padStart(2, "0");
  setInterval(() => {
    const left = Math.max(0, Math.round((end - Date.now()) / 1000));
    clock.textContent = `${left >= 3600 ? Math.floor(left / 3600) + ":" : ""}${pad((left / 60) % 60)}:${pad(left % 60)}`;
  }, 500);
}

/**
 * Loads the page again when the server would show another.
 * @param {string} shown
 * @param {string} query
 */
async function watch(shown, query) {
  try {
    const response = await fetch(`${location.pathname}/status${query}`, { signal: AbortSignal.timeout(10_000) });
    /** @type {{state?: string}} */
    const { state } = await response.json();
    if (response.ok && state !== shown) return location.replace(location.pathname + query);
  } catch {
    // A phone that is away paying drops requests. The next one will tell.
  }
  setTimeout(() => watch(shown, query), POLL_MS);
}

const clock = document.getElementById("countdown");
if (clock) countDown(clock);

const { watch: shown, query = "" } = document.body.dataset;
if (shown) setTimeout(() => watch(shown, query), POLL_MS);

const shop = document.querySelector("a[data-return]");
if (shop instanceof HTMLAnchorElement) setTimeout(() => location.assign(shop.href), RETURN_MS);
