// The parts around the code: showing, hiding and sizing them, and moving between them by keyboard.

import { byId, moveByArrows } from "./elements.js";
import { preferences } from "./memory.js";

const USUAL_SIZE_PX = { side: 272, panels: 250, "chat-pane": 380 };
const MIN_SIZE_PX = { side: 230, panels: 120, "chat-pane": 280 };
const STEP_PX = 24;
const phone = matchMedia("(width < 760px)");

export function showPane(id, isShown = true) {
  // On a phone these two cover the code, so only one is up at a time, and neither is remembered.
  if (phone.matches && isShown) ["side", "chat-pane"].filter((other) => other !== id).forEach((other) => showPane(other, false));
  byId(id).hidden = !isShown;
  document.querySelector(`.editor-bar [aria-controls=${id}]`).ariaExpanded = isShown;
  if (!phone.matches) preferences.write(`shows ${id}`, isShown);
}

export function uncoverCode() {
  if (phone.matches) ["side", "chat-pane"].forEach((id) => showPane(id, false));
}

export function selectTab(tab) {
  for (const other of tab.parentElement.querySelectorAll("[role=tab]")) {
    Object.assign(other, { ariaSelected: other === tab, tabIndex: other === tab ? 0 : -1 });
    byId(other.getAttribute("aria-controls")).hidden = other !== tab;
  }
}

export function showView(name) {
  showPane("side");
  selectTab(byId(`tab-${name}`));
}

function makeResizable(splitter) {
  const pane = byId(splitter.dataset.sizes);
  const isUpright = splitter.ariaOrientation === "vertical";
  const direction = pane === splitter.previousElementSibling ? 1 : -1;
  const size = () => (isUpright ? pane.offsetWidth : pane.offsetHeight);
  const place = (event) => (isUpright ? event.clientX : event.clientY);
  const resize = (wanted) => {
    const pixels = Math.round(Math.max(wanted, MIN_SIZE_PX[pane.id]));
    pane.style.setProperty("--size", `${pixels}px`);
    splitter.ariaValueNow = pixels;
    preferences.write(`size ${pane.id}`, pixels);
  };
  splitter.ariaValueMax = isUpright ? innerWidth : innerHeight;
  splitter.addEventListener("pointerdown", (down) => {
    const before = size();
    down.preventDefault();
    splitter.setPointerCapture(down.pointerId);
    splitter.onpointermove = (move) => resize(before + direction * (place(move) - place(down)));
  });
  splitter.addEventListener("lostpointercapture", () => (splitter.onpointermove = null));
  splitter.addEventListener("keydown", ({ key }) => {
    const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[key];
    if (step) resize(size() + direction * step * STEP_PX);
  });
  resize(preferences.read(`size ${pane.id}`, USUAL_SIZE_PX[pane.id]));
}

// Tab indents inside the code, so F6 is the way out of it.
export function focusNextRegion(step) {
  const entry = (region) =>
    [".native-edit-context, .inputarea", ".view [tabindex='0'], input, textarea", "[tabindex='0'], button"]
      .flatMap((selector) => [...region.querySelectorAll(selector)].filter((one) => !one.closest(".editor.original")))
      .find((one) => one.checkVisibility() && one.type !== "checkbox");
  const regions = [...document.querySelectorAll("[data-region]")].filter(entry);
  const now = regions.findIndex((region) => region.contains(document.activeElement));
  entry(regions.at((now + step) % regions.length)).focus();
}

export function startPanes() {
  for (const list of document.querySelectorAll(".pane-tabs")) {
    list.addEventListener("click", ({ target }) => target.closest("[role=tab]") && selectTab(target.closest("[role=tab]")));
    moveByArrows(list, "[role=tab]", ["ArrowLeft", "ArrowRight"], selectTab);
    selectTab(list.querySelector("[role=tab]"));
  }
  for (const id of ["panels", "chat-pane", "side"]) {
    showPane(id, phone.matches ? id === "side" : preferences.read(`shows ${id}`, id === "side"));
  }
  // When a phone is turned upright, only a pane that is in use may cover the code.
  phone.addEventListener("change", () => {
    for (const id of ["side", "chat-pane"]) {
      showPane(id, phone.matches ? byId(id).contains(document.activeElement) : preferences.read(`shows ${id}`, id === "side"));
    }
  });
  document.querySelectorAll(".splitter").forEach(makeResizable);
  for (const link of document.querySelectorAll(".sidebar nav a")) link.title = link.textContent; // Only their icons show here.
  byId("workbench").addEventListener("failure", uncoverCode);
}
