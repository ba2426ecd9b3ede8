"""Settings: a person's own account, and how the organization's members must sign in."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from quad.accounts import audit
from quad.accounts.forms import ChangePasswordForm, ProfileForm
from quad.accounts.models import ApiToken, IdentityProvider, Membership, Role
from quad.accounts.sign_in import identities, requirements, second_factor, sessions
from quad.web import new_secrets
from quad.web.forms import errors_shown_on
from quad.web.pages import form_page, next_url, submitted
from quad.web.shared_forms import SharedForm


class RequirementsForm(SharedForm, forms.Form):
    provider = forms.ModelChoiceField(
        IdentityProvider.objects.all(), label="Required identity provider", required=False, empty_label="None"
    )
    second_factor = forms.BooleanField(label="Require two-factor authentication", required=False)


def _account_page(request: HttpRequest, member: Membership, **context: Any) -> HttpResponse:
    user = member.user
    linked = identities.usable_identities(user)
    shown = {
        "profile_form": ProfileForm(instance=user),
        "password_form": ChangePasswordForm(user),
        "authenticator": second_factor.authenticator_of(user),
        "recovery_codes_left": len(second_factor.unused_recovery_codes(user)),
        "must_keep_second_factor": user.memberships.filter(organization__requires_second_factor=True).exists(),
        "providers": [
            (provider, linked.get(provider.issuer), identities.why_not_unlink(user, provider))
            for provider in IdentityProvider.objects.all()
        ],
    }
    return render(request, "quad/settings/account.html", shown | context)


@form_page(Role.VIEWER)
def account(request: HttpRequest, member: Membership) -> HttpResponse:
    if "save_profile" in request.POST:
        if not (profile := ProfileForm(request.POST, instance=member.user)).is_valid():
            return _account_page(request, member, profile_form=profile)
        profile.save()
        messages.success(request, "Your name is saved.")
    elif "change_password" in request.POST:
        if not (password := ChangePasswordForm(member.user, request.POST)).is_valid():
            return _account_page(request, member, password_form=password)
        update_session_auth_hash(request, password.save())
        audit.record(member, "password.changed", member.user.email)
        messages.success(request, "Your password is changed, and you are signed out everywhere else.")
    else:
        return _account_page(request, member)
    return redirect("account", member.organization.slug)


@form_page(Role.ADMIN)
def sign_in_settings(request: HttpRequest, member: Membership) -> HttpResponse:
    organization = member.organization
    initial = {"provider": organization.required_provider_id, "second_factor": organization.requires_second_factor}
    form = RequirementsForm(submitted(request), initial=initial)
    if form.is_valid():
        with errors_shown_on(form):
            provider, with_code = form.cleaned_data["provider"], form.cleaned_data["second_factor"]
            requirements.set_requirements(request, provider=provider, second_factor=with_code, actor=member)
            messages.success(request, "Saved. It applies at once, also to members who are signed in.")
            return redirect("sign_in_settings", organization.slug)
    people = organization.memberships
    context = {
        "form": form,
        "member_count": people.count(),
        "providers": [
            (
                provider,
                people.filter(user__identities__issuer=provider.issuer).count(),
                sessions.came_through(request, provider.pk),
            )
            for provider in IdentityProvider.objects.all()
        ],
        "second_factor_count": second_factor.authenticator_apps().filter(user__in=people.values("user")).count(),
        "passed_second_factor": sessions.passed_second_factor(request),
        "has_second_factor": second_factor.authenticator_of(member.user) is not None,
        "token_count": ApiToken.objects.live().filter(member__organization=organization).count(),
    }
    return render(request, "quad/settings/sign_in.html", context)


@require_POST
def hide_new_secrets(request: HttpRequest) -> HttpResponse:
    new_secrets.hide(request, request.POST.get("page", ""))
    return redirect(next_url(request))
