"""Finds the run that a dispatch started, and polls it until it ends."""

from contextlib import AbstractContextManager
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from gitops.forges import Denied, Forge, ForgeError, ForgeRun, RateLimited, forge_for
from gitops.models import Outcome, Progress, Repository, WorkflowRun
from quad.core.locks import exclusive
from quad.jobs.models import UNFINISHED

APPEARS_WITHIN = timedelta(minutes=5)
MAX_TIME_QUEUED = timedelta(days=1)
KEPT_LOG_CHARACTERS = 20_000


def polling_lock(repository: Repository) -> AbstractContextManager[None]:
    return exclusive(f"workflows {repository.job_subject}")


def end_with_problem(run: WorkflowRun, problem: str) -> None:
    run.outcome, run.problem = Outcome.FAILED, problem
    run.save(update_fields=["outcome", "problem"])


def _find(forge: Forge, run: WorkflowRun) -> ForgeRun | None:
    """The first since the dispatch that is not known to be another's."""
    later = [found for found in forge.recent_dispatches(run.workflow, run.branch) if found.id > run.last_run_before]
    taken = set(
        run.repository.workflow_runs.filter(forge_id__gt=run.last_run_before).values_list("forge_id", flat=True)
    )
    return min((found for found in later if found.id not in taken), key=lambda found: found.id, default=None)


def _follow(run: WorkflowRun, age: timedelta) -> None:
    forge, title, is_overdue = forge_for(run.repository), run.repository.get_forge_display(), age > APPEARS_WITHIN
    try:
        found = forge.get_run(run.forge_id) if run.forge_id else _find(forge, run)
    except Denied as denial:  # A new run may take a moment to appear.
        if is_overdue:
            end_with_problem(run, f"The run can no longer be read on {title}. {denial.message}")
        return
    if found is None:
        may_be_queued = run.progress == Progress.QUEUED and age < MAX_TIME_QUEUED and not forge.lists_queued_runs()
        if is_overdue and not may_be_queued:
            end_with_problem(run, f"{title} shows no run for this. Look there before you start it again.")
        return
    if found.outcome == Outcome.FAILED:
        try:
            run.log = forge.run_log(found.id)[-KEPT_LOG_CHARACTERS:]
        except Denied as denial:
            run.problem = denial.message
    if found.outcome == Outcome.UNKNOWN:
        run.problem = f"No job failed, but {title} does not show QUAD's account whether all have run. Look there."
    run.forge_id, run.url, run.commit, run.outcome = found.id, found.url, found.commit, found.outcome
    run.progress = found.progress
    run.save(update_fields=["forge_id", "url", "commit", "outcome", "progress", "problem", "log"])


def poll_run(run: WorkflowRun) -> None:
    with polling_lock(run.repository):
        run.refresh_from_db()
        if run.dispatched_at and run.outcome == Outcome.PENDING:
            _follow(run, age=timezone.now() - run.dispatched_at)


def unfinished_runs(repository: Repository) -> QuerySet[WorkflowRun]:
    return repository.workflow_runs.filter(outcome=Outcome.PENDING).order_by("id")


def follow_unfinished_runs(repository: Repository) -> list[str]:
    """Return a problem for each run that could not be read."""
    never_sent = unfinished_runs(repository).filter(dispatched_at=None).exclude(job__state__in=UNFINISHED)
    never_sent.update(outcome=Outcome.CANCELLED)
    problems = []
    for run in unfinished_runs(repository).exclude(dispatched_at=None):
        try:
            poll_run(run)
        except RateLimited:
            raise
        except ForgeError as error:
            problems.append(error.message)
    return problems
