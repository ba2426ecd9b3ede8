// Talks to QUAD. Every failure is an Error whose message is fit to show, with the server's `code` if it gave one.

export const config = JSON.parse(document.getElementById("editor-config").textContent);

const HEADERS = { ...JSON.parse(document.body.getAttribute("hx-headers")), "HX-Request": "true" };
const UNREACHABLE = { code: "unreachable", message: "QUAD does not answer. Is it still running?" };

export const failure = ({ message, ...details }) => Object.assign(new Error(message), details);

export async function request(url, options = {}) {
  const response = await fetch(url, { ...options, headers: { ...HEADERS, ...options.headers } }).catch((error) => {
    throw error.name === "AbortError" ? error : failure(UNREACHABLE);
  });
  if (response.redirected && new URL(response.url).pathname === "/sign-in") {
    throw failure({ code: "signed_out", message: "You have been signed out. Reload the page to sign in; your edits are kept." });
  }
  if (response.ok) return response;
  const [kind, { status }] = [response.headers.get("Content-Type") ?? "", response];
  const fallback = { status, message: `That did not work (${status}). Reload the page and try again.` };
  if (kind.startsWith("text/plain")) throw failure({ status, message: await response.text() });
  const refusal = kind.startsWith("application/json") ? await response.json() : {};
  throw failure({ ...fallback, ...(refusal.error ?? refusal) });
}

const encoded = (fields) => new URLSearchParams(Object.entries(fields).flatMap(([name, value]) => [value ?? []].flat().map((one) => [name, one])));

export const get = async (url, query = {}) => (await request(`${url}?${encoded(query)}`)).json();
export const post = async (url, fields = {}) => (await request(url, { method: "POST", body: encoded(fields) })).json();
export const cancelJob = (id) => post(`${config.orgUrl}editor/jobs/${id}`);

export async function followJob(id, { onStep, onText, onReset } = {}) {
  await new Promise((end) => {
    const source = new EventSource(`${config.orgUrl}jobs/${id}/events`);
    const on = (kind, handle) => source.addEventListener(kind, ({ data }) => handle(JSON.parse(data)));
    let text = "";
    on("step", (message) => onStep?.(message));
    on("text", (piece) => onText?.(piece, (text += piece)));
    on("reset", () => ((text = ""), onReset?.()));
    on("end", () => (source.close(), end()));
    // After a dropped connection the browser resumes by itself. It gives up only when it is refused.
    source.addEventListener("error", () => source.readyState === EventSource.CLOSED && end());
  });
  const { state, result, error } = await get(`${config.orgUrl}editor/jobs/${id}`);
  if (state === "done") return result;
  const words = { cancelled: "Stopped.", waiting: result?.question };
  throw failure({ message: words[state] ?? "The connection to this job was lost. Reload the page.", ...error, state });
}
