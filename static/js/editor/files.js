// Creating, renaming and deleting files and folders.

import { ask, confirm } from "./dialogs.js";
import { nameOf } from "./elements.js";
import { showMessage } from "./messages.js";

export function fileOperations({ draft, buffers, tabs }) {
  return {
    async create(folder) {
      const value = folder && `${folder}/`;
      const submit = (path) => buffers.alter("create", { path });
      const created = await ask("New file", { label: "Path", value, select: [value.length, value.length], button: "Create", submit });
      if (created) await tabs.open(created.path);
    },

    async rename(path) {
      const start = path.length - nameOf(path).length;
      const dot = path.lastIndexOf(".");
      const submit = (newPath) => buffers.alter("rename", { path, new_path: newPath });
      await ask(`Rename ${nameOf(path)}`, { label: "New path", value: path, select: [start, dot > start ? dot : path.length], button: "Rename", submit });
    },

    async delete(path) {
      await buffers.flush();
      const losesEdits = draft.editedPaths.some((edited) => `${edited}/`.startsWith(`${path}/`));
      const text = losesEdits ? "Your uncommitted edits in it will be lost." : "Until you commit, you can bring it back under Changes.";
      if (await confirm(`Delete ${path}?`, text, "Delete", () => buffers.alter("delete", { path }))) {
        showMessage(`Deleted ${path} from your draft.`, { tone: "ok" });
      }
    },
  };
}
