// Lines above the editor. They stay until they are dismissed, but for good news that offers nothing to do.

import { button, byId, element, icon, span, tool } from "./elements.js";
import { config } from "./server.js";

const GOOD_NEWS_MS = 6000;
const ICONS = { info: "info", ok: "check", warn: "alert", bad: "alert" };
const shown = new Map();

// A message replaces the one with its `key`. One that `stays` goes only by `hideMessage`.
export function showMessage(text, { tone = "info", actions = [], key = text, stays = false } = {}) {
  const notice = element("div", { className: `notice ${tone}`, role: tone === "bad" ? "alert" : null }, icon(ICONS[tone]), span("grow", text));
  const remove = () => {
    notice.remove();
    if (shown.get(key) === remove) shown.delete(key);
  };
  for (const { label, run, href } of actions) {
    notice.append(href ? element("a", { className: "button small", href }, label) : button(label, () => (stays || remove(), attempt(run))));
  }
  if (!stays) notice.append(tool("cross", "Dismiss", remove));
  hideMessage(key);
  shown.set(key, remove);
  byId("messages").append(notice);
  if (tone === "ok" && !actions.length) setTimeout(remove, GOOD_NEWS_MS);
  return remove;
}

export const hideMessage = (key) => shown.get(key)?.();

// The button to the place that cures a failure, if the server has named one.
export const cureFor = ({ link }) => (link && config.roles.includes(link.need) ? [{ label: link.text, href: link.url }] : []);

export function showFailure(error) {
  if (error.name === "AbortError") return;
  showMessage(error.message, { tone: "bad", actions: cureFor(error), key: "failure" });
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
