// Every command, with its keys and its button. Each is in Monaco's command list too. On a Mac, Cmd works for Ctrl.

import { byId } from "./elements.js";
import { attempt } from "./messages.js";
import { closeShownPanel } from "./panels.js";
import { focusNextRegion, showPane } from "./panes.js";
import { IS_REVISING } from "./stage.js";

function keysOf({ ctrlKey, metaKey, altKey, shiftKey, key, code }) {
  const name = code === "Backquote" ? "`" : key?.length === 1 ? key.toUpperCase() : key;
  return [(ctrlKey || metaKey) && "Ctrl", altKey && "Alt", shiftKey && "Shift", name].filter(Boolean).join("+");
}

export function startCommands({ stage, tabs, tree, files, navigation, search, branches, changes, terminal, chat }) {
  const hide = (pane) => (showPane(pane, false), stage.visibleEditor.focus());
  const toggle = (pane, show) => () => (byId(pane).hidden ? show() : hide(pane));
  const withFile = (act) => () => tabs.active && act(tabs.active.path);
  const commands = [
    { label: "Go to a file", keys: "Ctrl+P", button: "quick-open", run: () => navigation.quickOpen() },
    { label: "Go to a symbol in this file", keys: "Ctrl+Shift+O", run: () => navigation.quickOpen("@") },
    { label: "Go to the definition", keys: "F12", inMenu: true, run: () => navigation.goToDefinition() },
    { label: "Go back", keys: "Ctrl+Alt+-", run: () => navigation.back() },
    { label: "Search the files", keys: "Ctrl+Shift+F", inMenu: true, run: () => search.show() },
    { label: "Ask in the chat", inMenu: true, run: () => chat.show() },
    { label: "Show or hide the chat", keys: "Ctrl+Alt+C", button: "toggle-chat", run: toggle("chat-pane", () => chat.show()) },
    { label: "Show or hide the console", keys: "Ctrl+`", button: "toggle-console", run: () => (byId("console").checkVisibility() ? hide("panels") : terminal.show()) },
    { label: "Show or hide the side bar", keys: "Ctrl+B", button: "toggle-side", run: toggle("side", () => showPane("side")) },
    { label: IS_REVISING ? "Save as a revision" : "Commit", keys: "Ctrl+S", button: "save", run: () => changes.show() },
    { label: "New file", button: "new-file", run: () => files.create(tree.folderInUse) },
    { label: "Rename or move this file", run: withFile(files.rename) },
    { label: "Delete this file", run: withFile(files.delete) },
    { label: "Close this file", keys: "Alt+W", run: withFile((path) => tabs.close(path)) },
    { label: "Next file", keys: "Ctrl+Alt+PageDown", run: () => tabs.step(1) },
    { label: "Previous file", keys: "Ctrl+Alt+PageUp", run: () => tabs.step(-1) },
    { label: "Wrap or unwrap long lines", keys: "Alt+Z", run: () => stage.toggleWrapping() },
    { keys: "F6", run: () => focusNextRegion(1) },
    { keys: "Shift+F6", run: () => focusNextRegion(-1) },
    { button: "close-chat", run: () => hide("chat-pane") },
    { button: "close-panel", run: closeShownPanel },
  ];
  if (!IS_REVISING) {
    commands.push(
      { label: "Show or hide this file's changes", run: () => tabs.toggleDiff() },
      { label: "Switch, create or delete a branch", button: "branch", run: () => branches.choose() },
      { label: "Open pull request", run: () => changes.openPullRequest() },
    );
  }

  commands.forEach(({ label, keys, button, inMenu, run }, index) => {
    if (button) byId(button).addEventListener("click", () => attempt(run));
    const action = { id: `quad.${index}`, label: keys ? `${label} (${keys})` : label, run: () => attempt(run) };
    const inContextMenu = inMenu && { contextMenuGroupId: "navigation", contextMenuOrder: index };
    if (label) stage.editors.forEach((editor) => editor.addAction({ ...action, ...inContextMenu }));
  });

  // Caught on the way down, so that the keys work anywhere on the page and Monaco's own bindings do not take them.
  const press = (event) => {
    const keys = keysOf(event);
    const everyCommand = () => (stage.visibleEditor.focus(), stage.visibleEditor.trigger("", "editor.action.quickCommand"));
    const run = keys === "F1" ? everyCommand : commands.find((command) => command.keys === keys)?.run;
    if (!run) return;
    event.preventDefault();
    event.stopPropagation();
    if (!document.querySelector("dialog[open]")) attempt(run);
  };
  addEventListener("keydown", press, { capture: true });
}
