// Puts the editor's parts together.

import { Branches } from "./branches.js";
import { Buffers } from "./buffers.js";
import { Changes } from "./changes.js";
import { Chat } from "./chat.js";
import { startCommands } from "./commands.js";
import { Console } from "./console.js";
import { Draft } from "./draft.js";
import { byId } from "./elements.js";
import { fileOperations } from "./files.js";
import { showFailure } from "./messages.js";
import { loadMonaco } from "./monaco.js";
import { Navigation } from "./navigation.js";
import { showView, startPanes } from "./panes.js";
import { Proposals } from "./proposals.js";
import { Search } from "./search.js";
import { IS_REVISING, Stage } from "./stage.js";
import { showStatus } from "./status.js";
import { Tabs } from "./tabs.js";
import { Tree } from "./tree.js";
import { createWorkbench } from "./workbench.js";

function assemble(monaco) {
  const [draft, stage] = [new Draft(), new Stage(monaco)];
  const buffers = new Buffers(monaco, draft);
  const parts = { monaco, draft, stage, buffers, tabs: new Tabs(stage, draft, buffers) };
  parts.files = fileOperations(parts);
  parts.tree = new Tree(draft, parts.tabs, parts.files);
  parts.navigation = new Navigation(parts);
  parts.search = new Search(parts);
  parts.branches = new Branches(parts);
  parts.changes = new Changes(parts);
  parts.terminal = new Console(parts);
  parts.proposals = new Proposals(parts);
  parts.chat = new Chat(parts);
  return parts;
}

async function openFirstFile({ draft, stage, buffers, tabs }, query) {
  const underReview = IS_REVISING ? draft.state.files.find(({ status }) => status !== "deleted")?.path : null;
  const lastShown = tabs.restore(await buffers.recover());
  const path = query.get("path") || lastShown || underReview;
  if (path) await tabs.open(path, { line: Number(query.get("line")) || undefined });
  else stage.show(null);
}

async function start() {
  const query = new URLSearchParams(location.search);
  startPanes();
  if (IS_REVISING) showView("changes");
  const [monaco, actions] = await Promise.all([loadMonaco(), import("./actions/index.js").catch(showFailure)]);
  const parts = assemble(monaco);
  startCommands(parts);
  await Promise.all([parts.tree.reload(), openFirstFile(parts, query)]);
  showStatus(parts);
  parts.branches.notice();
  await parts.branches.showEarlierConflicts().catch(showFailure);
  window.workbench = createWorkbench(parts); // For a browser's console, and for tests.
  await actions?.install(window.workbench);
}

await start().catch(showFailure);
byId("loading").hidden = true;
byId("workbench").ariaBusy = null;
