import { element } from "./previews.js";

export function installCommitMessage(workbench, url) {
  const field = workbench.commitMessage;
  const button = Object.assign(element("button", "button small quiet", "Write it for me"), { type: "button" });
  workbench.commitTools.append(button);

  function show(text) {
    field.value = text;
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }

  async function write() {
    const typed = field.value;
    button.disabled = field.readOnly = true;
    try {
      await workbench.flush();
      const { job_id: jobId } = await workbench.post(`${url}/commit-message`, {});
      const { message } = await workbench.followJob(jobId, { onText: (_, all) => show(all), onReset: () => show("") });
      show(message);
      field.focus();
    } catch (error) {
      show(typed);
      throw error;
    } finally {
      button.disabled = field.readOnly = false;
    }
  }

  button.addEventListener("click", () => workbench.attempt(write));
}
