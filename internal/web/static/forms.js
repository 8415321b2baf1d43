// @ts-check
// The first guard against a double click. The server's token is the one that counts.

/** @type {Set<HTMLFormElement>} */
const sent = new Set();

/**
 * @param {HTMLFormElement} form
 * @param {boolean} disabled
 */
function setDisabled(form, disabled) {
  for (const button of form.querySelectorAll("button")) button.disabled = disabled;
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.method !== "post") return;
  if (sent.has(form)) return event.preventDefault();
  sent.add(form);
  // Not at once, for a disabled button's value is left out of the form.
  setTimeout(() => setDisabled(form, true));
});

// The back button may restore the page as it was left.
window.addEventListener("pageshow", () => {
  for (const form of sent) setDisabled(form, false);
  sent.clear();
});
