"""Opens a draft pull request for a change that passes every check, where the repository allows that."""

from typing import Any

from django.dispatch import receiver

from gitops.models import Change
from quad.core.errors import QuadError
from quad.jobs.running import RunningJob
from quality.evidence.models import Verdict
from quality.evidence.services import evidence_for
from quality.gates.services import outcomes_of, rules_for
from quality.review.approvals import ApprovalOptions
from quality.review.bases import unmerged_approvals
from quality.review.models import FollowUp
from quality.review.submission import ready_for_review
from quality.review.tasks import start_approval
from quality.validation.services import findings_for
from tickets.services import family_of


def _starts_a_pull_request(change: Change) -> bool:
    """Nothing unreviewed is ever added to a branch that people have approved."""
    ticket = change.tickets.first()
    if change.parent or change.base_branch != change.repository.branch:
        return False
    return ticket is None or not (ticket.parent_id or unmerged_approvals(family_of(ticket)))


def _is_clean(change: Change) -> bool:
    has_flag = any(outcome.needs_attention for outcome in outcomes_of(change)) or findings_for(change)
    return evidence_for(change).verdict == Verdict.VERIFIED and not has_flag


@receiver(ready_for_review)
def open_draft_pull_request(*, change: Change, job: RunningJob, **_: Any) -> None:
    if FollowUp.objects.filter(job=job.row).exists():  # One that resolves a conflict is built on the base branch too.
        return
    if rules_for(change.repository).automatic_draft and _starts_a_pull_request(change) and _is_clean(change):
        try:
            start_approval(change=change, actor=job.actor, options=ApprovalOptions(create_pr=True, is_automatic=True))
        except QuadError as error:
            job.report(f"Opened no draft pull request. {error.message}")
        else:
            job.report("Verified, with no flags, so a draft pull request opens by itself")
