// The file tree. A folder is read when it is opened.

import { menuAt } from "./dialogs.js";
import { byId, element, folderOf, icon, moveByArrows, span, statusMark, tool } from "./elements.js";
import { attempt, showFailure } from "./messages.js";

const ROWS_AT_A_TIME = 500;

function foldersAbove(path) {
  const folder = folderOf(path);
  return folder ? [...foldersAbove(folder), folder] : [];
}

export class Tree {
  #root = byId("tree");
  #children = new Map(); // Of each folder that has been read: [[name, isFolder]]
  #expanded = new Set([""]);
  #limits = new Map();
  #focused = null;

  constructor(draft, tabs, files) {
    Object.assign(this, { draft, tabs, files });
    this.shape = this.#shape;
    draft.addEventListener("state", () => (this.shape === this.#shape ? this.#render() : this.reload().catch(showFailure)));
    tabs.addEventListener("open", () => this.reveal(tabs.active?.path).catch(showFailure));
    moveByArrows(this.#root, "[role=treeitem]");
    this.#on("click", (row) => this.#activate(row));
    this.#on("focusin", (row) => this.#makeTabStop(row));
    this.#on("keydown", (row, event) => this.#press(row, event));
    this.#on("contextmenu", (row, event) => (event.preventDefault(), this.#menu(row.dataset, event)));
  }

  #on(kind, handle) {
    this.#root.addEventListener(kind, (event) => {
      const row = event.target.closest("[role=treeitem]");
      if (row) Promise.resolve(handle(row, event)).catch(showFailure);
    });
  }

  // Differs whenever the set of paths may.
  get #shape() {
    const { base, files } = this.draft.state;
    return JSON.stringify([base, files.filter(({ status }) => status !== "modified")]);
  }

  // Where a new file would go.
  get folderInUse() {
    const row = this.#rowOf(this.#focused);
    return row?.ariaExpanded ? row.dataset.path : folderOf(row?.dataset.path ?? "");
  }

  async #read(folders) {
    const { shape } = this;
    const answers = await Promise.all(folders.map((path) => this.draft.read("folder", { path })));
    if (shape !== this.shape) return this.#read(folders);
    folders.forEach((folder, index) => this.#children.set(folder, answers[index].children));
  }

  async reload() {
    this.shape = this.#shape;
    for (const folder of this.#children.keys()) if (!this.#expanded.has(folder)) this.#children.delete(folder);
    await this.#read([...this.#expanded]);
    this.#render();
  }

  async #expand(folders) {
    folders.forEach((folder) => this.#expanded.add(folder));
    await this.#read(folders.filter((folder) => !this.#children.has(folder)));
    this.#render();
  }

  async reveal(path) {
    if (!path) return this.#render();
    this.#focused = path;
    await this.#expand(["", ...foldersAbove(path)]);
    this.#rowOf(path)?.scrollIntoView({ block: "nearest" });
  }

  #rowOf(path) {
    return [...this.#root.children].find((row) => row.dataset.path === path);
  }

  #makeTabStop(row) {
    this.#root.querySelector("[tabindex='0']")?.setAttribute("tabindex", -1);
    row.tabIndex = 0;
    this.#focused = row.dataset.path;
  }

  async #activate(row, { focus = true } = {}) {
    const { path, moreOf } = row.dataset;
    if (moreOf !== undefined) this.#limits.set(moreOf, (this.#limits.get(moreOf) ?? ROWS_AT_A_TIME) + ROWS_AT_A_TIME);
    else if (!row.ariaExpanded) return this.tabs.open(path, { asDiff: false, focus });
    else if (!this.#expanded.delete(path)) return this.#expand([path]);
    this.#render();
  }

  #press(row, event) {
    const { path } = row.dataset;
    const keys = {
      Enter: () => this.#activate(row),
      " ": () => this.#activate(row, { focus: false }),
      ArrowRight: () => (row.ariaExpanded === "false" ? this.#activate(row) : row.ariaExpanded && row.nextSibling?.focus()),
      ArrowLeft: () => (row.ariaExpanded === "true" ? this.#activate(row) : this.#rowOf(folderOf(path))?.focus()),
      F2: () => this.files.rename(path),
      Delete: () => this.files.delete(path),
    };
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (keys[event.key]) return event.preventDefault(), keys[event.key]();
    const rows = [...this.#root.children];
    const startsSo = (other) => other.ariaLabel.toLowerCase().startsWith(event.key.toLowerCase());
    if (event.key.length === 1) [...rows.slice(rows.indexOf(row) + 1), ...rows].find(startsSo)?.focus();
  }

  async #menu({ path, moreOf }, { clientX, clientY }) {
    if (moreOf !== undefined) return;
    const chosen = await menuAt(clientX, clientY, path, [
      { label: "New file here…", run: () => this.files.create(this.#rowOf(path).ariaExpanded ? path : folderOf(path)) },
      { label: "Rename or move…", keys: "F2", run: () => this.files.rename(path) },
      { label: "Delete…", keys: "Delete", run: () => this.files.delete(path) },
    ]);
    await chosen?.run();
  }

  #row(path, label, depth, ...children) {
    const row = element("div", { className: "entry-row", role: "treeitem", tabIndex: -1, ariaLabel: label, ariaLevel: depth + 1 }, ...children);
    row.dataset.path = path;
    row.style.setProperty("--depth", depth);
    return row;
  }

  *#rowsOf(folder, depth, statuses) {
    const [children, prefix] = [this.#children.get(folder) ?? [], folder && `${folder}/`];
    const leadsToFocus = children.findIndex(([name]) => `${this.#focused}/`.startsWith(`${prefix}${name}/`));
    const limit = this.#limits.get(folder) ?? ROWS_AT_A_TIME;
    for (const [name, isFolder] of children.filter((_, index) => index < limit || index === leadsToFocus)) {
      const path = prefix + name;
      const isExpanded = isFolder && this.#expanded.has(path);
      const more = Object.assign(tool("more", `More for ${name}`, (event) => attempt(() => this.#menu({ path }, event))), { tabIndex: -1 });
      const symbol = icon(isFolder ? (isExpanded ? "down" : "right") : "file");
      const row = this.#row(path, name, depth, symbol, span("name truncate", name), !isExpanded && statusMark(statuses.get(path)), more);
      yield Object.assign(row, { title: path, ariaExpanded: isFolder ? isExpanded : null, ariaSelected: path === this.tabs.active?.path });
      if (isExpanded) yield* this.#rowsOf(path, depth + 1, statuses);
    }
    if (children.length > limit) {
      const label = `Show more (${(children.length - limit).toLocaleString("en")} left)`;
      const row = this.#row(`${prefix}/more`, label, depth, icon("more"), span("muted", label));
      row.dataset.moreOf = folder;
      yield row;
    }
  }

  #render() {
    const { files } = this.draft.state;
    const ofFolders = files.flatMap(({ path }) => foldersAbove(path).map((folder) => [folder, "modified"]));
    const statuses = new Map([...ofFolders, ...files.map(({ path, status }) => [path, status])]);
    const hadFocus = this.#root.contains(document.activeElement);
    this.#root.replaceChildren(...this.#rowsOf("", 0, statuses));
    const stop = this.#rowOf(this.#focused) ?? this.#rowOf(folderOf(this.#focused ?? "")) ?? this.#root.firstChild;
    if (stop) stop.tabIndex = 0;
    if (hadFocus) stop?.focus({ preventScroll: true });
  }
}
