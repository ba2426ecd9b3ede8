"""The pages that come before an organization: signing in, and the one-time links."""

from typing import Any

from django import forms
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView, redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from quad.accounts import links
from quad.accounts.forms import JoinForm, NewPasswordForm, SetupForm, SignInForm
from quad.accounts.models import AccessLink, User
from quad.core.errors import Forbidden
from quad.web.pages import signed_in_user, submitted


class SignIn(LoginView):
    template_name = "quad/accounts/sign_in.html"
    form_class = SignInForm

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(is_unclaimed=not User.objects.exists(), **context)


def home(request: HttpRequest) -> HttpResponse:
    member = signed_in_user(request).memberships.order_by("pk").first()
    return redirect(member.organization) if member else render(request, "quad/accounts/no_organization.html")


def _sign_in(request: HttpRequest, user: User) -> None:
    login(request, user, backend="django.contrib.auth.backends.ModelBackend")


def _link_page(request: HttpRequest, form: forms.Form, title: str, lead: str, button: str) -> HttpResponse:
    return render(request, "quad/accounts/link.html", {"form": form, "title": title, "lead": lead, "button": button})


@login_not_required
def setup(request: HttpRequest, token: str) -> HttpResponse:
    link, form = links.find_link(AccessLink.Kind.SETUP, token), SetupForm(submitted(request))
    if form.is_valid():
        member = links.complete_setup(link=link, **form.cleaned_data)
        _sign_in(request, member.user)
        return redirect("agents:guide", member.organization.slug)
    lead = "Create the first account. It runs this QUAD, and can invite the rest of the team."
    return _link_page(request, form, "Welcome to QUAD", lead, "Create account")


@login_not_required
def invitation(request: HttpRequest, token: str) -> HttpResponse:
    link = links.find_link(AccessLink.Kind.INVITATION, token)
    has_account = links.must_sign_in_to_accept(link)
    if has_account and not request.user.is_authenticated:
        return redirect_to_login(request.path)
    if has_account and signed_in_user(request).email != link.email:
        raise Forbidden(f"This invitation is for {link.email}. Sign out, then open it again.")
    form = (forms.Form if has_account else JoinForm)(submitted(request))
    if form.is_valid():
        member = links.accept_invitation(link=link, **form.cleaned_data)
        _sign_in(request, member.user)
        return redirect(member.organization)
    return _link_page(request, form, f"Join {link.organization}", f"{link.email} is invited as {link.role}.", "Join")


@login_not_required
def reset(request: HttpRequest, token: str) -> HttpResponse:
    link, form = links.find_link(AccessLink.Kind.RESET, token), NewPasswordForm(submitted(request))
    if form.is_valid():
        _sign_in(request, links.reset_password(link=link, **form.cleaned_data))
        return redirect("home")
    return _link_page(request, form, "Choose a new password", f"For {link.email}.", "Save and sign in")
