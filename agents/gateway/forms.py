"""The admin's forms for providers, their models, routing rules and feature policies."""

from decimal import Decimal
from typing import Any

from django import forms
from django.core.exceptions import NON_FIELD_ERRORS
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget, UnfoldAdminPasswordWidget, UnfoldBooleanWidget

from agents.gateway.activities import SWITCHABLE_ACTIVITIES, Tier
from agents.gateway.dependents import budgets_using, jobs_using, rules_using
from agents.gateway.kinds import TRAITS
from agents.gateway.models import ModelPolicy, Provider, ProviderModel
from agents.gateway.providers import fill_in, set_access
from agents.gateway.routing import models_of
from quad.core.errors import QuadError

PRICE_LIST_FIELDS = [
    "input_usd_per_mtok",
    "output_usd_per_mtok",
    "cache_read_usd_per_mtok",
    "cache_write_usd_per_mtok",
    "long_prompt_tokens",
    "long_input_usd_per_mtok",
    "long_output_usd_per_mtok",
    "context_tokens",
    "max_output_tokens",
]


def without_trailing_zeros(form: forms.BaseForm) -> None:
    sums = {name: value for name, value in form.initial.items() if isinstance(value, Decimal)}
    form.initial = {**form.initial, **{name: Decimal(f"{value.normalize():f}") for name, value in sums.items()}}


class ProviderForm(forms.ModelForm[Provider]):
    by_operator = False

    new_key = forms.CharField(
        label="API key",
        required=False,
        widget=UnfoldAdminPasswordWidget({"autocomplete": "new-password"}),
        help_text="Stored encrypted, and never shown again.",
    )
    remove_key = forms.BooleanField(
        label="Remove the stored key",
        required=False,
        widget=UnfoldBooleanWidget,
        help_text="For a server that needs none.",
    )

    class Meta:
        help_texts = {"max_concurrent_calls": "Further calls wait for their turn. Keep it within your account's limit."}

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if self.instance.api_key:
            self.fields["new_key"].widget.attrs["placeholder"] = "A key is stored"
            self.fields["new_key"].help_text = "Leave it empty to keep the stored key. A new base URL needs it again."

    def clean(self) -> dict[str, Any]:
        data, provider = self.cleaned_data, self.instance
        if self.errors:
            return data
        provider.organization = data.get("organization", provider.organization)
        provider.priority = data["priority"]
        keeps_key = bool(provider.api_key) and not data["remove_key"]
        try:
            kind, key = data.get("kind", provider.kind), data["new_key"] or ("" if data["remove_key"] else None)
            set_access(provider, kind=kind, base_url=data["base_url"], api_key=key, by_operator=self.by_operator)
        except QuadError as error:
            field = error.details.get("field", NON_FIELD_ERRORS)
            raise forms.ValidationError({"new_key" if field == "api_key" else field: error.message}) from None
        if keeps_key and not provider.api_key:
            raise forms.ValidationError(
                {
                    "new_key": "A stored key is not sent to a new address, so enter it again. "
                    "If the new server needs no key, tick “Remove the stored key”."
                }
            )
        namesakes = Provider.objects.filter(organization=provider.organization, name=data["name"])
        if namesakes.exclude(pk=provider.pk).exists():
            raise forms.ValidationError({"name": "There is already a provider with this name."})
        return data | {"base_url": provider.base_url, "priority": provider.priority}


def _in_use(refusal: str, uses: list[SafeString]) -> forms.ValidationError:
    listed = format_html_join(", ", "{}", ([use] for use in uses))
    return forms.ValidationError(format_html("{}, because it is used by {}. Change that first.", refusal, listed))


class ProviderModelForm(forms.ModelForm[ProviderModel]):
    tiers = forms.MultipleChoiceField(
        choices=Tier.choices,
        required=False,
        widget=UnfoldAdminCheckboxSelectMultipleWidget,
        help_text="How hard a task it takes. With none, it is used only where a routing rule or a budget names it.",
    )

    class Meta:
        labels = {
            "context_tokens": "Context window",
            "max_output_tokens": "Longest reply",
            "long_prompt_tokens": "Long prompts start at",
            "takes_temperature": "Accepts a temperature",
            "can_reason": "Thinks before it answers",
        }
        help_texts = {
            "context_tokens": "In tokens, for the prompt and the reply together.",
            "max_output_tokens": "In tokens.",
            "can_reason": "QUAD then leaves room in each reply for the thinking.",
        }

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        for name in PRICE_LIST_FIELDS:
            self.fields[name].required = False
        without_trailing_zeros(self)

    def clean(self) -> dict[str, Any]:
        """Fill what was left empty from the price list. A renamed model does not keep the old one's figures."""
        data: dict[str, Any] = super().clean() or {}
        kind = data["provider"].kind if "provider" in data else ""
        if self.errors or kind not in TRAITS:
            return data
        is_another_model = "name" in self.changed_data and bool(TRAITS[kind].hosted_url)
        entered = [name for name in PRICE_LIST_FIELDS if name in self.changed_data or not is_another_model]
        draft = ProviderModel(pk=None if is_another_model else self.instance.pk, name=data["name"])
        for name in [*entered, "takes_temperature", "can_reason"]:
            setattr(draft, name, data[name])
        fill_in(draft, kind)
        if "name" in self.changed_data:  # What a test found out was about the other model.
            data |= {name: None for name in ("tool_calls", "images") if name not in self.changed_data}
        if self.instance.pk and not draft.is_free and (budgets := budgets_using([self.instance])):
            raise _in_use(f"{self.instance.name} must stay free", budgets)
        return data | {name: getattr(draft, name) for name in [*PRICE_LIST_FIELDS, "takes_temperature", "can_reason"]}


class ProviderModelFormSet(forms.BaseInlineFormSet[ProviderModel, Provider, ProviderModelForm]):
    def clean(self) -> None:
        super().clean()
        if not all(form.instance.pk for form in self.initial_forms):
            raise forms.ValidationError("While you were editing, someone else deleted a model. Open the page again.")
        for model in [form.instance for form in self.initial_forms if form["DELETE"].value()]:
            if uses := [*rules_using([model]), *budgets_using([model]), *jobs_using([model])]:
                raise _in_use(f"{model.name} was not deleted", uses)
        kept = [form for form in self.forms if form["name"].value() and not form["DELETE"].value()]
        if not kept and self.instance.kind in TRAITS and not TRAITS[self.instance.kind].presets:
            raise forms.ValidationError("Add at least one model that this server offers.")


def require_usable(form: forms.ModelForm[Any], field: str) -> ProviderModel | None:
    """Return the model chosen in that field, if the form's organization can use it."""
    model: ProviderModel | None = form.cleaned_data.get(field)
    organization = form.cleaned_data.get("organization") or getattr(form.instance, "organization", None)
    is_chosen_now = bool({field, "organization"} & set(form.changed_data))
    if model and organization and is_chosen_now and model not in models_of(organization):
        raise forms.ValidationError(
            {field: f"{organization} does not use that provider. Choose one of its own models."}
        )
    return model


class RoutingRuleForm(forms.ModelForm[Any]):
    class Meta:
        help_texts = {"activity": "What the model is asked to do."}

    def clean(self) -> dict[str, Any] | None:
        require_usable(self, "model")
        return super().clean()


class ModelPolicyForm(forms.ModelForm[ModelPolicy]):
    features = forms.MultipleChoiceField(
        label="Switched on",
        choices=SWITCHABLE_ACTIVITIES,
        required=False,
        widget=UnfoldAdminCheckboxSelectMultipleWidget,
        help_text="A person needs a feature to be on both for everyone and for their role. With no policy, all are on.",
    )

    class Meta:
        help_texts = {"highest_tier": "Harder tasks get a model of this tier too. Lower tiers usually cost less."}

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.initial["features"] = [name for name, _ in SWITCHABLE_ACTIVITIES if name not in self.instance.switched_off]

    def clean_features(self) -> list[str]:
        features: list[str] = self.cleaned_data["features"]
        self.instance.switched_off = [name for name, _ in SWITCHABLE_ACTIVITIES if name not in features]
        return features

    def clean(self) -> dict[str, Any]:
        """Django leaves an empty role out of its own check of uniqueness."""
        data = self.cleaned_data
        others = ModelPolicy.objects.filter(organization=data.get("organization"), role=data.get("role"))
        if others.exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError({"role": "There is already a policy for them. Change that one."})
        return data
