// Going to a file, a line, a symbol or a definition, and back.

import { pick } from "./dialogs.js";
import { folderOf, nameOf } from "./elements.js";
import { attempt, showMessage } from "./messages.js";

const NOTICE_MS = 4000;
const MAX_STEPS_BACK = 100;

export class Navigation {
  #trail = [];

  constructor({ stage, draft, buffers, tabs }) {
    Object.assign(this, { stage, draft, buffers, tabs });
    stage.editors.forEach((editor) => this.#makeNamesLinks(editor));
  }

  async goTo(path, place) {
    const from = this.tabs.selection;
    if (from) this.#trail = [...this.#trail.slice(-MAX_STEPS_BACK), { path: from.path, line: from.line, column: from.column }];
    return this.tabs.open(path, place);
  }

  back() {
    const place = this.#trail.pop();
    return place && this.tabs.open(place.path, place);
  }

  // The index gives a definition's lines, which may begin with decorators. The cursor belongs on its name.
  async #goToSymbol({ path, name, start_line: first, end_line: last }) {
    const { model } = await this.buffers.load(path);
    const range = new this.stage.monaco.Range(first, 1, last + 1, 1);
    const separators = this.stage.editor.getOption(this.stage.monaco.editor.EditorOption.wordSeparators);
    const matches = model?.findMatches(name, range, false, true, separators, false, 20) ?? [];
    const found = matches.find((match) => !/^\s*@/.test(model.getLineContent(match.range.startLineNumber))) ?? matches[0];
    await this.goTo(path, { line: found?.range.startLineNumber ?? first, column: found?.range.startColumn ?? 1 });
  }

  async quickOpen(value = "") {
    const shown = this.tabs.selection?.path;
    let symbols;
    const find = async (typed) => {
      if (shown && typed.startsWith("@")) {
        symbols ??= this.buffers.flush().then(() => this.draft.read("symbols", { path: shown }));
        const fitting = (await symbols).symbols.filter((one) => one.qualified_name.toLowerCase().includes(typed.slice(1).trim().toLowerCase()));
        return fitting.map((one) => ({ label: one.qualified_name, detail: one.kind, symbol: { ...one, path: shown } }));
      }
      const [, name, line, column] = typed.trim().match(/^(.*?)(?::(\d*)(?::(\d*))?)?$/s);
      const place = { line: Number(line) || undefined, column: Number(column) || undefined };
      if (shown && !name && line) return [{ label: `Line ${line}`, detail: shown, path: shown, place }];
      const recent = name ? [] : this.tabs.recentPaths.toSorted((one, other) => (one === shown) - (other === shown));
      const paths = new Set([...recent, ...(await this.draft.read("paths", { q: name })).paths]);
      return [...paths].map((path) => ({ label: nameOf(path), detail: folderOf(path), icon: recent.includes(path) ? "clock" : "file", path, place }));
    };
    const chosen = await pick("File name. Add :line, or begin with @ for a symbol.", find, { value });
    if (chosen) await (chosen.symbol ? this.#goToSymbol(chosen.symbol) : this.goTo(chosen.path, chosen.place));
  }

  async goToDefinition(position = this.stage.editor.getPosition()) {
    const { model, path } = this.stage.buffer ?? {};
    const word = position && model?.getWordAtPosition(position);
    if (!word) return;
    const before = model.getLineContent(position.lineNumber).slice(0, word.startColumn - 1).slice(-200);
    const access = before.match(/([\p{L}\p{N}_$]*)(?:\??\.|::|->)$/u);
    await this.buffers.flush();
    const { definitions } = await this.draft.read("definitions", { name: word.word, path, qualifier: access ? access[1] || "?" : "" });
    if (!definitions.length) return void setTimeout(showMessage(`The index has no definition of ${word.word}.`), NOTICE_MS);
    const choices = definitions.map((one) => ({ ...one, label: one.qualified_name, detail: `${one.path}:${one.start_line}` }));
    const chosen = choices.length === 1 ? choices[0] : await pick(`Definitions of ${word.word}`, choices);
    if (chosen) await this.#goToSymbol(chosen);
  }

  #makeNamesLinks(editor) {
    const link = editor.createDecorationsCollection();
    const { MouseTargetType } = this.stage.monaco.editor;
    const wordAt = ({ event, target }) =>
      (event.ctrlKey || event.metaKey) && target.type === MouseTargetType.CONTENT_TEXT && editor.getModel().getWordAtPosition(target.position);
    editor.onMouseMove((mouse) => {
      const word = wordAt(mouse);
      const line = mouse.target.position?.lineNumber;
      if (word) link.set([{ range: new this.stage.monaco.Range(line, word.startColumn, line, word.endColumn), options: { inlineClassName: "definition-link" } }]);
      else link.clear();
    });
    editor.onKeyUp(() => link.clear());
    editor.onMouseUp((mouse) => {
      if (mouse.event.leftButton && wordAt(mouse)) link.clear(), attempt(() => this.goToDefinition(mouse.target.position));
    });
  }
}
