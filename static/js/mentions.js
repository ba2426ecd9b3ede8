// Offers the organization's members while an @name is being typed in a description or a comment.

const MAX_OFFERED = 6;
const list = Object.assign(document.createElement("ul"), { id: "mention-choices", className: "menu-items", role: "listbox", ariaLabel: "People" });
const anchor = Object.assign(document.createElement("div"), { className: "mentions" });
anchor.append(list);
let field = null;

const typedName = (textarea) => textarea.value.slice(0, textarea.selectionStart).slice(-100).match(/(?:^|[\s(])(@[\p{L}\d_.+-]*)$/u)?.[1];
const current = () => list.querySelector("[aria-selected=true]");

function close() {
  anchor.remove();
  field?.removeAttribute("aria-activedescendant");
  field?.removeAttribute("aria-controls");
  field = null;
}

function select(option) {
  for (const one of list.children) one.ariaSelected = one === option;
  field.setAttribute("aria-activedescendant", option.id);
}

function accept(option) {
  const typed = typedName(field) ?? "";
  field.setRangeText(`${option.dataset.name} `, field.selectionStart - typed.length, field.selectionStart, "end");
  close();
}

document.addEventListener("input", ({ target }) => {
  close();
  const typed = target.matches("[data-composer]") && typedName(target)?.slice(1).toLowerCase();
  if (typeof typed !== "string") return;
  const fits = (option) => option.textContent.toLowerCase().split(/[\s@]+/).some((word) => word.startsWith(typed));
  const people = [...document.getElementById("people").content.children].filter(fits).slice(0, MAX_OFFERED);
  if (people.every((option) => option.dataset.name === `@${typed}`)) return; // There is nothing left to offer.
  list.replaceChildren(...people.map((option, number) => Object.assign(option.cloneNode(true), { id: `mention-${number}` })));
  field = target;
  field.after(anchor);
  field.setAttribute("aria-controls", list.id);
  select(list.firstElementChild);
});

document.addEventListener("keydown", (event) => {
  if (event.target !== field || event.ctrlKey || event.metaKey || event.isComposing) return;
  const options = [...list.children], step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) select(options.at((options.indexOf(current()) + step) % options.length));
  else if (event.key === "Enter" || (event.key === "Tab" && !event.shiftKey)) accept(current());
  else return ["Escape", "ArrowLeft", "ArrowRight", "Home", "End"].includes(event.key) && close();
  event.preventDefault();
});

list.addEventListener("mousedown", (event) => {
  event.preventDefault(); // The text keeps the focus.
  if (event.target.closest("li")) accept(event.target.closest("li"));
});
document.addEventListener("focusout", ({ target }) => target === field && close());
