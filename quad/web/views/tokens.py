"""Settings: a person's own API tokens."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from quad.accounts.forms import TokenForm
from quad.accounts.models import Membership, Role
from quad.accounts.tokens import create_token, revoke_token, still_works
from quad.web import new_secrets
from quad.web.pages import action, page


def _path(member: Membership) -> str:
    return reverse("tokens", args=[member.organization.slug])


def _page(request: HttpRequest, member: Membership, form: TokenForm) -> HttpResponse:
    context = {
        "tokens": member.tokens.all(),
        "form": form,
        "page_path": _path(member),
        "new_secrets": list(new_secrets.shown_on(request, _path(member), still_works)),
    }
    return render(request, "quad/settings/tokens.html", context)


@page
def tokens(request: HttpRequest, member: Membership) -> HttpResponse:
    return _page(request, member, TokenForm(initial={"access": request.GET.get("access")}))


@action(Role.VIEWER)
def create(request: HttpRequest, member: Membership) -> HttpResponse:
    if not (form := TokenForm(request.POST)).is_valid():
        return _page(request, member, form)
    asked = form.cleaned_data
    token = create_token(
        actor=member,
        name=asked["name"],
        days=asked["days"],
        is_read_only=asked["access"] == "read",
        is_mcp_only=asked["access"] == "mcp",
    )
    new_secrets.show(request, _path(member), f"Here is the token “{asked['name']}”.", token)
    return redirect(_path(member))


@action(Role.VIEWER)
def revoke(request: HttpRequest, member: Membership, token_id: UUID) -> HttpResponse:
    revoke_token(token=get_object_or_404(member.tokens, pk=token_id), actor=member)
    return redirect(_path(member))
