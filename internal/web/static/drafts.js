// @ts-check
// After the Back button, a browser loads the page again and puts back some of what was typed, but no
// hidden field. Old values would then pass for having been typed with the new page in view. So forms
// tell the browser to put back nothing, and this brings each back whole: with its token and what it saw.

/** @typedef {Record<string, string | boolean>} Draft */

/** @param {HTMLFormElement} form */
function fieldsOf(form) {
  /** @type {NodeListOf<HTMLInputElement>} */
  const fields = form.querySelectorAll("input:not([name=csrf], [type=file]), textarea, select");
  return fields;
}

/** @param {HTMLInputElement} field */
const isTicked = (field) => field.type === "checkbox" || field.type === "radio";

/** @param {HTMLInputElement} field */
const keyOf = (field) => (isTicked(field) ? `${field.name}=${field.value}` : field.name);

/** @param {HTMLFormElement} form */
const addressOf = (form) => form.getAttribute("action") ?? "";

/** @type {Record<string, Draft>} */
const drafts = {};

/** @param {HTMLFormElement} form */
function remember(form) {
  const entries = [...fieldsOf(form)].map((field) => [keyOf(field), isTicked(field) ? field.checked : field.value]);
  drafts[addressOf(form)] = Object.fromEntries(entries);
  history.replaceState({ drafts }, "");
}

/**
 * @param {HTMLFormElement} form
 * @param {Draft} draft
 */
function restore(form, draft) {
  for (const field of fieldsOf(form)) {
    const value = draft[keyOf(field)];
    if (typeof value === "boolean") field.checked = value;
    if (typeof value === "string") field.value = value;
  }
  form.closest("details")?.setAttribute("open", "");
}

const [arrival] = performance.getEntriesByType("navigation");
if (arrival instanceof PerformanceNavigationTiming && arrival.type === "back_forward") {
  Object.assign(drafts, history.state?.drafts);
} else if (history.state) {
  // A reload starts afresh. Other pages are left alone, since a reload would no longer resend their form.
  history.replaceState(null, "");
}

for (const form of document.forms) {
  if (!form.querySelector("[name=token]")) continue;
  const draft = drafts[addressOf(form)];
  if (draft) restore(form, draft);
  form.addEventListener("input", () => remember(form));
}
