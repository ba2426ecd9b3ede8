// The draft on the server. It sends "state" when its files or branch have changed, and "base" when what lies beneath has.

import { config, get, post } from "./server.js";

const LOOK_EVERY_MS = 15000;
const LOOK_WHILE_TESTING_MS = 2000;

export class Draft extends EventTarget {
  state = config.state;
  #queue = Promise.resolve();
  #timer;

  constructor() {
    super();
    document.addEventListener("visibilitychange", () => this.#look());
    this.#lookLater();
  }

  read(name, query) {
    return get(`${config.draftUrl}/${name}`, query);
  }

  send(name, fields) {
    return this.#inTurn(() => post(`${config.draftUrl}/${name}`, fields));
  }

  refresh() {
    return this.#inTurn(() => get(config.draftUrl));
  }

  statusOf(path) {
    return this.state.files.find((file) => file.path === path)?.status;
  }

  get editedPaths() {
    return this.state.files.filter((file) => file.is_edited).map((file) => file.path);
  }

  // One request at a time, so that an older state never replaces a newer one.
  #inTurn(call) {
    const answer = this.#queue.then(call).then((answered) => {
      if (answered.state) this.#take(answered.state);
      return answered;
    });
    this.#queue = answer.catch(() => {});
    return answer;
  }

  #take(state) {
    const before = this.state;
    this.state = state;
    if (JSON.stringify(before) !== JSON.stringify(state)) this.dispatchEvent(new Event("state"));
    if (before.base !== state.base) this.dispatchEvent(new Event("base"));
    this.#lookLater();
  }

  #lookLater() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#look(), this.state.last_commit?.is_testing ? LOOK_WHILE_TESTING_MS : LOOK_EVERY_MS);
  }

  #look() {
    if (!document.hidden) this.refresh().catch(() => this.#lookLater());
  }
}
