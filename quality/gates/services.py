"""The stored gates of a change."""

from typing import Any

from gitops.models import Change
from quality.gates.models import GateReport
from quality.gates.reports import NAMES, Outcome, Status


def outcomes_of(change: Change) -> list[Outcome]:
    stored = {report.name: report.outcome for report in GateReport.objects.filter(change=change)}
    return [stored.get(name) or Outcome(name, Status.NOT_ASSESSED, ["It was not run."]) for name in NAMES]


def gates_of(change: Change) -> list[dict[str, Any]]:
    """Each gate's `name`, `status` and `reasons`."""
    return [outcome.as_data() for outcome in outcomes_of(change)]


def decisions_of(change: Change) -> list[dict[str, Any]]:
    """Each decision's `text`, `component`, `basis` and `source`."""
    signal = next(outcome for outcome in outcomes_of(change) if outcome.name == "signal")
    wanted = ("text", "component", "basis", "source")
    return [{key: decision[key] for key in wanted} for decision in signal.details.get("decisions", [])]
