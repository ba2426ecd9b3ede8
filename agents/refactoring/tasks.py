"""A survey lists what a refactoring would touch, for a person to tick. The refactoring itself is a second job."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import asdict
from typing import Any

from django.urls import reverse

from agents.gateway.privacy import may_send
from agents.refactoring.affected_files import survey
from agents.refactoring.pipeline import RefactoringContext, describe_file, refactor
from agents.refactoring.renaming import Selection, rename
from agents.runs.context import RunContext
from gitops.changes.services import Base
from gitops.models import Repository
from gitops.repositories.access import access_repository
from gitops.repositories.services import sync_repository
from indexing.rename import Rename, plan_rename
from indexing.store.services import ensure_indexed
from quad.core.text import require_within_text_limit, storable_json
from quad.jobs.models import Job, Queue
from quad.jobs.registry import JobKind, job_kind
from quad.jobs.running import RunningJob
from quad.jobs.services import start_job
from quad.models import Membership
from quality.validation.grep import codebase_of

Request = str | Rename  # An instruction, or a rename.


def request_in(arguments: dict[str, Any]) -> Request:
    return Rename(**arguments["rename"]) if "rename" in arguments else arguments["instruction"]


def _in_words(request: Request) -> str:
    return request if isinstance(request, str) else f"Rename {request.old} to {request.new}"


def _start(kind: JobKind, repository: Repository, actor: Membership, request: Request, **choices: Any) -> Job:
    """A second request for the same thing joins the first, so a double click pays once."""
    repository.require_active()
    require_within_text_limit(_in_words(request), "instruction")
    asked = {"instruction": request} if isinstance(request, str) else {"rename": asdict(request)}
    arguments = {"repository": repository.name, **asked, **choices}
    key = f"{kind.name} {hashlib.sha256(json.dumps(arguments).encode()).hexdigest()}"
    title, subject = _in_words(request).partition("\n")[0], subject_of(repository)
    return start_job(kind, by=actor, title=title, subject=subject, unique_key=key, **arguments)


def subject_of(repository: Repository) -> str:
    return f"refactoring:{repository.pk}"


@job_kind("agents.survey", Queue.INTERACTIVE)
def survey_job(job: RunningJob) -> dict[str, Any]:
    repository, request = access_repository(job.actor, job.arguments["repository"]), request_in(job.arguments)
    job.report(f"Fetching {repository.name}")
    sync_repository(repository)
    base = Base.head_of(repository)
    found: dict[str, Any]
    if isinstance(request, str):
        ensure_indexed(repository, job.report)
        job.report("Looking for the affected files")
        files = survey(repository, base.tree(), request).files
        found = {"files": [describe_file(file, may_send=may_send(job.actor, repository, file.path)) for file in files]}
    else:
        job.report(f"Tracing {request.old} through the code")
        found = asdict(plan_rename(codebase_of(base.tree()), request))
    url = reverse("agents:refactor_survey", args=[job.organization.slug, repository.name, job.id])
    return storable_json(found) | {"commit": base.commit, "url": url}


def start_survey(*, repository: Repository, actor: Membership, request: Request) -> Job:
    return _start(survey_job, repository, actor, request)


@job_kind("agents.refactor", Queue.BATCH, is_steerable=True)
def refactor_job(job: RunningJob) -> dict[str, Any]:
    repository, request = access_repository(job.actor, job.arguments["repository"]), request_in(job.arguments)

    def choose_base() -> Base:
        return Base(repository, repository.branch, job.arguments["commit"] or repository.head_commit)

    ctx = RunContext.begin(job, repository, _in_words(request), choose_base=choose_base)
    if isinstance(request, Rename):
        return rename(ctx, request, Selection(**job.arguments["ticks"]))
    return refactor(RefactoringContext(**vars(ctx), left_out=frozenset(job.arguments["left_out"])))


def start_refactoring(
    *,
    repository: Repository,
    actor: Membership,
    request: Request,
    commit: str = "",
    left_out: Collection[str] = (),
    ticks: Selection | None = None,
) -> Job:
    """`commit` is the one that was surveyed, since the choices hold only for that."""
    choices = {"commit": commit, "left_out": sorted(left_out), "ticks": asdict(ticks or Selection())}
    return _start(refactor_job, repository, actor, request, **choices)
