// The chat beside the code, which reads the draft.
// Each message takes the selected lines with it or, with no selection, those around the cursor.

import { byId, element, nameOf, span } from "./elements.js";
import { attempt, showFailure } from "./messages.js";
import { showPane } from "./panes.js";
import { failure } from "./server.js";

const LINES_AROUND_THE_CURSOR = 60;
const MAX_CHARACTERS = 40000;

export class Chat extends EventTarget {
  #thread = byId("chat-thread");
  #isIncluded = element("input", { type: "checkbox", checked: true });
  #place = span("truncate");
  #context = element("label", { className: "check chat-context" }, this.#isIncluded, this.#place);

  constructor({ stage, draft, buffers, navigation, proposals }) {
    super();
    Object.assign(this, { stage, draft, navigation, proposals });
    draft.addEventListener("state", () => this.#nameBranch());
    proposals.addEventListener("decided", ({ detail }) => this.#settle(detail.id, detail.isAccepted ? ["Accepted", "ok"] : ["Rejected"]));
    this.#thread.addEventListener("chat:sending", ({ detail }) => detail.waitFor(buffers.flush()));
    this.#thread.addEventListener("chat:answer", ({ target }) => this.#noteProposal(target).catch(showFailure));
    this.#thread.addEventListener("click", (event) => this.#open(event));
    stage.addEventListener("cursor", () => this.#describe());
    this.#thread.addEventListener("formdata", ({ target, formData }) => target === this.#form && this.#attach(formData));
    this.#thread.addEventListener("htmx:afterSettle", () => (this.#adopt(), this.show()));
    // The composer gets its thread's address with the first message.
    new MutationObserver(() => this.dispatchEvent(new Event("thread"))).observe(this.#thread, { subtree: true, attributeFilter: ["action"] });
    this.#adopt();
  }

  get #form() {
    return this.#thread.querySelector(".composer");
  }

  get threadId() {
    return this.#form?.getAttribute("action").match(/\/chat\/([0-9a-f-]{36})\/send$/)?.[1];
  }

  #adopt() {
    this.#form?.prepend(this.#context);
    this.#describe();
    this.dispatchEvent(new Event("thread"));
  }

  // A place or a diff opens in this editor, unless a new tab is asked for.
  #open(event) {
    const link = event.target.closest("a[data-path], [data-proposal] a");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const { path, line } = link.dataset;
    if (path) attempt(() => this.navigation.goTo(path, { line: Number(line), asDiff: false }));
    else attempt(() => this.proposals.show(link.closest("[data-proposal]").dataset.proposal));
  }

  // New edits include the thread's earlier ones, and take their place.
  async #noteProposal(answer) {
    if (!answer.querySelector("[data-proposal] a")) return;
    const { state } = await this.draft.refresh();
    for (const card of this.#thread.querySelectorAll("[data-proposal]:has(a)")) {
      const id = card.dataset.proposal;
      if (!answer.contains(card) && !state.proposals.some((one) => one.id === id)) this.#settle(id, ["Replaced by later edits"]);
    }
  }

  #nameBranch() {
    for (const name of this.#thread.querySelectorAll("[data-branch]")) name.textContent = this.draft.state.branch;
  }

  #settle(id, [words, tone = ""]) {
    this.#thread.querySelector(`[data-proposal="${id}"] > :last-child`)?.replaceWith(span(`badge ${tone}`, words));
  }

  get #lines() {
    const { selection } = this.stage;
    if (!selection) return null;
    const { path, isEmpty, line, startLine, endLine, endColumn } = selection;
    if (!isEmpty) return { path, first: startLine, last: endColumn === 1 ? endLine - 1 : endLine };
    const count = this.stage.editor.getModel().getLineCount();
    return { path, first: Math.max(line - LINES_AROUND_THE_CURSOR, 1), last: Math.min(line + LINES_AROUND_THE_CURSOR, count), isNearby: true };
  }

  #describe() {
    const { path, first, last, isNearby } = this.#lines ?? {};
    this.#context.hidden = !path;
    if (path) this.#place.textContent = `Include ${nameOf(path)}${isNearby ? ", near the cursor" : `:${first}${last > first ? `-${last}` : ""}`}`;
  }

  #attach(fields) {
    const lines = this.#isIncluded.checked && this.#lines;
    if (!lines) return;
    const text = this.stage.editor.getModel().getLinesContent().slice(lines.first - 1, lines.last).join("\n");
    fields.set("selection_path", lines.path);
    fields.set("selection_line", lines.first);
    fields.set("selection_text", text.length > MAX_CHARACTERS ? text.slice(0, text.lastIndexOf("\n", MAX_CHARACTERS) + 1) : text);
  }

  show() {
    showPane("chat-pane");
    this.#form?.elements.message.focus();
  }

  async post(text) {
    this.show();
    if (!this.#form) throw failure({ message: "Chat needs a model provider. Ask an admin to add one." });
    if (this.#thread.querySelector("[data-stop-url]")) throw failure({ message: "The chat is still answering. Wait for it, or stop it." });
    const field = this.#form.elements.message;
    const typed = field.value;
    field.value = text;
    this.#form.requestSubmit();
    field.value += typed; // The composer keeps what follows the text that it sent.
  }
}
