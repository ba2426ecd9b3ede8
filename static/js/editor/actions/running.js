// One action's course: start its job, show its reply as it streams, and present its outcome.

import { cureFor } from "../messages.js";
import { previewInFile, previewInPanel, showFindings } from "./previews.js";

export class Runner {
  #following = new Set();
  #dismissLast = () => {};
  #typedAt = 0;

  constructor(workbench, url) {
    this.workbench = workbench;
    this.url = url;
    addEventListener("keydown", ({ key }) => key?.length === 1 && (this.#typedAt = performance.now()), { capture: true });
  }

  async start(asked, place = this.#place()) {
    this.#dismissLast();
    await this.workbench.flush();
    const action = await this.workbench.post(`${this.url}/start`, { ...asked, ...place });
    if (action.path) await this.workbench.openFile(action.path, { asDiff: false });
    await this.follow(action, place);
  }

  #place() {
    const at = this.workbench.selection;
    if (!at) throw new Error("Open a file first, and put the cursor in the code that you mean.");
    const end = at.isEmpty ? {} : { end_line: at.endLine, end_column: at.endColumn };
    return { path: at.path, line: at.startLine, column: at.startColumn, ...end };
  }

  // `place` is missing for an action that was begun before the page was loaded.
  async follow(action, place) {
    const { workbench } = this;
    if (this.#following.has(action.job_id)) return;
    this.#following.add(action.job_id);
    const preview = (action.path ? previewInFile : previewInPanel)(workbench, action);
    const stop = { label: "Stop", run: () => workbench.cancelJob(action.job_id) };
    const dismiss = workbench.showMessage(`${action.title}…`, { tone: "info", actions: [stop] });
    const startedAt = performance.now();
    let outcome;
    try {
      const failure = await workbench.followJob(action.job_id, preview.listeners).then(() => null, (error) => error);
      if (failure?.state === "waiting") return this.#askToContinue(action);
      if (failure && !failure.state) throw failure;
      outcome = await workbench.post(`${this.url}/finish`, { job_id: action.job_id });
    } finally {
      this.#following.delete(action.job_id);
      dismiss();
      preview.end(outcome);
    }
    await this.#present(outcome, place, startedAt);
  }

  #askToContinue({ title, job_id: jobId }) {
    const actions = [{ label: "See its question", href: `${this.workbench.orgUrl}jobs/${jobId}` }];
    this.workbench.showMessage(`${title} waits for you. Answer it, then come back here.`, { tone: "warn", actions });
  }

  async #present(outcome, place, startedAt) {
    const { workbench } = this;
    if (outcome.chat) return workbench.postToChat(outcome.chat);
    if (outcome.names) return place && this.#offerNames(outcome, place);
    if (outcome.html) return;
    if (outcome.proposal) {
      await workbench.refresh();
      // Someone who has gone on typing is not interrupted. The line above the editor leads to the diff.
      const isWaiting = this.#typedAt <= startedAt && !document.querySelector("dialog[open]");
      return isWaiting && workbench.showProposal(outcome.proposal);
    }
    if (outcome.conditions?.length) showFindings(workbench, outcome.path, outcome.conditions);
    this.#dismissLast();
    this.#dismissLast = workbench.showMessage(outcome.summary, { tone: outcome.tone, actions: cureFor(outcome) });
  }

  async #offerNames(outcome, place) {
    const items = outcome.names.map(({ name, reason }) => ({ label: name, detail: reason }));
    const chosen = await this.workbench.pick(`Rename ${outcome.symbol} to…`, items);
    if (chosen) await this.start({ action: "rename", name: chosen.label }, { path: place.path, symbol: outcome.symbol, line: outcome.line });
  }
}
