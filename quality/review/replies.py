"""Tells those who gave feedback what has been pushed for it."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction

from gitops.forges import forge_for
from gitops.models import Change, Feedback, PullRequest
from gitops.repositories.jobs import postpone_on_rate_limit
from quad.core.absolute_urls import absolute_url
from quad.core.markdown import as_code
from quad.jobs.models import Queue
from quad.jobs.registry import job_kind
from quad.jobs.running import RunningJob
from quad.jobs.services import start_job
from quad.models import Membership
from quality.evidence.services import evidence_for
from quality.review.descriptions import neutralize_markdown
from quality.review.follow_ups import follow_ups_in
from quality.review.forge_text import safe_for_forge
from quality.review.models import FollowUp
from quality.review.pull_requests.jobs import pull_request_of, subject_of

Kind = Feedback.Kind
MAX_EXPLANATION_LENGTH = 3000


def _name_of(feedback: Feedback) -> str:
    if feedback.kind == Kind.CONFLICT:
        return f"the conflict with {as_code(feedback.pull_request.base_branch)}"
    if feedback.kind == Kind.FAILED_CHECK:
        return f"the failing check {as_code(feedback.author)}"
    return f"the {'review' if feedback.kind == Kind.REVIEW else 'comment'} by {as_code(feedback.author)}"


def _text(change: Change, answered: Sequence[Feedback]) -> str:
    approval, evidence = change.approval, evidence_for(change)
    what = "this" if answered[0].kind == Kind.LINE_COMMENT else ", ".join(dict.fromkeys(map(_name_of, answered)))
    paragraphs = [
        f"Pushed {approval.commit_sha} to follow up on {what}.",
        safe_for_forge(change.explanation[:MAX_EXPLANATION_LENGTH]),
        f"**{evidence.get_verdict_display()}**: {evidence.summary}. "
        f"Approved by {neutralize_markdown(approval.author_name)}. "
        f"[See the change and its evidence]({absolute_url(change.get_absolute_url())}).",
    ]
    return "\n\n".join(filter(None, paragraphs))


def _reply(job: RunningJob, pull_request: PullRequest, change: Change) -> int:
    """Once on each thread, and once in the conversation for all the rest. Return how many replies were new."""
    forge, commit = forge_for(pull_request.repository), change.approval.commit_sha
    threads: dict[str, list[Feedback]] = {}
    for feedback in pull_request.feedback.filter(follow_ups__pushed_as=commit).distinct():
        threads.setdefault(feedback.thread, []).append(feedback)
    # A reply can arrive without its answer doing so, so the forge is asked what it has.
    for written in forge.list_feedback(pull_request.number):
        if written.is_own and written.body.startswith(f"Pushed {commit}"):
            threads.pop(written.thread, None)
    for answered in threads.values():
        job.checkpoint()
        forge.reply(answered[-1], _text(change, answered))
    return len(threads)


@job_kind("agents.reply_to_feedback", Queue.INTERACTIVE)
def reply_job(job: RunningJob) -> dict[str, Any]:
    pull_request = pull_request_of(job)
    change = pull_request.repository.changes.get(pk=job.arguments["change_id"])
    with postpone_on_rate_limit():
        return {"replies": _reply(job, pull_request, change)}


@transaction.atomic
def answer_feedback(change: Change, actor: Membership) -> None:
    """Call for any change that has been pushed. Safe to repeat."""
    approval = change.approval
    answered = [
        follow_up
        for follow_up in follow_ups_in(change)
        if follow_up.pull_request.head_branch == approval.branch and not follow_up.pushed_as
    ]
    FollowUp.objects.filter(pk__in=[follow_up.pk for follow_up in answered]).update(pushed_as=approval.commit_sha)
    if answered and change.repository.is_hosted:
        pull_request = answered[-1].pull_request
        start_job(
            reply_job,
            by=actor,
            title=f"Reply on {pull_request.reference}",
            subject=subject_of(pull_request),
            unique_key=f"reply {change.job_subject}",
            pull_request_id=pull_request.pk,
            change_id=change.pk,
        )
