// The browser's half of quad/web/partials.py. It says which fragments the page has, and carries what a person has typed
// or opened over to their replacements.

import { announce } from "./app.js";

const TYPED = "textarea, input:not([type=hidden], [type=checkbox], [type=radio], [type=file])";
const streamed = new Map();

function isEdited(field) {
  if (field.matches(TYPED)) return field.value !== field.defaultValue;
  if (field.matches("select")) return field.selectedIndex !== Math.max([...field.options].findIndex((one) => one.defaultSelected), 0);
  return field.checked !== field.defaultChecked;
}

function twinOf(field, old, fresh) {
  const action = (one) => one.closest("form")?.getAttribute("action");
  const isAlike = (one) => one.name === field.name && one.type === field.type && action(one) === action(field) && (!field.checked && field.type !== "checkbox" || one.value === field.value);
  const alike = (root) => [...root.querySelectorAll(field.tagName)].filter(isAlike);
  return alike(fresh)[alike(old).indexOf(field)];
}

// False if that would lose text, because the replacement has no place for it.
function carryOver(old, fresh, sent) {
  const byId = (id) => id && fresh.querySelector(`#${CSS.escape(id)}`);
  const rows = [...old.querySelectorAll("[data-below]")].filter((row) => !row.contains(sent));
  const fields = [...old.querySelectorAll("textarea, select, input")].filter((one) => isEdited(one) && !(sent && one.form === sent) && !one.closest("[data-below]"));
  const pairs = fields.map((field) => [field, twinOf(field, old, fresh)]);
  if (pairs.some(([field, twin]) => !twin && field.matches(TYPED)) || rows.some((row) => !byId(row.dataset.below))) return false;
  for (const [field, twin] of pairs) if (twin) Object.assign(twin, { value: field.value, checked: field.checked });
  for (const row of rows) byId(row.dataset.below).after(row);
  for (const fold of old.querySelectorAll("details[id][data-toggled]")) {
    if (byId(fold.id)) Object.assign(byId(fold.id), { open: fold.open }).dataset.toggled = "";
  }
  const focused = old.contains(document.activeElement) && document.activeElement;
  const twin = focused.name && !focused.id && twinOf(focused, old, fresh);
  if (twin) focused.id = twin.id = `focused-${Date.now()}`; // HTMX restores the focus and the cursor by id.
  return true;
}

let sentForm = null;

document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (!detail.elt.hasAttribute("data-partial")) return;
  // A job changes only the fragments that are marked for it. An action may change the rest of the page too.
  const fragments = document.querySelectorAll(detail.verb === "get" ? "main [data-live]" : "[data-live]");
  detail.headers["X-Fragments"] = JSON.stringify([...fragments].map((one) => [one.id, one.dataset.live]));
});

// Of two answers that cross, the older may arrive last, or may have replaced the form that the newer one answers. So
// once an action has overlapped with another request, the page is brought up to date again.
const underWay = new Set();
let haveCrossed = false;

document.addEventListener("htmx:beforeSend", ({ detail: { elt, xhr, requestConfig } }) => {
  if (!elt.hasAttribute("data-partial")) return;
  underWay.add(requestConfig);
  haveCrossed ||= underWay.size > 1 && [...underWay].some(({ verb }) => verb !== "get");
  xhr.addEventListener("loadend", () => {
    underWay.delete(requestConfig);
    if (underWay.size || !haveCrossed) return;
    haveCrossed = false;
    document.body.dispatchEvent(new Event("refresh"));
  });
});

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  sentForm = detail.requestConfig.elt.closest("form[data-partial]:not([data-keep])"); // Such a form's choices outlast its action.
  if (sentForm && detail.shouldSwap) sentForm.reset();
});

document.addEventListener("htmx:oobBeforeSwap", ({ detail }) => {
  detail.shouldSwap = carryOver(detail.target, detail.fragment, sentForm);
});

document.addEventListener("htmx:afterSwap", () => {
  // A row that was inserted, such as a line comment's form, is in no fragment that the server sends.
  for (const row of document.querySelectorAll("[data-below='']")) row.dataset.below = row.previousElementSibling.id || row.previousElementSibling.dataset.below;
  showStreamedText();
});

function showStreamedText() {
  for (const place of document.querySelectorAll("[data-job-text]")) place.textContent = streamed.get(place.dataset.jobText) ?? "";
}

// A model's text is set as text, which sse-swap cannot do.
document.addEventListener("htmx:sseOpen", ({ target, detail: { source } }) => {
  if (source.isHeard) return; // It opens again after a dropped connection.
  source.isHeard = true;
  const { job } = target.dataset;
  const on = (kind, handle) => source.addEventListener(kind, ({ data }) => (handle(JSON.parse(data)), showStreamedText()));
  streamed.delete(job);
  on("step", announce);
  on("text", (piece) => streamed.set(job, (streamed.get(job) ?? "") + piece));
  on("reset", () => streamed.delete(job));
  on("end", (state) => announce(`The job is ${state}.`));
});

document.addEventListener("click", ({ target }) => target.closest("summary")?.parentElement.setAttribute("data-toggled", ""));
