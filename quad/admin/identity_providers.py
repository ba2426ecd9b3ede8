from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils.html import format_html
from unfold.admin import ModelAdmin
from unfold.widgets import UnfoldAdminPasswordWidget

from quad.accounts import audit
from quad.accounts.sign_in import oidc
from quad.admin.shared import KeepsOthersEdits
from quad.core.errors import QuadError
from quad.core.text import counted
from quad.encryption import Secret
from quad.models import Identity, IdentityProvider, Membership
from quad.web.pages import signed_in_user


class IdentityProviderForm(forms.ModelForm[IdentityProvider]):
    request: HttpRequest

    new_secret = forms.CharField(
        label="Client secret",
        required=False,
        widget=UnfoldAdminPasswordWidget({"autocomplete": "new-password"}),
        help_text="Stored encrypted, and never shown again. Leave it empty to keep the one that is stored.",
    )
    unlinks_everyone = forms.BooleanField(
        label="Change the issuer although accounts are linked",
        required=False,
        help_text="An account belongs to its issuer, so everyone must then sign in with a password and link again.",
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["client_id"].help_text = format_html(
            "The provider gives you this when you register QUAD there, with the redirect URI <code>{}</code>",
            oidc.callback_url(self.instance.slug, self.request),
        )
        if not self.instance.pk:
            self.fields["slug"].help_text = "It is part of the redirect URI below, and cannot be changed later."
            self.fields["new_secret"].help_text = "Stored encrypted, and never shown again. A public client has none."

    def clean_issuer(self) -> str:
        issuer: str = self.cleaned_data["issuer"].removesuffix(oidc.WELL_KNOWN)
        return self.instance.issuer if issuer.rstrip("/") == self.instance.issuer.rstrip("/") else issuer

    def _check_move(self, given: dict[str, Any]) -> None:
        if self.instance.client_secret and not given["new_secret"]:
            self.add_error("new_secret", "A secret goes only to the address that it was given for. Enter it again.")
        linked = Identity.objects.filter(issuer=self.instance.issuer).count()
        if linked and not given["unlinks_everyone"]:
            self.add_error("unlinks_everyone", f"This unlinks {counted(linked, 'account')}. Tick it to go ahead.")

    def clean(self) -> dict[str, Any]:
        given, stored = self.cleaned_data, self.instance
        if self.errors:
            return given
        if stored.pk and given["issuer"] != stored.issuer:
            self._check_move(given)
        if self.errors or not {"issuer", "client_id", "new_secret"} & set(self.changed_data):
            return given
        secret = Secret.of(given["new_secret"]) or stored.client_secret
        fields = {name: given.get(name) or getattr(stored, name) for name in ("name", "slug", "issuer", "client_id")}
        try:
            given["issuer"] = oidc.check_provider(IdentityProvider(client_secret=secret, **fields), self.request)
            stored.client_secret = secret
        except QuadError as error:
            if error.code == "wrong_client":
                self.add_error("new_secret", f"{fields['name']} refuses this client ID and secret. Check them both.")
            else:
                self.add_error("issuer", error.message)
        return given


@admin.register(IdentityProvider)
class IdentityProviderAdmin(KeepsOthersEdits, ModelAdmin):
    """For the operator alone."""

    purpose = (
        "OpenID Connect services that people can sign in with. Saving one checks its address and its secret. "
        "An organization's admin can then require it, under Settings, Sign-in."
    )
    list_before_template = "admin/purpose.html"
    form = IdentityProviderForm
    list_display = ["name", "issuer", "linked_accounts"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        client = ["issuer", "client_id", "new_secret"]
        return ["name", *client, "unlinks_everyone"] if obj else ["name", "slug", *client]

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **options: Any) -> Any:
        form = super().get_form(request, obj, change, **options)  # A new class for each request.
        form.request = request
        return form

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Names the accounts too, which no foreign key ties to the provider."""
        deleted, *others = super().get_deleted_objects(objs, request)
        linked = Identity.objects.filter(issuer__in=[provider.issuer for provider in objs])
        emails = linked.order_by("user__email").values_list("user__email", flat=True)
        return [*deleted, *(f"Single sign-on for {email}" for email in emails)], *others

    def save_model(self, request: HttpRequest, obj: Any, form: forms.ModelForm, change: bool) -> None:
        super().save_model(request, obj, form, change)
        for organization in obj.requiring_organizations.all():
            actor = Membership(organization=organization, user=signed_in_user(request))
            audit.record(actor, "identityprovider.changed", obj, obj.issuer)

    def linked_accounts(self, provider: IdentityProvider) -> int:
        return Identity.objects.filter(issuer=provider.issuer).count()
