from datetime import timedelta
from typing import Any

from django.contrib import admin, messages
from django.db.models import ForeignKey, Q, QuerySet
from django.forms import ModelForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from unfold.admin import StackedInline
from unfold.decorators import action, display

from agents.gateway.activities import Activity
from agents.gateway.billing.models import Budget
from agents.gateway.catalog import retirement_notice
from agents.gateway.dependents import effects_of_deleting
from agents.gateway.forms import ModelPolicyForm, ProviderForm, ProviderModelForm, ProviderModelFormSet, RoutingRuleForm
from agents.gateway.kinds import TRAITS
from agents.gateway.models import ModelPolicy, Provider, ProviderModel, RoutingRule
from agents.gateway.providers import presets, save_models, start_connection_test
from agents.gateway.routing import models_of
from quad.admin.scope import OrganizationAdmin, ScopedToOrganization, administered
from quad.models import Job, Membership, Role
from quad.web.pages import signed_in_user

TEST_SHOWN_FOR = timedelta(minutes=2)


def _retirement_notices(provider: Provider) -> list[str]:
    in_use = [model for model in provider.offered_models.all() if model.tiers]
    return [notice for model in in_use if (notice := retirement_notice(provider.kind, model.name))]


def _health(provider: Provider, test: Job | None) -> dict[str, str] | None:
    """The result of a test that was just made, or else the provider's last failure."""

    def notice(level: str, message: str) -> dict[str, str]:
        return {"template": f"unfold/helpers/messages/{level}.html", "message": message}

    if test and test.finished_at and timezone.now() - test.finished_at < TEST_SHOWN_FOR:
        when = f"{timezone.localtime(test.finished_at):%H:%M:%S}"
        if test.error:
            return notice("error", f"The test at {when} failed: {test.error['message']}")
        if test.result and not provider.last_problem:
            seconds = test.result["duration_ms"] / 1000
            return notice("success", f"The test at {when} passed: {test.result['model']} answered in {seconds:.1f} s.")
    if provider.last_problem:
        return notice("error", f"The last call failed: {provider} {provider.last_problem}.")
    if not provider.has_answered:
        return notice("warning", "It has not answered with these settings yet. Press Save and test.")
    return None


class ModelInline(ScopedToOrganization, StackedInline):
    organization_path = "provider__organization"
    model = ProviderModel
    form = ProviderModelForm
    formset = ProviderModelFormSet
    extra = 0
    fieldsets = [
        (None, {"fields": ["name", "tiers", "input_usd_per_mtok", "output_usd_per_mtok", "context_tokens"]}),
        (
            "Caching, long prompts and abilities",
            {
                "classes": ["collapse"],
                "fields": [
                    "cache_read_usd_per_mtok",
                    "cache_write_usd_per_mtok",
                    "long_prompt_tokens",
                    "long_input_usd_per_mtok",
                    "long_output_usd_per_mtok",
                    "max_output_tokens",
                    "takes_temperature",
                    "can_reason",
                    "tool_calls",
                    "images",
                ],
            },
        ),
    ]


@admin.register(Provider)
class ProviderAdmin(OrganizationAdmin):
    purpose = "The services that QUAD calls. Open one for its key, its models and their prices."
    form = ProviderForm
    inlines = [ModelInline]
    list_display = ["name", "status", "kind", "owner", "priority", "model_names"]
    fieldsets = [
        (None, {"fields": ["organization", "name", "kind", "base_url", "new_key"]}),
        ("Use", {"fields": ["priority", "timeout_s", "max_concurrent_calls", "is_enabled", "is_local"]}),
    ]
    actions_submit_line = ["test"]
    change_form_outer_before_template = "admin/agents/provider_notices.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Provider]:
        return super().get_queryset(request).select_related("organization").prefetch_related("offered_models")

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return (["organization", "kind"] if obj else []) + (
            [] if signed_in_user(request).is_superuser else ["is_local"]
        )

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        (_, access), *others = self.fieldsets
        can_do_without_key = obj and not TRAITS[obj.kind].hosted_url and Provider.objects.get(pk=obj.pk).api_key
        return [(None, {"fields": [*access["fields"], *["remove_key"] * bool(can_do_without_key)]}), *others]

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        deleted, *rest = super().get_deleted_objects(objs, request)
        return [*deleted, *effects_of_deleting(list(objs))], *rest

    def save_model(self, request: HttpRequest, obj: Any, form: ModelForm[Any], change: bool) -> None:
        was_local = change and Provider.objects.filter(pk=obj.pk, is_local=True).exists()
        super().save_model(request, obj, form, change)
        if was_local and not obj.is_local and "is_local" not in form.changed_data:
            text = f"At its new address, {obj} no longer counts as local. Only the operator can mark it so again."
            self.message_user(request, text, messages.WARNING)
        if "is_enabled" in form.changed_data and change and not obj.is_enabled:
            uses = RoutingRule.objects.filter(model__provider=obj)
            if names := ", ".join(rule.get_activity_display() for rule in uses):
                text = f"While {obj} is switched off, the routing rules for these have no effect: {names}."
                self.message_user(request, text, messages.WARNING)

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **options: Any) -> Any:
        form = super().get_form(request, obj, change, **options)  # A new class for each request.
        form.by_operator = signed_in_user(request).is_superuser
        return form

    def save_related(self, request: HttpRequest, form: ModelForm[Provider], formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        if not ProviderModel.objects.filter(provider=form.instance).exists():
            save_models(form.instance, presets(form.instance.kind))
            if change:
                self.message_user(request, f"{form.instance} had no model left, so it got its usual ones again.")

    @action(description="Save and test")
    def test(self, request: HttpRequest, provider: Provider) -> None:
        user = signed_in_user(request)
        own = administered(request).filter(memberships__user=user).first()
        if organization := provider.organization or own or administered(request).first():
            start_connection_test(provider, Membership(organization=organization, user=user, role=Role.ADMIN))

    def response_add(self, request: HttpRequest, obj: Provider, post_url_continue: str | None = None) -> HttpResponse:
        self.message_user(request, f"{obj} was added. Check its models below, then press Save and test.")
        return redirect("admin:agents_provider_change", obj.pk)

    def response_change(self, request: HttpRequest, obj: Provider) -> HttpResponse:
        if any(button.action_name in request.POST for button in self.get_actions_submit_line(request, obj.pk)):
            return redirect("admin:agents_provider_change", obj.pk)
        response: HttpResponse = super().response_change(request, obj)
        return response

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], **options: Any) -> Any:
        if provider := options.get("obj"):
            context["last_test"] = last_test = Job.objects.filter(subject=provider.job_subject).first()
            context["health"] = _health(provider, last_test)
            context["retirement_notices"] = _retirement_notices(provider)
        return super().render_change_form(request, context, **options)

    @display(label={"Ready": "success", "Failing": "danger", "Check its models": "warning", "Not tested": "warning"})
    def status(self, provider: Provider) -> str:
        if not provider.is_enabled:
            return "Disabled"
        if provider.last_problem:
            return "Failing"
        if _retirement_notices(provider) or not any(model.tiers for model in provider.offered_models.all()):
            return "Check its models"
        return "Ready" if provider.has_answered else "Not tested"

    @display(description="organization")
    def owner(self, provider: Provider) -> str:
        return str(provider.organization or "All, paid from credits")

    @display(description="models")
    def model_names(self, provider: Provider) -> str:
        return ", ".join(model.name for model in provider.offered_models.all())


class ChoosesModels(OrganizationAdmin):
    """Offers the models of the user's organizations, and the instance's if one of those has no provider."""

    def formfield_for_foreignkey(self, db_field: ForeignKey, request: HttpRequest, **options: Any) -> Any:
        if db_field.related_model is ProviderModel:
            usable = Q(provider__organization__in=administered(request))
            # What is chosen already stays on offer, or saving the page would clear it.
            usable |= Q(pk__in=Budget.objects.filter(organization__in=administered(request)).values("free_model"))
            if administered(request).exclude(providers__is_enabled=True).exists():
                usable |= Q(provider__organization=None)
            options["queryset"] = ProviderModel.objects.filter(usable).select_related("provider")
        return super().formfield_for_foreignkey(db_field, request, **options)


@admin.register(RoutingRule)
class RoutingRuleAdmin(ChoosesModels):
    purpose = "A rule sends one activity, such as chat, to a model of your choice, unless a person chose a tier."
    form = RoutingRuleForm
    fields = ["organization", "activity", "model"]
    list_display = ["activity", "model", "status", "organization"]
    list_select_related = ["organization", "model__provider"]

    @display(label={"In use": "success", "Its provider is not in use": "warning"})
    def status(self, rule: RoutingRule) -> str:
        return "In use" if rule.model in models_of(rule.organization) else "Its provider is not in use"


@admin.register(ModelPolicy)
class ModelPolicyAdmin(OrganizationAdmin):
    purpose = "A policy switches activities off and caps the tier of model, for everyone or for one role."
    form = ModelPolicyForm
    fields = ["organization", "role", "highest_tier", "features"]
    list_display = ["__str__", "highest_tier", "switched_off_names"]
    list_select_related = ["organization"]

    @display(description="switched off")
    def switched_off_names(self, policy: ModelPolicy) -> str:
        return ", ".join(Activity(name).label for name in policy.switched_off) or "Nothing"
