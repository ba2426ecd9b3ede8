"""What the editor does in a job: whatever reaches the remote, and whatever runs the repository's code."""

from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.utils import timezone

from agents.editor.branches import create_branch, delete_branch, require_new
from agents.editor.committing import CommitOptions, commit_draft, require_may_commit
from agents.editor.console import environments_of, run_command
from agents.editor.drafts import access_draft
from agents.editor.models import EditorDraft
from agents.editor.pull_requests import BranchWork, open_pull_request_of, publish
from gitops.repositories import sync_repository
from gitops.tasks import repository_of, waiting_out_rate_limits
from quad.errors import InvalidInput
from quad.jobs.models import Job, Queue
from quad.jobs.registry import JobKind, every, job_kind
from quad.jobs.running import RunningJob
from quad.jobs.services import start_job
from quad.masking import mask
from quad.models import Membership
from quality.evidence.services import prove
from quality.suites.services import LONGEST_COMMAND

KEEP_WHAT_HOLDS_NO_WORK = timedelta(days=30)
KEEP_UNOPENED_DRAFTS = timedelta(days=365)


def _draft_of(job: RunningJob) -> EditorDraft:
    return access_draft(job.actor, job.arguments["draft_id"])


def _start(kind: JobKind, title: str, draft: EditorDraft, actor: Membership, key: str = "", **arguments: Any) -> Job:
    """With a `key`, a second click joins the first one's job."""
    subject = draft.job_subject
    unique_key = key and f"{subject} {key}"[:200]
    ids = {"draft_id": draft.pk, "repository_id": draft.repository_id}
    return start_job(kind, by=actor, title=title, subject=subject, unique_key=unique_key, **ids, **arguments)


@job_kind("agents.editor.commit", Queue.INTERACTIVE)
def commit_job(job: RunningJob) -> dict[str, Any]:
    draft = _draft_of(job)
    change = commit_draft(job, draft, CommitOptions(**job.arguments["options"]))
    if open_pull_request_of(draft.repository, draft.branch):
        _start_proving(draft, job.actor)
    return {
        "branch": change.approval.branch,
        "commit_sha": change.approval.commit_sha,
        "url": change.get_absolute_url(),
    }


def start_commit(*, draft: EditorDraft, actor: Membership, options: CommitOptions) -> Job:
    require_may_commit(draft, actor, options)
    return _start(commit_job, "Commit and push", draft, actor, "commit", options=asdict(options))


@job_kind("agents.editor.open_pull_request", Queue.INTERACTIVE)
def pull_request_job(job: RunningJob) -> dict[str, Any]:
    draft = _draft_of(job)
    sync_repository(draft.repository)
    work = BranchWork.on(draft.repository, draft.branch)
    is_proven = work.evidence.pk is not None
    with waiting_out_rate_limits():
        pull_request = publish(work, job.actor)
    if not is_proven:
        _start_proving(draft, job.actor)
    return {"number": pull_request.number, "url": pull_request.get_absolute_url()}


def start_pull_request(*, draft: EditorDraft, actor: Membership) -> Job:
    return _start(pull_request_job, f"Open the pull request for {draft.branch}", draft, actor, "pull request")


def _describe_afresh(job: RunningJob) -> BranchWork | None:
    """None once the pull request is no longer open."""
    repository, branch = repository_of(job), job.arguments["branch"]
    sync_repository(repository)
    if open_pull_request_of(repository, branch) is None:
        return None
    work = BranchWork.on(repository, branch)
    with waiting_out_rate_limits():
        publish(work, job.actor)
    return work


@job_kind("agents.editor.prove_branch", Queue.BATCH)
def proving_job(job: RunningJob) -> None:
    """Test the branch as a whole. Its pull request is rewritten first too, or it would show an older verdict."""
    if (work := _describe_afresh(job)) and work.evidence.pk is None:
        prove(job, work.fork, work.tree)
        _describe_afresh(job)


def _start_proving(draft: EditorDraft, actor: Membership) -> Job:
    return _start(proving_job, f"Test {draft.branch}", draft, actor, f"prove {draft.base_commit}", branch=draft.branch)


@job_kind("agents.editor.create_branch", Queue.INTERACTIVE)
def create_branch_job(job: RunningJob) -> dict[str, Any]:
    draft = _draft_of(job)
    sync_repository(draft.repository)
    create_branch(draft=draft, name=job.arguments["name"], actor=job.actor)
    return {"branch": draft.branch}


def start_creating_branch(*, draft: EditorDraft, name: str, actor: Membership) -> Job:
    require_new(draft.repository, name)
    return _start(create_branch_job, f"Create the branch {name}", draft, actor, f"create {name}", name=name)


@job_kind("agents.editor.delete_branch", Queue.INTERACTIVE)
def delete_branch_job(job: RunningJob) -> None:
    repository = repository_of(job)
    sync_repository(repository)
    delete_branch(repository=repository, name=job.arguments["name"], seen_head=job.arguments["head"], actor=job.actor)


def start_deleting_branch(*, draft: EditorDraft, name: str, head: str, actor: Membership) -> Job:
    return _start(delete_branch_job, f"Delete the branch {name}", draft, actor, name=name[:250], head=head[:64])


@job_kind("agents.editor.run", Queue.BATCH)
def run_job(job: RunningJob) -> dict[str, Any]:
    draft = _draft_of(job)
    suites = environments_of(draft)
    suite = next((one for one in suites if str(one) == job.arguments["environment"]), suites[0])
    return run_command(job, draft, job.arguments["command"], suite)


def start_command(*, draft: EditorDraft, actor: Membership, command: str, environment: str = "") -> Job:
    if not command.strip() or len(command) > LONGEST_COMMAND:
        raise InvalidInput(f"Type a command of at most {LONGEST_COMMAND:,} characters.")
    # One at a time for each draft, so that nobody's console can take every worker.
    return _start(run_job, f"Run {mask(command)}", draft, actor, "run", command=command, environment=environment[:600])


@every(timedelta(hours=6))
def remove_old_drafts() -> None:
    now = timezone.now()
    EditorDraft.objects.filter(used_at__lt=now - KEEP_WHAT_HOLDS_NO_WORK, files=None).delete()
    EditorDraft.objects.filter(used_at__lt=now - KEEP_UNOPENED_DRAFTS).delete()
    Job.objects.filter(kind=run_job.name, finished_at__lt=now - KEEP_WHAT_HOLDS_NO_WORK).delete()
