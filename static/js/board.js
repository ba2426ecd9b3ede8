// Moves a card to another column, by dragging it or with Shift and an arrow key.

import { announce } from "./app.js";

let dragged = null;

async function move(card, column) {
  if (!column || column.contains(card)) return;
  const values = { status: column.dataset.status };
  await window.htmx.ajax("POST", card.dataset.moveUrl, { source: card, values, target: "#board", select: "#board", swap: "outerHTML" });
  const moved = document.getElementById(card.id);
  moved?.focus();
  if (moved) announce(`${card.dataset.key} is in ${moved.closest(".column").dataset.label}.`);
}

function markTarget(target) {
  document.querySelectorAll(".column").forEach((column) => column.classList.toggle("target", column === target));
}

document.addEventListener("dragstart", ({ target }) => (dragged = target.closest?.("[data-move-url]")));
document.addEventListener("dragend", () => markTarget((dragged = null)));
document.addEventListener("dragover", (event) => {
  const column = dragged && event.target.closest(".column");
  if (column) event.preventDefault();
  markTarget(column);
});
document.addEventListener("drop", (event) => {
  if (!dragged) return;
  event.preventDefault();
  move(dragged, event.target.closest(".column"));
});

document.addEventListener("keydown", (event) => {
  const card = event.target.closest("[data-move-url]");
  const neighbour = { ArrowLeft: "previousElementSibling", ArrowRight: "nextElementSibling" }[event.key];
  if (!card || !neighbour || !event.shiftKey) return;
  event.preventDefault();
  move(card, card.closest(".column")[neighbour]);
});
