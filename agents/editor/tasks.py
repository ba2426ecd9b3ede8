"""What the editor does in a job: whatever reaches the remote, and whatever runs the repository's code."""

from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.utils import timezone

from agents.editor.commits import CommitOptions, commit_draft, require_may_commit
from agents.editor.console import environments_of, run_command
from agents.editor.pull_requests import BranchWork, open_pull_request_of, publish
from gitops.drafts.branches import create_branch, delete_branch, require_new
from gitops.drafts.services import access_draft
from gitops.models import EditorDraft, PullRequest
from gitops.repositories.jobs import postpone_on_rate_limit, repository_of, start_sync
from gitops.repositories.services import sync_repository
from quad.core.errors import InvalidInput
from quad.jobs.models import WORKING, Job, Queue
from quad.jobs.registry import JobKind, every, job_kind
from quad.jobs.running import Postponed, RunningJob
from quad.jobs.services import start_job
from quad.models import Membership
from quad.security.masking import mask
from quality.evidence.services import prove
from quality.evidence.tasks import validate
from quality.review.pull_requests.jobs import subject_of
from quality.review.pull_requests.tasks import verdict_job
from quality.suites.services import MAX_COMMAND_LENGTH

RECHECK_SECONDS = 5
KEEP_WHAT_HOLDS_NO_WORK = timedelta(days=30)
KEEP_UNOPENED_DRAFTS = timedelta(days=365)


def _draft_of(job: RunningJob) -> EditorDraft:
    return access_draft(job.actor, job.arguments["draft_id"])


def _start(kind: JobKind, title: str, draft: EditorDraft, actor: Membership, key: str = "", **arguments: Any) -> Job:
    """With a `key`, a second click joins the first one's job."""
    draft.repository.require_active()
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
    ctx = BranchWork.on(draft.repository, draft.branch)
    is_proven = ctx.evidence.pk is not None
    with postpone_on_rate_limit():
        pull_request = publish(ctx, job.actor)
    if not is_proven:
        _start_proving(draft, job.actor)
    return {"number": pull_request.number, "reference": pull_request.reference, "url": pull_request.get_absolute_url()}


def start_pull_request(*, draft: EditorDraft, actor: Membership) -> Job:
    return _start(pull_request_job, f"Open the pull request for {draft.branch}", draft, actor, "pull request")


def _is_being_tested(ctx: BranchWork, pull_request: PullRequest) -> bool:
    subjects = [subject_of(pull_request), *(approval.change.job_subject for approval in ctx.approvals)]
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
    ctx = BranchWork.on(repository, branch)
    is_proven = ctx.evidence.pk is not None
    if is_proven or job.row.attempt == 1:
        with postpone_on_rate_limit():
            publish(ctx, job.actor)
    if not is_proven:
        if _is_being_tested(ctx, pull_request):
            raise Postponed(RECHECK_SECONDS)
        prove(job, ctx.fork, ctx.tree, built_on=[approval.change.tree for approval in ctx.approvals])
        if open_pull_request_of(repository, branch):
            with postpone_on_rate_limit():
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
    if not command.strip() or len(command) > MAX_COMMAND_LENGTH:
        raise InvalidInput(f"Type a command of at most {MAX_COMMAND_LENGTH:,} characters.")
    # One at a time for each draft, so that nobody's console can take every worker.
    return _start(run_job, f"Run {mask(command)}", draft, actor, "run", command=command, environment=environment[:600])


@every(timedelta(hours=6))
def remove_old_drafts() -> None:
    now = timezone.now()
    EditorDraft.objects.filter(used_at__lt=now - KEEP_WHAT_HOLDS_NO_WORK, files=None).delete()
    EditorDraft.objects.filter(used_at__lt=now - KEEP_UNOPENED_DRAFTS, repository__archived_at=None).delete()
    Job.objects.filter(kind=run_job.name, finished_at__lt=now - KEEP_WHAT_HOLDS_NO_WORK).delete()
