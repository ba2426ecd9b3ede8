"""The pages that come before an organization: signing in, the one-time links, and what an organization requires."""

import functools
from typing import Any

from django import forms
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView, redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from quad.accounts import links
from quad.accounts.forms import JoinForm, NewPasswordForm, SetupForm, SignInForm
from quad.accounts.models import AccessLink, IdentityProvider, Organization, User
from quad.accounts.sign_in import requirements, second_factor, sessions
from quad.core.errors import Forbidden
from quad.web.pages import View, next_url, signed_in_user, submitted


class SignIn(LoginView):
    template_name = "quad/accounts/sign_in.html"
    form_class = SignInForm

    def get_initial(self) -> dict[str, Any]:
        return {"username": getattr(self.request.user, "email", "")}

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        providers = IdentityProvider.objects.all()
        if self.request.user.is_authenticated:
            providers = providers.filter(issuer__in=signed_in_user(self.request).identities.values("issuer"))
        return super().get_context_data(is_unclaimed=not User.objects.exists(), providers=providers, **context)

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        return redirect(sessions.sign_in(self.request, form.get_user(), next_url(self.request)))


def sign_in_again(request: HttpRequest) -> HttpResponse:
    return redirect_to_login(request.get_full_path() if request.method == "GET" else next_url(request))


def needs_recent_sign_in(view: View) -> View:
    @functools.wraps(view)
    def checked(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        return view(request, **kwargs) if sessions.is_recent(request) else sign_in_again(request)

    return checked


def home(request: HttpRequest) -> HttpResponse:
    own = [member.organization for member in signed_in_user(request).memberships.order_by("pk")]
    if not own:
        return render(request, "quad/accounts/no_organization.html")
    return redirect(next((organization for organization in own if requirements.is_met(request, organization)), own[0]))


def meet_requirements(request: HttpRequest, org: str) -> HttpResponse:
    """Offers the next step that this session lacks. After each, the browser comes back here."""
    user = signed_in_user(request)
    own = Organization.objects.filter(memberships__user=user)
    organization = get_object_or_404(Organization.objects.all() if user.is_superuser else own, slug=org)
    if requirements.is_met(request, organization):
        return redirect(next_url(request, organization.get_absolute_url()))
    provider = organization.required_provider if requirements.lacks_provider(request, organization) else None
    context = {
        "organization": organization,
        "provider": provider,
        "is_linked": provider and user.identities.filter(issuer=provider.issuer).exists(),
        "has_second_factor": second_factor.authenticator_of(user) is not None,
        "others": own.exclude(pk=organization.pk),
    }
    return render(request, "quad/accounts/requirements.html", context)


def _link_page(request: HttpRequest, form: forms.Form, title: str, lead: str, button: str) -> HttpResponse:
    return render(request, "quad/accounts/link.html", {"form": form, "title": title, "lead": lead, "button": button})


@login_not_required
def setup(request: HttpRequest, token: str) -> HttpResponse:
    link, form = links.find_link(AccessLink.Kind.SETUP, token), SetupForm(submitted(request))
    if form.is_valid():
        member = links.complete_setup(link=link, **form.cleaned_data)
        return redirect(
            sessions.sign_in(request, member.user, reverse("agents:guide", args=[member.organization.slug]))
        )
    lead = "Create the first account. It runs this QUAD, and can invite the rest of the team."
    return _link_page(request, form, "Welcome to QUAD", lead, "Create account")


@login_not_required
def invitation(request: HttpRequest, token: str) -> HttpResponse:
    link = links.find_link(AccessLink.Kind.INVITATION, token)
    context: dict[str, Any] = {"link": link, "token": token}
    if links.must_sign_in_to_accept(link):
        if not request.user.is_authenticated:
            return redirect_to_login(request.path)
        if signed_in_user(request).email != link.email:
            raise Forbidden(f"This invitation is for {link.email}. Sign out, then open it again.")
        if request.method == "POST":
            return redirect(links.accept_invitation(link=link).organization)
    elif required := link.organization and link.organization.required_provider:
        context |= {"providers": [required], "is_provider_required": True}
    else:
        if (form := JoinForm(submitted(request))).is_valid():
            member = links.accept_invitation(link=link, **form.cleaned_data)
            return redirect(sessions.sign_in(request, member.user, member.organization.get_absolute_url()))
        context |= {"providers": IdentityProvider.objects.all(), "form": form}
    return render(request, "quad/accounts/invitation.html", context)


@login_not_required
def reset(request: HttpRequest, token: str) -> HttpResponse:
    link, form = links.find_link(AccessLink.Kind.RESET, token), NewPasswordForm(submitted(request))
    if form.is_valid():
        user = links.reset_password(link=link, **form.cleaned_data)
        return redirect(sessions.sign_in(request, user, reverse("home")))
    return _link_page(request, form, "Choose a new password", f"For {link.email}.", "Save and sign in")
