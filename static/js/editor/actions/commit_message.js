import { button } from "../elements.js";

export function installCommitMessage(workbench, url) {
  const field = workbench.commitMessage;
  const trigger = button("Write it for me", () => workbench.attempt(write), "button small quiet");
  workbench.commitTools.append(trigger);

  function show(text) {
    field.value = text;
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }

  async function write() {
    const typed = field.value;
    trigger.disabled = field.readOnly = true;
    try {
      await workbench.flush();
      const { job_id: jobId } = await workbench.post(`${url}/commit-message`, workbench.commitTicks);
      const { message } = await workbench.followJob(jobId, { onText: (_, all) => show(all), onReset: () => show("") });
      show(message);
      field.focus();
    } catch (error) {
      show(typed);
      throw error;
    } finally {
      trigger.disabled = field.readOnly = false;
    }
  }
}
