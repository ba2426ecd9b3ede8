from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from agents.ask.pipeline import answer_question
from agents.ask.questions import Question
from agents.ask.summaries import write_summaries
from agents.gateway.activities import Activity
from agents.gateway.routing import plan_route
from gitops.mirrors.mirror import Mirror
from gitops.models import Repository
from gitops.repositories.jobs import repository_of
from indexing.search.tasks import is_indexing
from indexing.store.services import ensure_indexed, is_searchable
from quad.core.errors import Conflict, InvalidInput
from quad.core.text import require_within_text_limit
from quad.jobs.models import Job, Queue
from quad.jobs.registry import job_kind
from quad.jobs.running import Postponed, RunningJob
from quad.jobs.services import start_job
from quad.models import Membership
from quad.security.masking import mask

INDEX_WAIT_SECONDS = 2


@job_kind("agents.ask", Queue.INTERACTIVE)
def ask_job(job: RunningJob) -> dict[str, Any]:
    repository = repository_of(job)
    if not is_searchable(repository) and is_indexing(repository):
        raise Postponed(INDEX_WAIT_SECONDS, f"Waiting for the index of {repository}" if job.row.attempt == 1 else "")
    ensure_indexed(repository, job.report)
    return answer_question(job, repository, Question(**job.arguments["question"]))


def start_asking(*, repository: Repository, actor: Membership, question: Question) -> Job:
    """What would stop the answer is refused here, before the search has been paid for."""
    repository.require_active()
    for activity in (Activity(question.mode), Activity.ANSWER):
        plan_route(actor.organization, actor, activity)
    require_within_text_limit(question.text, "question")
    head, path = repository.head_commit, question.path
    if path and head and path not in Mirror(repository).tree(head):
        raise InvalidInput(f"{repository} has no file {path}. Give its path from the repository's root.", field="path")
    return start_job(
        ask_job,
        by=actor,
        title=mask(question.text),
        subject=repository.job_subject,
        repository_id=repository.pk,
        question=asdict(question),
    )


@job_kind("agents.summarize_map", Queue.BATCH)
def summarize_job(job: RunningJob) -> dict[str, Any]:
    return write_summaries(job, repository_of(job), job.arguments["quoted"])


def start_summaries(*, repository: Repository, actor: Membership, quoted: Sequence[str]) -> Job:
    """`quoted` has the digests of the subjects whose cost the person has seen."""
    repository.require_active()
    if not quoted:
        raise Conflict("No summary was chosen. Open the map to see what summaries would cost.")
    subject = repository.job_subject
    return start_job(
        summarize_job,
        by=actor,
        title=f"Summarize the map of {repository}",
        subject=subject,
        unique_key=f"{summarize_job.name} {subject}",
        repository_id=repository.pk,
        quoted=list(quoted),
    )
