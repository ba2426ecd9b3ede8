// The side bar's list of changed files, and saving them: as a commit and its pull request, or as a revision.

import { confirm } from "./dialogs.js";
import { button, byId, counted, element, folderOf, icon, moveByArrows, nameOf, span, statusMark, tool } from "./elements.js";
import { ofThisDraft } from "./memory.js";
import { attempt, hideMessage, showMessage } from "./messages.js";
import { showView, uncoverCode } from "./panes.js";
import { config, followJob } from "./server.js";
import { IS_REVISING } from "./stage.js";

const MAX_SLUG_LENGTH = 40;
const MAX_FINDINGS_SHOWN = 5;

function branchNameFor(ticket, message) {
  const words = message.split("\n")[0].normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().match(/[a-z0-9]+/g) ?? [];
  const slug = `${words.join("-")}-`.slice(0, MAX_SLUG_LENGTH + 1).replace(/-[^-]*$/, "");
  return `feature/${[ticket.trim().toUpperCase(), slug].filter(Boolean).join("-") || "change"}`;
}

export class Changes {
  #form = byId("commit-form");
  #message = byId("commit-message");
  #ticks = new Map(ofThisDraft.read("ticks", [])); // By path, for the files whose tick has been changed.

  constructor({ draft, buffers, tabs, branches }) {
    Object.assign(this, { draft, buffers, tabs, branches });
    this.#message.value = ofThisDraft.read("message", "");
    if (!IS_REVISING) byId("commit-ticket").value = config.ticket || ofThisDraft.read("ticket", draft.state.ticket);
    addEventListener("pagehide", () => {
      ofThisDraft.write("message", this.#message.value || null);
      ofThisDraft.write("ticket", (draft.editedPaths.length || buffers.status !== "saved") && !IS_REVISING ? byId("commit-ticket").value : null);
    });
    draft.addEventListener("state", () => this.#render());
    this.#form.addEventListener("submit", (event) => (event.preventDefault(), attempt(() => this.#save())));
    for (const kind of ["input", "focusin"]) this.#form.addEventListener(kind, () => this.#suggestBranch());
    byId("discard-all").addEventListener("click", () => attempt(() => this.#discardAll()));
    byId("open-pull-request").addEventListener("click", () => attempt(() => this.openPullRequest()));
    byId("tick-all").addEventListener("change", ({ target }) => this.#tick(this.#edited.filter((file) => !target.checked || !file.is_ignored), target.checked));
    moveByArrows(byId("changed-files"), ".entry-row");
    this.#render();
  }

  // Ctrl+S: the first press shows the form, and one from inside the form sends it.
  async show() {
    if (this.#form.contains(document.activeElement) && (IS_REVISING || this.#message.value)) return this.#form.requestSubmit();
    showView("changes");
    this.#message.focus();
    await this.buffers.flush();
  }

  get #edited() {
    return this.draft.state.files.filter((file) => file.is_edited);
  }

  #isTicked({ path, old_path: oldPath, is_ignored: isIgnored }) {
    return this.#ticks.get(path) ?? this.#ticks.get(oldPath) ?? !isIgnored;
  }

  get ticks() {
    const paths = (isTicked) => this.#edited.filter((file) => this.#isTicked(file) === isTicked && file.is_ignored === isTicked).map(({ path }) => path);
    return { left_out: paths(false), include_ignored: paths(true) };
  }

  #suggestBranch() {
    if (!IS_REVISING) byId("new-branch").placeholder = branchNameFor(byId("commit-ticket").value, this.#message.value);
  }

  async #save(more = {}) {
    if (this.#form.ariaBusy) return;
    this.#form.ariaBusy = "true";
    hideMessage("commit");
    try {
      await this.buffers.flush();
      await (IS_REVISING ? this.#revise() : this.#commit(more));
    } catch (error) {
      await this.draft.refresh();
      uncoverCode();
      if (error.code === "findings") this.#showFindings(error.findings);
      else if (this.draft.state.has_moved && /^(branch_moved|base_gone|change_)/.test(error.code)) this.branches.notice({ again: true });
      else throw error;
    } finally {
      this.#form.ariaBusy = null;
    }
  }

  async #revise() {
    const { url } = await this.draft.send("revise", { message: this.#message.value, ...this.ticks });
    this.#message.value = "";
    location.assign(url);
  }

  async #commit(more) {
    this.#suggestBranch();
    const [message, field] = [this.#message.value, byId("new-branch")];
    const branch = this.draft.state.needs_new_branch ? field.value || field.placeholder : "";
    const started = await this.draft.send("commit", { message, new_branch: branch, ticket: byId("commit-ticket").value, ...this.ticks, ...more });
    const hide = showMessage("Committing…", { key: "commit" });
    const made = await followJob(started.job_id).finally(hide);
    if (this.#message.value === message) this.#message.value = "";
    field.value = "";
    await this.draft.refresh();
    const next = this.draft.state.pull_request ? [] : [{ label: "Open the pull request", run: () => this.openPullRequest() }];
    const actions = [...next, { label: "See its tests", href: made.url }];
    const left = this.#edited.length ? ` Your draft still has ${counted(this.#edited.length, "changed file")}.` : "";
    showMessage(`Committed ${made.commit_sha.slice(0, 8)} to ${made.branch}.${left}`, { tone: "ok", actions, key: "commit" });
    uncoverCode();
  }

  #showFindings(findings) {
    const lines = findings.slice(0, MAX_FINDINGS_SHOWN).map(({ path, line, message }) => `${path}:${line}: ${message}`);
    const actions = [
      { label: "Show me", run: () => this.tabs.open(findings[0].path, { line: findings[0].line, asDiff: false }) },
      { label: "Commit anyway", run: () => this.#save({ despite_findings: "" }) },
    ];
    showMessage([`Nothing is committed yet. QUAD found ${counted(findings.length, "thing")} to look at:`, ...lines].join("\n"), { tone: "warn", actions, key: "commit" });
  }

  async openPullRequest() {
    const { job_id: job } = await this.draft.send("pull-request");
    const onStep = (text) => showMessage(text, { key: "commit" });
    onStep("Opening the pull request…");
    const { reference, url } = await followJob(job, { onStep }).finally(() => hideMessage("commit"));
    await this.draft.refresh();
    showMessage(`Pull request ${reference} is open.`, { tone: "ok", actions: [{ label: "Go to it", href: url }], key: "commit" });
  }

  #discardAll() {
    const title = `Discard your edits to ${counted(this.#edited.length, "file")}?`;
    return confirm(title, "They are in no commit, and will be lost.", "Discard", () => this.buffers.discard());
  }

  #discard({ path, status, old_path: oldPath, is_new: isNew }) {
    const discard = () => this.buffers.discard(path);
    if (status === "deleted") return discard();
    if (oldPath) return confirm(`Undo the rename of ${oldPath}?`, `${path} becomes ${oldPath} again. Any edits to it are in no commit, and will be lost.`, "Undo the rename", discard);
    if (isNew) return confirm(`Delete the new file ${path}?`, "It is in no commit, and will be lost.", "Delete", discard);
    return confirm(`Discard your edits to ${path}?`, "They are in no commit, and will be lost.", "Discard", discard);
  }

  #tick(files, isTicked) {
    for (const { path } of files) this.#ticks.set(path, isTicked);
    this.#showTicks();
  }

  #showTicks() {
    const [edited, all] = [this.#edited, byId("tick-all")];
    const ticked = new Set(edited.filter((file) => this.#isTicked(file)).map(({ path }) => path));
    for (const box of byId("changed-files").querySelectorAll("input")) box.checked = ticked.has(box.value);
    const isPartial = ticked.size < edited.length;
    const isFull = ticked.size > 0 && edited.every(({ path, is_ignored: isIgnored }) => isIgnored || ticked.has(path));
    Object.assign(all, { hidden: !edited.length, checked: isFull, indeterminate: ticked.size > 0 && !isFull });
    byId("left-out").textContent = isPartial ? `${ticked.size} of ${counted(edited.length, "file")} ticked. The rest stay in your draft.` : "";
    ofThisDraft.write("ticks", this.#ticks.size ? [...this.#ticks] : null);
  }

  #row(file) {
    const { path, status, old_path: oldPath, is_edited: isEdited, is_ignored: isIgnored } = file;
    const box = isEdited && element("input", { type: "checkbox", value: path, ariaLabel: `Include ${path}`, onchange: ({ target }) => this.#tick([file], target.checked) });
    const row = button(!isEdited && icon("file"), () => attempt(() => this.tabs.open(path, { asDiff: true })), "entry-row");
    const detail = isIgnored ? "ignored by git" : oldPath ? `was ${folderOf(oldPath) === folderOf(path) ? nameOf(oldPath) : oldPath}` : folderOf(path);
    row.append(span("name truncate", nameOf(path)), " ", span("muted truncate", detail), statusMark(status));
    row.title = oldPath ? `${oldPath} → ${path}` : path;
    const undoing = status === "deleted" ? `Bring back ${path}` : oldPath ? `Undo the rename of ${oldPath}` : `Discard the edits to ${path}`;
    return element("div", { className: "changed-file" }, box, row, isEdited && tool("undo", undoing, () => attempt(() => this.#discard(file))));
  }

  #render() {
    const { files, needs_new_branch: needsBranch, is_ahead: isAhead, pull_request: pullRequest } = this.draft.state;
    const count = this.draft.editedPaths.length;
    for (const path of this.#ticks.keys()) if (!files.some((file) => [file.path, file.old_path].includes(path))) this.#ticks.delete(path);
    Object.assign(byId("change-count"), { textContent: count, hidden: !count });
    byId("discard-all").hidden = !count;
    const nothing = element("p", { className: "muted small" }, "None yet. What you edit is listed here.");
    byId("changed-files").replaceChildren(...(files.length ? files.map((file) => this.#row(file)) : [nothing]));
    this.#showTicks();
    if (IS_REVISING) return;
    byId("new-branch-field").hidden = !needsBranch;
    byId("open-pull-request").hidden = !isAhead || Boolean(pullRequest);
    Object.assign(byId("pull-request"), { hidden: !pullRequest, href: pullRequest?.url ?? "", ariaLabel: `Pull request ${pullRequest?.reference}` });
    byId("pull-request").lastElementChild.textContent = pullRequest?.reference ?? "";
  }
}
