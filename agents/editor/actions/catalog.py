"""The actions that work on a place in a file."""

from collections.abc import Callable
from dataclasses import dataclass

from agents.editor.actions.base import ActionContext, Outcome
from agents.editor.actions.code_generation import document, documentable, implement, implementable
from agents.editor.actions.custom.runner import run_custom_action
from agents.editor.actions.explanation import explain
from agents.editor.actions.name_suggestions import nameable, rename, suggest_name
from agents.editor.actions.simplification import simplify
from agents.editor.actions.targets import Target
from agents.editor.actions.testing.generation import generate_tests


@dataclass(frozen=True)
class Action:
    title: str
    perform: Callable[[ActionContext], Outcome]
    # Raises if the action cannot apply there, so that the editor hears of it before a job starts.
    check: Callable[[Target], object] = lambda target: target.lines


ACTIONS = {
    "document": Action("Document", document, documentable),
    "generate-tests": Action("Generate tests", generate_tests),
    "explain": Action("Explain", explain),
    "suggest-name": Action("Suggest a better name", suggest_name, nameable),
    "rename": Action("Rename", rename, nameable),
    "implement": Action("Implement this function", implement, implementable),
    "simplify": Action("Simplify conditions", simplify),
    "custom": Action("Custom action", run_custom_action),
}
