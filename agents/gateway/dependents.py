"""What else changes when a model or a provider is deleted, so that the admin can say so first."""

from collections.abc import Sequence

from django.utils.html import format_html
from django.utils.safestring import SafeString

from agents.gateway.billing.models import Budget
from agents.gateway.links import admin_link
from agents.gateway.models import Provider, ProviderModel, RoutingRule, Run
from quad.jobs.models import UNFINISHED


def _anchor(url: str, text: str) -> SafeString:
    return format_html('<a class="underline" href="{}">{}</a>', url, text)


def rules_using(models: Sequence[ProviderModel]) -> list[SafeString]:
    rules = RoutingRule.objects.filter(model__in=models).select_related("organization")
    links = (
        admin_link(rule, f"{rule.organization}'s routing rule for {rule.get_activity_display()}") for rule in rules
    )
    return [_anchor(link["url"], link["text"]) for link in links]


def budgets_using(models: Sequence[ProviderModel]) -> list[SafeString]:
    budgets = Budget.objects.filter(free_model__in=models).select_related("organization")
    links = (admin_link(one, f"{one.organization}'s budget, as its free model", "free_model") for one in budgets)
    return [_anchor(link["url"], link["text"]) for link in links]


def jobs_using(models: Sequence[ProviderModel]) -> list[SafeString]:
    runs = Run.objects.filter(model__in=models, job__state__in=UNFINISHED).select_related("job__organization")
    return [_anchor(run.job.get_absolute_url(), f"the unfinished job “{run.job}”") for run in runs]


def effects_of_deleting(providers: Sequence[Provider]) -> list[str]:
    """Besides the models and routing rules, which Django lists because they are deleted too."""
    models = list(ProviderModel.objects.filter(provider__in=providers))
    effects: list[str] = [f"The stored API key of {provider}" for provider in providers if provider.api_key]
    effects += [format_html("Its use in {}", use) for use in (*budgets_using(models), *jobs_using(models))]
    left = Provider.objects.filter(is_enabled=True).exclude(pk__in=[provider.pk for provider in providers])
    enabled = [provider for provider in providers if provider.is_enabled]
    for organization in dict.fromkeys(provider.organization for provider in enabled):
        others = left.filter(organization=organization)
        if organization is None and not others.exists():
            effects.append("Organizations with no provider of their own can no longer use a model")
        elif not others.exists() and left.filter(organization=None).exists():
            effects.append(f"{organization} then uses this QUAD's shared providers, which are paid from credits")
        elif not others.exists():
            effects.append(f"{organization} then has no provider, and can no longer use a model")
        elif any(one.is_local for one in enabled if one.organization == organization):
            effects += ["No model can then see local-only files"] * (not others.filter(is_local=True).exists())
    return effects
