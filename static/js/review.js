// The review page: saves what is typed into the decision's forms, and keeps a file in sight as it is marked viewed.

import { showProblem } from "./app.js";

const SAVE_AFTER_MS = 500;
const unsaved = new Map();
let timer = 0;
let saving = null;

async function send(body) {
  const { saveTo } = document.getElementById("decision").dataset;
  const headers = JSON.parse(document.body.getAttribute("hx-headers"));
  // With keepalive, a request outlives the page. Browsers allow that for small ones only.
  const answer = await fetch(saveTo, { method: "POST", headers, body, keepalive: body.toString().length < 60000 }).catch(() => null);
  if (answer?.status !== 204) showProblem("Your text could not be saved. It stays here as long as you do not leave the page.");
}

function save() {
  clearTimeout(timer);
  if (!unsaved.size) return;
  const body = new URLSearchParams([...unsaved]);
  unsaved.clear();
  // In turn, so that older text never replaces newer.
  const turn = (saving ? saving.then(() => send(body)) : send(body)).then(() => {
    if (saving === turn) saving = null;
  });
  saving = turn;
}

document.addEventListener("input", ({ target }) => {
  if (!target.matches("#decision :is(textarea, input[type=text])")) return;
  unsaved.set(target.name, target.value);
  clearTimeout(timer);
  timer = setTimeout(save, SAVE_AFTER_MS);
});
document.addEventListener("focusout", save);
addEventListener("pagehide", save);

// An action may lead to a new revision, whose page must find the text.
document.addEventListener("htmx:confirm", (event) => {
  save();
  if (event.detail.verb !== "post" || !saving) return;
  event.preventDefault();
  saving.then(() => event.detail.issueRequest(true));
});

document.addEventListener("change", ({ target }) => {
  const file = target.closest(".viewed-mark")?.parentElement;
  if (!file) return;
  if (file.getBoundingClientRect().top < 0) file.scrollIntoView();
  file.querySelector("details").open = !target.checked;
});
