"""Other trackers' words for a ticket's type, priority and status."""

import functools
from collections.abc import Iterable, Mapping

from django.db.models import TextChoices

from tickets.importing.columns import folded
from tickets.models import Priority, Status, TicketType

CHOICES: dict[str, type[TextChoices]] = {"ticket_type": TicketType, "priority": Priority, "status": Status}
_WORDS: dict[str, dict[str, str]] = {
    "ticket_type": {
        TicketType.BUG: "bug, defect, incident, problem, regression",
        TicketType.STORY: "story, user story, epic, initiative, feature, new feature, feature request, enhancement, "
        "improvement",
        TicketType.TASK: "task, sub task, chore, spike, technical task, issue",
    },
    "priority": {
        Priority.CRITICAL: "critical, highest, urgent, blocker, immediate, p0",
        Priority.HIGH: "high, major, p1",
        Priority.MEDIUM: "medium, normal, no priority, none, p2",
        Priority.LOW: "low, lowest, minor, trivial, p3, p4",
    },
    "status": {
        Status.BACKLOG: "backlog, triage, icebox, no status, draft",
        Status.TODO: "to do, open, new, reopened, ready, planned, not started, unstarted, selected for development",
        Status.IN_PROGRESS: "in progress, started, doing, active, in development, wip",
        Status.IN_REVIEW: "in review, review, code review, ready for review, in qa, qa, testing, in testing",
        Status.DONE: "done, closed, resolved, complete, completed, fixed, released, shipped, merged, canceled, "
        "cancelled, duplicate, won't do, won't fix, rejected",
    },
}
# What a person has said that unknown words mean: {field: {word: value}}.
Meanings = Mapping[str, Mapping[str, str]]


@functools.lru_cache(maxsize=4096)
def spelling(word: str) -> str:
    """One form for "To Do", "todo" and "📋 To-do"."""
    return folded(word).replace(" ", "") or word


_VALUES = {
    field: {spelling(word): str(value) for value, words in values.items() for word in words.split(", ")}
    for field, values in _WORDS.items()
}


def meaning_of(field: str, word: str) -> str | None:
    return _VALUES[field].get(spelling(word[:100]))


def meaning_in_labels(field: str, labels: Iterable[str]) -> str | None:
    """Linear and the forges have no types: they have labels such as "Bug", "kind/feature" and "priority: high"."""
    meanings = (meaning_of(field, label.replace(":", "/").rpartition("/")[2]) for label in labels)
    return next(filter(None, meanings), None)
