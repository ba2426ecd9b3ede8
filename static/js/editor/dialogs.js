// Modal dialogs. Each gives null when it is dismissed, and hands the focus back to where it was.

import { button, element, icon, moveByArrows, span } from "./elements.js";

const MAX_OPTIONS = 200;
const TYPING_PAUSE_MS = 40;

export function modal(label, fill, className = "") {
  document.querySelector("dialog.editor-dialog")?.dispatchEvent(new Event("cancel"));
  return new Promise((resolve) => {
    const dialog = element("dialog", { className: `editor-dialog ${className}`, ariaLabel: label });
    const close = (result = null) => {
      dialog.close();
      dialog.remove();
      resolve(result);
    };
    dialog.addEventListener("cancel", () => close());
    dialog.addEventListener("mousedown", ({ target, clientX, clientY }) => {
      const { left, right, top, bottom } = dialog.getBoundingClientRect();
      if (target === dialog && (clientX < left || clientX > right || clientY < top || clientY > bottom)) close();
    });
    document.body.append(dialog);
    const whenShown = fill(dialog, close);
    dialog.showModal();
    whenShown?.();
  });
}

function formDialog(title, body, { button: label, className = "primary", submit, whenShown }) {
  return modal(title, (dialog, close) => {
    const problem = element("p", { className: "errorlist", role: "alert", hidden: true });
    const go = element("button", { className: `button ${className}`, autofocus: !whenShown }, label);
    const buttons = element("div", { className: "row" }, button("Cancel", () => close(), "button"), go);
    const form = element("form", { className: "stack" }, element("h2", {}, title), body, problem, buttons);
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      if (form.ariaBusy) return;
      form.ariaBusy = "true";
      try {
        close(await submit());
      } catch (error) {
        Object.assign(problem, { textContent: error.message, hidden: false });
        form.ariaBusy = null;
      }
    });
    dialog.append(form);
    return whenShown;
  });
}

// With `submit`, the dialog gives its result, and stays open to show its failure. `select` is the part to type over.
export function ask(title, { label = title, value = "", button = "OK", select = [0, value.length], submit = (text) => text } = {}) {
  const input = element("input", { id: "dialog-field", className: "mono", value, required: true, autocomplete: "off", spellcheck: false });
  const field = element("div", { className: "field" }, element("label", { htmlFor: input.id }, label), input);
  const whenShown = () => (input.focus(), input.setSelectionRange(...select));
  return formDialog(title, field, { button, submit: () => submit(input.value.trim()), whenShown });
}

export function confirm(title, text, button, submit = () => {}) {
  return formDialog(title, element("p", { className: "muted" }, text), { button, className: "danger", submit: async () => (await submit(), true) });
}

function filtering(items) {
  return (typed) => {
    const words = typed.toLowerCase().split(/\s+/);
    return items.filter(({ label, detail = "" }) => words.every((word) => `${label} ${detail}`.toLowerCase().includes(word)));
  };
}

function option({ label, detail, icon: symbol }, index) {
  const properties = { id: `option-${index}`, className: "entry-row", role: "option" };
  return element("div", properties, symbol && icon(symbol), span("name truncate", label), " ", detail && span("muted truncate", detail));
}

// `items` is a list, or a function from what has been typed to a list, or to the promise of one.
export function pick(placeholder, items, { value = "" } = {}) {
  const find = Array.isArray(items) ? filtering(items) : items;
  return modal(placeholder, (dialog, close) => {
    const input = element("input", { role: "combobox", ariaLabel: placeholder, ariaExpanded: "true", placeholder, value, autocomplete: "off", spellcheck: false });
    const list = element("div", { id: "dialog-options", className: "entries", role: "listbox", ariaLabel: "Choices", tabIndex: -1 });
    const remark = element("p", { className: "muted", role: "status" });
    let [shown, chosen, shownFor, timer] = [[], 0, null, null];

    function choose(index) {
      chosen = (index + shown.length) % shown.length;
      [...list.children].forEach((row, place) => (row.ariaSelected = place === chosen));
      list.children[chosen]?.scrollIntoView({ block: "nearest" });
      input.setAttribute("aria-activedescendant", list.children[chosen]?.id ?? "");
    }

    async function refresh() {
      clearTimeout(timer);
      const typed = input.value;
      let [found, words] = [[], "Nothing matches."];
      try {
        found = await find(typed);
      } catch (error) {
        words = error.message;
      }
      if (typed !== input.value || typed === shownFor) return;
      [shown, shownFor] = [found.slice(0, MAX_OPTIONS), typed];
      list.replaceChildren(...shown.map(option));
      remark.textContent = shown.length ? "" : words;
      choose(0);
    }

    input.setAttribute("aria-controls", list.id);
    input.addEventListener("input", () => {
      clearTimeout(timer);
      timer = setTimeout(refresh, TYPING_PAUSE_MS);
    });
    input.addEventListener("keydown", async (event) => {
      if (event.isComposing || !["ArrowDown", "ArrowUp", "Enter"].includes(event.key)) return;
      event.preventDefault();
      if (event.key !== "Enter") return choose(chosen + (event.key === "ArrowUp" ? -1 : 1));
      if (shownFor !== input.value) await refresh(); // Quick fingers must not get the list of fewer letters.
      if (shownFor === input.value && shown[chosen]) close(shown[chosen]);
    });
    list.addEventListener("click", ({ target }) => {
      const row = target.closest("[role=option]");
      if (row) close(shown[[...list.children].indexOf(row)]);
    });
    dialog.append(input, list, remark);
    refresh();
  });
}

// A menu at a point. items: [{label, keys}]
export function menuAt(x, y, label, items) {
  const fill = (dialog, close) => {
    for (const item of items) {
      dialog.append(button(item.label, () => close(item), ""));
      if (item.keys) dialog.lastChild.dataset.keys = item.keys;
    }
    moveByArrows(dialog, "button");
    return () => {
      dialog.style.left = `${Math.min(x, innerWidth - dialog.offsetWidth - 8)}px`;
      dialog.style.top = `${Math.min(y, innerHeight - dialog.offsetHeight - 8)}px`;
    };
  };
  return modal(label, fill, "menu-items");
}
