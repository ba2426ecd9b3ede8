"""Pages for repositories."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from gitops.repositories.access import access_repository
from gitops.repositories.archiving import archive_repository, contents_of, delete_repository, restore_repository
from gitops.repositories.forms import DeletionForm, NewRepositoryForm, PathRulesForm, RepositoryForm
from gitops.repositories.jobs import start_sync
from quad.accounts import audit
from quad.models import Membership, Role
from quad.web.forms import errors_shown_on
from quad.web.pages import action, form_page, page, redirect_back, submitted


@page
def repositories(request: HttpRequest, member: Membership) -> HttpResponse:
    rows = member.organization.repositories.select_related("project")
    context = {
        "repositories": [row for row in rows if not row.is_archived],
        "archived": [row for row in rows if row.is_archived],
    }
    return render(request, "gitops/repositories.html", context)


def _warn(request: HttpRequest, form: RepositoryForm) -> None:
    for warning in form.warnings:
        messages.warning(request, warning)


@form_page(Role.MAINTAINER)
def connect(request: HttpRequest, member: Membership) -> HttpResponse:
    form = NewRepositoryForm(submitted(request), actor=member)
    if form.is_valid():
        with errors_shown_on(form):
            repository = form.connect()
            messages.success(request, f"{repository} is connected.")
            _warn(request, form)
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
            _warn(request, connection)
            return redirect(request.path)
    return render(request, "gitops/settings.html", {"repository": found, "form": connection, "rules_form": rules})


@action(Role.MAINTAINER)
def archive(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    archive_repository(repository=access_repository(member, repository), actor=member)
    return redirect("gitops:settings", member.organization.slug, repository)


@action(Role.MAINTAINER)
def restore(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found = access_repository(member, repository)
    restore_repository(repository=found, actor=member)
    messages.success(request, f"{found} is restored.")
    return redirect(found)


@form_page(Role.MAINTAINER)
def delete(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found = access_repository(member, repository)
    form = DeletionForm(submitted(request), repository=found)
    if form.is_valid():
        delete_repository(repository=found, actor=member)
        messages.success(request, f"{repository} is deleted from QUAD.")
        return redirect("gitops:repositories", member.organization.slug)
    return render(request, "gitops/delete.html", {"repository": found, "form": form, "contents": contents_of(found)})


@action(Role.DEVELOPER)
def fetch(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found = access_repository(member, repository)
    found.require_active()
    start_sync(found, member)
    return redirect_back(request, found)
