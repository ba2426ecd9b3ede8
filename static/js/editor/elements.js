// Builds the page's elements. Text only ever goes in as text.

const SVG = "http://www.w3.org/2000/svg";
const ICONS = new URL("../../icons.svg", import.meta.url).pathname;
const MARKS = { new: ["A", "ok"], modified: ["M", "warn"], renamed: ["R", "info"], deleted: ["D", "bad"], conflict: ["!", "bad"] };

export const byId = (id) => document.getElementById(id);
export const nameOf = (path) => path.slice(path.lastIndexOf("/") + 1);
export const folderOf = (path) => path.slice(0, Math.max(path.lastIndexOf("/"), 0));
export const counted = (count, word) => `${count.toLocaleString("en")} ${word}${count === 1 ? "" : "s"}`;

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export const span = (className, ...children) => element("span", { className }, ...children);

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS(SVG, tag));
  svg.classList.add("icon");
  svg.ariaHidden = "true";
  use.setAttribute("href", `${ICONS}#${name}`);
  svg.append(use);
  return svg;
}

export function button(label, run, className = "button small") {
  const made = element("button", { type: "button", className }, label);
  made.addEventListener("click", run);
  return made;
}

export function tool(name, label, run) {
  const made = button(icon(name), (event) => (event.stopPropagation(), run(event)), "button quiet tool");
  return Object.assign(made, { ariaLabel: label, title: label });
}

export function statusMark(status) {
  if (!status) return null;
  const [letter, tone] = MARKS[status];
  const mark = element("span", { className: `mark ${tone}`, role: "img", ariaLabel: status, title: status });
  mark.dataset.letter = letter; // Drawn, not written, so that it is no part of the file's name.
  return mark;
}

// Arrow keys, Home and End move the focus among what `selector` finds in the container.
export function moveByArrows(container, selector, [back, forth] = ["ArrowUp", "ArrowDown"], onMove = () => {}) {
  container.addEventListener("keydown", (event) => {
    if (![back, forth, "Home", "End"].includes(event.key) || event.altKey) return;
    const items = [...container.querySelectorAll(selector)];
    const now = items.indexOf(event.target.closest(selector));
    const next = items[{ [back]: now - 1, [forth]: now + 1, Home: 0, End: items.length - 1 }[event.key]];
    event.preventDefault();
    next?.focus();
    if (next) onMove(next);
  });
}
