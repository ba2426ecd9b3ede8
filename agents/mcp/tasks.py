"""The job that verifies a patch."""

import hashlib
import json
from dataclasses import asdict
from typing import Any

from django.conf import settings

from agents.mcp import patches
from agents.mcp.privacy import Redactor
from gitops.changes.services import Base, tree_of
from gitops.models import Change, Repository
from gitops.patches.parsing import read_patch
from gitops.repositories.access import access_change
from gitops.repositories.jobs import repository_of
from quad.core.errors import InvalidInput, TooLarge
from quad.core.text import require_within_text_limit
from quad.jobs.models import Job, Queue
from quad.jobs.registry import job_kind
from quad.jobs.running import RunningJob
from quad.jobs.services import start_job
from quad.models import Membership
from quality.evidence.quick_checks import run_quick_checks
from quality.evidence.services import evidence_for
from quality.evidence.verdicts import Failure, Verdict
from quality.review.results import describe_change
from tickets.models import Ticket
from tickets.selectors.access import access_ticket


def _submission_of(job: RunningJob) -> patches.Submission:
    given = job.arguments
    ticket = access_ticket(job.actor, given["ticket_id"]) if given["ticket_id"] else None
    named = access_change(job.actor, given["change_id"]) if given["change_id"] else None
    return patches.Submission(
        repository_of(job),
        read_patch(given["patch"]),
        given["base"],
        given["change_title"],
        given["explanation"],
        ticket,
        patches.change_to_replace(job.actor, ticket, named),
    )


def _failures_without_hidden_files(job: RunningJob, change: Change) -> list[Failure]:
    """Where the verification's output is withheld, a run that lacks the local-only files may still show the fault."""
    if evidence_for(change).verdict != Verdict.FAILED or not Redactor(change.repository).hides_output:
        return []
    return run_quick_checks(job, Base.of(change), tree_of(change), hides_local_only=True).failures


# Private, since the agent reads a refusal at once, and each would otherwise notify the person.
@job_kind(patches.JOB_KIND, Queue.BATCH, is_private=True)
def verify_patch_job(job: RunningJob) -> dict[str, Any]:
    change = Change.objects.filter(suggestion__job=job.row).first() or patches.verify(job, _submission_of(job))
    failures = [asdict(failure) for failure in _failures_without_hidden_files(job, change)]
    return describe_change(change) | {"verdict": evidence_for(change).verdict, "safe_failures": failures}


def _require_readable(patch: str) -> None:
    if len(patch.encode()) > settings.MAX_REPLY_BYTES:
        limit = f"{settings.MAX_REPLY_BYTES:,} bytes (QUAD_MAX_REPLY_BYTES)"
        raise TooLarge(f"The patch is over the limit of {limit}. Split the work.")
    if (count := sum(len(commit.files) for commit in read_patch(patch).commits)) > settings.MAX_CHANGE_FILES:
        limit = f"{settings.MAX_CHANGE_FILES} (QUAD_MAX_CHANGE_FILES)"
        raise TooLarge(f"The patch holds {count:,} diffs of files, over the limit of {limit}. Split the work.")


def start_verification(
    *,
    repository: Repository,
    actor: Membership,
    patch: str,
    base: str = "",
    title: str = "",
    explanation: str = "",
    ticket: Ticket | None = None,
    replaces: Change | None = None,
) -> Job:
    """What can be refused without git is refused here. The very same request joins the job that is at work."""
    repository.require_active()
    require_within_text_limit(explanation, "explanation")
    _require_readable(patch)
    for what, other in (("ticket", ticket), ("change", replaces)):
        if other and other.repository != repository:
            raise InvalidInput(f"That {what} belongs to {other.repository.name}, and not to {repository.name}.")
    patches.change_to_replace(actor, ticket, replaces)
    arguments: dict[str, Any] = {
        "repository_id": repository.pk,
        "patch": patch,
        "base": base.strip(),
        "change_title": title,
        "explanation": explanation,
        "ticket_id": ticket and ticket.pk,
        "change_id": replaces and str(replaces.pk),
    }
    key = f"patch {actor.pk} {hashlib.sha256(json.dumps(arguments).encode()).hexdigest()}"
    name = f"Verify a patch for {ticket or repository}"
    return start_job(
        verify_patch_job, by=actor, title=name, subject=repository.job_subject, unique_key=key, **arguments
    )
