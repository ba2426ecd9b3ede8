// Edits that a code action or the chat offers: a line above the editor for each, and its diff with Accept and Reject.
// It sends "decided", with the proposal's `id` and `isAccepted`.

import { modal } from "./dialogs.js";
import { button, counted, element, span, tool } from "./elements.js";
import { hideMessage, showMessage } from "./messages.js";

const keyOf = (id) => `proposal ${id}`;

export class Proposals extends EventTarget {
  #listed = [];

  constructor({ draft, buffers, tabs, stage }) {
    super();
    Object.assign(this, { draft, buffers, tabs, stage });
    draft.addEventListener("state", () => this.#list());
    this.#list();
  }

  #list() {
    const pending = this.draft.state.proposals;
    for (const id of this.#listed) if (!pending.some((one) => one.id === id)) hideMessage(keyOf(id));
    for (const { id, title } of pending.filter((one) => !this.#listed.includes(one.id))) {
      const actions = [{ label: "Show the diff", run: () => this.show(id) }];
      showMessage(`“${title}” is not in your draft until you accept it.`, { key: keyOf(id), actions, stays: true });
    }
    this.#listed = pending.map(({ id }) => id);
  }

  // Closing the dialog decides nothing. The diff is always against the text that is on the screen.
  async show(id) {
    await this.buffers.flush();
    const diff = await this.draft.send(`proposals/${id}/diff`).catch(async (error) => {
      await this.draft.refresh(); // It may have been decided in another window.
      throw error;
    });
    const choice = await modal(diff.title, (dialog, close) => this.#fill(dialog, close, diff), "proposal");
    if (choice) await (choice === "accept" ? this.#accept(id) : this.#reject(id));
  }

  #fill(dialog, close, { title, html, can_accept: canAccept }) {
    // The server has escaped it. The focus starts here, so that a stray Enter decides nothing.
    const body = element("div", { className: "stack", innerHTML: html, tabIndex: 0, role: "region", ariaLabel: "Proposed edits" });
    const accept = canAccept && Object.assign(button("Accept", () => close("accept"), "button primary"), { title: "Ctrl+Enter" });
    const hint = span("muted small grow", "Nothing changes until you accept.");
    dialog.append(
      element("header", {}, element("h2", { className: "grow truncate" }, title), tool("cross", "Decide later", () => close())),
      body,
      element("footer", {}, hint, button("Reject", () => close("reject"), "button"), accept),
    );
    dialog.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => key === "Enter" && (ctrlKey || metaKey) && canAccept && close("accept"));
    return () => body.focus();
  }

  // Typing pauses for this moment, or it would go into a text that is about to be replaced.
  async #accept(id) {
    const setReadOnly = (readOnly) => this.stage.editors.forEach((editor) => editor.updateOptions({ readOnly }));
    const shown = this.tabs.active?.path;
    setReadOnly(true);
    try {
      const { lines, moves } = await this.buffers.alter(`proposals/${id}/accept`);
      this.#announce(id, true);
      const here = Object.hasOwn(moves, shown) ? moves[shown] : shown;
      const path = Object.hasOwn(lines, here) ? here : Object.keys(lines)[0];
      if (path) await this.tabs.open(path, path === shown ? {} : { line: lines[path] });
      showMessage(`Accepted. ${path ? `${counted(Object.keys(lines).length, "file")} changed in your draft.` : ""}`, { tone: "ok", key: "decided" });
    } catch (error) {
      if (error.code !== "edited_since") throw error;
      const actions = [{ label: "Show the new diff", run: () => this.buffers.reload().then(() => this.show(id)) }];
      showMessage(error.message, { tone: "warn", actions, key: "decided" });
    } finally {
      setReadOnly(false);
    }
  }

  async #reject(id) {
    await this.draft.send(`proposals/${id}/reject`);
    this.#announce(id, false);
    showMessage("Rejected. Your draft is as it was.", { tone: "ok", key: "decided" });
  }

  #announce(id, isAccepted) {
    this.dispatchEvent(new CustomEvent("decided", { detail: { id, isAccepted } }));
  }
}
