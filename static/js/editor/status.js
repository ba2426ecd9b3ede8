// The status bar, the window's title, and the address, which leads back to the same file and thread.

import { byId, nameOf } from "./elements.js";
import { IS_REVISING } from "./stage.js";

const SAVING = { saved: ["Draft saved", ""], saving: ["Saving…", ""], failed: ["Not saved", "bad"] };

export function showStatus({ stage, draft, buffers, tabs, chat }) {
  const title = document.title;

  function showDraft() {
    const [words, tone] = SAVING[buffers.status];
    const isUntouched = buffers.status === "saved" && !draft.editedPaths.length;
    Object.assign(byId("draft-status"), { textContent: isUntouched ? "No edits" : words, className: tone && `toned ${tone}` });
    const [commit, link] = [draft.state.last_commit, byId("last-commit")];
    link.hidden = !commit;
    if (!commit) return;
    link.href = commit.url;
    Object.assign(link.firstElementChild, { textContent: commit.verdict, className: `badge ${commit.tone}` });
    link.lastElementChild.textContent = commit.title;
  }

  function showCursor() {
    const [model, position] = [stage.editor.getModel(), stage.editor.getPosition()];
    byId("cursor-place").textContent = model && position ? `Line ${position.lineNumber}, column ${position.column}` : "";
    const { insertSpaces, indentSize } = model?.getOptions() ?? {};
    byId("file-form").textContent = model ? `${insertSpaces ? `${indentSize} spaces` : "Tabs"} · ${stage.buffer?.form}` : "";
  }

  function showAddress() {
    const path = tabs.active?.path;
    const fields = Object.entries({ branch: !IS_REVISING && draft.state.branch, path, thread: chat.threadId }).filter(([, value]) => value);
    const query = `${new URLSearchParams(fields)}`.replaceAll("%2F", "/");
    history.replaceState(null, "", location.pathname + (query && `?${query}`));
    document.title = path ? `${nameOf(path)} · ${title}` : title;
  }

  buffers.addEventListener("status", showDraft);
  draft.addEventListener("state", () => (showDraft(), showAddress()));
  stage.addEventListener("cursor", showCursor);
  tabs.addEventListener("open", showAddress);
  chat.addEventListener("thread", showAddress);
  showDraft();
  showCursor();
  showAddress();
}
