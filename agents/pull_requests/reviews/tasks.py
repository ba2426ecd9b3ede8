from typing import Any

from django.dispatch import receiver

from agents.gateway.billing.spending import spent_on_run
from agents.gateway.calls import run_for
from agents.pull_requests.models import PullRequestPolicy, PullRequestReview
from agents.pull_requests.policies import policy_of, sponsor_of
from agents.pull_requests.reviews.pipeline import review
from agents.pull_requests.reviews.posting import post
from gitops.forges import Denied, forge_for
from gitops.models import PullRequest, Repository
from gitops.pull_requests.sync import read_pull_request
from gitops.repositories.jobs import postpone_on_rate_limit, repository_of
from gitops.repositories.services import sync_repository
from gitops.signals import pull_request_opened
from quad.core.absolute_urls import absolute_url
from quad.core.errors import NotFound
from quad.jobs.models import Job, Queue
from quad.jobs.registry import job_kind
from quad.jobs.running import RunningJob
from quad.jobs.services import start_job
from quad.models import Membership
from quality.review.pull_requests.jobs import subject_of

Reviews = PullRequestPolicy.Reviews


def _describe(job: RunningJob, stored: PullRequestReview) -> dict[str, Any]:
    findings = list(stored.findings.all())
    return {
        "summary": stored.summary,
        "findings": [finding.as_data() for finding in findings if finding.is_in_diff],
        "outside_the_diff": [finding.as_data() for finding in findings if not finding.is_in_diff],
        "skipped": stored.skipped,
        "commit": stored.commit,
        "posted": stored.is_posted,
        "url": absolute_url(stored.get_absolute_url()),
        **spent_on_run(run_for(job, repository=stored.pull_request.repository)).as_data(),
    }


def _read(repository: Repository, number: int) -> PullRequest:
    try:
        return read_pull_request(repository, number)
    except Denied as denial:
        if repository.pull_requests.filter(number=number).exists():
            raise
        raise NotFound(
            f"{repository} has no pull request {repository.pull_request_reference(number)} that QUAD may see."
        ) from denial


def _is_wanted_unasked(pull_request: PullRequest) -> bool:
    if not pull_request.is_external or policy_of(pull_request.repository).reviews == Reviews.EVERYONE:
        return True
    return bool(forge_for(pull_request.repository).can_write(pull_request.author))


@job_kind("agents.review_pull_request", Queue.BATCH)
def review_job(job: RunningJob) -> dict[str, Any]:
    stored = PullRequestReview.objects.filter(job=job.row).first()
    with postpone_on_rate_limit():
        if stored is None:
            repository = repository_of(job)
            sync_repository(repository)
            pull_request = _read(repository, job.arguments["number"])
            if job.arguments["is_automatic"] and not _is_wanted_unasked(pull_request):
                job.report(f"Not reviewed, because {pull_request.author} has no write access")
                return {}
            stored = review(job, pull_request)
        post(job, stored)
    return _describe(job, stored)


def start_review(*, repository: Repository, number: int, actor: Membership, is_automatic: bool = False) -> Job:
    """A forge's pull request need not be known here yet."""
    repository.require_active()
    known = repository.pull_requests.filter(number=number).first()
    if known is None and not repository.is_hosted:
        raise NotFound(f"{repository} has no pull request {repository.pull_request_reference(number)}.")
    return start_job(
        review_job,
        by=actor,
        title=f"Review {repository.pull_request_reference(number)}{' automatically' * is_automatic}",
        subject=subject_of(known or PullRequest(repository=repository, number=number)),
        unique_key=f"review {repository.job_subject} {number}",
        repository_id=repository.pk,
        number=number,
        is_automatic=is_automatic,
    )


@receiver(pull_request_opened)
def start_automatic_review(*, pull_request: PullRequest, **_: Any) -> None:
    policy = policy_of(pull_request.repository)
    if policy.reviews != Reviews.NEVER and (sponsor := sponsor_of(pull_request, policy)):
        start_review(repository=pull_request.repository, number=pull_request.number, actor=sponsor, is_automatic=True)
