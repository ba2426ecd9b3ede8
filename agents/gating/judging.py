"""Gathers the facts about a change, and has `quality.gates` judge them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from django.db.models import Q

from agents.pipelines.bases import pending_chain
from gitops.changes import Base
from gitops.models import Change, ChangeFile
from quality.gates.assessments import Readiness
from quality.gates.drift import Course, Step, judge_drift
from quality.gates.models import GateReport
from quality.gates.overlaps import find_overlaps
from quality.gates.permissions import Touch, judge_permissions
from quality.gates.policy import Policy
from quality.gates.reports import Outcome, Status, not_assessed
from quality.gates.services import policy_for, rules_for
from quality.gates.signal import judge_signal
from quality.gates.trail import Output, Trail
from quality.gates.wishes import Wishes
from tickets.models import Comment, HistoryEntry, Ticket
from tickets.services import family_of


def _peoples_words(family: Sequence[Ticket]) -> Iterator[str]:
    """A subtask that an analysis wrote is left out, or a model could give itself permission."""
    edits = HistoryEntry.objects.filter(ticket__in=family, field="description").exclude(author=None)
    edited = set(edits.values_list("ticket_id", flat=True))
    for ticket in family:
        if not ticket.parent_id or ticket.created_by_id or ticket.pk in edited:
            yield from (ticket.title, ticket.description)
    yield from Comment.objects.filter(ticket__in=family).exclude(author=None).values_list("body", flat=True)


def _without_holding(outcome: Outcome) -> Outcome:
    """Chat and the editor do not wait for these gates, and once there is code it is too late to."""
    if not outcome.blocks:
        return outcome
    return replace(outcome, status=Status.FLAG, reasons=["This was written before anyone answered.", *outcome.reasons])


@dataclass(frozen=True)
class Case:
    """A change, stored or not."""

    base: Base
    files: Sequence[ChangeFile]
    trail: Trail
    ticket: Ticket | None

    @cached_property
    def policy(self) -> Policy:
        return policy_for(self.base.repository.organization_id)

    @cached_property
    def family(self) -> list[Ticket]:
        return family_of(self.ticket) if self.ticket else []

    @cached_property
    def readiness(self) -> Readiness | None:
        return Readiness.of(self.ticket) if self.ticket else None

    @cached_property
    def wishes(self) -> Wishes:
        answers = [answer.text for answer in self.readiness.answers] if self.readiness else []
        asked = [text.partition(undoing(""))[0] for text in self.trail.asked]  # A departure is in the model's words.
        return Wishes([*_peoples_words(self.family), *answers, *asked])

    def outcomes(self, replacing: Change | None = None) -> list[Outcome]:
        if self.readiness:
            before_code = [_without_holding(self.readiness.size), _without_holding(self.readiness.context)]
        else:
            before_code = [not_assessed(name, "This change has no ticket.") for name in ("size", "context")]
        return [*before_code, self.signal(), self.drift(), self.permissions(replacing)]

    def signal(self) -> Outcome:
        if not self.trail.outputs:
            return not_assessed("signal", "No model wrote this change.")
        return judge_signal([output.signal for output in self.trail.outputs], self.policy)

    def drift(self) -> Outcome:
        if not self.trail.outputs:
            return not_assessed("drift", "No model wrote this change.")
        planned = list(dict.fromkeys(path for ticket in self.family for path in ticket.suggested_files))
        course = Course(planned, self.wishes, self._earlier_drifts(), self.trail.kept)
        return judge_drift(list(self._steps(course)), course, self.policy)

    def permissions(self, replacing: Change | None) -> Outcome:
        written = {path for output in self.trail.outputs for path in output.paths}
        deleted = {path for output in self.trail.outputs for path in output.deleted}
        touches = [
            Touch(
                file.path,
                file.old_path,
                # A model that moves a file and then deletes it has deleted it, under another name.
                is_deleted=not file.mode and bool(deleted),
                is_by_model=not written.isdisjoint((file.path, file.old_path)),
            )
            for file in self.files
        ]
        repository, own = self.base.repository, [*pending_chain(self.base.parent), *filter(None, [replacing])]
        paths = {path for file in self.files for path in (file.path, file.old_path)}
        overlaps = find_overlaps(repository, paths, ticket=self.ticket, branch=self.base.branch, own=own)
        shared = [(overlap.name, overlap.paths) for overlap in overlaps]
        return judge_permissions(touches, self.wishes, self.policy, rules_for(repository).tightening, shared)

    def _earlier_drifts(self) -> int:
        """In what was approved and in what this builds on. A change that was rejected or replaced is forgiven."""
        stands = Q(change__state=Change.State.APPROVED) | Q(change__in=pending_chain(self.base.parent))
        reports = GateReport.objects.filter(stands, name="drift", change__tickets__in=self.family).distinct()
        return sum(report.details.get("minor_drifts", 0) for report in reports)

    def _steps(self, course: Course) -> Iterator[Step]:
        """Only what is still in the change counts, so dropping a file ends its drift."""
        grouped: dict[str, list[Output]] = defaultdict(list)
        for output in self.trail.outputs:
            grouped[output.step].append(output)
        grouped.pop("", None)
        remaining = [
            file.path for file in self.files if file.path == file.old_path or not course.includes(file.old_path)
        ]
        subtasks = {ticket.key: ticket for ticket in self.family[1:]}
        counted: dict[str, set[str]] = defaultdict(set)
        for outputs in grouped.values():
            key = outputs[0].ticket_key
            # A revision that goes on editing a file does not stray a second time. Another subtask does.
            known = counted[key] if key in subtasks else set().union(*counted.values())
            paths = [path for path in remaining if path not in known and any(path in one.paths for one in outputs)]
            name = f"a revision of {key or 'the change'}" if counted.get(key) else key or "this change"
            counted[key].update(path for output in outputs for path in output.paths)
            claims = [output.departures for output in outputs if output.departures is not None]
            standing = [
                one for claim in claims for one in claim if undoing(one.text) not in "\n".join(self.trail.asked)
            ]
            yield Step(
                name=name,
                paths=paths,
                has_planned_files=bool(subtasks[key].suggested_files if key in subtasks else course.planned),
                claimed=list(dict.fromkeys(standing)) if claims else None,
                undone=[path for output in outputs for path in output.undone],
            )


def undoing(departure: str) -> str:
    """The request that drops a drift which is not a file."""
    return f"Take out this departure from the plan: {departure}"
