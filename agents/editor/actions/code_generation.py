"""The actions in which a model writes one part of a definition: its documentation, or its body."""

from agents.editor.actions.base import ActionContext, Outcome, definitions_used
from agents.editor.actions.code.bodies import require_empty, with_body
from agents.editor.actions.code.comments import (
    form_of,
    old_comment,
    require_only_comments_changed,
    with_comment,
    words_in,
)
from agents.editor.actions.code.definitions import Definition
from agents.editor.actions.code.sources import code_in
from agents.editor.actions.models import ActionSettings
from agents.editor.actions.targets import Target
from agents.gateway.activities import Activity
from agents.prompts import render_prompt
from gitops.edits import EditRefused
from gitops.git.trees import Tree
from indexing.languages import PathIndex
from quad.core.errors import InvalidInput
from quality.review.drafts import Draft

MAX_DOCUMENTED_LINES = 400


def documentable(target: Target) -> Definition:
    definition = target.require_definition()
    if definition.shares_its_line:
        raise InvalidInput(f"{definition} shares its line with another definition. Give it a line of its own first.")
    return definition


def document(act: ActionContext) -> Outcome:
    definition = documentable(act.target)
    rules = ActionSettings.of(act.ctx.repository).documentation_rules
    first, last = definition.symbol.start_line, definition.symbol.end_line
    task = render_prompt(
        "action_document_task", symbol=definition.symbol, form=form_of(definition), old=old_comment(definition)
    )
    code = act.code(first, min(last, first + MAX_DOCUMENTED_LINES))
    prompt = act.prompt(render_prompt("action_document", rules=rules), [*code, act.task(task)])

    def read(reply: str) -> Tree:
        documented = with_comment(definition, words_in(reply, definition))
        require_only_comments_changed(act.source, documented)
        return act.writing(documented)

    tree = act.converse(Activity.DOCUMENT, prompt, read)
    if tree == act.tree:
        return Outcome(f"The model would leave the documentation of {definition} as it is.", tone="info")
    summary = f"Documented {definition}. QUAD checked that nothing but comments changed."
    return Outcome(summary, draft=Draft(tree, summary, seen=frozenset(prompt.paths)), title=f"Document {definition}")


def implementable(target: Target) -> Definition:
    definition = target.require_definition()
    require_empty(definition)
    return definition


def implement(act: ActionContext) -> Outcome:
    empty = implementable(act.target)
    related = definitions_used(act.related(PathIndex(act.tree), act.source.text), act.source.text)
    task = render_prompt("action_implement_task", symbol=empty.symbol)
    code = act.code(empty.symbol.start_line, empty.symbol.end_line)
    prompt = act.prompt(render_prompt("action_implement"), [*code, *related, act.task(task)])

    def read(reply: str) -> Tree:
        if not (written := code_in(reply)).strip():
            raise EditRefused("The reply has no code in it.")
        return act.writing(with_body(empty, written))

    tree, summary = act.converse(Activity.IMPLEMENT_FUNCTION, prompt, read), f"Implemented {empty}."
    return Outcome(summary, draft=Draft(tree, summary, seen=frozenset(prompt.paths)), title=f"Implement {empty}")
