"""Pages for repositories."""

import shutil

from django.conf import settings
from django.contrib import messages
from django.db.models import RestrictedError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from gitops.repositories.access import access_repository
from gitops.repositories.forms import NewRepositoryForm, PathRulesForm, RepositoryForm
from gitops.repositories.jobs import start_sync
from quad.accounts import audit
from quad.core.errors import Conflict
from quad.models import Membership, Role
from quad.web.forms import errors_shown_on
from quad.web.pages import action, form_page, page, redirect_back, submitted


@page
def repositories(request: HttpRequest, member: Membership) -> HttpResponse:
    rows = member.organization.repositories.select_related("project")
    return render(request, "gitops/repositories.html", {"repositories": rows})


@form_page(Role.MAINTAINER)
def connect(request: HttpRequest, member: Membership) -> HttpResponse:
    form = NewRepositoryForm(submitted(request), actor=member)
    if form.is_valid():
        with errors_shown_on(form):
            repository = form.connect()
            messages.success(request, f"{repository} is connected.")
            return (
                redirect("agents:guide", member.organization.slug) if "guide" in request.GET else redirect(repository)
            )
    return render(request, "gitops/connect.html", {"form": form})


@form_page(Role.MAINTAINER)
def repository_settings(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found, is_rules = access_repository(member, repository), "save_rules" in request.POST
    # Each form gets its own copy, because validating one writes to its instance.
    connection = RepositoryForm(
        None if is_rules else submitted(request), actor=member, instance=access_repository(member, repository)
    )
    rules = PathRulesForm(request.POST if is_rules else None, instance=access_repository(member, repository))
    if rules.is_valid():
        rules.instance.save(update_fields=PathRulesForm.Meta.fields)
        audit.record(member, "repository.path_rules_changed", found)
        messages.success(request, "Saved.")
        return redirect(request.path)
    if connection.is_valid():
        with errors_shown_on(connection):
            connection.connect()
            messages.success(request, "Saved. The connection works.")
            return redirect(request.path)
    return render(request, "gitops/settings.html", {"repository": found, "form": connection, "rules_form": rules})


@action(Role.MAINTAINER)
def disconnect(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found = access_repository(member, repository)
    try:
        found.delete()
    except RestrictedError:
        raise Conflict(f"{repository} has tickets, so it stays. You can point it at another URL instead.") from None
    for cache in settings.CACHE_FOLDER.glob(f"*/{found.cache_key}*"):
        shutil.rmtree(cache, ignore_errors=True)
    audit.record(member, "repository.disconnected", repository)
    return redirect("gitops:repositories", member.organization.slug)


@action(Role.DEVELOPER)
def fetch(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found = access_repository(member, repository)
    start_sync(found, member)
    return redirect_back(request, found)
