// Where a reply is shown while it streams. It is not part of the draft until the server has checked it.

export function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

// A reply's code, without the fence that it opens with or anything after the one that closes it.
const codeIn = (reply) => (reply.match(/^```.*\n([^]*?)(?:^``?`?\s*$|(?![^]))/m)?.[1] ?? reply.replace(/^`+\w*$/, "")).trimEnd();

// Between the lines of the file, as ghost text is.
export function previewInFile(workbench, { path, line }) {
  const { editor, monaco } = workbench;
  const [step, code, node] = [element("div", "action-step", "Waiting for the model"), element("div", "action-code"), element("div", "action-preview")];
  node.append(step, code);
  const zone = { afterLineNumber: line, heightInLines: 1, domNode: node };
  let [reply, zoneId] = ["", null];

  function place() {
    editor.changeViewZones((zones) => {
      if (zoneId) zones.removeZone(zoneId);
      zoneId = workbench.path === path && node.dataset.state !== "ended" ? zones.addZone(zone) : null;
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
  if (workbench.path === path) editor.revealLineNearTopIfOutsideViewport?.(Math.max(line, 1));
  return {
    listeners: { onStep: (text) => (step.textContent = text), onText: (_, all) => draw(all), onReset: () => draw("") },
    text: () => reply,
    end() {
      node.dataset.state = "ended";
      listening.dispose();
      place();
    },
  };
}

// For answers in words. The panel opens with the first of them.
export function previewInPanel(workbench, { title, shows_words: showsWords }) {
  const [heading, body, node] = [element("p", "muted small", title), element("div", "action-words"), element("div", "action-panel")];
  node.append(heading, body);
  let [reply, close] = ["", null];
  const open = () => (close ??= workbench.showPanel("Answer", node));

  function draw(text) {
    reply = body.textContent = text;
    if (showsWords) open();
  }

  return {
    listeners: { onText: (_, all) => draw(all), onReset: () => draw("") },
    text: () => reply,
    end(outcome) {
      if (!outcome?.html) return close?.();
      open();
      body.className = "prose";
      body.innerHTML = outcome.html; // The server has cleaned it.
    },
  };
}

export function showFindings(workbench, path, findings) {
  if (!findings.length) return;
  const list = element("ul", "rows compact");
  for (const { line, message } of findings) {
    const [row, link] = [element("li", ""), element("button", "button small", `Line ${line}`)];
    link.addEventListener("click", () => workbench.attempt(() => workbench.openFile(path, { line })));
    row.append(link, element("span", "", message));
    list.append(row);
  }
  workbench.showPanel("Conditions", list);
}
