// Tabs beside the console, which extensions fill.

import { byId, element } from "./elements.js";
import { selectTab, showPane, uncoverCode } from "./panes.js";

const closers = new Map();
let made = 0;

export function showPanel(title, content) {
  closers.get(title)?.();
  const id = `panel-${++made}`;
  const tab = element("button", { id: `tab-${id}`, role: "tab" }, title);
  const panel = element("div", { id, className: "extra-panel", role: "tabpanel", ariaLabel: title, tabIndex: 0 }, content);
  const wasHidden = byId("panels").hidden;
  const close = () => {
    if (closers.get(title) !== close) return;
    closers.delete(title);
    if (tab.ariaSelected === "true") selectTab(tab.previousElementSibling);
    if (wasHidden && !closers.size) showPane("panels", false);
    tab.remove();
    panel.remove();
  };
  tab.setAttribute("aria-controls", id);
  closers.set(title, close);
  byId("panel-tabs").append(tab);
  byId("panels").append(panel);
  uncoverCode();
  showPane("panels");
  selectTab(tab);
  return close;
}

export function closeShownPanel() {
  const close = closers.get(byId("panel-tabs").querySelector("[aria-selected=true]").textContent);
  if (close) close();
  else showPane("panels", false);
}
