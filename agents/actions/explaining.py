from agents.actions.acting import Act, Outcome, definitions_used
from agents.gateway.activities import Activity
from agents.gateway.prompt import Prompt
from agents.pipelines.briefing import fenced
from agents.prompts import render_prompt
from indexing.languages import PathIndex
from quad.errors import UnusableReply
from quad.masking import mask


def answer_in_words(act: Act, activity: Activity, prompt: Prompt) -> str:
    """Unlike code, words are still of use when they are cut off."""
    reply = act.work.ask(activity.value, 0, activity, prompt, stream=True)
    if not reply.text.strip():
        act.work.start_afresh(activity.value)
        raise UnusableReply("The model's reply was empty. Try again.")
    return mask(reply.text.strip()) + "\n\n*The reply was cut off at the length limit.*" * reply.is_cut_off


def explain(act: Act) -> Outcome:
    first, last = act.target.lines
    code, text = act.code(first, last), "\n".join(act.source.lines[first - 1 : last])
    related = definitions_used(act.related(PathIndex(act.tree), text), text)
    quoted = f":\n{fenced(act.target.selection)}" if act.target.selection else "."
    prompt = act.prompt(render_prompt("action_explain"), [*code, *related, act.task(f"Explain {act.target}{quoted}")])
    return Outcome(f"Explained {act.target}.", {"content": answer_in_words(act, Activity.EXPLAIN, prompt)})
