// Where one file is shown: in the code editor, in the diff editor, or as a sentence that says why not.
// It sends "cursor" when the selection moves.

import { byId } from "./elements.js";
import { OPTIONS } from "./monaco.js";
import { config } from "./server.js";

export const IS_REVISING = Boolean(config.reviewUrl);
const SIDE_BY_SIDE_FROM_PX = 820;

export class Stage extends EventTarget {
  buffer = null;
  showsDiff = false;

  constructor(monaco) {
    super();
    this.monaco = monaco;
    this.diff = monaco.editor.createDiffEditor(byId("diff-code"), {
      ...OPTIONS,
      ignoreTrimWhitespace: false,
      renderOverviewRuler: false,
      renderGutterMenu: false,
      lineDecorationsWidth: 18,
      renderSideBySideInlineBreakpoint: SIDE_BY_SIDE_FROM_PX,
    });
    const modified = this.diff.getModifiedEditor();
    // Extensions get one editor. Under review that is the diff's right side; otherwise it follows the diff's cursor.
    this.editor = IS_REVISING ? modified : monaco.editor.create(byId("code"), { ...OPTIONS, model: null });
    this.editors = [...new Set([this.editor, modified])];
    if (!IS_REVISING) modified.onDidChangeCursorSelection(({ selection }) => this.showsDiff && this.editor.setSelection(selection));
    this.editor.onDidChangeCursorSelection(() => this.dispatchEvent(new Event("cursor")));
    // The diff editor wipes the names of its sides whenever its layout changes.
    for (const side of [this.diff.getOriginalEditor(), modified]) side.onDidChangeConfiguration(() => queueMicrotask(() => this.#nameEditors()));
  }

  #nameEditors() {
    if (!this.buffer) return;
    const { path } = this.buffer;
    for (const [editor, ariaLabel] of [[this.visibleEditor, path], [this.diff.getOriginalEditor(), `${path}, before`]]) {
      if (editor.getRawOptions().ariaLabel !== ariaLabel) editor.updateOptions({ ariaLabel });
    }
  }

  get visibleEditor() {
    return this.showsDiff ? this.diff.getModifiedEditor() : this.editor;
  }

  get viewState() {
    return this.visibleEditor.getModel() ? this.visibleEditor.saveViewState() : null;
  }

  show(buffer, { asDiff = false, viewState = null } = {}) {
    const model = buffer?.model ?? null;
    this.#dropDiff();
    Object.assign(this, { buffer, showsDiff: Boolean(model) && (asDiff || IS_REVISING) });
    const shown = model ? (this.showsDiff ? "diff-code" : "code") : buffer ? "not-shown" : "welcome";
    for (const part of byId("code").parentElement.children) part.hidden = part.id !== shown;
    byId("not-shown").lastElementChild.textContent = buffer?.notShown ?? "";
    if (!IS_REVISING) this.editor.setModel(model);
    if (this.showsDiff) {
      this.original = this.monaco.editor.createModel(buffer.original, model.getLanguageId());
      this.comparison = this.diff.createViewModel({ original: this.original, modified: model });
      this.diff.setModel(this.comparison);
    }
    if (model) {
      (this.showsDiff ? this.diff : this.editor).layout();
      this.#nameEditors();
      if (viewState) this.visibleEditor.restoreViewState(viewState);
    }
    this.dispatchEvent(new Event("cursor"));
  }

  #dropDiff() {
    if (!this.original) return;
    this.diff.setModel(null);
    this.comparison.dispose();
    this.original.dispose();
    this.original = null;
  }

  // After the buffer has been read again.
  refresh() {
    const { buffer, showsDiff } = this;
    if (buffer && this.visibleEditor.getModel() !== buffer.model) this.show(buffer, { asDiff: showsDiff });
    else if (showsDiff && this.original.getValue() !== buffer.original) this.original.setValue(buffer.original);
  }

  toggleWrapping() {
    this.wraps = !this.wraps;
    for (const editor of [this.diff, this.editor]) editor.updateOptions({ wordWrap: this.wraps ? "on" : "off" });
  }

  goTo({ line, column = 1, length = 0 }) {
    const range = new this.monaco.Range(line, column, line, column + length);
    this.visibleEditor.setSelection(range);
    this.visibleEditor.revealRangeInCenterIfOutsideViewport(range, this.monaco.editor.ScrollType.Immediate);
  }

  get selection() {
    const [model, range] = [this.editor.getModel(), this.editor.getSelection()];
    if (!model || !range || !this.buffer) return null;
    return {
      path: this.buffer.path,
      text: model.getValueInRange(range),
      isEmpty: range.isEmpty(),
      startLine: range.startLineNumber,
      startColumn: range.startColumn,
      endLine: range.endLineNumber,
      endColumn: range.endColumn,
      line: range.positionLineNumber,
      column: range.positionColumn,
    };
  }
}
