// Switching, creating and deleting branches, and following one that has moved.

import { ask, confirm, pick } from "./dialogs.js";
import { byId } from "./elements.js";
import { ofThisDraft } from "./memory.js";
import { hideMessage, showFailure, showMessage } from "./messages.js";
import { config, followJob } from "./server.js";
import { IS_REVISING } from "./stage.js";

function choice({ name, head, has_draft: hasDraft, pull_request: reference }, current) {
  const remarks = [name === current && "current", name === config.defaultBranch && "default", hasDraft && "you have a draft", reference && `pull request ${reference}`, !head && "deleted"];
  return { label: name, detail: remarks.filter(Boolean).join(" · "), icon: name === current ? "check" : "branch", head };
}

export class Branches {
  #warning;

  constructor({ draft, buffers, tabs }) {
    Object.assign(this, { draft, buffers, tabs });
    draft.addEventListener("state", () => this.notice());
  }

  async choose() {
    let listing; // Read while the dialog is already open, so that no key is lost.
    const chosen = await pick("Switch to a branch, or name a new one", async (typed) => {
      listing ??= this.buffers.flush().then(() => this.draft.read("branches"));
      const choices = (await listing).branches.map((branch) => choice(branch, this.draft.state.branch));
      const name = typed.trim();
      const creation = { label: name ? `Create ${name}` : "New branch…", detail: `from ${this.draft.state.branch}, with your draft`, icon: "plus", run: () => this.#create(name) };
      const deletion = { label: "Delete a branch…", icon: "trash", run: () => this.#delete(choices) };
      const fitting = choices.filter(({ label }) => label.toLowerCase().includes(name.toLowerCase()));
      if (!name) return [...fitting.slice(0, 1), creation, deletion, ...fitting.slice(1)];
      return [...fitting.filter(({ label }) => label === name), ...fitting.filter(({ label }) => label !== name), ...(choices.some(({ label }) => label === name) ? [] : [creation])];
    });
    if (chosen?.run) await chosen.run();
    else if (chosen && chosen.label !== this.draft.state.branch) this.#switchTo(chosen.label);
  }

  #switchTo(branch) {
    const path = this.tabs.active?.path;
    location.assign(`?${new URLSearchParams({ branch, ...(path && { path }) })}`);
  }

  async #inAJob(name, fields) {
    await followJob((await this.draft.send(name, fields)).job_id);
    await this.draft.refresh();
  }

  async #create(typed) {
    const value = typed || "feature/";
    const submit = async (name) => (await this.#inAJob("create-branch", { name }), name);
    const created = await ask(`New branch from ${this.draft.state.branch}`, { label: "Name", value, select: [value.length, value.length], button: "Create", submit });
    if (created) showMessage(`You are now on ${created}.`, { tone: "ok" });
  }

  async #delete(choices) {
    const chosen = await pick("Branch to delete", choices.filter(({ label, head }) => head && label !== config.defaultBranch));
    if (!chosen) return;
    const { label: name, head } = chosen;
    const text = `It is deleted on the remote, for everyone. The audit trail keeps its last commit, ${head.slice(0, 10)}.`;
    if (!(await confirm(`Delete ${name}?`, text, "Delete", () => this.#inAJob("delete-branch", { name, head })))) return;
    if (name === this.draft.state.branch && !this.draft.editedPaths.length) this.#switchTo(config.defaultBranch);
    else showMessage(`Deleted ${name}.`, { tone: "ok" });
  }

  async update() {
    const { conflicts, url } = await this.buffers.alter("update");
    const hasOtherPage = new URL(url, location).pathname !== location.pathname;
    if (hasOtherPage) {
      ofThisDraft.write("conflicts", conflicts);
      location.replace(url);
    } else if (conflicts.length) await this.#showConflicts(conflicts);
    else showMessage("Your draft is up to date, with your edits.", { tone: "ok" });
  }

  // Those of an update that led to this page, or that the server made in order to show it.
  async showEarlierConflicts() {
    const conflicts = [...new Set([...ofThisDraft.read("conflicts", []), ...config.conflicts])];
    ofThisDraft.write("conflicts", null);
    if (conflicts.length) await this.#showConflicts(conflicts);
  }

  async #showConflicts(conflicts) {
    const text = `Both sides changed ${conflicts.join(", ")}. Resolve each conflict, which starts with <<<<<<<. A file with no such marker is as you had it.`;
    showMessage(text, { tone: "warn", key: "commit" });
    const model = await this.tabs.open(conflicts[0], { asDiff: false });
    const marker = model?.findNextMatch("^<{7} ", { lineNumber: 1, column: 1 }, true, true, null, false);
    if (marker) await this.tabs.open(conflicts[0], { line: marker.range.startLineNumber });
  }

  #whatHappened() {
    const { branch, has_moved: hasMoved, is_gone: isGone, is_open: isOpen, change_state: changeState } = this.draft.state;
    if (IS_REVISING && !hasMoved) return isOpen ? "" : `This change has been ${changeState === "pushing" ? "approved" : changeState}, so it takes no new revision.`;
    if (IS_REVISING) return `This revision has been ${changeState === "approved" ? "approved" : "replaced"} since you began.`;
    if (isGone) return `${branch} has been deleted. Committing makes it again, from ${config.defaultBranch}.`;
    return hasMoved ? `${branch} has new commits since your draft began.` : "";
  }

  // With nothing to lose, the draft follows its branch by itself.
  notice({ again = false } = {}) {
    const { branch, has_moved: hasMoved, is_gone: isGone } = this.draft.state;
    if (!IS_REVISING) byId("branch-name").textContent = branch;
    const isEmpty = !this.draft.editedPaths.length && this.buffers.status === "saved";
    if (hasMoved && isEmpty && !isGone && !IS_REVISING) return void this.buffers.alter("update").catch(showFailure);
    const text = this.#whatHappened();
    if (!again && this.#warning === `${hasMoved} ${text}`) return;
    this.#warning = `${hasMoved} ${text}`;
    const actions = hasMoved ? [{ label: "Update my draft", run: () => this.update() }] : [];
    if (text) showMessage(again ? `Nothing was saved. ${text}` : text, { tone: "warn", actions, key: "moved" });
    else hideMessage("moved");
  }
}
