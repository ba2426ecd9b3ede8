from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from gitops.mirrors.mirror import Mirror
from gitops.models import Outcome, Repository
from gitops.repositories.access import access_repository
from gitops.workflows.forms import WorkflowsForm
from gitops.workflows.services import start_build, start_deployment, startable_workflows
from quad.accounts import audit
from quad.core.errors import QuadError
from quad.models import Membership, Role
from quad.web.pages import action, form_page, page, paginate, redirect_back, submitted


def _builds_page(repository: Repository) -> str:
    return reverse("gitops:builds", args=[repository.organization.slug, repository.name])


def runs_context(request: HttpRequest, repository: Repository, number: int | None = None) -> dict[str, object]:
    """For templates/gitops/runs.html: the repository's runs, or the latest of one pull request."""
    rows = repository.workflow_runs.select_related("started_by")
    shown = rows.filter(pull_request__number=number)[:5] if number else paginate(request, rows, 20)
    is_running = any(run.outcome == Outcome.PENDING for run in shown)
    return {"repository": repository, "runs": shown, "runs_of": number, "is_running": is_running}


@page
def runs(request: HttpRequest, member: Membership, repository: str, number: int | None = None) -> HttpResponse:
    return render(request, "gitops/runs.html", runs_context(request, access_repository(member, repository), number))


@form_page(Role.VIEWER)
def builds(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found = access_repository(member, repository)
    if request.method == "POST":
        member.require(Role.MAINTAINER)
    try:
        workflows, branches = startable_workflows(found), Mirror(found).branches() if found.head_commit else {}
    except QuadError as error:
        messages.error(request, error.message)
        workflows, branches = [], {}
    form = WorkflowsForm(submitted(request), workflows=workflows, instance=access_repository(member, repository))
    if form.is_valid():
        form.instance.save(update_fields=WorkflowsForm.Meta.fields)
        audit.record(member, "repository.workflows_changed", found, ", ".join(form.changed_data))
        messages.success(request, "Saved.")
        return redirect(request.path)
    others = [file for file in workflows if file not in (found.build_workflow, found.deploy_workflow)]
    context = {
        "form": form,
        "workflow_help": found.forge_class.workflow_help,
        "has_workflows": bool(workflows),
        "runnable": [*filter(None, [found.build_workflow]), *(others if member.has_role(Role.MAINTAINER) else [])],
        "branches": sorted(branches, key=lambda name: (name != found.branch, name)),
    }
    return render(request, "gitops/builds.html", context | runs_context(request, found))


@action(Role.DEVELOPER)
def build(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found, given = access_repository(member, repository), request.POST
    start_build(repository=found, actor=member, branch=given.get("branch", ""), workflow=given.get("workflow", ""))
    return redirect_back(request, _builds_page(found))


@action(Role.MAINTAINER)
def deploy(request: HttpRequest, member: Membership, repository: str) -> HttpResponse:
    found = access_repository(member, repository)
    given = {name: request.POST.get(name, "") for name in ("branch", "environment", "commit")}
    start_deployment(repository=found, actor=member, **given)
    return redirect_back(request, _builds_page(found))
