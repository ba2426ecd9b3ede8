// Moves a card within its column or to another, by dragging it or with Shift and an arrow key.

import { announce } from "./app.js";

let dragged = null;
let moves = Promise.resolve();

const cardsOf = (column) => [...column.querySelectorAll(".ticket-card")];

// `find` gives the card's new column, and the card to go after. It runs once the moves before this one are on the board.
function move(id, find) {
  const step = async () => {
    const card = document.getElementById(id);
    const { column, after } = (card && find(card, card.closest(".column"))) ?? {};
    if (!column) return;
    const values = { status: column.dataset.status, after: after?.dataset.key ?? "" };
    await window.htmx.ajax("POST", card.dataset.moveUrl, { source: "#mover", values, swap: "none" });
    const moved = document.getElementById(id), now = moved?.closest(".column");
    moved?.focus();
    if (moved) announce(`${card.dataset.key} is number ${cardsOf(now).indexOf(moved) + 1} in ${now.dataset.label}.`);
  };
  moves = moves.then(step, step);
}

function placeAt({ target, clientY }) {
  const column = target.closest?.(".column");
  if (!column) return {};
  const others = cardsOf(column).filter((card) => card !== dragged);
  const isAbove = (card) => card.getBoundingClientRect().top + card.offsetHeight / 2 < clientY;
  return { column, after: others.findLast(isAbove), first: others[0] };
}

function mark({ column, after, first }) {
  for (const one of document.querySelectorAll(".column")) one.classList.toggle("target", one === column);
  for (const card of cardsOf(document)) {
    card.parentElement.classList.toggle("drop-below", card === after);
    card.parentElement.classList.toggle("drop-above", !after && card === first);
  }
}

document.addEventListener("dragstart", ({ target }) => (dragged = target.closest?.("[data-move-url]")));
document.addEventListener("dragend", () => ((dragged = null), mark({})));
document.addEventListener("dragover", (event) => {
  const place = dragged ? placeAt(event) : {};
  if (place.column) event.preventDefault();
  mark(place);
});
document.addEventListener("drop", (event) => {
  if (!dragged) return;
  event.preventDefault();
  const place = placeAt(event);
  move(dragged.id, () => place);
});

function alongColumn(by) {
  return (card, column) => {
    const cards = cardsOf(column), place = cards.indexOf(card) + by;
    return cards[place] && { column, after: cards.filter((one) => one !== card)[place - 1] };
  };
}

const STEPS = {
  ArrowLeft: (_, column) => ({ column: column.previousElementSibling }),
  ArrowRight: (_, column) => ({ column: column.nextElementSibling }),
  ArrowUp: alongColumn(-1),
  ArrowDown: alongColumn(1),
};

function neighbourOf(card, key) {
  const cards = cardsOf(card.closest(".column")), place = cards.indexOf(card);
  if (key === "ArrowUp" || key === "ArrowDown") return cards[place + (key === "ArrowUp" ? -1 : 1)];
  const columns = [...document.querySelectorAll(".column:has(.ticket-card)")];
  const beside = columns[columns.indexOf(card.closest(".column")) + (key === "ArrowLeft" ? -1 : 1)];
  return beside && (cardsOf(beside)[place] ?? cardsOf(beside).at(-1));
}

document.addEventListener("keydown", (event) => {
  const card = event.target.closest("[data-move-url]");
  if (!card || !STEPS[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (event.shiftKey) move(card.id, STEPS[event.key]);
  else neighbourOf(card, event.key)?.focus();
});
