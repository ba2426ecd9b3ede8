"""Learning a lesson, and what people can do with one."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from typing import Any

from django.db import transaction
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.text import Truncator

from gitops.models import Change, Repository
from quad.accounts import audit
from quad.core.errors import Conflict, InvalidInput
from quad.core.locks import exclusive
from quad.core.text import one_line
from quad.jobs.running import RunningJob
from quad.models import Membership, Organization, Project, Role
from quad.security.masking import mask
from quality.lessons.metrics.models import Attempt
from quality.lessons.models import FAILURES, MAX_FIELD_LENGTH, Lesson, Occurrence, Origin, Use, Worded
from quality.lessons.selectors import Scope, Standing, lessons_in_scope
from quality.lessons.similarity import Telling, is_same_lesson

OCCURRENCES_OF_A_PATTERN = 3
_WORDED_FIELDS = ("problem", "cause", "fix", "origin", "derived_from", "project", "repository")


@dataclass(frozen=True)
class Wording:
    problem: str
    cause: str = ""
    fix: str = ""

    def as_fields(self) -> dict[str, str]:
        fields = {name: Truncator(one_line(mask(text))).chars(MAX_FIELD_LENGTH) for name, text in asdict(self).items()}
        if not fields["problem"]:
            raise InvalidInput("Say what the problem is.", field="problem")
        return fields


def _scope_fields(scope: Scope) -> dict[str, Any]:
    return {
        "project": scope if isinstance(scope, Project) else None,
        "repository": scope if isinstance(scope, Repository) else None,
    }


def _words_of(source: Worded) -> dict[str, Any]:
    return {name: getattr(source, name) for name in _WORDED_FIELDS}


def _reword(lesson: Lesson, **fields: Any) -> None:
    """Its vector is made again when it is next needed."""
    for name, value in fields.items():
        setattr(lesson, name, value)
    lesson.vector, lesson.vector_model = None, ""
    lesson.save(update_fields=[*fields, "vector", "vector_model"])


def _telling(worded: Worded) -> Telling:
    """An unsolved failure has no fix, only what was tried in vain."""
    return Telling(worded.problem, worded.cause, "" if worded.origin == Origin.ESCALATION else worded.fix)


def _twin_of(organization: Organization, occurrence: Occurrence) -> Lesson | None:
    """A failure may match a retired lesson, and so stay retired. A person who writes it again means it."""
    lessons = lessons_in_scope(organization, occurrence.scope)
    if occurrence.origin not in FAILURES:
        lessons = lessons.exclude(standing=Standing.RETIRED)
    return next((lesson for lesson in lessons if is_same_lesson(_telling(lesson), _telling(occurrence))), None)


def _merge(occurrence: Occurrence, lesson: Lesson) -> None:
    occurrence.lesson, occurrence.is_repeat = lesson, True
    # Going on with an unsolved failure is the same occurrence, not the problem coming back.
    is_resumed = occurrence.attempt and occurrence.attempt.loop.is_resumed
    unsolved = lesson.occurrences.filter(origin=Origin.ESCALATION, ticket=occurrence.ticket).last()
    if is_resumed and unsolved:
        occurrence.is_repeat = unsolved.is_repeat
        unsolved.delete()
    occurrence.save()
    is_better = Origin(occurrence.origin).trust > Origin(lesson.origin).trust
    if is_better and not lesson.is_edited and lesson.scope == occurrence.scope:
        _reword(lesson, **_words_of(occurrence))
    is_due = lesson.occurrences.count() >= OCCURRENCES_OF_A_PATTERN
    if is_due and lesson.standing == Standing.LESSON and not lesson.promoted_at:
        lesson.standing, lesson.promoted_at = Standing.PATTERN, timezone.now()
        lesson.save(update_fields=["standing", "promoted_at"])


def _begin_lesson(organization: Organization, occurrence: Occurrence) -> None:
    occurrence.lesson, occurrence.is_repeat = organization.lessons.create(**_words_of(occurrence)), False
    occurrence.save()


def _learn(
    organization: Organization, occurrence: Occurrence, writing: Callable[[], AbstractContextManager[None]]
) -> Occurrence | None:
    """One piece of work counts once for a lesson, so that it cannot make a pattern by itself."""
    with exclusive(f"lessons of {organization.pk}"):
        twin = _twin_of(organization, occurrence)
        if twin and occurrence.attempt and twin.occurrences.filter(attempt__loop=occurrence.attempt.loop).exists():
            return None
        with writing():
            if twin:
                _merge(occurrence, twin)
            else:
                _begin_lesson(organization, occurrence)
    return occurrence


def learn_from_attempt(
    job: RunningJob, attempt: Attempt, wording: Wording, origin: Origin, seen: Iterable[str]
) -> None:
    """Safe to repeat."""
    if Occurrence.objects.filter(attempt=attempt).exists():
        return
    source = {"attempt": attempt, "ticket": attempt.loop.ticket, "repository": attempt.loop.repository}
    occurrence = Occurrence(**wording.as_fields(), **source, origin=origin, derived_from=sorted(seen))
    if _learn(job.organization, occurrence, job.writing):
        lesson = occurrence.lesson
        news = "This problem has come up before" if occurrence.is_repeat else "Learned a lesson"
        job.report(f"{news}: {Truncator(lesson.problem).chars(160)}", url=lesson.get_absolute_url())


def _learn_from_person(actor: Membership, occurrence: Occurrence) -> Occurrence:
    actor.require(Role.DEVELOPER)
    occurrence.author = actor.user
    _learn(actor.organization, occurrence, transaction.atomic)
    audit.record(actor, "lesson.added", occurrence)
    return occurrence


def add_note(*, wording: Wording, scope: Scope, actor: Membership) -> Occurrence:
    return _learn_from_person(actor, Occurrence(**wording.as_fields(), **_scope_fields(scope), origin=Origin.NOTE))


def save_correction(*, change: Change, wording: Wording, about: Iterable[str], actor: Membership) -> Occurrence:
    """`change` is the revision that made the correction, and `about` the files that the reviewer commented on."""
    if change.lesson_occurrences.exists():
        raise Conflict("This correction is already saved as a lesson. Find it on the Quality page.")
    source = {"change": change, "ticket": change.tickets.first(), "repository": change.repository}
    occurrence = Occurrence(**wording.as_fields(), **source, origin=Origin.REVIEW, derived_from=sorted(about))
    return _learn_from_person(actor, occurrence)


@transaction.atomic
def edit_lesson(*, lesson: Lesson, wording: Wording, scope: Scope, actor: Membership) -> None:
    actor.require(Role.MAINTAINER)
    if lesson.derived_from and scope != lesson.scope:
        raise InvalidInput(
            "This lesson was written from one repository's files, whose path rules apply only there. "
            "Add a note to say the same elsewhere.",
            field="scope",
        )
    # A maintainer who rewrites an unsolved failure is saying what to do about it.
    origin = Origin.NOTE if lesson.origin == Origin.ESCALATION else lesson.origin
    _reword(lesson, **wording.as_fields(), **_scope_fields(scope), origin=origin, is_edited=True)
    audit.record(actor, "lesson.edited", lesson)


@transaction.atomic
def set_standing(*, lesson: Lesson, standing: str, actor: Membership) -> None:
    """Promote, demote, retire or restore it."""
    actor.require(Role.MAINTAINER)
    if standing not in Standing.values:
        raise InvalidInput(f"Choose one of {', '.join(Standing.values)}.")
    lesson.standing = standing
    if standing == Standing.PATTERN:
        lesson.promoted_at = lesson.promoted_at or timezone.now()
    lesson.save(update_fields=["standing", "promoted_at"])
    audit.record(actor, "lesson.standing_changed", lesson, standing)


@transaction.atomic
def split_off(*, occurrence: Occurrence, actor: Membership) -> Lesson:
    """Undo a merge of two things that only sound alike."""
    actor.require(Role.MAINTAINER)
    merged = occurrence.lesson
    if not occurrence.is_repeat:
        raise Conflict("This is where the lesson began. Make one of the later entries a separate lesson instead.")
    _begin_lesson(actor.organization, occurrence)
    if not merged.is_edited and merged.text == occurrence.text:
        _reword(merged, **_words_of(merged.occurrences.get(is_repeat=False)))
    audit.record(actor, "lesson.split", merged, occurrence.problem)
    return occurrence.lesson


def note_uses(job: RunningJob, lessons: Iterable[Lesson]) -> None:
    """A job that runs again does not count as using what it taught."""
    if ids := {lesson.pk for lesson in lessons}:
        taught = Occurrence.objects.filter(attempt__loop__job=job.row, is_repeat=False).values_list("lesson", flat=True)
        with job.writing():
            Use.objects.bulk_create([Use(lesson_id=pk, job=job.row) for pk in ids - set(taught)], ignore_conflicts=True)


def _count(rows: QuerySet[Any]) -> Coalesce:
    counts = rows.filter(lesson=OuterRef("pk")).order_by().values("lesson").annotate(count=Count("pk"))
    return Coalesce(Subquery(counts.values("count")), 0)


def with_records(lessons: QuerySet[Lesson]) -> QuerySet[Lesson]:
    """Adds how often each was seen, was used, and had its problem come back."""
    return lessons.annotate(
        times_seen=_count(Occurrence.objects.all()),
        times_used=_count(Use.objects.all()),
        times_back=_count(Occurrence.objects.filter(is_repeat=True).exclude(origin=Origin.NOTE)),
    )
