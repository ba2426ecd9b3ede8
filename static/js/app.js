// Small conveniences for every page. Each form works without them.

export function showProblem(text) {
  const toast = document.getElementById("toast");
  toast.querySelector("span").textContent = text;
  toast.hidden = false;
  setTimeout(() => (toast.hidden = true), 10000);
}

export function announce(text) {
  document.getElementById("announcer").textContent = text;
}

document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
  const isPlain = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  showProblem(isPlain ? xhr.responseText : `That did not work (${xhr.status}). Reload the page and try again.`);
});
document.addEventListener("htmx:sendError", () => showProblem("QUAD does not answer. Is it still running?"));

// While the event is on its way down, so before HTMX sends the form.
document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault(), event.stopPropagation();
}, { capture: true });
document.addEventListener("submit", (event) => {
  if (!event.defaultPrevented && event.target.method === "post") event.target.ariaBusy = "true";
});
addEventListener("pageshow", () => document.querySelectorAll("form[aria-busy]").forEach((form) => (form.ariaBusy = null)));

// An arrow key or a letter changes a closed select at once. That is only looking, so it waits for Enter or for leaving.
let steppedAt = -Infinity;
let undecided = null;

function decide() {
  const select = undecided;
  undecided = null;
  if (select.isConnected) select.form.requestSubmit();
}

document.addEventListener("keydown", (event) => {
  if (!event.target.matches("select[data-submit-on-change]")) return;
  if (/^(Arrow\w+|Home|End|Page\w+|\S)$/.test(event.key) && !event.altKey) steppedAt = performance.now();
  if (event.target !== undecided) return;
  if (event.key === "Enter") event.preventDefault(), decide();
  if (event.key === "Escape") {
    undecided.selectedIndex = Math.max([...undecided.options].findIndex((option) => option.defaultSelected), 0);
    undecided = null;
  }
});
document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-submit-on-change]")) return;
  undecided = target;
  if (target !== document.activeElement || !target.matches("select") || performance.now() - steppedAt > 250) decide();
});
document.addEventListener("focusout", ({ target }) => target === undecided && decide());

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.requestSubmit();
  if (event.key !== "Escape") return;
  event.target.closest(".menu[open]")?.querySelector("summary").focus();
  document.querySelectorAll(".menu[open]").forEach((menu) => (menu.open = false));
});

document.addEventListener("click", async ({ target }) => {
  document.querySelectorAll(".menu[open]").forEach((menu) => (menu.open = menu.contains(target)));
  target.closest("[data-close]")?.closest("details").querySelector("summary").focus();
  target.closest("[data-close]")?.closest("details").removeAttribute("open");
  target.closest("[data-dismiss]")?.closest(target.closest("[data-dismiss]").dataset.dismiss).remove();
  target.closest("[data-tick-all]")?.closest("fieldset").querySelectorAll("[type=checkbox]").forEach((box) => (box.checked = true));
  const copy = target.closest("[data-copy]");
  if (copy) {
    const field = document.getElementById(copy.dataset.copy);
    field.select();
    // Browsers offer the clipboard only over https and on localhost.
    await (navigator.clipboard?.writeText(field.value) ?? document.execCommand("copy"));
    copy.textContent = "Copied";
  }
});

// In the code view, #L10-L20 picks a range of lines.
function pickLines() {
  const [, first, last] = location.hash.match(/^#L(\d+)-L?(\d+)$/) ?? [];
  for (const row of document.querySelectorAll(".source tr[id^=L]")) {
    const number = Number(row.id.slice(1));
    row.classList.toggle("picked", number >= first && number <= last);
  }
  document.querySelector(".source .picked")?.scrollIntoView();
}
addEventListener("hashchange", pickLines);
pickLines();
