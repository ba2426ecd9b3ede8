// Brings each thread panel (data-chat) to life. The server renders every message, also while it streams.

import { announce } from "./app.js";

const NEAR_THE_END_PX = 60;
const MENTION_AT_CARET = /(?:^|[\s(])@([^\s"]*)$/;
const started = new WeakSet();

function copyButton(text) {
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Copy" });
  button.dataset.copyText = text;
  return button;
}

function addCopyButtons(root) {
  for (const code of root.querySelectorAll(".answer .prose pre")) {
    const block = Object.assign(document.createElement("div"), { className: "code-block" });
    code.replaceWith(block);
    block.append(code, copyButton(code.textContent));
  }
}

function parse(html) {
  const { content } = Object.assign(document.createElement("template"), { innerHTML: html });
  addCopyButtons(content);
  return content.firstElementChild;
}

// Changes only what differs, so that a selection or a scrolled code block survives the next word.
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName) return old.replaceWith(fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.data = fresh.data);
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  const [before, after] = [[...old.childNodes], [...fresh.childNodes]];
  after.forEach((node, index) => (before[index] ? morph(before[index], node) : old.append(node)));
  before.slice(after.length).forEach((node) => node.remove());
}

async function copy(button) {
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(button.dataset.copyText);
  } else {
    // Browsers offer the clipboard only over https and on localhost.
    const field = Object.assign(document.createElement("textarea"), { className: "unseen", value: button.dataset.copyText });
    button.after(field);
    field.select();
    document.execCommand("copy");
    field.remove();
    button.focus();
  }
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

class Mentions {
  constructor(field, list, url) {
    Object.assign(this, { field, list, url });
    field.addEventListener("input", () => this.suggest());
    field.addEventListener("blur", () => this.show([]));
    list.addEventListener("mousedown", (event) => {
      event.preventDefault();
      if (event.target.role === "option") this.accept(event.target.textContent);
    });
  }

  get typed() {
    return this.field.value.slice(0, this.field.selectionStart).match(MENTION_AT_CARET)?.[1];
  }

  async suggest() {
    const typed = this.typed;
    if (typed === undefined) return this.show([]);
    const response = await fetch(`${this.url}?${new URLSearchParams({ q: typed })}`).catch(() => null);
    const { paths } = response?.ok && !response.redirected ? await response.json() : { paths: [] };
    if (typed === this.typed) this.show(paths);
  }

  show(paths) {
    const option = (path, index) =>
      Object.assign(document.createElement("li"), { id: `${this.list.id}-${index}`, role: "option", textContent: path });
    this.list.replaceChildren(...paths.map(option));
    this.list.hidden = !paths.length;
    this.pick(0);
  }

  pick(index) {
    const options = [...this.list.children];
    this.picked = (index + options.length) % options.length;
    options.forEach((option, place) => (option.ariaSelected = place === this.picked));
    this.field.setAttribute("aria-activedescendant", options[this.picked]?.id ?? "");
  }

  accept(path) {
    const { field, typed } = this;
    if (typed === undefined) return this.show([]);
    const mention = /[\s:]/.test(path) ? `"${path}" ` : `${path} `;
    field.setRangeText(mention, field.selectionStart - typed.length, field.selectionStart, "end");
    field.dispatchEvent(new Event("input"));
  }

  takes(key) {
    if (this.list.hidden) return false;
    if (key === "ArrowDown" || key === "ArrowUp") this.pick(this.picked + (key === "ArrowUp" ? -1 : 1));
    else if (key === "Enter" || key === "Tab") this.accept(this.list.children[this.picked].textContent);
    else if (key === "Escape") this.show([]);
    else return false;
    return true;
  }
}

class Panel {
  sources = new Map();

  constructor(root) {
    this.root = root;
    this.scroller = root.querySelector(".chat-scroll");
    this.messages = root.querySelector(".chat-messages");
    this.form = root.querySelector(".composer");
    addCopyButtons(this.messages);
    root.addEventListener("click", (event) => this.click(event));
    root.addEventListener("submit", (event) => {
      event.preventDefault();
      if (event.target === this.form) this.send();
      else this.act(event.target.closest(".answer"), event.target.action, event.target);
    });
    if (this.form) this.prepareComposer();
    this.update();
    this.scrollToEnd();
  }

  prepareComposer() {
    const field = (this.field = this.form.elements.message);
    const mentions = new Mentions(field, this.form.querySelector(".mentions"), this.root.dataset.chat);
    field.addEventListener("input", () => this.write(field.value));
    field.addEventListener("keydown", (event) => {
      if (event.isComposing) return;
      if (mentions.takes(event.key) || this.takes(event)) {
        event.preventDefault();
        event.stopPropagation();
      }
    });
    this.root.addEventListener("keydown", ({ key }) => key === "Escape" && this.stop());
    this.write(field.value || (sessionStorage.getItem(this.form.action) ?? ""));
  }

  takes({ key, shiftKey }) {
    const lastQuestion = [...this.messages.querySelectorAll("[data-source]")].at(-1);
    if (key === "Enter" && !shiftKey && !matchMedia("(pointer: coarse)").matches) this.send();
    else if (key === "ArrowUp" && !this.field.value && lastQuestion) this.write(lastQuestion.dataset.source);
    else return false;
    return true;
  }

  // A draft outlives a reload and a visit to another thread.
  write(text) {
    const { field } = this;
    if (field.value !== text) field.value = text;
    sessionStorage.setItem(this.form.action, text);
    field.style.height = "auto";
    field.style.height = `${field.scrollHeight}px`;
  }

  click({ target }) {
    if (target.matches("[data-copy-text]")) copy(target);
    if (target.closest("[data-stop]")) this.stop();
    if (target.matches("[data-starter]")) {
      this.write(target.textContent);
      this.send();
    }
  }

  get unfinished() {
    return this.messages.querySelector("[data-stop-url]");
  }

  // Gives the answer as an element, or shows why there is none.
  async post(url, body) {
    const request = { method: "POST", body, headers: { "HX-Request": "true" } };
    const response = await fetch(url, request).catch(() => null);
    let problem = "";
    if (!response) problem = "QUAD does not answer. Is it still running?";
    else if (response.redirected) problem = "You have been signed out. Reload the page to sign in.";
    else if (response.headers.get("Content-Type")?.startsWith("text/plain")) problem = await response.text();
    else if (!response.ok) problem = `That did not work (${response.status}). Reload the page and try again.`;
    this.showProblem(problem);
    return problem ? null : parse(await response.text());
  }

  showProblem(problem) {
    const notice = this.root.querySelector("[data-problem]");
    notice.hidden = !problem;
    notice.lastElementChild.textContent = problem;
  }

  // The page around the panel may have work to finish first, as the editor has typing to save.
  async isPageReady() {
    const work = [];
    this.form.dispatchEvent(new CustomEvent("chat:sending", { bubbles: true, detail: { waitFor: (promise) => work.push(promise) } }));
    return Promise.all(work).catch((error) => this.showProblem(error.message));
  }

  async send() {
    const { form, field } = this;
    const text = field.value;
    if (form.ariaBusy || this.unfinished || !text.trim()) return;
    form.ariaBusy = "true";
    const body = new FormData(form); // Typing goes on while the page gets ready.
    const sent = (await this.isPageReady()) && (await this.post(form.action, body));
    form.ariaBusy = null;
    if (!sent) return;
    const typedSince = field.value.startsWith(text) ? field.value.slice(text.length) : field.value;
    const welcome = this.messages.querySelector(".empty");
    sessionStorage.removeItem(form.action);
    form.action = sent.dataset.action;
    form.elements.tier.value = "";
    this.write(typedSince);
    welcome?.remove();
    this.messages.append(...sent.children);
    this.update();
    this.scrollToEnd();
    field.focus();
    if (welcome && "ownsPage" in this.root.dataset) showAsPage(sent.dataset.url);
  }

  stop() {
    if (this.unfinished) this.act(this.unfinished, this.unfinished.dataset.stopUrl, this.form);
  }

  async act(answer, url, form) {
    const fresh = await this.post(url, new FormData(form));
    if (fresh) this.show(answer, fresh);
    this.field.focus();
  }

  show(answer, fresh) {
    const { scrollHeight, scrollTop, clientHeight } = this.scroller;
    const wasBusy = answer.ariaBusy;
    morph(answer, fresh);
    if (wasBusy && !answer.ariaBusy) announce(answer.innerText);
    answer.dispatchEvent(new Event("chat:answer", { bubbles: true }));
    if (scrollHeight - scrollTop - clientHeight < NEAR_THE_END_PX) this.scrollToEnd();
    this.update();
  }

  scrollToEnd() {
    this.scroller.scrollTop = this.scroller.scrollHeight;
  }

  update() {
    for (const [answer, source] of this.sources) {
      if (answer.dataset.events) continue;
      source.close();
      this.sources.delete(answer);
    }
    for (const answer of this.messages.querySelectorAll("[data-events]")) {
      if (!this.sources.has(answer)) this.sources.set(answer, this.follow(answer));
    }
    if (!this.form) return;
    this.form.querySelector("[data-stop]").hidden = !this.unfinished;
    this.form.querySelector("[data-send]").hidden = Boolean(this.unfinished);
  }

  follow(answer) {
    const source = new EventSource(answer.dataset.events);
    let lines = [];
    source.addEventListener("message", ({ data }) => {
      const [kept, more] = JSON.parse(data);
      lines = [...lines.slice(0, kept), ...more];
      this.show(answer, parse(lines.join("\n")) ?? document.createElement("article"));
    });
    return source;
  }
}

// A new thread gets its own address, its title and its place in the list.
async function showAsPage(url) {
  history.replaceState(null, "", url);
  const response = await fetch(url).catch(() => null);
  if (!response?.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  document.title = page.title;
  for (const part of page.querySelectorAll("[data-chat-frame]")) document.getElementById(part.id).replaceWith(part);
}

function startPanels() {
  for (const root of document.querySelectorAll("[data-chat]")) {
    if (!started.has(root)) new Panel(root);
    started.add(root);
  }
}

document.addEventListener("htmx:afterSettle", startPanels);
startPanels();
