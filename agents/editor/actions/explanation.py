from agents.editor.actions.base import ActionContext, Outcome, definitions_used
from agents.gateway.activities import Activity
from agents.gateway.prompt import Prompt
from agents.prompts import render_prompt
from indexing.languages import PathIndex
from quad.core.errors import UnusableReply
from quad.core.markdown import fenced
from quad.security.masking import mask


def ask_for_text(act: ActionContext, activity: Activity, prompt: Prompt) -> str:
    """Unlike code, words are still of use when they are cut off."""
    reply = act.ctx.ask(activity.value, 0, activity, prompt, stream=True)
    if not reply.text.strip():
        act.ctx.start_afresh(activity.value)
        raise UnusableReply("The model's reply was empty. Try again.")
    return mask(reply.text.strip()) + "\n\n*The reply was cut off at the length limit.*" * reply.is_cut_off


def explain(act: ActionContext) -> Outcome:
    first, last = act.target.lines
    code, text = act.code(first, last), "\n".join(act.source.lines[first - 1 : last])
    related = definitions_used(act.related(PathIndex(act.tree), text), text)
    quoted = f":\n{fenced(act.target.selection)}" if act.target.selection else "."
    prompt = act.prompt(render_prompt("action_explain"), [*code, *related, act.task(f"Explain {act.target}{quoted}")])
    return Outcome(f"Explained {act.target}.", {"content": ask_for_text(act, Activity.EXPLAIN, prompt)})
