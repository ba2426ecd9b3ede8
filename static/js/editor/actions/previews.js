// Where a reply is shown while it streams. It is not part of the draft until it has been checked, and accepted.

import { button, element, span } from "../elements.js";

const box = (className, ...children) => element("div", { className }, ...children);

// A reply's code, without the fence that it opens with or anything after the one that closes it.
const codeIn = (reply) => (reply.match(/^```.*\n([^]*?)(?:^``?`?\s*$|(?![^]))/m)?.[1] ?? reply.replace(/^`+\w*$/, "")).trimEnd();

// Between the lines of the file, as ghost text is.
export function previewInFile(workbench, { path, line }) {
  const { editor, monaco } = workbench;
  const [step, code] = [box("action-step", "Asking the model"), box("action-code")];
  const zone = { afterLineNumber: line, heightInLines: 1, domNode: box("action-preview", step, code) };
  let [reply, zoneId, hasEnded] = ["", null, false];

  function place() {
    editor.changeViewZones((zones) => {
      if (zoneId) zones.removeZone(zoneId);
      zoneId = workbench.path === path && !hasEnded ? zones.addZone(zone) : null;
    });
  }

  async function draw(text) {
    reply = text;
    const shown = codeIn(text);
    const language = workbench.path === path ? editor.getModel().getLanguageId() : "plaintext";
    const html = shown && (await monaco.editor.colorize(shown, language, {})); // Monaco escapes the text.
    if (text !== reply) return;
    code.innerHTML = html;
    zone.heightInLines = 1 + (shown ? shown.split("\n").length : 0);
    place();
  }

  editor.applyFontInfo(code);
  const listening = editor.onDidChangeModel(() => queueMicrotask(place));
  place();
  if (workbench.path === path) editor.revealRangeNearTopIfOutsideViewport(new monaco.Range(line, 1, line + 1, 1));
  return {
    listeners: { onStep: (text) => (step.textContent = text), onText: (_, all) => draw(all), onReset: () => draw("") },
    end() {
      hasEnded = true;
      listening.dispose();
      place();
    },
  };
}

// For answers in words, and for a file that does not exist yet. The panel opens with the first of the reply.
export function previewInPanel(workbench, { title, shows_reply: showsReply }) {
  const [step, body] = [span("muted small", title), box("action-words")];
  const node = box("action-panel", step, body);
  let close = null;
  const open = () => (close ??= workbench.showPanel("Answer", node));

  function draw(text) {
    body.textContent = text;
    if (showsReply) open();
  }

  return {
    listeners: { onStep: (text) => (step.textContent = `${title} · ${text}`), onText: (_, all) => draw(all), onReset: () => draw("") },
    end(outcome) {
      if (!outcome?.html) return close?.();
      open();
      step.textContent = title;
      body.className = "prose";
      body.innerHTML = outcome.html; // The server has cleaned it.
    },
  };
}

export function showFindings(workbench, path, findings) {
  const goTo = (line) => () => workbench.attempt(() => workbench.openFile(path, { line }));
  const rows = findings.map(({ line, message }) => element("li", {}, button(`Line ${line}`, goTo(line)), message));
  workbench.showPanel("Conditions", element("ul", { className: "rows compact" }, ...rows));
}
