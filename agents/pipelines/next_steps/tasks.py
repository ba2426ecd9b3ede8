from typing import Any

from agents.pipelines.next_steps.services import fix_change, update_docs
from agents.pipelines.tasks import change_to_revise
from gitops.models import Change
from quad.core.errors import Conflict
from quad.core.text import require_within_text_limit
from quad.jobs.models import Job, Queue
from quad.jobs.registry import job_kind
from quad.jobs.running import RunningJob
from quad.models import Membership
from quality.evidence.services import evidence_for
from quality.evidence.verdicts import Verdict
from quality.review.jobs import start_revision_job
from quality.review.results import describe_change


@job_kind("agents.fix", Queue.BATCH, is_steerable=True)
def fix_job(job: RunningJob) -> dict[str, Any]:
    return describe_change(fix_change(job, change_to_revise(job), job.arguments["hint"]))


def start_fix(*, change: Change, actor: Membership, hint: str = "") -> Job:
    require_within_text_limit(hint, "hint")
    if evidence_for(change).verdict != Verdict.FAILED:
        raise Conflict("This change does not fail its tests, so there is nothing to fix. Request changes instead.")
    return start_revision_job(fix_job, "Fix the failing tests", change, actor, hint=hint.strip())


@job_kind("agents.update_docs", Queue.BATCH, is_steerable=True)
def docs_job(job: RunningJob) -> dict[str, Any]:
    return describe_change(update_docs(job, change_to_revise(job)))


def start_docs_update(*, change: Change, actor: Membership) -> Job:
    return start_revision_job(docs_job, "Update the docs", change, actor)
