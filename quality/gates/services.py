"""The gates' settings, and the stored gates of a change."""

from collections.abc import Iterable
from typing import Any

from gitops.models import Change, Repository
from quad.core.errors import Conflict, Forbidden
from quad.core.request_cache import cached_per_request
from quad.core.text import storable_json
from quad.models import Membership, Organization, Role
from quality.gates.models import GatePolicy, GateReport, RepositoryGates
from quality.gates.policy import Policy
from quality.gates.reports import NAMES, Outcome, not_assessed


def policy_for(organization_id: int) -> Policy:
    stored = GatePolicy.objects.filter(organization_id=organization_id).first()
    return stored.policy if stored else Policy()


def rules_for(repository: Repository) -> RepositoryGates:
    """Unsaved, if the repository has set none."""
    return RepositoryGates.objects.filter(repository=repository).first() or RepositoryGates(repository=repository)


def configure_policy(organization: Organization, **thresholds: Any) -> None:
    GatePolicy.objects.update_or_create(organization=organization, defaults=thresholds)


def configure_rules(repository: Repository, *, protected_paths: list[str] | None = None, **rules: Any) -> None:
    rules |= {} if protected_paths is None else {"protected_paths": "\n".join(protected_paths)}
    RepositoryGates.objects.update_or_create(repository=repository, defaults=rules)[0].full_clean()


def store_outcomes(change: Change, outcomes: Iterable[Outcome]) -> None:
    GateReport.objects.bulk_create(
        [GateReport(change=change, **storable_json(one.as_data() | {"details": one.details})) for one in outcomes],
        update_conflicts=True,
        unique_fields=["change", "name"],
        update_fields=["status", "reasons", "details"],
    )


@cached_per_request
def outcomes_of(change: Change) -> list[Outcome]:
    stored = {report.name: report.outcome for report in change.gate_reports.all()}
    return [stored.get(name) or not_assessed(name, "It was not run.") for name in NAMES]


def gates_of(change: Change) -> list[dict[str, Any]]:
    """Each gate's `name`, `status` and `reasons`."""
    return [outcome.as_data() for outcome in outcomes_of(change)]


def decisions_of(change: Change) -> list[dict[str, Any]]:
    """Each decision's `text`, `component`, `basis` and `source`."""
    signal = next(outcome for outcome in outcomes_of(change) if outcome.name == "signal")
    wanted = ("text", "component", "basis", "source")
    return [{key: decision[key] for key in wanted} for decision in signal.details.get("decisions", [])]


def require_gates_cleared(change: Change, actor: Membership, override_reason: str) -> None:
    blocked = {outcome.name: outcome for outcome in outcomes_of(change) if outcome.blocks}
    if not blocked:
        return
    why = " ".join(f"The {gate.title} gate blocks this change. {gate.reasons[0]}" for gate in blocked.values())
    needs_maintainer = "permissions" in blocked
    if not override_reason.strip():
        how = "have a maintainer approve it" if needs_maintainer else "approve it"
        message = f"{why} Revise it, or {how} with a reason."
        raise Conflict(message, code="gate_blocked", gates=[outcome.as_data() for outcome in blocked.values()])
    if needs_maintainer and not actor.has_role(Role.MAINTAINER):
        raise Forbidden(f"{why} Only a maintainer can approve over the Permissions gate.")
