"""Gathers the facts about a change that each gate judges. GATES in the settings names these functions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from django.conf import settings
from django.db.models import Q
from django.utils.module_loading import import_string

from gitops.changes.services import Base, pending_chain
from gitops.models import Change, ChangeFile
from quality.gates.assessments import Readiness
from quality.gates.drift import DriftContext, Step, judge_drift
from quality.gates.models import GateReport
from quality.gates.overlaps import find_overlaps
from quality.gates.permissions import TouchedFile, judge_permissions
from quality.gates.policy import Policy
from quality.gates.reports import Outcome, Status, not_assessed
from quality.gates.services import policy_for, rules_for
from quality.gates.signal import judge_signal
from quality.gates.trail import Output, Trail
from tickets.models import Ticket
from tickets.services import family_of

NO_TICKET = "This change has no ticket."


def _non_blocking(outcome: Outcome) -> Outcome:
    """Chat and the editor do not wait for these gates, and once there is code it is too late to."""
    if not outcome.blocks:
        return outcome
    return replace(outcome, status=Status.FLAG, reasons=["This was written before anyone answered.", *outcome.reasons])


@dataclass(frozen=True)
class GateInput:
    """A change, stored or not."""

    base: Base
    files: Sequence[ChangeFile]
    trail: Trail
    ticket: Ticket | None
    replacing: Change | None = None

    @cached_property
    def policy(self) -> Policy:
        return policy_for(self.base.repository.organization_id)

    @cached_property
    def family(self) -> list[Ticket]:
        return family_of(self.ticket) if self.ticket else []

    @cached_property
    def readiness(self) -> Readiness | None:
        return Readiness.of(self.ticket) if self.ticket else None

    def outcomes(self) -> list[Outcome]:
        return [import_string(check)(self) for check in settings.GATES.values()]


def size(change: GateInput) -> Outcome:
    return _non_blocking(change.readiness.size) if change.readiness else not_assessed("size", NO_TICKET)


def context(change: GateInput) -> Outcome:
    return _non_blocking(change.readiness.context) if change.readiness else not_assessed("context", NO_TICKET)


def signal(change: GateInput) -> Outcome:
    if not change.trail.outputs:
        return not_assessed("signal", "No model wrote this change.")
    return judge_signal([output.signal for output in change.trail.outputs], change.policy)


def drift(change: GateInput) -> Outcome:
    if not change.trail.outputs:
        return not_assessed("drift", "No model wrote this change.")
    planned = list(dict.fromkeys(path for ticket in change.family for path in ticket.suggested_files))
    drift_context = DriftContext(planned, _earlier_drifts(change), change.trail.kept)
    return judge_drift(list(_steps(change, drift_context)), drift_context, change.policy)


def permissions(change: GateInput) -> Outcome:
    written, removed = change.trail.written, {removal.path for removal in change.trail.removals(change.files)}
    edited = {path for output in change.trail.outputs if not output.is_memory_draft for path in output.paths}
    touches = [
        TouchedFile(
            file.path,
            file.old_path,
            is_removed=file.old_path in removed,
            is_by_model=not written.isdisjoint((file.path, file.old_path)),
            is_memory_draft=file.path in written and edited.isdisjoint((file.path, file.old_path)),
        )
        for file in change.files
    ]
    repository, own = change.base.repository, [*pending_chain(change.base.parent), *filter(None, [change.replacing])]
    paths = {path for file in change.files for path in (file.path, file.old_path)}
    overlaps = find_overlaps(repository, paths, ticket=change.ticket, branch=change.base.branch, own=own)
    shared = [(overlap.name, overlap.paths) for overlap in overlaps]
    return judge_permissions(touches, change.policy, rules_for(repository).tightening, shared)


def _earlier_drifts(change: GateInput) -> int:
    """In what was approved and in what this builds on. A change that was rejected or replaced is forgiven."""
    stands = Q(change__state=Change.State.APPROVED) | Q(change__in=pending_chain(change.base.parent))
    reports = GateReport.objects.filter(stands, name="drift", change__tickets__in=change.family).distinct()
    return sum(report.details.get("minor_drifts", 0) for report in reports)


def _steps(change: GateInput, drift_context: DriftContext) -> Iterator[Step]:
    """Only what is still in the change counts, so dropping a file ends its drift."""
    grouped: dict[str, list[Output]] = defaultdict(list)
    for output in change.trail.outputs:
        grouped[output.step].append(output)
    grouped.pop("", None)
    remaining = [
        file.path for file in change.files if file.path == file.old_path or not drift_context.includes(file.old_path)
    ]
    subtasks = {ticket.key: ticket for ticket in change.family[1:]}
    counted: dict[str, set[str]] = defaultdict(set)
    for outputs in grouped.values():
        key = outputs[0].ticket_key
        # A revision that goes on editing a file does not stray a second time. Another subtask does.
        known = counted[key] if key in subtasks else set().union(*counted.values())
        paths = [path for path in remaining if path not in known and any(path in one.paths for one in outputs)]
        name = f"a revision of {key or 'the change'}" if counted.get(key) else key or "this change"
        counted[key].update(path for output in outputs for path in output.paths)
        claims = [output.departures for output in outputs if output.departures is not None]
        remaining_claims = [one for claim in claims for one in claim if one.text not in change.trail.dropped]
        yield Step(
            name=name,
            paths=paths,
            has_planned_files=bool(subtasks[key].suggested_files if key in subtasks else drift_context.planned),
            claimed=list(dict.fromkeys(remaining_claims)) if claims else None,
            undone=[path for output in outputs for path in output.undone],
        )
