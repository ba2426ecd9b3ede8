from django import forms

from agents.gateway.activities import Tier
from agents.gateway.kinds import Kind
from agents.gateway.models import Provider
from agents.gateway.providers import ModelSpec, save_provider
from gitops.repositories.branches import unused
from quad.accounts import audit
from quad.models import Membership, Organization
from quad.web.forms import secret_input


def _price(label: str) -> forms.DecimalField:
    return forms.DecimalField(label=label, required=False, min_value=0, max_digits=10, decimal_places=4)


class ProviderForm(forms.Form):
    """The few fields that get a first provider going. The admin has the rest."""

    kind = forms.ChoiceField(label="Provider", choices=Kind.choices)
    api_key = forms.CharField(label="API key", required=False, widget=secret_input(), help_text="Stored encrypted.")
    base_url = forms.CharField(label="Base URL", required=False, help_text="Such as http://127.0.0.1:8080/v1")
    model = forms.CharField(required=False, max_length=200, help_text="Its name on that server.")
    input_usd_per_mtok = _price("$ per million tokens in")
    output_usd_per_mtok = _price("$ per million tokens out")
    context_tokens = forms.IntegerField(label="Context, in tokens", required=False, min_value=1, max_value=10**8)

    def _name_in(self, organization: Organization) -> str:
        """A provider that works at another address is kept, with its key. One that never answered is corrected."""
        kind, address = self.cleaned_data["kind"], self.cleaned_data["base_url"].strip().rstrip("/")
        working = organization.providers.filter(has_answered=True).exclude(kind=kind, base_url=address)
        return unused(kind.replace("_", "-"), set(working.values_list("name", flat=True)))

    def save(self, actor: Membership) -> Provider:
        given = self.cleaned_data
        sizes = {name: given[name] for name in ("input_usd_per_mtok", "output_usd_per_mtok", "context_tokens")}
        provider = save_provider(
            actor.organization,
            name=self._name_in(actor.organization),
            kind=given["kind"],
            base_url=given["base_url"],
            api_key=given["api_key"] or None,
            models=[ModelSpec(name=given["model"], tiers=Tier.values, **sizes)] if given["model"] else [],
            by_operator=actor.user.is_superuser,
        )
        audit.record(actor, "provider.saved", provider.name)
        return provider
