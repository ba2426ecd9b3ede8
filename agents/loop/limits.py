"""Stops a model that gets nowhere."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.conf import settings

from agents.loop.journal import Result
from agents.loop.replies import Turn
from agents.runs.context import RunContext
from gitops.git.trees import Tree

MAX_USELESS_TURNS = 3  # In a row.
WARN_AT_REPEAT, STOP_AT_REPEAT = 2, 4


@dataclass
class Progress:
    useless_turns: int = 0
    last_problem: str = ""
    _seen: Counter[object] = field(default_factory=Counter)
    _repeats: int = 0

    def note(self, turn: Turn, results: Sequence[Result], tree: Tree) -> None:
        errors = [result for result in results if result.is_error]
        is_useless = len(errors) == len(results)
        self.useless_turns = self.useless_turns + 1 if is_useless else 0
        self.last_problem = errors[0].parts[0].text if errors else self.last_problem
        key = (tree.sha, *((call.name, str(call.values)) for call in turn.calls))
        self._seen[key] += 1
        self._repeats = 0 if is_useless else self._seen[key]

    @property
    def warning(self) -> str:
        is_due = self._repeats >= WARN_AT_REPEAT
        return "You have made these very calls before, on the same files. Try something else, or finish." * is_due

    @property
    def reason_to_stop(self) -> str:
        if self._repeats >= STOP_AT_REPEAT:
            return f"The model made the same calls {STOP_AT_REPEAT} times, with no change in between."
        if self.useless_turns >= MAX_USELESS_TURNS:
            return f"The model gave no usable edit or call in {MAX_USELESS_TURNS} tries."
        return ""


def pause_if_long(ctx: RunContext) -> None:
    """Ask again each time that the job has taken the limit once more."""
    turns, limit = ctx.run.replies.count(), max(settings.MAX_MODEL_TURNS, 1)
    if turns >= limit:
        question = f"The agent has taken {turns} turns, and the limit is {limit} (QUAD_MAX_MODEL_TURNS). Continue?"
        ctx.job.ask(f"turns-{turns // limit}", question)
