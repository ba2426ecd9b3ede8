"""Asking for a build or a deployment."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from gitops.forges import Unsupported
from gitops.mirrors.mirror import Mirror
from gitops.models import PullRequest, Repository, WorkflowRun
from gitops.repositories.branches import is_commit_id
from gitops.workflows.polling import unfinished_runs
from gitops.workflows.tasks import build, deploy, needs_a_maintainer
from quad.core.errors import Conflict, Forbidden, InvalidInput
from quad.jobs.models import UNFINISHED
from quad.jobs.services import start_job
from quad.models import Membership, Organization, Role

SAME_REQUEST_WITHIN = timedelta(seconds=30)


def startable_workflows(repository: Repository) -> list[str]:
    """Read from the mirror, so that a page never waits for the forge."""
    if not (repository.is_hosted and repository.head_commit):
        return []
    mirror = Mirror(repository)
    tree = mirror.tree(mirror.branch_head(repository.remote_default_branch) or repository.head_commit)
    workflows: list[str] = repository.forge_class.startable_workflows(tree)
    return workflows


def _require_forge(repository: Repository) -> None:
    repository.require_active()
    if not repository.is_hosted:
        raise Unsupported(
            f"{repository.name} is plain git, which runs no workflows. Choose its Git host in its settings.",
            link=repository.settings_link,
        )


def _head_of(repository: Repository, branch: str) -> str:
    if head := Mirror(repository).branch_head(branch):
        return head
    raise InvalidInput(f"{repository.name} has no branch {branch}. If it is new, press Fetch first.")


@transaction.atomic
def _start(repository: Repository, by: Membership | Organization, **fields: Any) -> WorkflowRun:
    """A second click, or a repeated call, joins the first."""
    Repository.objects.select_for_update(no_key=True).get(pk=repository.pk)
    is_recent = Q(created_at__gt=timezone.now() - SAME_REQUEST_WITHIN) | Q(forge_id=None)
    if same := unfinished_runs(repository).filter(is_recent, job__state__in=UNFINISHED, **fields).first():
        return same
    run = repository.workflow_runs.create(
        started_by=by.user if isinstance(by, Membership) else None,
        pull_request=repository.pull_requests.filter(
            state=PullRequest.State.OPEN, head_branch=fields["branch"]
        ).first(),
        **fields,
    )
    kind = deploy if needs_a_maintainer(run) else build
    run.job = start_job(
        kind, by=by, title=str(run), subject=f"run:{run.pk}", repository_id=repository.pk, run_id=run.pk
    )
    run.save(update_fields=["job"])
    return run


def start_build(*, repository: Repository, branch: str, actor: Membership, workflow: str = "") -> WorkflowRun:
    actor.require(Role.DEVELOPER)
    _require_forge(repository)
    workflow = workflow or repository.build_workflow
    if not workflow:
        raise Conflict(f"{repository.name} has no build workflow. A maintainer can choose one under Builds.")
    if workflow == repository.deploy_workflow:
        raise InvalidInput(f"{workflow} is the deployment workflow. Use Deploy, which names an environment.")
    if workflow != repository.build_workflow:
        if not actor.has_role(Role.MAINTAINER):  # Any workflow may deploy something.
            raise Forbidden("Only a maintainer can run a workflow other than the repository's build.")
        if workflow not in (known := startable_workflows(repository)):
            raise InvalidInput(f"{workflow} cannot be started by request. These can: {', '.join(known) or 'none'}.")
    return _start(
        repository, actor, workflow=workflow, branch=branch, commit=_head_of(repository, branch), environment=""
    )


def start_deployment(
    *, repository: Repository, branch: str, environment: str, actor: Membership, commit: str = ""
) -> WorkflowRun:
    """With a commit, deploy only while the branch is still at it."""
    actor.require(Role.MAINTAINER)
    _require_forge(repository)
    if not repository.deploy_workflow:
        raise Conflict(f"{repository.name} has no deployment workflow. Choose one under Builds.")
    names = {name.casefold(): name for name in repository.environment_names}
    if environment.casefold() not in names:
        raise InvalidInput(
            f"{repository.name} has no environment {environment!r}. It has: {', '.join(names.values())}."
        )
    commit = commit or _head_of(repository, branch)
    if not is_commit_id(commit) or len(branch) > 250:
        raise InvalidInput("Give a branch's name, and the whole id of the commit at its head.")
    fields = {"branch": branch, "commit": commit, "environment": names[environment.casefold()]}
    return _start(repository, actor, workflow=repository.deploy_workflow, **fields)


def build_on_opening(*, pull_request: PullRequest, **_: Any) -> None:
    """A fork's branch is not in the repository, so no workflow can be started on it."""
    repository = pull_request.repository
    if (
        repository.is_hosted
        and repository.builds_on_opening
        and repository.build_workflow
        and not pull_request.is_from_fork
    ):
        fields = {"branch": pull_request.head_branch, "commit": pull_request.head_commit, "environment": ""}
        _start(repository, repository.organization, workflow=repository.build_workflow, **fields)
