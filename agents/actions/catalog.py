"""The actions that work on a place in a file."""

from collections.abc import Callable
from dataclasses import dataclass

from agents.actions.acting import Act, Outcome
from agents.actions.custom.running import run_custom_action
from agents.actions.explaining import explain
from agents.actions.naming import nameable, rename, suggest_name
from agents.actions.simplifying import simplify
from agents.actions.targets import Target
from agents.actions.testing.generating import generate_tests
from agents.actions.writing import document, documentable, implement, implementable


@dataclass(frozen=True)
class Action:
    title: str
    perform: Callable[[Act], Outcome]
    # Raises if the action cannot apply there, so that the editor hears of it before a job starts.
    check: Callable[[Target], object] = lambda target: target.lines


ACTIONS = {
    "document": Action("Document", document, documentable),
    "generate-tests": Action("Generate tests", generate_tests),
    "explain": Action("Explain", explain),
    "suggest-name": Action("Suggest a name", suggest_name, nameable),
    "rename": Action("Rename", rename, nameable),
    "implement": Action("Implement", implement, implementable),
    "simplify": Action("Simplify", simplify),
    "custom": Action("Custom action", run_custom_action),
}
