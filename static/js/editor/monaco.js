// Loads Monaco, and makes it look like the rest of QUAD.

import { config } from "./server.js";

const dark = matchMedia("(prefers-color-scheme: dark)");
// Tokens, by the class that colours their like in the code view.
const TOKENS = {
  "tok-comment": ["comment"],
  "tok-keyword": ["keyword", "keyword.flow", "keyword.json", "metatag", "operator.sql"],
  "tok-string": ["string", "string.value.json", "string.yaml", "string.html", "string.sql", "attribute.value", "attribute.value.html", "attribute.value.xml", "regexp"],
  "tok-constant": ["number", "number.hex", "constant", "attribute.name", "predefined.sql"],
  "tok-name": ["type", "tag", "annotation", "string.key.json"],
};

export const OPTIONS = {
  automaticLayout: true,
  fontFamily: getComputedStyle(document.body).getPropertyValue("--mono"),
  fontSize: 13,
  lineHeight: 20,
  padding: { top: 8 },
  minimap: { enabled: false },
  lineNumbersMinChars: 4,
  scrollBeyondLastLine: false,
  scrollbar: { verticalScrollbarSize: 12, horizontalScrollbarSize: 12, useShadows: false },
  overviewRulerBorder: false,
  fixedOverflowWidgets: true,
  // Tab belongs to completion, which is only ever on request. Ctrl+Space still lists the file's words.
  quickSuggestions: false,
  suggestOnTriggerCharacters: false,
  unusualLineTerminators: "off",
  unicodeHighlight: { nonBasicASCII: false },
  stickyScroll: { defaultModel: "indentationModel" },
};

// Monaco takes only hexadecimal colours, and a canvas turns any other kind into that.
function colourOf(className, colour = "") {
  const probe = document.body.appendChild(Object.assign(document.createElement("span"), { className }));
  probe.style.color = colour;
  const canvas = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  canvas.fillStyle = getComputedStyle(probe).color;
  canvas.fillRect(0, 0, 1, 1);
  probe.remove();
  return `#${[...canvas.getImageData(0, 0, 1, 1).data.slice(0, 3)].map((part) => part.toString(16).padStart(2, "0")).join("")}`;
}

function applyTheme(monaco) {
  const [page, text, muted, line, raised, accent, ok, bad] = "page text muted line raised accent ok bad".split(" ").map((name) => colourOf("", `var(--${name})`));
  const rules = Object.entries(TOKENS).flatMap(([className, tokens]) => tokens.map((token) => ({ token, foreground: colourOf(className) })));
  const colors = {
    focusBorder: accent,
    "editor.background": page,
    "editor.foreground": text,
    "editor.lineHighlightBackground": `${text}0a`,
    "editor.selectionBackground": `${accent}40`,
    "editor.inactiveSelectionBackground": `${accent}26`,
    "editorLineNumber.foreground": `${muted}b0`,
    "editorLineNumber.activeForeground": text,
    "editorIndentGuide.background1": line,
    "editorWidget.background": raised,
    "diffEditor.border": line,
    "diffEditor.insertedLineBackground": `${ok}1c`,
    "diffEditor.insertedTextBackground": `${ok}2e`,
    "diffEditor.removedLineBackground": `${bad}1c`,
    "diffEditor.removedTextBackground": `${bad}2e`,
  };
  monaco.editor.defineTheme("quad", { base: dark.matches ? "vs-dark" : "vs", inherit: true, rules, colors });
  monaco.editor.setTheme("quad");
}

export async function loadMonaco() {
  const monaco = await new Promise((resolve, reject) => {
    const refuse = () => reject(new Error("The editor's files could not be loaded. Reload the page, or ask the operator to run quad doctor."));
    if (!window.require) return refuse();
    window.require.config({ paths: { vs: config.monacoUrl } });
    window.require(["vs/editor/editor.main"], () => resolve(window.monaco), refuse);
  });
  // The language servers are not installed: with one file of a project in view, they would only raise false alarms.
  const { typescript, css, html, json } = monaco;
  const served = [typescript.typescriptDefaults, typescript.javascriptDefaults, css.cssDefaults, css.scssDefaults, css.lessDefaults];
  for (const defaults of [...served, html.htmlDefaults, html.handlebarDefaults, html.razorDefaults]) defaults.setModeConfiguration({});
  json.jsonDefaults.setModeConfiguration({ tokens: true });
  // Monaco drops work that it no longer needs by rejecting its promise, and leaves it to its host to ignore that.
  addEventListener("unhandledrejection", (event) => event.reason?.name === "Canceled" && event.preventDefault());
  applyTheme(monaco);
  dark.addEventListener("change", () => applyTheme(monaco));
  return monaco;
}
