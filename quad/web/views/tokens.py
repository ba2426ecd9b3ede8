"""Settings: a person's own API tokens."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from quad.accounts.forms import TokenForm
from quad.accounts.models import Membership, Role
from quad.accounts.tokens import create_token, revoke_token
from quad.web.pages import action, page


def _page(request: HttpRequest, member: Membership, **context: Any) -> HttpResponse:
    return render(request, "quad/settings/tokens.html", {"tokens": member.tokens.all(), "form": TokenForm()} | context)


@page
def tokens(request: HttpRequest, member: Membership) -> HttpResponse:
    return _page(request, member)


@action(Role.VIEWER)
def create(request: HttpRequest, member: Membership) -> HttpResponse:
    if not (form := TokenForm(request.POST)).is_valid():
        return _page(request, member, form=form)
    asked = form.cleaned_data
    token = create_token(actor=member, name=asked["name"], days=asked["days"], is_read_only=asked["access"] == "read")
    return _page(request, member, shown_once={"label": "Here is your new token.", "value": token})


@action(Role.VIEWER)
def revoke(request: HttpRequest, member: Membership, token_id: UUID) -> HttpResponse:
    revoke_token(token=get_object_or_404(member.tokens, pk=token_id), actor=member)
    return redirect("tokens", member.organization.slug)
