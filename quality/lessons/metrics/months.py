"""A team's figures for each month, from its recorded runs and its tickets' history."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time
from statistics import mean, median
from typing import Any

from django.db.models import Exists, Max, Min, OuterRef, Prefetch, Q
from django.utils import timezone

from gitops.models import Repository
from quad.models import Organization
from quality.evidence.verdicts import Verdict
from quality.lessons.metrics.models import GREEN, Attempt, Cause, FixLoop
from quality.lessons.models import Occurrence, Origin
from tickets.models import Status


def _percent(flags: Sequence[bool]) -> float | None:
    return round(100 * sum(flags) / len(flags), 1) if flags else None


@dataclass
class Month:
    """A figure is None where nothing was measured."""

    start: date
    tickets_done: int = 0
    ticket_seconds: list[float] = field(default_factory=list)
    first_tries: list[bool] = field(default_factory=list)
    attempt_counts: list[int] = field(default_factory=list)
    fix_seconds: list[float] = field(default_factory=list)
    escalations: int = 0
    causes: Counter[str] = field(default_factory=Counter)
    repeated_problems: int = 0
    new_lessons: int = 0
    new_patterns: int = 0
    coverage_by_repository: dict[int, float] = field(default_factory=dict)

    @property
    def first_try_percent(self) -> float | None:
        return _percent(self.first_tries)

    @property
    def median_ticket_seconds(self) -> int | None:
        return round(median(self.ticket_seconds)) if self.ticket_seconds else None

    @property
    def median_fix_seconds(self) -> int | None:
        return round(median(self.fix_seconds)) if self.fix_seconds else None

    @property
    def mean_attempts(self) -> float | None:
        return round(mean(self.attempt_counts), 2) if self.attempt_counts else None

    @property
    def coverage_percent(self) -> float | None:
        return round(mean(self.coverage_by_repository.values()), 1) if self.coverage_by_repository else None

    @property
    def is_empty(self) -> bool:
        return self == Month(self.start)

    def count_loop(self, loop: FixLoop, attempts: Sequence[Attempt], *, is_first_try: bool) -> None:
        first, last = attempts[0], attempts[-1]
        if first.verdict == Verdict.NOT_RUN:
            return
        if not loop.is_resumed:
            self.attempt_counts.append(len(attempts))
            if is_first_try:
                self.first_tries.append(first.verdict in GREEN)
        if first.verdict == Verdict.FAILED and last.verdict in GREEN:
            self.fix_seconds.append((last.created_at - first.created_at).total_seconds())
        self.escalations += loop.verdict == Verdict.FAILED
        # The attempt that Fix starts from was counted when it failed.
        failed = (attempt for attempt in attempts[loop.is_resumed :] if attempt.verdict == Verdict.FAILED)
        self.causes.update(attempt.cause or Cause.UNKNOWN.value for attempt in failed)
        if last.verdict in GREEN and last.coverage_percent is not None:
            self.coverage_by_repository[loop.repository_id] = last.coverage_percent

    def as_data(self) -> dict[str, Any]:
        names = (
            "tickets_done first_try_percent median_ticket_seconds median_fix_seconds mean_attempts escalations "
            "repeated_problems new_lessons new_patterns coverage_percent"
        )
        return {
            "month": f"{self.start:%Y-%m}",
            **{name: getattr(self, name) for name in names.split()},
            "first_tries": len(self.first_tries),
            "failure_causes": dict(self.causes.most_common()),
        }


class _Calendar:
    def __init__(self, count: int) -> None:
        today = timezone.localdate()
        numbers = (divmod(today.year * 12 + today.month - 1 - back, 12) for back in range(count))
        self.months = {(year, month + 1): Month(date(year, month + 1, 1)) for year, month in numbers}
        self.start = timezone.make_aware(datetime.combine(date(*min(self.months), 1), time()))

    def at(self, moment: datetime) -> Month:
        """A moment from a clock that runs ahead belongs to this month."""
        local = timezone.localtime(moment)
        return self.months[min((local.year, local.month), max(self.months))]


def _count_tickets(calendar: _Calendar, organization: Organization, only: Q) -> None:
    def moved_to(status: Status) -> Q:
        return Q(history__field="status", history__new_value=status)

    done = organization.tickets.filter(only, status=Status.DONE, parent=None).annotate(
        begun_at=Min("history__created_at", filter=moved_to(Status.IN_PROGRESS)),
        done_at=Max("history__created_at", filter=moved_to(Status.DONE)),
    )
    for begun_at, done_at in done.filter(done_at__gte=calendar.start).values_list("begun_at", "done_at"):
        month = calendar.at(done_at)
        month.tickets_done += 1
        if begun_at:
            month.ticket_seconds.append((done_at - begun_at).total_seconds())


def _count_loops(calendar: _Calendar, organization: Organization, only: Q) -> None:
    finished = FixLoop.objects.filter(only, repository__organization=organization).exclude(finished_at=None)
    earlier = finished.filter(ticket=OuterRef("ticket"), pk__lt=OuterRef("pk")).exclude(verdict=Verdict.NOT_RUN)
    attempts = Attempt.objects.only("loop", "verdict", "cause", "coverage_percent", "created_at")
    loops = finished.filter(created_at__gte=calendar.start).annotate(has_earlier=Exists(earlier))
    for loop in loops.prefetch_related(Prefetch("attempts", attempts)).iterator(chunk_size=2000):
        is_first_try = loop.ticket_id is not None and not loop.has_earlier
        calendar.at(loop.created_at).count_loop(loop, list(loop.attempts.all()), is_first_try=is_first_try)


def _count_lessons(calendar: _Calendar, organization: Organization, only: Q) -> None:
    occurrences = Occurrence.objects.filter(only, lesson__organization=organization, created_at__gte=calendar.start)
    for moment, is_repeat, origin in occurrences.values_list("created_at", "is_repeat", "origin"):
        month = calendar.at(moment)
        month.new_lessons += not is_repeat
        month.repeated_problems += is_repeat and origin != Origin.NOTE
    promoted = organization.lessons.filter(only, promoted_at__gte=calendar.start)
    for promoted_at in filter(None, promoted.values_list("promoted_at", flat=True)):
        calendar.at(promoted_at).new_patterns += 1


def months_of(organization: Organization, repository: Repository | None = None, count: int = 12) -> list[Month]:
    """This month first, and back to the earliest of the last `count` in which anything happened."""
    calendar, only = _Calendar(count), Q(repository=repository) if repository else Q()
    for count_into in (_count_tickets, _count_loops, _count_lessons):
        count_into(calendar, organization, only)
    months = list(calendar.months.values())
    while len(months) > 1 and months[-1].is_empty:
        months.pop()
    return months


def causes_in(months: Iterable[Month]) -> list[tuple[str, int]]:
    """Labels and counts, the commonest first."""
    total = sum((month.causes for month in months), Counter[str]())
    return [(Cause(cause).label, count) for cause, count in total.most_common()]
