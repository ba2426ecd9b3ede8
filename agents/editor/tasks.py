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
from agents.following.subjects import subject_of
from agents.following.verdicts.tasks import verdict_job
from gitops.models import PullRequest
from gitops.repositories import sync_repository
from gitops.tasks import repository_of, start_sync, waiting_out_rate_limits
from quad.errors import InvalidInput
from quad.jobs.models import WORKING, Job, Queue
from quad.jobs.registry import JobKind, every, job_kind
from quad.jobs.running import Postponed, RunningJob
from quad.jobs.services import start_job
from quad.masking import mask
from quad.models import Membership
from quality.evidence.services import prove
from quality.evidence.tasks import validate
from quality.suites.services import LONGEST_COMMAND

LOOK_AGAIN_SECONDS = 5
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


@job_kind("agents.editor.commit", Queue.INTERACTIVE, is_private=True)
def commit_job(job: RunningJob) -> dict[str, Any]:
    draft = _draft_of(job)
    change = commit_draft(job, draft, CommitOptions(**job.arguments["options"]))
    if (pull_request := open_pull_request_of(draft.repository, draft.branch)) and pull_request.is_external:
        start_sync(draft.repository, job.organization)
    elif pull_request:
        _start_proving(draft, job.actor)
    return {
        "branch": change.approval.branch,
        "commit_sha": change.approval.commit_sha,
        "url": change.get_absolute_url(),
    }


def start_commit(*, draft: EditorDraft, actor: Membership, options: CommitOptions) -> Job:
    require_may_commit(draft, actor, options)
    # After an earlier try, the name may be taken by that one's own push.
    if options.new_branch not in ("", draft.branch) and draft.saved_as is None:
        require_new(draft.repository, options.new_branch)
    return _start(commit_job, "Commit and push", draft, actor, "commit", options=asdict(options))


@job_kind("agents.editor.open_pull_request", Queue.INTERACTIVE, is_private=True)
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


def _is_being_tested(work: BranchWork, pull_request: PullRequest) -> bool:
    subjects = [subject_of(pull_request), *(approval.change.job_subject for approval in work.approvals)]
    return Job.objects.filter(
        kind__in=[validate.name, verdict_job.name], subject__in=subjects, state__in=WORKING
    ).exists()


@job_kind("agents.editor.prove_branch", Queue.BATCH)
def proving_job(job: RunningJob) -> None:
    """Put the whole branch's verdict into its pull request's text. Until there is one, that must show no older one."""
    repository, branch = repository_of(job), job.arguments["branch"]
    if (pull_request := open_pull_request_of(repository, branch)) is None:
        return
    if job.row.attempt == 1:
        sync_repository(repository)
    work = BranchWork.on(repository, branch)
    is_proven = work.evidence.pk is not None
    if is_proven or job.row.attempt == 1:
        with waiting_out_rate_limits():
            publish(work, job.actor)
    if not is_proven:
        if _is_being_tested(work, pull_request):
            raise Postponed(LOOK_AGAIN_SECONDS)
        prove(job, work.fork, work.tree, built_on=[approval.change.tree for approval in work.approvals])
        if open_pull_request_of(repository, branch):
            with waiting_out_rate_limits():
                publish(BranchWork.on(repository, branch), job.actor)


def _start_proving(draft: EditorDraft, actor: Membership) -> Job:
    return _start(proving_job, f"Test {draft.branch}", draft, actor, f"prove {draft.base_commit}", branch=draft.branch)


@job_kind("agents.editor.create_branch", Queue.INTERACTIVE, is_private=True)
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


@job_kind("agents.editor.run", Queue.BATCH, is_private=True)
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
