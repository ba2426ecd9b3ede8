// The open files' texts, and keeping the server's draft in step with them.
// It sends "status" when saving starts or ends, "loaded" after files have been read again, "moved" after a rename,
// and "emptied" when a file no longer has a text.

import { ofThisDraft } from "./memory.js";
import { hideMessage, showMessage } from "./messages.js";
import { failure } from "./server.js";

const SAVE_AFTER_MS = 500;
const RETRY_AFTER_MS = 4000;

// As one undoable edit of only the part that differs, so that the cursor stays where it can.
function replaceText(monaco, model, text) {
  const old = model.getValue();
  if (old === text) return;
  const most = Math.min(old.length, text.length);
  const splitsAPair = (index) => (old.charCodeAt(index) & 0xfc00) === 0xdc00;
  let [head, tail] = [0, 0];
  while (head < most && old[head] === text[head]) head++;
  if (splitsAPair(head)) head--;
  while (tail < most - head && old.at(-tail - 1) === text.at(-tail - 1)) tail++;
  if (splitsAPair(old.length - tail)) tail--;
  const range = monaco.Range.fromPositions(model.getPositionAt(head), model.getPositionAt(old.length - tail));
  model.pushStackElement();
  model.pushEditOperations([], [{ range, text: text.slice(head, text.length - tail) }], () => null);
  model.pushStackElement();
}

// A buffer is {path, model, saved, version, original, form}. Without a model it has `notShown`, which says why.
export class Buffers extends EventTarget {
  #open = new Map();
  #loading = new Map();
  #saving = Promise.resolve();
  #timer;
  #models = 0;

  constructor(monaco, draft) {
    super();
    Object.assign(this, { monaco, draft });
    draft.addEventListener("base", () => this.reload());
    addEventListener("pagehide", () => this.#stash());
    addEventListener("beforeunload", (event) => this.#stash() || event.preventDefault());
    document.addEventListener("visibilitychange", () => document.hidden && this.#stash());
  }

  get(path) {
    return this.#open.get(path);
  }

  get status() {
    if (this.#unsaved.some((buffer) => buffer.problem)) return "failed";
    return this.#unsaved.length ? "saving" : "saved";
  }

  get #unsaved() {
    return [...this.#open.values()].filter((buffer) => buffer.isDirty);
  }

  async load(path) {
    if (this.#open.has(path)) return this.#open.get(path);
    if (!this.#loading.has(path)) this.#loading.set(path, this.draft.read("file", { path }));
    const file = await this.#loading.get(path).finally(() => this.#loading.delete(path));
    if (!this.#open.has(path)) this.#open.set(path, this.#fill({ path }, file));
    return this.#open.get(path);
  }

  #fill(buffer, { text, version, original = text, form, not_shown: notShown, is_gone: isGone }) {
    Object.assign(buffer, { saved: text, version, original, form, notShown, isGone });
    if (notShown) {
      const { model } = buffer;
      buffer.model = null;
      this.dispatchEvent(new Event("emptied")); // An editor must let go of a model before that is disposed of.
      model?.dispose();
    } else if (buffer.model) {
      replaceText(this.monaco, buffer.model, text);
    } else {
      // Monaco tells the language by the name. The number keeps a file apart from an earlier one of that name.
      const uri = this.monaco.Uri.from({ scheme: "draft", authority: `${++this.#models}`, path: `/${buffer.path}` });
      buffer.model = this.monaco.editor.createModel(text, undefined, uri);
      buffer.model.setEOL(this.monaco.editor.EndOfLineSequence.LF);
      buffer.model.onDidChangeContent(() => this.#changed(buffer));
    }
    return this.#markSaved(buffer);
  }

  #markSaved(buffer, isDirty = false) {
    hideMessage(`unsaved ${buffer.path}`);
    Object.assign(buffer, { isDirty, problem: null });
    this.dispatchEvent(new Event("status"));
    return buffer;
  }

  #changed(buffer) {
    buffer.isDirty = true;
    this.#saveAfter(SAVE_AFTER_MS);
    this.dispatchEvent(new Event("status"));
  }

  #saveAfter(milliseconds) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#saveAll(), milliseconds);
  }

  #saveAll() {
    clearTimeout(this.#timer);
    this.#saving = this.#saving.then(async () => {
      for (const buffer of this.#unsaved) await this.#save(buffer);
      this.#stash();
    });
    return this.#saving;
  }

  async #save(buffer) {
    const text = buffer.model?.getValue();
    if (!buffer.isDirty) return;
    try {
      if (text !== buffer.saved || buffer.problem) {
        buffer.sending = text;
        const { version } = await this.draft.send("write", { path: buffer.path, text, version: buffer.version });
        Object.assign(buffer, { saved: text, version });
      }
      this.#markSaved(buffer, Boolean(buffer.model) && buffer.model.getValue() !== text);
    } catch (error) {
      this.#report(buffer, error);
    }
  }

  #report(buffer, error) {
    const { path } = buffer;
    const isPassing = error.code === "unreachable" || error.status === 429 || error.status >= 500;
    const keepMine = () => ((buffer.version = null), this.#saveAll());
    const giveUp = () => this.reload([path]);
    const choices = [{ label: "Keep mine", run: keepMine }, { label: "Load the other", run: giveUp }];
    const actions = error.code === "file_changed" ? choices : isPassing ? [] : [{ label: "Drop these edits", run: giveUp }];
    showMessage(`${path} is not saved. ${error.message}`, { tone: "bad", actions, key: `unsaved ${path}` });
    buffer.problem = error;
    this.dispatchEvent(new Event("status"));
    if (isPassing) this.#saveAfter(RETRY_AFTER_MS);
  }

  // What has not reached the server waits in the browser for the next visit. Says whether nothing would be lost.
  #stash() {
    const entry = ({ path, model, version, sending }) => ({ path, version, sending, text: model.getValue() });
    const unsaved = this.#unsaved.map(entry);
    if (!unsaved.length && !this.hasStashed) return true; // Another window's stash is not this one's to clear.
    this.hasStashed = unsaved.length > 0;
    return ofThisDraft.write("unsaved", unsaved.length ? unsaved : null);
  }

  // Gives the paths that had edits waiting.
  async recover() {
    const waiting = ofThisDraft.read("unsaved", []);
    for (const { path, version, sending, text } of waiting) {
      const buffer = await this.load(path);
      if (!buffer.model) this.#fill(buffer, { text: "", version: "" });
      if (![sending, text].includes(buffer.saved)) buffer.version = version;
      replaceText(this.monaco, buffer.model, text);
    }
    this.hasStashed = waiting.length > 0;
    await this.#saveAll();
    return waiting.map(({ path }) => path);
  }

  async flush() {
    await this.#saveAll();
    const stuck = this.#unsaved.find((buffer) => buffer.problem);
    if (stuck) throw failure({ message: `Not done, because ${stuck.path} could not be saved.` });
  }

  // With no paths, every open file that has no unsaved edit.
  async reload(paths) {
    const buffers = (paths ?? [...this.#open.keys()]).map((path) => this.#open.get(path)).filter(Boolean);
    const load = async (buffer) => {
      const { version } = buffer;
      const file = await this.draft.read("file", { path: buffer.path });
      const isUntouched = !buffer.isDirty && buffer.version === version;
      if (this.#open.get(buffer.path) === buffer && (paths || isUntouched)) this.#fill(buffer, file);
    };
    await Promise.all([...buffers.map(load), paths && this.draft.refresh()]);
    this.#stash();
    this.dispatchEvent(new Event("loaded"));
  }

  // Creates, renames, deletes or updates on the server, then brings the open files into line.
  async alter(name, fields) {
    await this.flush();
    const answer = await this.draft.send(name, fields);
    if (answer.moves) this.dispatchEvent(new CustomEvent("moved", { detail: answer.moves }));
    await this.reload();
    return answer;
  }

  // With no path, everything.
  async discard(path) {
    const buffers = path ? [this.#open.get(path)].filter(Boolean) : [...this.#open.values()];
    await this.#saving;
    buffers.forEach((buffer) => this.#markSaved(buffer));
    const { moves } = await this.draft.send("discard", path ? { path } : { all: "" });
    this.dispatchEvent(new CustomEvent("moved", { detail: moves }));
    await this.reload(buffers.map((buffer) => buffer.path));
  }

  async close(path) {
    const buffer = this.#open.get(path);
    if (buffer?.isDirty) await this.#saveAll();
    if (buffer?.isDirty) throw failure({ message: `${path} stays open, because it could not be saved.` });
    this.#open.delete(path);
    return buffer;
  }
}
