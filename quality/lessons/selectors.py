"""Finds the lessons that resemble a text, and chooses those for a prompt."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from django.conf import settings
from django.db.models import Q, QuerySet
from pgvector.django import CosineDistance

from gitops.models import Repository
from indexing.languages.tokens import count_tokens
from indexing.store.embedding import embed_texts
from quad.core.errors import NotFound
from quad.models import Membership, Organization, Project
from quality.lessons.models import Lesson, Origin
from quality.lessons.similarity import Similarity, keywords_of

PATTERN_TOKENS = 2000
LESSON_TOKENS = 600
EMBEDDING_BATCH_SIZE = 50
MAX_QUERY_LENGTH = 4000

Scope = Repository | Project | None
Standing = Lesson.Standing


def access_lesson(member: Membership, lesson_id: int) -> Lesson:
    lessons = member.organization.lessons.select_related("repository", "project")
    if lesson := lessons.filter(pk=lesson_id).first():
        return lesson
    raise NotFound(f"Your organization has no lesson {lesson_id}.")


def lessons_in_scope(organization: Organization, scope: Scope) -> QuerySet[Lesson]:
    holds = Q(project=None, repository=None)
    if isinstance(scope, Repository):
        holds |= Q(repository=scope) | Q(project=scope.project_id)
    elif scope:
        holds |= Q(project=scope)
    return organization.lessons.filter(holds).defer("vector")


def _add_missing_vectors(lessons: QuerySet[Lesson]) -> None:
    behind = list(lessons.exclude(vector_model=settings.EMBEDDING_MODEL)[:EMBEDDING_BATCH_SIZE])
    for lesson, vector in zip(behind, embed_texts([lesson.text for lesson in behind]) or [], strict=False):
        unedited = lessons.filter(pk=lesson.pk, problem=lesson.problem, cause=lesson.cause, fix=lesson.fix)
        unedited.update(vector=vector, vector_model=settings.EMBEDDING_MODEL)


def _meanings(lessons: QuerySet[Lesson], text: str) -> dict[int, float]:
    if not (vectors := embed_texts([text])):
        return {}
    _add_missing_vectors(lessons)
    embedded = lessons.filter(vector_model=settings.EMBEDDING_MODEL)
    return {pk: 1 - distance for pk, distance in embedded.values_list("pk", CosineDistance("vector", vectors[0]))}


def ranked(lessons: QuerySet[Lesson], text: str) -> list[tuple[Lesson, Similarity]]:
    """The most alike first, and of equals the oldest, so that the same question always gets the same answer."""
    if not (rows := list(lessons)):
        return []
    text = text[:MAX_QUERY_LENGTH]
    keywords, meanings = keywords_of(text), _meanings(lessons, text)
    pairs = [(row, Similarity.between(keywords, keywords_of(row.text), meanings.get(row.pk, 0))) for row in rows]
    return sorted(pairs, key=lambda pair: (-pair[1].score, pair[0].pk))


def as_advice(lesson: Lesson) -> str:
    """For a prompt. It holds no count or date, which would spoil the caches."""
    remedy = "Not solved" if lesson.origin == Origin.ESCALATION else "Do this"
    labelled = (f"{label}: {text}" for label, text in (("Cause", lesson.cause), (remedy, lesson.fix)) if text)
    return "\n  ".join([f"- {lesson.problem}", *labelled])


def _within(tokens: int, lessons: Iterable[Lesson]) -> Iterator[Lesson]:
    for lesson in lessons:
        if (size := count_tokens(as_advice(lesson))) <= tokens:
            tokens -= size
            yield lesson


@dataclass(frozen=True)
class Advice:
    patterns: list[Lesson]
    lessons: list[Lesson]


def advice_for(repository: Repository, text: str, may_send: Callable[[str], bool]) -> Advice:
    """Every pattern, and the lessons that bear on the text. Past a budget, the least alike are left out."""
    live = lessons_in_scope(repository.organization, repository).exclude(standing=Standing.RETIRED)
    found = [(lesson, likeness) for lesson, likeness in ranked(live, text) if all(map(may_send, lesson.derived_from))]
    patterns = _within(PATTERN_TOKENS, (lesson for lesson, _ in found if lesson.standing == Standing.PATTERN))
    relevant = (lesson for lesson, likeness in found if lesson.standing == Standing.LESSON and likeness.is_relevant)
    return Advice(sorted(patterns, key=lambda pattern: pattern.pk), list(_within(LESSON_TOKENS, relevant)))


def similar_lessons(repository: Repository, text: str, may_send: Callable[[str], bool]) -> list[Lesson]:
    """Lessons and patterns alike, the closest first."""
    live = lessons_in_scope(repository.organization, repository).exclude(standing=Standing.RETIRED)
    relevant = (lesson for lesson, likeness in ranked(live, text) if likeness.is_relevant)
    return list(_within(LESSON_TOKENS, (lesson for lesson in relevant if all(map(may_send, lesson.derived_from)))))
