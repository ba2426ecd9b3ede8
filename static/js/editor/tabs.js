// The open files, each with its place. It sends "open" when another is shown.

import { byId, element, folderOf, icon, moveByArrows, nameOf, span, statusMark } from "./elements.js";
import { ofThisDraft } from "./memory.js";
import { attempt } from "./messages.js";
import { uncoverCode } from "./panes.js";
import { IS_REVISING } from "./stage.js";

// A tab is {path, asDiff, viewState, usedAt}. Its file is read when it is first shown.
export class Tabs extends EventTarget {
  list = [];
  active = null;
  #wanted;

  constructor(stage, draft, buffers) {
    super();
    Object.assign(this, { stage, draft, buffers, editor: stage.editor });
    draft.addEventListener("state", () => this.#render());
    buffers.addEventListener("loaded", () => this.#dropWhatIsGone());
    buffers.addEventListener("emptied", () => stage.refresh());
    buffers.addEventListener("moved", ({ detail }) => attempt(() => this.#follow(detail)));
    addEventListener("pagehide", () => this.#remember());
    moveByArrows(byId("tabs"), "[role=tab]", ["ArrowLeft", "ArrowRight"]);
    byId("tabs").addEventListener("wheel", ({ deltaY }) => (byId("tabs").scrollLeft += deltaY), { passive: true });
    byId("toggle-diff").addEventListener("click", () => this.toggleDiff());
  }

  get selection() {
    return this.stage.selection;
  }

  get recentPaths() {
    return this.list.toSorted((one, other) => other.usedAt - one.usedAt).map((tab) => tab.path);
  }

  // Gives the path that was shown last.
  restore(morePaths) {
    this.list = ofThisDraft.read("tabs", []);
    for (const path of morePaths) if (!this.#find(path)) this.list.push({ path, usedAt: 0 });
    this.#render();
    return this.recentPaths[0];
  }

  #find(path) {
    return this.list.find((tab) => tab.path === path);
  }

  #remember() {
    if (this.active) this.active.viewState = this.stage.viewState;
    ofThisDraft.write("tabs", this.list.length ? this.list : null);
  }

  async open(path, { line, column, length, asDiff, focus = true } = {}) {
    this.#wanted = path;
    const buffer = await this.buffers.load(path);
    if (!this.#find(path)) this.list.splice(this.list.indexOf(this.active) + 1, 0, { path, usedAt: 0 });
    if (this.#wanted !== path) return this.#render(), buffer.model; // Another was asked for while this one loaded.
    const tab = this.#find(path);
    const isShown = tab === this.active && buffer === this.stage.buffer && (asDiff ?? tab.asDiff) === tab.asDiff;
    Object.assign(tab, { asDiff: asDiff ?? tab.asDiff, usedAt: Date.now() });
    if (!isShown) this.#show(tab, buffer);
    if (buffer.model && line) this.stage.goTo({ line, column, length });
    else if (!isShown && this.stage.showsDiff && (asDiff || !tab.viewState)) this.stage.diff.revealFirstDiff();
    uncoverCode();
    if (buffer.model && focus) this.stage.visibleEditor.focus();
    return buffer.model;
  }

  #show(tab, buffer) {
    this.#remember();
    this.active = tab;
    this.stage.show(buffer, tab ?? {});
    this.#render();
    this.dispatchEvent(new Event("open"));
  }

  toggleDiff() {
    return this.active && this.open(this.active.path, { asDiff: !this.active.asDiff });
  }

  step(by) {
    return this.active && this.open(this.list.at((this.list.indexOf(this.active) + by) % this.list.length).path);
  }

  async close(path, { focus = true } = {}) {
    const buffer = await this.buffers.close(path);
    const wasShown = this.active?.path === path;
    this.list = this.list.filter((tab) => tab.path !== path);
    if (wasShown) this.#show(null, null);
    buffer?.model?.dispose();
    this.#render();
    this.#remember();
    if (wasShown && this.list.length && this.#wanted === path) await this.open(this.recentPaths[0], { focus });
  }

  async #dropWhatIsGone() {
    const gone = this.list.filter((tab) => this.buffers.get(tab.path)?.isGone).map((tab) => tab.path);
    this.stage.refresh();
    const shownLast = gone.toSorted((one, other) => (one === this.active?.path) - (other === this.active?.path));
    for (const path of shownLast) await this.close(path, { focus: false });
  }

  async #follow(moves) {
    this.#remember();
    const moved = this.list.filter((tab) => Object.hasOwn(moves, tab.path));
    const oldPaths = moved.map((tab) => tab.path);
    this.list = this.list.filter((tab) => moved.includes(tab) || !oldPaths.some((path) => moves[path] === tab.path));
    for (const tab of moved) tab.path = moves[tab.path];
    const buffers = await Promise.all(oldPaths.map((path) => this.buffers.close(path)));
    if (moved.includes(this.active)) await this.open(this.active.path, { focus: false });
    buffers.forEach((buffer) => buffer?.model?.dispose());
    this.#render();
  }

  #tab(tab) {
    const { path } = tab;
    const hasNamesake = this.list.some((other) => other !== tab && nameOf(other.path) === nameOf(path));
    const close = () => attempt(() => this.close(path));
    // A tab may hold no control, so the cross is for the pointer alone. The keyboard has Delete.
    const closer = element("span", { className: "button quiet tool", title: `Close ${nameOf(path)}`, ariaHidden: "true" }, icon("cross"));
    closer.addEventListener("click", (event) => (event.stopPropagation(), close()));
    const properties = { role: "tab", title: path, ariaLabel: path, ariaKeyShortcuts: "Delete", ariaSelected: tab === this.active, tabIndex: tab === this.active ? 0 : -1 };
    const folder = hasNamesake && span("muted small truncate", nameOf(folderOf(path)));
    const made = element("div", properties, span("truncate", nameOf(path)), folder, statusMark(this.draft.statusOf(path)), closer);
    made.addEventListener("click", () => attempt(() => this.open(path)));
    made.addEventListener("auxclick", ({ button }) => button === 1 && close());
    made.addEventListener("keydown", (event) => {
      const act = { Enter: () => made.click(), " ": () => made.click(), Delete: close }[event.key];
      if (act) event.preventDefault(), act();
    });
    return made;
  }

  #render() {
    const focused = byId("tabs").contains(document.activeElement) && document.activeElement.title;
    byId("tabs").replaceChildren(...this.list.map((tab) => this.#tab(tab)));
    [...byId("tabs").children].find((tab) => tab.title === focused)?.focus();
    byId("tabs").querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
    const canCompare = this.stage.showsDiff || (this.stage.buffer?.model && this.draft.statusOf(this.active?.path));
    Object.assign(byId("toggle-diff"), { hidden: IS_REVISING || !canCompare, ariaPressed: this.stage.showsDiff });
  }
}
