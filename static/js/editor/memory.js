// What this browser remembers between visits. The editor works without it, so a full or refused store is no error.

import { config } from "./server.js";

function store(prefix) {
  return {
    read(name, fallback) {
      try {
        return JSON.parse(localStorage.getItem(`${prefix} ${name}`)) ?? fallback;
      } catch {
        return fallback;
      }
    },
    // Says whether it was stored. `null` forgets.
    write(name, value) {
      try {
        if (value === null) localStorage.removeItem(`${prefix} ${name}`);
        else localStorage.setItem(`${prefix} ${name}`, JSON.stringify(value));
        return true;
      } catch {
        return false;
      }
    },
  };
}

export const preferences = store("editor");
export const ofThisDraft = store(`editor ${config.draftId}`);
