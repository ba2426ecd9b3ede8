// What an extension gets. `main.js` calls `install(workbench)` from ./actions/index.js once the editor is ready.
// Whatever talks to the server returns a promise, and rejects with an Error whose message is fit to show.
//
// Where things stand
//   monaco, editor          Monaco's API, and the one code editor. It gets another model for each tab.
//   orgUrl                  "/o/acme/", which every page's URL starts with
//   repository, branch      names
//   draftId                 for gitops.drafts.services.access_draft on the server
//   path                    of the open text file, or null
//   selection               null, or {path, text, isEmpty, startLine, startColumn, endLine, endColumn, line, column}.
//                           They count from 1; line and column are the cursor's. Text always has LF line ends.
//   on(name, listener)      "open" (another file is shown) and "state" (the draft's files or branch have changed)
//
// The draft. What is typed or put into a model is saved by itself, a moment later.
//   flush()                 saves now. Await it before asking the server about the draft.
//   openFile(path, {line, column})   shows it, and gives its model (null for a binary or huge file)
//   createFile(path, text)  adds it to the draft, shows it, and gives its model
//   discardFile(path)       back to the base: a new file disappears, with its tab, and a renamed one moves back
//   reloadFile(path)        after the server has written to the draft: loads the file again, as one undoable edit
//   refresh()               asks the server again what the draft holds, and which edits are proposed for it
//   showProposal(id)        a proposal's diff, with Accept and Reject
//
// The page
//   showMessage(text, {tone, actions})   a line above the editor. tone: "info", "ok", "warn" or "bad"; actions:
//                           [{label, run}] or [{label, href}]. Gives a function that takes the message away.
//   showPanel(title, element)            a tab beside the console, replacing one of that title. Gives a function that closes it.
//   ask(title, {label, value, button})   a dialog with one text field. Gives the text, or null.
//   pick(placeholder, items)             a list to filter and choose from. items: [{label, detail}]. Gives one, or null.
//   postToChat(text)        opens the chat and sends this, with the selection as context
//   addMenuItem({label, keys, hint, run})   an entry in the Actions menu; `keys` is only shown. Gives its button.
//   commitMessage           the <textarea>. Buttons for it go into the element `commitTools`.
//   commitTicks             {left_out, include_ignored}: the paths whose ticks differ from the default
//   attempt(work)           runs an async function, and shows its failure as a message
//
// The server
//   get(url, query), post(url, fields)   give the answer's JSON. Fields go as a form, with the CSRF token.
//   fetch(url, options)     window.fetch with the CSRF token; it rejects unless the answer is a success
//   followJob(id, {onStep, onText, onReset})   follows a job's events; onText gets (piece, allSoFar). Gives the job's
//                           result. If the job does not end as done, the Error has its `state`, and `code` if it failed.
//   cancelJob(id)

import { ask, pick } from "./dialogs.js";
import { attempt, showMessage } from "./messages.js";
import { showPanel } from "./panels.js";
import { cancelJob, config, followJob, get, post, request } from "./server.js";
import { button, byId } from "./elements.js";

export function createWorkbench({ monaco, draft, buffers, tabs, chat, changes, proposals }) {
  return {
    monaco,
    editor: tabs.editor,
    orgUrl: config.orgUrl,
    repository: config.repository,
    draftId: config.draftId,
    get branch() {
      return draft.state.branch;
    },
    get path() {
      return tabs.selection?.path ?? null;
    },
    get selection() {
      return tabs.selection;
    },
    on: (name, listener) => (name === "open" ? tabs : draft).addEventListener(name, listener),

    flush: () => buffers.flush(),
    openFile: (path, place) => tabs.open(path, place),
    async createFile(path, text = "") {
      const created = await buffers.alter("create", { path, text });
      return tabs.open(created.path);
    },
    discardFile: (path) => buffers.discard(path),
    reloadFile: (path) => buffers.reload([path]),
    refresh: () => draft.refresh(),
    showProposal: (id) => proposals.show(id),

    showMessage,
    showPanel,
    ask,
    pick,
    attempt,
    postToChat: (text) => chat.post(text),
    addMenuItem({ label, keys = "", hint = "", run }) {
      const menu = byId("actions-menu");
      const item = button(label, () => {
        menu.open = false;
        return attempt(run);
      }, "");
      if (hint) item.title = hint;
      if (keys) item.dataset.keys = keys;
      menu.querySelector(".menu-items").append(item);
      menu.hidden = false;
      return item;
    },
    commitMessage: byId("commit-message"),
    commitTools: byId("commit-tools"),
    get commitTicks() {
      return changes.ticks;
    },

    get,
    post,
    fetch: request,
    followJob,
    cancelJob,
  };
}
