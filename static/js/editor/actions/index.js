// Puts the code actions into the editor: its Actions menu, its context menu and its command palette.

import { installCommitMessage } from "./commit_message.js";
import { installCompletion } from "./completion.js";
import { Runner } from "./running.js";

const BUILT_IN = [
  { action: "document", label: "Document" },
  { action: "generate-tests", label: "Generate tests" },
  { action: "explain", label: "Explain" },
  { action: "suggest-name", label: "Suggest a better name" },
  { action: "implement", label: "Implement this function" },
  { action: "simplify", label: "Simplify conditions", hint: "Shortens if/else chains, with no model. A QM-AGENT comment marks the result, so that it is not simplified twice." },
];
const PROMPTS_FOLDER = ".ai/prompts/";

export async function install(workbench) {
  const { editor } = workbench;
  const url = `${workbench.orgUrl}drafts/${workbench.draftId}/actions`;
  const runner = new Runner(workbench, url);
  let order = 0;

  // Gives a function that takes the action away again.
  function offer({ id, label, keys, hint, keybindings, run }) {
    const attempt = () => workbench.attempt(run);
    const item = workbench.addMenuItem({ label, keys, hint, run: attempt });
    const place = { contextMenuGroupId: "2_quad", contextMenuOrder: order++ };
    const command = editor.addAction({ id: `quad.${id}`, label, keybindings, ...place, run: () => void attempt() });
    return () => {
      item.remove();
      command.dispose();
    };
  }

  const completion = installCompletion(workbench, url, offer);
  for (const { action, label, hint } of BUILT_IN) offer({ id: action, label, hint, run: () => runner.start({ action }) });
  installCommitMessage(workbench, url);

  let withdrawals = [];
  async function offerCustomActions() {
    const overview = await workbench.get(url);
    for (const withdraw of withdrawals) withdraw();
    withdrawals = overview.custom.map(({ name, title }) =>
      offer({ id: `custom.${name}`, label: title, run: () => runner.start({ action: "custom", name }) }),
    );
    return overview;
  }

  // Someone who writes a prompt can try it as soon as they turn to another file.
  let wasInAPrompt = workbench.path?.startsWith(PROMPTS_FOLDER);
  workbench.on("open", () => {
    if (wasInAPrompt) workbench.attempt(() => workbench.flush().then(offerCustomActions));
    wasInAPrompt = workbench.path?.startsWith(PROMPTS_FOLDER);
  });

  const { has_model: hasModel, pending } = await offerCustomActions();
  completion.answersTab(hasModel);
  for (const action of pending) workbench.attempt(() => runner.follow(action));
}
