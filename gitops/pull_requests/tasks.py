from gitops.models import PullRequest
from gitops.pull_requests.sync import read_pull_request
from gitops.repositories.jobs import postpone_on_rate_limit, repository_of
from gitops.repositories.services import sync_repository
from quad.jobs.models import Job, Queue
from quad.jobs.registry import job_kind
from quad.jobs.running import RunningJob
from quad.jobs.services import start_job
from quad.models import Membership


@job_kind("gitops.refresh", Queue.INTERACTIVE)
def refresh(job: RunningJob) -> None:
    repository = repository_of(job)
    with postpone_on_rate_limit():
        sync_repository(repository)
        read_pull_request(repository, job.arguments["number"])


def start_refresh(*, pull_request: PullRequest, actor: Membership) -> Job:
    return start_job(
        refresh,
        by=actor,
        title=f"Refresh {pull_request.reference}",
        subject=pull_request.job_subject,
        unique_key=f"refresh {pull_request.job_subject}",
        repository_id=pull_request.repository_id,
        number=pull_request.number,
    )
