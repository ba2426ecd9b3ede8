"""Editing the title and description of a pull request that QUAD has opened."""

from gitops.changes.services import Base
from gitops.mirrors.pull_commits import fork_point
from gitops.models import PullRequest
from gitops.repositories.jobs import postpone_on_rate_limit
from gitops.repositories.services import sync_repository
from quad.core.errors import Conflict
from quad.jobs.models import Job, Queue
from quad.jobs.registry import job_kind
from quad.jobs.running import RunningJob
from quad.models import Membership
from quality.review.descriptions import editable_part
from quality.review.jobs import start_or_join
from quality.review.pull_requests.checkboxes import with_ticks_of
from quality.review.pull_requests.creation import rewrite
from quality.review.pull_requests.editable_text import require_publishable
from quality.review.pull_requests.jobs import pull_request_of, ticket_of
from quality.review.suggested_text import changes_up_to


def editable_text_of(pull_request: PullRequest) -> str:
    repository = pull_request.repository
    repository.require_active()
    is_ours = pull_request.state == PullRequest.State.OPEN and not pull_request.is_external
    if not (changes := changes_up_to(repository, pull_request.head_commit) if is_ours else []):
        raise Conflict("QUAD can edit only an open pull request of its own, with a change that was approved here.")
    base = Base(repository, pull_request.base_branch, fork_point(pull_request))
    return with_ticks_of(pull_request.body, editable_part(base, changes, ticket_of(pull_request)))


@job_kind("quality.edit_pull_request", Queue.INTERACTIVE)
def edit_job(job: RunningJob) -> None:
    pull_request = pull_request_of(job)
    with postpone_on_rate_limit():
        sync_repository(pull_request.repository)
        rewrite(job, pull_request, title=job.arguments["new_title"], body=job.arguments["new_body"])


def start_edit(*, pull_request: PullRequest, actor: Membership, title: str | None, body: str | None) -> Job:
    """None leaves the title or the description as it is."""
    require_publishable(body or "")
    return start_or_join(
        edit_job,
        actor,
        f"Edit {pull_request.reference}",
        pull_request.job_subject,
        "edit",
        pull_request_id=pull_request.pk,
        new_title=title,
        new_body=body,
    )
