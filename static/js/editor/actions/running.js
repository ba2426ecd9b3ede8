// One action's course: start its job, show its reply as it streams, and bring its outcome into the draft.

import { previewInFile, previewInPanel, showFindings, showUnplaced } from "./previews.js";

export class Runner {
  #following = new Set();
  #dismissLast = () => {};

  constructor(workbench, url) {
    this.workbench = workbench;
    this.url = url;
  }

  async start(asked, place = this.#place()) {
    this.#dismissLast();
    await this.workbench.flush();
    const action = await this.workbench.post(`${this.url}/start`, { ...asked, ...place });
    if (action.path && action.path !== place.path) await this.workbench.reloadFile(action.path); // It may be new.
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
    let outcome;
    try {
      const failure = await workbench.followJob(action.job_id, preview.listeners).then(() => null, (error) => error);
      if (failure?.state === "waiting") return this.#askToContinue(action);
      if (failure && !failure.state) throw failure;
      outcome = await this.#land(action);
    } finally {
      this.#following.delete(action.job_id);
      dismiss();
      preview.end(outcome);
    }
    await this.#present(action, outcome, place, preview.text());
  }

  #askToContinue({ title, job_id: jobId }) {
    const actions = [{ label: "See its question", href: `${this.workbench.orgUrl}jobs/${jobId}` }];
    this.workbench.showMessage(`${title} waits for you. Answer it, then come back here.`, { tone: "warn", actions });
  }

  // Typing pauses for this moment, so that the server merges into the very text that is on the screen.
  async #land(action) {
    const { workbench } = this;
    const wasReadOnly = workbench.editor.getRawOptions().readOnly ?? false;
    workbench.editor.updateOptions({ readOnly: true });
    try {
      await workbench.flush();
      const outcome = await workbench.post(`${this.url}/finish`, { job_id: action.job_id });
      const paths = outcome.discarded ? [outcome.discarded] : Object.keys(outcome.files);
      await Promise.all(paths.map(workbench.reloadFile));
      return outcome;
    } finally {
      workbench.editor.updateOptions({ readOnly: wasReadOnly });
    }
  }

  async #present(action, outcome, place, reply) {
    const { workbench } = this;
    if (outcome.chat) return workbench.postToChat(outcome.chat);
    if (outcome.names) return place && this.#offerNames(outcome, place);
    if (outcome.html) return;
    if (outcome.is_unplaced && reply) showUnplaced(workbench, reply);
    if (outcome.conditions?.length && !(outcome.path in outcome.files)) showFindings(workbench, outcome.path, outcome.conditions);

    // Someone who has moved on to another file is left there.
    const path = outcome.path ?? action.path;
    const isWatching = !workbench.path || [action.path, place?.path].includes(workbench.path);
    const show = () => workbench.openFile(path, { line: outcome.files[path] });
    const isElsewhere = path in outcome.files && (path !== workbench.path || path !== place?.path);
    if (isElsewhere && isWatching) await show();
    const actions = isElsewhere && !isWatching ? [{ label: "Show", run: show }] : [];
    this.#dismissLast();
    // Good news fades by itself, but the person may have looked away during a test run.
    const tone = outcome.tests && outcome.tone === "ok" ? "info" : outcome.tone;
    this.#dismissLast = workbench.showMessage(outcome.summary, { tone, actions });
  }

  async #offerNames(outcome, place) {
    const items = outcome.names.map(({ name, reason }) => ({ label: name, detail: reason }));
    const chosen = await this.workbench.pick(`Rename ${outcome.symbol} to…`, items);
    if (chosen) await this.start({ action: "rename", name: chosen.label }, { path: place.path, symbol: outcome.symbol, line: outcome.line });
  }
}
