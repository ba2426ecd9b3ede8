// Keeps a page current while its jobs run.
//
// An element with data-job-events="URL" subscribes to that job. On each step, and at the end, the page is fetched
// again and every element with data-live and an id is replaced. Streamed text goes to data-job-text="the same URL".

import { announce } from "./app.js";

const PAUSE_MS = 300;
const streams = new Map();
const asSent = new WeakMap();
let refreshing = false;
let outdated = false;

function isBeingEdited(region) {
  const hasText = (field) => field.value !== field.defaultValue;
  return [...region.querySelectorAll("textarea, input[type=text]")].some(hasText);
}

function replace(region, fresh) {
  // A region with no news is left alone, since someone may just have opened a form in it.
  const html = fresh.outerHTML.replace(/name="csrfmiddlewaretoken" value="\w+"/g, "");
  if (asSent.get(region) === html) return;
  asSent.set(fresh, html);
  for (const fold of region.querySelectorAll("details[id][data-toggled]")) {
    const twin = fresh.querySelector(`#${CSS.escape(fold.id)}`);
    if (twin) Object.assign(twin, { open: fold.open }).dataset.toggled = "";
  }
  const focused = region.contains(document.activeElement) && document.activeElement.id;
  region.replaceWith(fresh);
  window.htmx.process(fresh);
  if (focused) document.getElementById(focused)?.focus();
}

async function refresh() {
  outdated = true;
  if (refreshing) return;
  refreshing = true;
  while (outdated) {
    outdated = false;
    const response = await fetch(location.href).catch(() => null);
    if (response?.redirected) return location.replace(response.url);
    if (response?.ok) {
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      for (const region of document.querySelectorAll("[data-live][id]")) {
        const fresh = page.getElementById(region.id);
        if (fresh && !isBeingEdited(region)) replace(region, fresh);
      }
      subscribe();
    }
    await new Promise((resume) => setTimeout(resume, PAUSE_MS));
  }
  refreshing = false;
}

function showText(url) {
  for (const place of document.querySelectorAll("[data-job-text]")) {
    if (place.dataset.jobText === url) place.textContent = streams.get(url).text;
  }
}

function follow(url) {
  const source = new EventSource(url);
  const stream = { text: "" };
  streams.set(url, stream);
  const on = (kind, handle) => source.addEventListener(kind, ({ data }) => handle(JSON.parse(data)));
  on("step", (message) => {
    announce(message);
    refresh();
  });
  on("text", (piece) => {
    stream.text += piece;
    showText(url);
  });
  on("reset", () => {
    stream.text = "";
    showText(url);
  });
  on("end", (state) => {
    source.close();
    streams.delete(url);
    announce(`The job is ${state}.`);
    refresh();
  });
}

function subscribe() {
  for (const { dataset } of document.querySelectorAll("[data-job-events]")) {
    if (streams.has(dataset.jobEvents)) showText(dataset.jobEvents);
    else follow(dataset.jobEvents);
  }
}

document.addEventListener("click", ({ target }) => target.closest("summary")?.parentElement.setAttribute("data-toggled", ""));
document.addEventListener("htmx:afterSettle", subscribe);
subscribe();
