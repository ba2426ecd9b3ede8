from datetime import timedelta
from typing import Any

from django.utils import timezone

from gitops.forges import ForgeError, RateLimited, Refused, forge_for
from gitops.mirrors.mirror import Mirror
from gitops.models import Outcome, Progress, WorkflowRun
from gitops.repositories.jobs import postpone_on_rate_limit, repository_of
from gitops.repositories.services import sync_repository
from gitops.workflows.polling import end_with_problem, poll_run, polling_lock, unfinished_runs
from quad.accounts import audit
from quad.core.errors import Conflict, NotFound, QuadError
from quad.jobs.models import Queue
from quad.jobs.registry import every, job_kind
from quad.jobs.running import Postponed, RunningJob
from quad.models import Role

PAUSE_SECONDS = 15
KEEP_RUNS_FOR = timedelta(days=365)
FOLLOW_CLOSELY_FOR = timedelta(minutes=20)  # After that, polls and webhooks follow it.


def needs_a_maintainer(run: WorkflowRun) -> bool:
    """Any workflow but the build may deploy something."""
    return bool(run.environment) or run.workflow != run.repository.build_workflow


def _require_same_commit(run: WorkflowRun) -> None:
    """A forge starts a workflow on a branch, never on a commit, so this is as close as it can be pinned."""
    sync_repository(run.repository)
    if Mirror(run.repository).branch_head(run.branch) != run.commit:
        raise Conflict(f"{run.branch} has changed since you looked. Read it, then deploy again.", code="head_moved")


def _wait_for_turn(run: WorkflowRun) -> None:
    """Where the forge does not name runs, two that it has yet to show could not be told apart."""
    alike = unfinished_runs(run.repository).filter(workflow=run.workflow, branch=run.branch, forge_id=None)
    if alike.exclude(dispatched_at=None).exists():
        raise Postponed(PAUSE_SECONDS)


def _dispatch(job: RunningJob, run: WorkflowRun) -> None:
    forge, row = forge_for(run.repository), WorkflowRun.objects.filter(pk=run.pk)
    member = job.actor if job.row.started_by_id else None  # Whoever tried it again, if anyone has.
    if member and needs_a_maintainer(run):  # The settings may have changed since it was asked for.
        member.require(Role.MAINTAINER)
    if run.environment:
        _require_same_commit(run)
    with polling_lock(run.repository):
        _wait_for_turn(run)
        last = max((found.id for found in forge.recent_dispatches(run.workflow, run.branch)), default=0)
        job.report(f"Asking {run.repository.get_forge_display()} to start {run.workflow}")
        with job.writing():
            row.update(dispatched_at=timezone.now(), last_run_before=last, outcome=Outcome.PENDING, problem="")
            row.update(started_by=job.row.started_by)
            action = "deployment.started" if run.environment else "workflow.started"
            audit.record(member or job.organization, action, run.repository, f"{run}, at {run.commit[:10]}")
        try:
            inputs = {"environment": run.environment} if run.environment else {}
            row.update(forge_id=forge.dispatch(run.workflow, run.branch, inputs), progress=Progress.QUEUED)
        except Refused:
            row.update(dispatched_at=None)
            raise
        except ForgeError as error:  # It may have started all the same, so it is looked for and never sent again.
            job.report(error.message)


def _run(job: RunningJob) -> dict[str, Any]:
    run = repository_of(job).workflow_runs.filter(pk=job.arguments["run_id"]).first()
    if run is None:
        raise NotFound("This run is too old to be started. Start a new one.")
    with postpone_on_rate_limit():
        try:
            if run.dispatched_at is None:
                _dispatch(job, run)
        except RateLimited:
            raise
        except QuadError as error:
            end_with_problem(run, error.message)
            raise
        poll_run(run)
    if run.outcome == Outcome.PENDING and timezone.now() - run.created_at < FOLLOW_CLOSELY_FOR:
        raise Postponed(PAUSE_SECONDS)
    return {"id": run.pk, "outcome": run.outcome, "url": run.url}


build = job_kind("gitops.build", Queue.INTERACTIVE)(_run)
deploy = job_kind("gitops.deploy", Queue.INTERACTIVE, need=Role.MAINTAINER)(_run)


@every(timedelta(days=1))
def remove_old_runs() -> None:
    WorkflowRun.objects.filter(created_at__lt=timezone.now() - KEEP_RUNS_FOR).delete()
