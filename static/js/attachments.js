// Attaches the files that are chosen, pasted or dropped. Those for a ticket that does not exist yet go with its form.

import { announce, showProblem } from "./app.js";

const chooser = () => document.getElementById("file-input");
const waiting = new Map(); // By name.

function insert(field, markdown) {
  const before = field.value.slice(0, field.selectionStart);
  field.setRangeText(`${/(^|\n)$/.test(before) ? "" : "\n"}${markdown}\n`, field.selectionStart, field.selectionEnd, "end");
}

async function upload(file, url) {
  const body = new FormData();
  body.append("file", file);
  // As an HTMX request, it is refused in plain text.
  const headers = { ...JSON.parse(document.body.getAttribute("hx-headers")), Accept: "application/json", "HX-Request": "true" };
  const answer = await fetch(url, { method: "POST", body, headers }).catch(() => null);
  const kind = answer?.headers.get("Content-Type") ?? "";
  if (kind.startsWith("application/json")) return (await answer.json()).markdown;
  throw new Error(kind.startsWith("text/plain") ? await answer.text() : `${file.name} was not attached. Try again.`);
}

function showWaiting() {
  const chips = [...waiting.keys()].map((name) => {
    const chip = Object.assign(document.createElement("button"), { type: "button", className: "button small", textContent: `${name} ×` });
    chip.ariaLabel = `Do not attach ${name}`;
    chip.addEventListener("click", () => (waiting.delete(name), showWaiting(), chooser().focus()));
    return chip;
  });
  document.getElementById("chosen-files")?.replaceChildren(...chips);
}

// Every pasted screenshot is called image.png.
function keep(file) {
  let name = file.name;
  for (let number = 2; waiting.has(name); number++) name = file.name.replace(/(\.[^.]*)?$/, `-${number}$1`);
  waiting.set(name, file);
  showWaiting();
  const address = encodeURIComponent(name).replaceAll("(", "%28").replaceAll(")", "%29");
  return `${/^image\/(png|jpeg|gif|webp)$/.test(file.type) ? "!" : ""}[${name.replace(/[[\]`]/g, "")}](${address})`;
}

async function attach(files, field) {
  const { url, maxBytes, tooLarge } = chooser().dataset, problems = [];
  chooser().parentElement.ariaBusy = "true";
  for (const file of files) {
    try {
      if (file.size > maxBytes) throw new Error(tooLarge.replace("{name}", () => file.name));
      if (!file.size) throw new Error(`${file.name} is empty.`);
      const markdown = url ? await upload(file, url) : keep(file);
      if (field) insert(field, markdown);
      announce(`Attached ${file.name}.`);
    } catch (problem) {
      problems.push(problem.message);
    }
  }
  chooser().parentElement.ariaBusy = null;
  if (problems.length) showProblem([...new Set(problems)].join(" "));
  if (document.getElementById("attachments")) window.htmx.trigger(document.body, "refresh");
}

// In a ticket's form there is no list of attachments, so each is named in the description.
const fieldFor = (target) => target.closest?.("[data-composer]") ?? chooser().form.querySelector("[data-composer]");
const hasFiles = (transfer) => chooser() && transfer.types.includes("Files");

document.addEventListener("change", ({ target }) => {
  if (target !== chooser()) return;
  attach([...target.files], fieldFor(target));
  target.value = "";
});

document.addEventListener("paste", (event) => {
  const { types, files } = event.clipboardData;
  // Office programs put a picture of the copied text beside the text itself.
  if (!hasFiles(event.clipboardData) || (types.includes("text/html") && types.includes("text/plain"))) return;
  event.preventDefault();
  attach([...files], fieldFor(event.target));
});

let isOwnDrag = false; // An image that is dragged within the page counts as a file too.
document.addEventListener("dragstart", () => (isOwnDrag = true));
document.addEventListener("dragend", () => (isOwnDrag = false));
document.addEventListener("dragover", (event) => {
  if (isOwnDrag || !hasFiles(event.dataTransfer)) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
document.addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || document.body.classList.remove("dropping"));
document.addEventListener("drop", (event) => {
  document.body.classList.remove("dropping");
  if (isOwnDrag || !hasFiles(event.dataTransfer)) return;
  event.preventDefault();
  attach([...event.dataTransfer.files], fieldFor(event.target));
});

document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.elt === chooser()?.form) for (const [name, file] of waiting) detail.formData.append("file", new File([file], name));
});
document.addEventListener("htmx:afterSwap", showWaiting);
