"""Which models to replay with, what that may cost, and the routing that a result suggests."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_UP, Decimal

from django.db import transaction
from django.db.models import Count, Sum

from agents.gateway.activities import Activity
from agents.gateway.billing.prices import ZERO, Usage
from agents.gateway.models import ProviderModel, RoutingRule
from agents.gateway.routing import models_of, plan_route
from agents.replay.results import Cascade
from gitops.models import Repository
from quad.accounts import audit
from quad.core.errors import Conflict, InvalidInput
from quad.models import Membership, Role

USUAL_TASK = Usage(input_tokens=40_000, output_tokens=2_000)  # Until the repository has figures of its own.
USUAL_REWORDING = Usage(input_tokens=4_000, output_tokens=400)
LEAST_RUNS = 3


@dataclass(frozen=True)
class Quote:
    by_model: list[tuple[ProviderModel, Decimal]]
    rewording_usd: Decimal
    usage: Usage  # Of one task.
    measured_runs: int

    @property
    def usd(self) -> Decimal:
        return sum((usd for _, usd in self.by_model), self.rewording_usd)

    @property
    def suggested_cap_usd(self) -> Decimal:
        """A call is made only if the longest reply would fit, so the cap needs some room."""
        return max(2 * self.usd, Decimal(1)).quantize(Decimal(1), ROUND_UP)


def usual_model(member: Membership, activity: Activity = Activity.IMPLEMENT) -> ProviderModel:
    return plan_route(member.organization, member, activity).candidates[0].model


def models_named(member: Membership, names: Sequence[str]) -> list[ProviderModel]:
    """Each by its name or, where two providers have it, as PROVIDER/NAME. With none, the usual one."""
    known, chosen = {f"{one.provider.name}/{one.name}": one for one in models_of(member.organization)}, []
    for name in names:
        labels = [label for label, model in known.items() if model.name == name] or [name] * (name in known)
        if len(labels) != 1:
            problem = f"Several providers have {name}" if labels else f"There is no model {name}"
            raise InvalidInput(f"{problem}. Choose from: {', '.join(labels or known) or 'none yet'}.")
        chosen.append(known[labels[0]])
    return list(dict.fromkeys(chosen)) or [usual_model(member)]


def quote(
    repository: Repository, member: Membership, models: Sequence[ProviderModel], count: int, *, rewords: bool
) -> Quote:
    """With no prompt caching, since not every provider has it."""
    work = member.organization.operations.filter(
        run__repository=repository, activity__in=[Activity.IMPLEMENT, Activity.FIX], is_recorded=False
    )
    sums = work.aggregate(runs=Count("run", distinct=True), sent=Sum("input_tokens"), received=Sum("output_tokens"))
    runs = sums["runs"] if sums["runs"] >= LEAST_RUNS else 0
    usage = Usage(sums["sent"] // runs, sums["received"] // runs) if runs else USUAL_TASK
    rewording = count * usual_model(member, Activity.REWORD).rates(0).cost(USUAL_REWORDING) if rewords else ZERO
    return Quote([(model, count * model.rates(0).cost(usage)) for model in models], rewording, usage, runs)


def _rules_for(cascade: Cascade) -> dict[str, int | None]:
    return {Activity.IMPLEMENT: cascade.cheap.model_id, Activity.FIX: cascade.strong.model_id}


def is_routed_as(member: Membership, cascade: Cascade) -> bool:
    rules = dict(member.organization.routing_rules.values_list("activity", "model"))
    return _rules_for(cascade).items() <= rules.items()


@transaction.atomic
def route_as(*, cascade: Cascade, actor: Membership) -> None:
    actor.require(Role.ADMIN)
    organization = actor.organization
    for activity, model_id in _rules_for(cascade).items():
        if model_id not in [model.pk for model in models_of(organization)]:
            raise Conflict("One of these models has since been removed or switched off.")
        rule, _ = RoutingRule.objects.update_or_create(
            organization=organization, activity=activity, defaults={"model_id": model_id}
        )
        audit.record(actor, "set a routing rule from a replay", rule)
