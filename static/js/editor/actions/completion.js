// Ghost text, on request. Monaco asks its provider at each keystroke, but only a key asks the server.

const TAB_IS_FREE = [
  "quadTabCompletes && editorTextFocus && !editorReadonly && !editorTabMovesFocus",
  "!editorHasSelection && !editorHasMultipleSelections && !suggestWidgetVisible && !inlineSuggestionVisible && !inSnippetMode",
].join(" && ");

export function installCompletion(workbench, url, offer) {
  const { editor, monaco } = workbench;
  const { KeyCode, KeyMod } = monaco;
  const tabCompletes = editor.createContextKey("quadTabCompletes", false);
  let [answersTab, asked, ready] = [false, null, null];

  // Names the text and the cursor. An answer is shown only while they are as they were when it was asked for.
  const moment = () => [workbench.path, editor.getModel()?.getVersionId(), editor.getPosition()].join(" ");

  function abandon() {
    if (asked?.jobId) workbench.attempt(() => workbench.cancelJob(asked.jobId));
    asked?.dismiss();
    asked = null;
  }

  function noticeTheCursor() {
    const [model, at] = [editor.getModel(), editor.getPosition()];
    const isAfterCode = model && at && model.getLineContent(at.lineNumber).slice(0, at.column - 1).trim();
    tabCompletes.set(Boolean(answersTab && isAfterCode && model.getLanguageId() !== "plaintext"));
    if (asked && asked.moment !== moment()) abandon();
  }

  function markTheCursor({ line, column }, text, className) {
    const range = new monaco.Range(line, column, line, column);
    const after = { content: text, inlineClassName: className, cursorStops: monaco.editor.InjectedTextCursorStops.None };
    const mark = editor.createDecorationsCollection([{ range, options: { after, showIfCollapsed: true } }]);
    return () => mark.clear();
  }

  async function complete() {
    const at = workbench.selection;
    if (!at) throw new Error("Open a file first, and put the cursor where the code should go on.");
    if (!editor.hasTextFocus()) await workbench.openFile(at.path, { asDiff: false });
    if (asked) return;
    const mine = (asked = { moment: moment(), dismiss: markTheCursor(at, "…", "completion-wait") });
    try {
      await workbench.flush();
      if (asked !== mine) return;
      const { job_id: jobId } = await workbench.post(`${url}/complete`, { path: at.path, line: at.line, column: at.column });
      if (asked !== mine) return await workbench.cancelJob(jobId);
      mine.jobId = jobId;
      const { completion } = await workbench.followJob(jobId, {});
      if (asked !== mine) return;
      if (!completion) return void setTimeout(workbench.showMessage("The model has nothing to add here.", { tone: "info" }), 3000);
      ready = { moment: mine.moment, completion };
      editor.trigger("quad", "editor.action.inlineSuggest.trigger", {});
    } catch (error) {
      if (asked === mine) throw error;
    } finally {
      mine.dismiss();
      if (asked === mine) asked = null;
    }
  }

  editor.updateOptions({ inlineSuggest: { enabled: true, showToolbar: "never" } });
  monaco.languages.registerInlineCompletionsProvider("*", {
    provideInlineCompletions(model, position) {
      const isCurrent = model === editor.getModel() && ready?.moment === moment();
      return { items: isCurrent ? [{ insertText: ready.completion, range: monaco.Range.fromPositions(position) }] : [], enableForwardStability: true };
    },
    disposeInlineCompletions() {},
  });
  editor.onDidChangeCursorPosition(noticeTheCursor);
  editor.onDidChangeModelContent(noticeTheCursor);
  editor.onDidChangeModel(() => queueMicrotask(noticeTheCursor));
  editor.onKeyDown((event) => event.keyCode === KeyCode.Escape && abandon());
  editor.addCommand(KeyCode.Tab, () => void workbench.attempt(complete), TAB_IS_FREE);
  // Some keyboard layouts have no key for a backslash.
  const keybindings = [KeyMod.Alt | KeyCode.Backslash, KeyMod.CtrlCmd | KeyMod.Shift | KeyCode.Space];
  offer({ id: "complete", label: "Complete", keys: "Alt+\\", keybindings, run: complete });

  return {
    answersTab(value) {
      answersTab = value;
      noticeTheCursor();
    },
  };
}
