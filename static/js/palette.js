// The command palette. The server says what it offers: see tickets/views/palette.py.

const PAUSE_MS = 80;
const button = document.querySelector(".palette-button");
let dialog, input, list;
let search = null; // The latest, as {controller, done}.

const entries = () => [...list.children];
const current = () => list.querySelector("[aria-selected=true]");

function select(entry) {
  for (const one of entries()) one.ariaSelected = one === entry;
  input.setAttribute("aria-activedescendant", entry?.id ?? "");
  entry?.scrollIntoView({ block: "nearest" });
}

async function load(signal) {
  await new Promise((resume) => setTimeout(resume, input.value ? PAUSE_MS : 0));
  const status = dialog.querySelector("[role=status]");
  try {
    const answer = await fetch(`${dialog.dataset.url}?${new URLSearchParams({ q: input.value })}`, { signal });
    if (!answer.ok || answer.redirected) throw new Error(answer.statusText);
    list.innerHTML = await answer.text();
    status.textContent = "";
  } catch {
    if (signal.aborted) return;
    list.replaceChildren();
    status.textContent = "The search did not work. Reload the page and try again.";
  }
  select(entries()[0]);
}

function update() {
  search?.controller.abort();
  const controller = new AbortController();
  search = { controller, done: load(controller.signal) };
}

async function onKey(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.isComposing || !(step || event.key === "Enter")) return;
  event.preventDefault();
  const { controller, done } = search;
  await done; // A quick typist means the results of what they typed.
  if (controller.signal.aborted || !dialog.open) return;
  if (step) select(entries().at((entries().indexOf(current()) + step) % entries().length));
  else current()?.click();
}

function build() {
  dialog = document.getElementById("palette-template").content.querySelector("dialog").cloneNode(true);
  document.body.append(dialog);
  input = dialog.querySelector("input");
  list = dialog.querySelector("[role=listbox]");
  input.addEventListener("input", update);
  input.addEventListener("keydown", onKey);
  dialog.addEventListener("click", ({ target }) => (target === dialog || target.closest("a")) && dialog.close());
}

function open() {
  if (!dialog) build();
  input.value = "";
  dialog.showModal();
  update();
}

button.addEventListener("click", open);
if (/Mac|iPad/.test(navigator.platform)) button.querySelector("kbd").textContent = "⌘K";

addEventListener("keydown", (event) => {
  const isShortcut = event.key?.toLowerCase() === "k" && (event.ctrlKey || event.metaKey) && !event.shiftKey && !event.altKey;
  // In the code editor, this key starts its own two-key shortcuts.
  if (!isShortcut || event.defaultPrevented || event.target.closest(".monaco-editor")) return;
  event.preventDefault();
  if (dialog?.open) dialog.close();
  else open();
});
