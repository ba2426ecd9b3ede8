// Selecting several tickets on the board or in the list. The form in templates/tickets/selection.html acts on them.

const BOX = "[form=selection]";
const boxes = () => [...document.querySelectorAll(BOX)];
let lastClicked = null;

function count() {
  const selected = boxes().filter((box) => box.checked).length;
  const label = document.getElementById("selected-count"), all = document.getElementById("select-all");
  if (label) label.textContent = `${selected} selected`;
  if (all) Object.assign(all, { checked: selected === boxes().length, indeterminate: selected > 0 && selected < boxes().length });
}

document.addEventListener("click", ({ target, shiftKey }) => {
  if (target.id === "select-all") for (const box of boxes()) box.checked = target.checked;
  else if (!target.matches(BOX)) return;
  if (shiftKey && target.matches(BOX) && lastClicked?.isConnected) {
    const [from, to] = [lastClicked, target].map((box) => boxes().indexOf(box)).sort((a, b) => a - b);
    for (const box of boxes().slice(from, to + 1)) box.checked = target.checked;
  }
  lastClicked = target.matches(BOX) ? target : null;
  count();
});

document.addEventListener("keydown", (event) => {
  const { target, key } = event, form = document.getElementById("selection");
  if (!form || event.ctrlKey || event.metaKey || event.altKey || target.closest("dialog, select, input:not([type=checkbox])")) return;
  if (key.toLowerCase() === "x" || (key === "Enter" && target.matches(BOX))) {
    event.preventDefault();
    target.closest(".selectable")?.querySelector(BOX).click();
  }
  if (key.toLowerCase() === "a") form.querySelector("summary").focus();
  if (key === "Escape" && !document.querySelector(".menu[open]")) form.reset();
}, { capture: true });

document.addEventListener("reset", ({ target }) => {
  if (target.contains(document.activeElement)) document.querySelector("main").focus({ preventScroll: true }); // The form is about to hide.
  setTimeout(count);
});
document.addEventListener("htmx:afterSwap", count);
addEventListener("pageshow", count);
