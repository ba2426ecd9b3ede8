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
  #ticked = new Set(); // The ignored files that go into the commit.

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
    byId("discard-all").addEventListener("click", () => attempt(() => this.#discard()));
    byId("open-pull-request").addEventListener("click", () => attempt(() => this.openPullRequest()));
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
    const { url } = await this.draft.send("revise", { message: this.#message.value, include_ignored: [...this.#ticked] });
    this.#message.value = "";
    location.assign(url);
  }

  async #commit(more) {
    this.#suggestBranch();
    const [message, field] = [this.#message.value, byId("new-branch")];
    const branch = this.draft.state.needs_new_branch ? field.value || field.placeholder : "";
    const started = await this.draft.send("commit", { message, new_branch: branch, ticket: byId("commit-ticket").value, include_ignored: [...this.#ticked], ...more });
    const hide = showMessage("Committing…", { key: "commit" });
    const made = await followJob(started.job_id).finally(hide);
    if (this.#message.value === message) this.#message.value = "";
    field.value = "";
    this.#ticked.clear();
    await this.draft.refresh();
    const next = this.draft.state.pull_request ? [] : [{ label: "Open the pull request", run: () => this.openPullRequest() }];
    const actions = [...next, { label: "See its tests", href: made.url }];
    showMessage(`Committed ${made.commit_sha.slice(0, 8)} to ${made.branch}.`, { tone: "ok", actions, key: "commit" });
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
    const { number, url } = await followJob(job, { onStep }).finally(() => hideMessage("commit"));
    await this.draft.refresh();
    showMessage(`Pull request #${number} is open.`, { tone: "ok", actions: [{ label: "Go to it", href: url }], key: "commit" });
  }

  #discard(path) {
    const title = path ? `Discard your edits to ${path}?` : `Discard your edits to ${counted(this.draft.editedPaths.length, "file")}?`;
    if (this.draft.statusOf(path) === "deleted") return this.buffers.discard(path);
    return confirm(title, "They are in no commit, and will be lost.", "Discard", () => this.buffers.discard(path));
  }

  #tickBox(path) {
    const box = element("input", { type: "checkbox", checked: this.#ticked.has(path), ariaLabel: `Git ignores ${path}. Include it anyway` });
    box.addEventListener("change", () => (box.checked ? this.#ticked.add(path) : this.#ticked.delete(path)));
    return element("label", { className: "check small muted ignored-file" }, box, "Git ignores it. Include it anyway");
  }

  #row({ path, status, is_edited: isEdited, is_ignored: isIgnored }) {
    const row = button(icon("file"), () => attempt(() => this.tabs.open(path, { asDiff: true })), "entry-row");
    row.append(span("name truncate", nameOf(path)), " ", span("muted truncate", folderOf(path)), statusMark(status));
    row.title = path;
    const undo = isEdited && tool("undo", `${status === "deleted" ? "Bring back" : "Discard the edits to"} ${path}`, () => attempt(() => this.#discard(path)));
    return [element("div", { className: "changed-file" }, row, undo), ...(isIgnored ? [this.#tickBox(path)] : [])];
  }

  #render() {
    const { files, needs_new_branch: needsBranch, is_ahead: isAhead, pull_request: pullRequest } = this.draft.state;
    const count = this.draft.editedPaths.length;
    Object.assign(byId("change-count"), { textContent: count, hidden: !count });
    byId("discard-all").hidden = !count;
    const nothing = element("p", { className: "muted small" }, "None yet. What you edit is listed here.");
    byId("changed-files").replaceChildren(...(files.length ? files.flatMap((file) => this.#row(file)) : [nothing]));
    if (IS_REVISING) return;
    byId("new-branch-field").hidden = !needsBranch;
    byId("open-pull-request").hidden = !isAhead || Boolean(pullRequest);
    Object.assign(byId("pull-request"), { hidden: !pullRequest, href: pullRequest?.url ?? "", ariaLabel: `Pull request #${pullRequest?.number}` });
    byId("pull-request").lastElementChild.textContent = `#${pullRequest?.number}`;
  }
}
