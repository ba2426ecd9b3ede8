// Lines above the editor. They stay until they are dismissed, but for good news that offers nothing to do.

import { button, byId, element, icon, span, tool } from "./elements.js";

const GOOD_NEWS_MS = 6000;
const ICONS = { info: "info", ok: "check", warn: "alert", bad: "alert" };
const shown = new Map();

// A message replaces the one with its `key`.
export function showMessage(text, { tone = "info", actions = [], key = text } = {}) {
  const notice = element("div", { className: `notice ${tone}`, role: tone === "bad" ? "alert" : null }, icon(ICONS[tone]), span("grow", text));
  const remove = () => {
    notice.remove();
    if (shown.get(key) === remove) shown.delete(key);
  };
  for (const { label, run, href } of actions) {
    notice.append(href ? element("a", { className: "button small", href }, label) : button(label, () => (remove(), attempt(run))));
  }
  notice.append(tool("cross", "Dismiss", remove));
  hideMessage(key);
  shown.set(key, remove);
  byId("messages").append(notice);
  if (tone === "ok" && !actions.length) setTimeout(remove, GOOD_NEWS_MS);
  return remove;
}

export const hideMessage = (key) => shown.get(key)?.();

export function showFailure(error) {
  if (error.name === "AbortError") return;
  showMessage(error.message, { tone: "bad", key: "failure" });
  byId("workbench").dispatchEvent(new Event("failure"));
  if (error instanceof TypeError || error instanceof ReferenceError) reportError(error);
}

export async function attempt(work) {
  hideMessage("failure");
  try {
    return await work();
  } catch (error) {
    showFailure(error);
  }
}
