// The side bar's search, through the draft as it stands.

import { button, byId, counted, element, folderOf, icon, moveByArrows, nameOf, span } from "./elements.js";
import { attempt } from "./messages.js";
import { showView } from "./panes.js";

const TYPING_PAUSE_MS = 300;
const MIN_LETTERS_WITHOUT_ENTER = 3;

export class Search {
  #form = byId("search-form");
  #asked = 0;
  #timer;

  constructor({ draft, buffers, tabs, navigation }) {
    Object.assign(this, { draft, buffers, tabs, navigation });
    const { q } = this.#form.elements;
    this.#form.addEventListener("submit", (event) => (event.preventDefault(), this.#run()));
    this.#form.addEventListener("input", () => {
      clearTimeout(this.#timer);
      if (!q.value || q.value.length >= MIN_LETTERS_WITHOUT_ENTER) this.#timer = setTimeout(() => this.#run(), TYPING_PAUSE_MS);
    });
    q.addEventListener("keydown", (event) => event.key === "ArrowDown" && (event.preventDefault(), byId("search-hits").querySelector(".hit")?.focus()));
    byId("tab-search").addEventListener("click", () => setTimeout(() => q.focus()));
    moveByArrows(byId("search-hits"), ".hit");
  }

  // A selected word is searched for at once.
  show() {
    const [{ q }, selected] = [this.#form.elements, this.tabs.selection?.text];
    showView("search");
    if (selected && !selected.includes("\n")) (q.value = selected), this.#run();
    q.focus();
    q.select();
  }

  async #run() {
    clearTimeout(this.#timer);
    const [query, asked] = [Object.fromEntries(new FormData(this.#form)), ++this.#asked];
    const show = (summary, rows = []) => {
      if (asked !== this.#asked) return;
      byId("search-summary").textContent = summary;
      byId("search-hits").replaceChildren(...rows);
    };
    this.#form.elements.case.parentElement.hidden = query.mode === "meaning";
    if (!query.q.trim()) return show("");
    byId("search-summary").textContent = "Searching…";
    try {
      await this.buffers.flush();
      const { hits, are_all: areAll } = await this.draft.read("search", query);
      const found = `${counted(hits.length, "line")} in ${counted(new Set(hits.map((hit) => hit.path)).size, "file")}`;
      const summary = !areAll ? `The first ${found}. Narrow the search to see the rest.` : hits.length ? found : "Nothing matches.";
      show(summary, hits.flatMap((hit, index) => this.#rows(hit, hits[index - 1])));
    } catch (error) {
      show(error.message);
    }
  }

  #rows({ path, line, column, before, rest, length }, previous) {
    const open = () => attempt(() => this.navigation.goTo(path, { line, column, length, asDiff: false }));
    const text = span("truncate", before, length && element("mark", {}, rest.slice(0, length)), rest.slice(length));
    const hit = Object.assign(button(text, open, "entry-row hit"), { title: `${path}:${line}`, tabIndex: previous ? -1 : 0 });
    if (previous?.path === path) return [hit];
    const names = [icon("file"), span("name truncate", nameOf(path)), span("muted truncate", folderOf(path))];
    return [element("div", { className: "entry-row", title: path, onclick: open }, ...names), hit];
  }
}
