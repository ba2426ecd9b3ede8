"""Which models a request may go to, and in what order."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import QuerySet

from agents.gateway.activities import Activity, Tier
from agents.gateway.classifier import classify
from agents.gateway.links import admin_link, new_provider_link, provider_link, providers_link
from agents.gateway.models import ModelPolicy, Provider, ProviderModel, RoutingRule
from quad.core.errors import Conflict, Forbidden
from quad.core.links import Link
from quad.core.request_cache import cached_per_request
from quad.models import Membership, Organization, Role
from tickets.models import Ticket


@dataclass(frozen=True)
class Candidate:
    model: ProviderModel
    reason: str


@dataclass(frozen=True)
class Route:
    tier: Tier
    reason: str
    # In the order to try them: one model of each provider, and before those any that can see the prompt's images.
    candidates: list[Candidate]
    # Every model that the person may use, for a prompt that is too long for those.
    permitted: list[ProviderModel]
    top_tier_model: ProviderModel | None


def providers_of(organization: Organization) -> QuerySet[Provider]:
    """An organization uses its own providers or the instance's, so a failing key never starts to spend credits."""
    own = Provider.objects.filter(organization=organization, is_enabled=True)
    return own if own.exists() else Provider.objects.filter(organization=None, is_enabled=True)


@cached_per_request
def models_of(organization: Organization) -> list[ProviderModel]:
    models = ProviderModel.objects.filter(provider__in=providers_of(organization)).select_related("provider")
    return list(models.order_by("provider__priority", "provider_id", "id"))


def _policies(organization: Organization, member: Membership | None) -> QuerySet[ModelPolicy]:
    return ModelPolicy.objects.filter(organization=organization, role__in=["", member.role if member else ""])


def _raise_the_tier(organization: Organization, member: Membership | None) -> Link:
    """Only for a limit below the top tier, which some policy must have set."""
    strictest = min(_policies(organization, member), key=lambda policy: Tier(policy.highest_tier).rank)
    return admin_link(strictest, "Raise the highest tier", "highest_tier")


def permit(organization: Organization, member: Membership | None, activity: Activity) -> Tier:
    """Return the highest tier that the member may use for this, or refuse."""
    if member:
        member.require(Role.DEVELOPER)
    limit = Tier.COMPLEX
    for policy in _policies(organization, member):
        if activity in policy.switched_off:
            whom = f"the {policy.role} role" if policy.role else organization.name
            raise Forbidden(
                f"{activity.label} is switched off for {whom}. An admin can switch it on under Feature policies.",
                code="feature_off",
                link=admin_link(policy, "Switch it on", "features"),
            )
        limit = limit.at_most(Tier(policy.highest_tier))
    return limit


def _complexity_of(ticket: Ticket | None) -> str:
    return (ticket.complexity or _complexity_of(ticket.parent)) if ticket else ""


def choose_tier(
    activity: Activity, request: str, ticket: Ticket | None, *, override: Tier | None, escalate: int, limit: Tier
) -> tuple[Tier, str]:
    if override:
        tier, reason = Tier(override), f"The {override} tier was asked for"
    else:
        tier, reason = classify(activity, request, _complexity_of(ticket))
    if tier.raised(escalate) != tier:
        tier, reason = tier.raised(escalate), f"{reason}; moved up after an attempt that fell short"
    if tier.rank > limit.rank:
        tier, reason = limit, f"{reason}; held to {limit} by the feature policy"
    return tier, reason


def _distance(model: ProviderModel, tier: Tier) -> tuple[bool, int]:
    """For want of the tier itself, a more capable model comes before a less capable one."""
    return min((Tier(served).rank < tier.rank, abs(Tier(served).rank - tier.rank)) for served in model.tiers)


def _best_of_each_provider(models: Sequence[ProviderModel], tier: Tier) -> list[ProviderModel]:
    best: dict[int, ProviderModel] = {}
    for model in sorted((model for model in models if model.tiers), key=lambda model: _distance(model, tier)):
        best.setdefault(model.provider_id, model)
    return list(best.values())


def _alone(model: ProviderModel, models: Sequence[ProviderModel]) -> Candidate:
    if model not in models:
        raise Conflict(
            f"{model} is switched off. An admin can switch it on under Providers.",
            code="no_provider",
            link=provider_link(model.provider, "Switch it on", "is_enabled"),
        )
    return Candidate(models[models.index(model)], "This model alone was asked for")


def _seeing_first(usual: list[Candidate], models: Sequence[ProviderModel], tier: Tier, reason: str) -> list[Candidate]:
    seeing = _best_of_each_provider([model for model in models if model.sees_images], tier)
    first = [Candidate(model, f"{reason}; it can see the attached images") for model in seeing]
    return [*first, *(candidate for candidate in usual if candidate.model not in seeing)]


def plan_route(
    organization: Organization,
    member: Membership | None,
    activity: Activity,
    *,
    request: str = "",
    ticket: Ticket | None = None,
    override: Tier | None = None,
    escalate: int = 0,
    only: ProviderModel | None = None,
    has_images: bool = False,
) -> Route:
    limit = permit(organization, member, activity)
    if override and Tier(override).rank > limit.rank:
        raise Forbidden(
            f"The highest tier that you may use is {limit}. Choose that, or ask an admin to raise it.",
            code="tier_limit",
            link=_raise_the_tier(organization, member),
        )
    tier, reason = choose_tier(activity, request, ticket, override=override, escalate=escalate, limit=limit)
    models = models_of(organization)
    permitted = [model for model in models if any(Tier(served).rank <= limit.rank for served in model.tiers)]
    top_tier_model = next(iter(_best_of_each_provider(models, Tier.COMPLEX)), None)
    if only and only.tiers and only in models and only not in permitted:
        link = _raise_the_tier(organization, member)
        raise Forbidden(f"{only} is above the highest tier that you may use.", code="tier_limit", link=link)
    if only:
        return Route(tier, reason, [_alone(only, models)], [], top_tier_model)
    candidates = [
        Candidate(model, reason if tier in model.tiers else f"{reason}; {model.provider} has no {tier} model")
        for model in _best_of_each_provider(permitted, tier)
    ]
    if has_images:  # A tier that a person chose is kept.
        choice = [model for model in permitted if tier in model.tiers or not override]
        candidates = _seeing_first(candidates, choice, tier, reason)
    rule = None if override else RoutingRule.objects.filter(organization=organization, activity=activity).first()
    for model in models:
        if rule and model.pk == rule.model_id and (model in permitted or not model.tiers):
            pinned = Candidate(model, f"A routing rule pins {activity.label.lower()} to this model")
            candidates = [pinned, *(other for other in candidates if other.model != model)]
    if not candidates:
        raise _nowhere_to_go(organization, models, limit)
    return Route(tier, reason, candidates, permitted, top_tier_model)


def _nowhere_to_go(organization: Organization, models: Sequence[ProviderModel], limit: Tier) -> Exception:
    if any(model.tiers for model in models):
        return Forbidden(
            f"No model serves the {limit} tier, the highest that you may use. An admin can give one that tier.",
            code="tier_limit",
            link=provider_link(models[0].provider, "Give a model that tier"),
        )
    if organization.providers.exists():
        return Conflict(
            "No model is in use: each provider is switched off, or has no model with a tier. "
            "An admin can change that under Providers, at /admin/agents/provider/.",
            code="no_provider",
            link=providers_link(),
        )
    return Conflict(
        "No model provider is set up. An admin can add one under Providers, at /admin/agents/provider/, "
        "or with `quad configure`.",
        code="no_provider",
        link=new_provider_link(),
    )
