"""Proposes approved decisions and promoted patterns as entries in decisions.md and codegen.md."""

from collections.abc import Collection, Iterable

from django.db.models import QuerySet

from gitops.models import Change, Repository
from quad.core.errors import Conflict, InvalidInput
from quad.core.text import one_line
from quad.models import Membership
from quality.ai_folder.entries import Entry
from quality.ai_folder.layout import CODEGEN, DECISIONS
from quality.gates.services import decisions_of
from quality.lessons.models import Lesson
from quality.review.memory_entries import propose_entries

BASES = {"context": "this project", "general": "general knowledge", "assumption": "an assumption"}


def restricted_sources(repository: Repository, paths: Iterable[str]) -> list[str]:
    """Every provider may come to read the memory, so words that rest on these files stay out of it."""
    return list(filter(repository.path_rules.restricts, paths))


def _require_unrestricted(repository: Repository, paths: Iterable[str]) -> None:
    if restricted := restricted_sources(repository, paths):
        raise Conflict(
            f"This was written from {restricted[0]}, which not every provider may see. "
            "Add it to the file yourself, in words that may leave.",
            code="restricted",
        )


def propose_decisions(*, change: Change, actor: Membership, numbers: Collection[int]) -> Change:
    """`numbers` count the change's decisions from 0."""
    if change.state != Change.State.APPROVED:
        raise Conflict("Only an approved change's decisions can be recorded. Approve it first.")
    chosen = [decision for number, decision in enumerate(decisions_of(change)) if number in numbers]
    if not chosen:
        raise InvalidInput("Tick the decisions that are worth keeping.")
    _require_unrestricted(change.repository, change.suggestion.derived_from)
    ticket, people = change.tickets.first(), [change.created_by, change.approval.author_name, actor]
    occasion = f"{ticket.key} ({change.title})" if ticket else f"“{change.title}”"
    participants = [*(str(person) for person in people if person), "QUAD"]
    entries = []
    for decision in chosen:
        basis = decision["source"] if decision["basis"] == "context" else ""
        story = f"Approved with {occasion}. It rests on {basis or BASES.get(decision['basis'], 'no stated basis')}."
        entries.append(Entry(DECISIONS, decision["text"], f"{decision['text']}\n\n{one_line(story)}", participants))
    return propose_entries(repository=change.repository, actor=actor, entries=entries)


def repositories_for(lesson: Lesson) -> QuerySet[Repository]:
    repositories = lesson.organization.repositories.active()
    if lesson.repository_id:
        return repositories.filter(pk=lesson.repository_id)
    return repositories.filter(project=lesson.project_id) if lesson.project_id else repositories


def propose_pattern(*, lesson: Lesson, repository: Repository, actor: Membership) -> Change:
    if lesson.standing != Lesson.Standing.PATTERN:
        raise Conflict("Only a pattern can go in codegen.md. Promote this lesson first.")
    if not repositories_for(lesson).filter(pk=repository.pk).exists():
        raise InvalidInput(f"This pattern does not hold for {repository}. Choose another repository.")
    _require_unrestricted(lesson.repository or repository, lesson.derived_from)
    labelled = {"Avoid": lesson.problem, "Cause": lesson.cause, "Instead": lesson.fix}
    text = "\n".join(f"- {label}: {one_line(words)}" for label, words in labelled.items() if words)
    return propose_entries(repository=repository, actor=actor, entries=[Entry(CODEGEN, lesson.problem, text)])
