// Runs a command on the draft, and shows its output as it comes. A run outlives a reload.

import { announce } from "../app.js";
import { byId, element } from "./elements.js";
import { ofThisDraft } from "./memory.js";
import { attempt, cureFor } from "./messages.js";
import { selectTab, showPane, uncoverCode } from "./panes.js";
import { cancelJob, followJob } from "./server.js";

const MAX_REMEMBERED_COMMANDS = 50;
const MAX_RUNS_SHOWN = 20;
const NEAR_THE_END_PX = 40;
const ESCAPE_CODES = /\x1b\[[0-9;?]*[A-Za-z]/g;

// As a terminal would leave it: no colour codes, and only the last of the lines that overwrite each other.
const plain = (text) => text.replace(ESCAPE_CODES, "").split("\n").map((line) => line.split("\r").findLast(Boolean) ?? "").join("\n");

function ending({ exit_code: code, seconds, cut_off: cutOff }) {
  if (cutOff) return [`Cut off, because ${cutOff}.`, "bad"];
  return code ? [`Failed with exit code ${code} after ${seconds} s.`, "bad"] : [`Finished in ${seconds} s.`, "ok"];
}

export class Console {
  #form = byId("console-form");
  #output = byId("console-output");
  #field = this.#form.elements.command;
  #history = ofThisDraft.read("commands", []);
  #recalled = this.#history.length;
  #running = null;

  constructor({ draft, buffers }) {
    Object.assign(this, { draft, buffers });
    this.#form.addEventListener("submit", (event) => (event.preventDefault(), attempt(() => this.#start())));
    this.#form.elements.environment.addEventListener("change", () => this.#showEnvironment());
    this.#field.addEventListener("keydown", (event) => this.#press(event));
    byId("console-stop").addEventListener("click", () => this.#stop());
    this.#showEnvironment();
    const unfinished = ofThisDraft.read("run", null);
    if (unfinished) this.#follow(unfinished);
  }

  show() {
    uncoverCode();
    showPane("panels");
    selectTab(byId("tab-console"));
    this.#field.focus();
  }

  #showEnvironment() {
    const { command, folder } = this.#form.elements.environment.selectedOptions[0].dataset;
    this.suggestion = command;
    this.#field.placeholder = command || "A shell command";
    byId("console-prompt").textContent = `${folder} $`.trim();
  }

  #press(event) {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const hasSelection = this.#field.selectionStart !== this.#field.selectionEnd;
    if (event.key === "c" && event.ctrlKey && !hasSelection) this.#stop();
    if (!step) return;
    event.preventDefault();
    this.#recalled = Math.min(Math.max(this.#recalled + step, 0), this.#history.length);
    this.#field.value = this.#history[this.#recalled] ?? "";
  }

  #stop() {
    if (this.#running) attempt(() => cancelJob(this.#running.job_id));
  }

  async #start() {
    const command = this.#field.value.trim() || this.suggestion;
    if (!command || this.#running || this.#form.ariaBusy) return;
    this.#form.ariaBusy = "true";
    const fields = { command, environment: this.#form.elements.environment.value };
    const run = await this.buffers.flush().then(() => this.draft.send("run", fields)).finally(() => (this.#form.ariaBusy = null));
    if (run.command === command) this.#field.value = "";
    this.#history = [...this.#history.filter((earlier) => earlier !== command), command].slice(-MAX_REMEMBERED_COMMANDS);
    this.#recalled = this.#history.length;
    ofThisDraft.write("commands", this.#history);
    await this.#follow(run);
  }

  #setRunning(run) {
    const hadFocus = this.#form.contains(document.activeElement);
    this.#running = run;
    ofThisDraft.write("run", run);
    byId("console-run").hidden = Boolean(run);
    byId("console-stop").hidden = !run;
    if (hadFocus) this.#field.focus();
  }

  #keepingTheEndInView(change) {
    const { scrollHeight, scrollTop, clientHeight } = this.#output;
    change();
    if (scrollHeight - scrollTop - clientHeight < NEAR_THE_END_PX) this.#output.scrollTop = this.#output.scrollHeight;
  }

  async #follow(run) {
    const [finished, lastLine] = [element("span", {}), element("span", {})];
    const status = element("p", { className: "muted" }, "Waiting for a worker…");
    const heading = element("p", {}, element("strong", {}, `$ ${run.command}`));
    const earlier = [...this.#output.querySelectorAll("section")].slice(1 - MAX_RUNS_SHOWN);
    this.#output.replaceChildren(...earlier, element("section", {}, heading, element("pre", {}, finished, lastLine), status));
    this.#output.scrollTop = this.#output.scrollHeight;
    this.#setRunning(run);
    let unfinished = "";
    const add = (piece) => {
      const text = unfinished + piece;
      const end = text.lastIndexOf("\n") + 1;
      unfinished = text.slice(end);
      finished.append(plain(text.slice(0, end)));
      lastLine.textContent = plain(unfinished);
    };
    const onStep = (step) => {
      if (step !== "Running" && !step.startsWith("Cancelled")) heading.after(element("p", { className: "muted" }, `${step}.`));
      status.textContent = "Running…";
    };
    const onReset = () => (finished.replaceChildren(), lastLine.replaceChildren(), (unfinished = ""));
    const [words, tone, cures = []] = await followJob(run.job_id, { onStep, onReset, onText: (piece) => this.#keepingTheEndInView(() => add(piece)) })
      .then(ending, (error) => [error.message, error.state === "cancelled" ? "warn" : "bad", cureFor(error)]);
    const links = cures.flatMap(({ label, href }) => [" ", element("a", { href }, label)]);
    this.#keepingTheEndInView(() => Object.assign(status, { className: `toned ${tone}` }).replaceChildren(words, ...links));
    announce(words);
    this.#setRunning(null);
  }
}
