"""Creating and deleting branches on the remote."""

from django.db import transaction

from gitops.changes.services import Base
from gitops.drafts.rebasing import move_draft, vacate
from gitops.drafts.services import locked_draft
from gitops.mirrors.mirror import Mirror
from gitops.mirrors.remote import Remote
from gitops.models import Approval, EditorDraft, PullRequest, Repository
from gitops.repositories.branches import require_pushable
from quad.accounts import audit
from quad.core.errors import Conflict, Forbidden, InvalidInput
from quad.core.locks import exclusive
from quad.models import Membership, Role


def is_pushable(repository: Repository, branch: str) -> bool:
    try:
        require_pushable(repository, branch)
    except InvalidInput:
        return False
    return True


def require_new(repository: Repository, name: str) -> None:
    require_pushable(repository, name)
    wanted = f"{name.lower()}/"
    for other in Mirror(repository).branches():
        # git keeps a branch as a file, so one cannot be another's folder, nor differ only in case on every disk.
        if wanted.startswith(f"{other.lower()}/") or other.lower().startswith(wanted):
            raise Conflict(f"There is already a branch {other}. Choose another name.", code="branch_taken")


def create_branch(*, draft: EditorDraft, name: str, actor: Membership) -> None:
    """It starts where the draft does, and the draft moves to it. The caller has fetched."""
    actor.require(Role.DEVELOPER)
    repository, mirror = draft.repository, Mirror(draft.repository)
    if draft.change:
        raise InvalidInput("This draft edits a change under review, which gets its branch when it is approved.")
    require_pushable(repository, name)
    with exclusive(f"push {repository.job_subject}"):
        vacate(draft, name)
        if mirror.branch_head(name) != draft.base_commit:  # Or an earlier try has got this far.
            require_new(repository, name)
            if not mirror.contains(mirror.branch_head(draft.branch) or repository.head_commit, draft.base_commit):
                raise Conflict(f"{draft.branch} has been rewritten. Update your draft first.", code="branch_moved")
            mirror.push(draft.base_commit, name)
            audit.record(actor, "branch.created", repository, f"{name} at {draft.base_commit[:10]}")
    with locked_draft(draft), transaction.atomic():
        move_draft(draft, Base(repository, name, draft.base_commit))


def _holds_work_of_others(repository: Repository, head: str, actor: Membership) -> bool:
    unmerged = set(Mirror(repository).git("rev-list", head, f"^{repository.head_commit}", "--").stdout.decode().split())
    own = Approval.objects.filter(change__repository=repository, approver=actor.user)
    return bool(unmerged - set(own.values_list("commit_sha", flat=True)))


def delete_branch(*, repository: Repository, name: str, seen_head: str, actor: Membership) -> None:
    """Delete the branch as the person saw it, or not at all. The caller has fetched."""
    actor.require(Role.DEVELOPER)
    if name.lower() in (repository.branch.lower(), repository.remote_default_branch.lower()):
        raise InvalidInput(f"{name} is the default branch, which QUAD never deletes.", code="default_branch")
    mirror, pull_requests = Mirror(repository), repository.pull_requests
    with exclusive(f"push {repository.job_subject}"):
        if (head := mirror.branch_head(name)) is None:
            return
        if head != seen_head:
            raise Conflict(f"{name} has new commits. Look at them, then try again.", code="branch_moved")
        using = pull_requests.filter(head_branch=name) | pull_requests.filter(base_branch=name)
        if still_open := using.filter(state=PullRequest.State.OPEN).first():
            raise Conflict(f"Pull request {still_open.reference} uses {name}. Merge or close it first.")
        is_merged = pull_requests.filter(head_commit=head, state=PullRequest.State.MERGED).exists()
        if not (actor.is_maintainer or is_merged) and _holds_work_of_others(repository, head, actor):
            raise Forbidden(f"{name} has unmerged commits that you did not make here. Ask a maintainer to delete it.")
        Remote(repository).delete_branch(mirror.folder, name, head)
        mirror.git("update-ref", "-d", f"refs/heads/{name}", check=False)
        audit.record(actor, "branch.deleted", repository, f"{name} at {head}")
