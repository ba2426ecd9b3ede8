from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.db.models import F
from django.utils import timezone

from agents.gateway.activities import Activity
from agents.gateway.routing import plan_route
from agents.memory.services import announce_staleness, check_memory, offer_refresh, offer_scaffold
from gitops.mirrors.mirror import Mirror
from gitops.models import Repository
from gitops.repositories.jobs import repository_of
from quad.core.errors import Conflict, QuadError
from quad.core.text import storable_json
from quad.jobs.models import Job, Queue
from quad.jobs.registry import JobKind, every, job_kind
from quad.jobs.running import RunningJob
from quad.jobs.services import start_job
from quad.models import Membership, Organization
from quality.ai_folder.bridges import TOOLS
from quality.ai_folder.layout import ANALYSIS

OFFER_EVERY = timedelta(days=7)


def subject_of(repository: Repository) -> str:
    return f"memory:{repository.pk}"


def _start(kind: JobKind, title: str, repository: Repository, by: Membership | Organization, **choices: Any) -> Job:
    """The very same request joins the job that is at work."""
    repository.require_active()
    subject, arguments = subject_of(repository), {"repository_id": repository.pk, **choices}
    job = start_job(kind, by=by, title=title, subject=subject, unique_key=f"{kind.name} {subject}", **arguments)
    if job.arguments != arguments:
        raise Conflict(f"“{job.title}” is still running. Wait for it, or cancel it.", code="busy")
    return job


@job_kind("agents.scaffold_memory", Queue.BATCH)
def scaffold_job(job: RunningJob) -> dict[str, Any]:
    tools = [TOOLS[name] for name in job.arguments["tools"]]
    change, problems = offer_scaffold(job, repository_of(job), tools, drafts=job.arguments["drafts"])
    return {"message_id": change and change.pk, **({"draft_problems": storable_json(problems)} if problems else {})}


def start_scaffolding(*, repository: Repository, actor: Membership, tools: Sequence[str], drafts: bool = False) -> Job:
    if drafts:
        plan_route(actor.organization, actor, Activity.DRAFT_MEMORY)
    return _start(scaffold_job, "Scaffold the .ai/ folder", repository, actor, tools=list(tools), drafts=drafts)


@job_kind("agents.refresh_memory", Queue.BATCH)
def refresh_job(job: RunningJob) -> dict[str, Any]:
    change = offer_refresh(job, repository_of(job))
    return {"message_id": change and change.pk}


def start_refresh(*, repository: Repository, actor: Membership) -> Job:
    return _start(refresh_job, "Refresh analysis.md", repository, actor)


@job_kind("agents.check_memory", Queue.BATCH)
def check_job(job: RunningJob) -> dict[str, Any]:
    report = check_memory(job, repository_of(job))
    if job.row.started_by_id is None:
        announce_staleness(report)
    return {"findings": report.rows}


def start_check(*, repository: Repository, by: Membership | Organization) -> Job:
    return _start(check_job, "Check the folder and its contracts", repository, by)


@every(timedelta(days=1))
def check_weekly() -> None:
    """Each repository whose code has moved, a week after its last check. No model is called."""
    due = (
        Repository.objects.active()
        .filter(status=Repository.Status.READY)
        .exclude(memory_report__checked_at__gt=timezone.now() - OFFER_EVERY)
        .exclude(memory_report__commit=F("head_commit"))
    )
    for repository in due.select_related("organization"):
        with suppress(QuadError):  # Its own page says why it cannot be read.
            if ANALYSIS in Mirror(repository).tree(repository.head_commit):
                start_check(repository=repository, by=repository.organization)
