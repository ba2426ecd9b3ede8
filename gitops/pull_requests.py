"""Opening, following and merging pull requests, on any forge."""

from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone

from gitops.approvals import identity_of
from gitops.branches import require_pushable
from gitops.forges import ForgePullRequest, forge_for
from gitops.merging import merge_trees
from gitops.mirror import Mirror
from gitops.models import PullRequest, Repository
from gitops.repositories import sync_repository
from gitops.signals import pull_request_closed, pull_request_merged
from gitops.trees import Tree
from quad import audit
from quad.errors import Conflict
from quad.locks import exclusive
from quad.masking import mask
from quad.models import Membership, Role
from quad.text import one_line, storable

State = PullRequest.State


def gather_commits(*, repository: Repository, commits: Sequence[str], branch: str, actor: Membership) -> Tree:
    """Make the branch hold all of these commits, as well as any that it has, and return its tree."""
    require_pushable(repository, branch)
    mirror = Mirror(repository)
    with exclusive(f"push {repository.job_subject}"):
        before = mirror.branch_head(branch)
        tip = before or commits[0]
        for commit in commits:
            if mirror.contains(commit, tip):
                tip = commit
            elif not mirror.contains(tip, commit):
                merged = merge_trees(*map(mirror.tree, (mirror.merge_base(tip, commit), tip, commit)))
                message = f"Merge {commit[:10]} into {branch}\n\nGenerated-by: QUAD\n"
                tip = mirror.commit(merged, [tip, commit], message, identity_of(actor.user), timezone.now())
        if tip != before:
            mirror.push(tip, branch)
    return mirror.tree(tip)


def open_pull_request(
    *, repository: Repository, branch: str, title: str, body: str, actor: Membership, draft: bool = False
) -> PullRequest:
    """Safe to repeat: the branch's pull request is looked for, in any state, before one is made."""
    forge, mirror = forge_for(repository), Mirror(repository)
    title, body = mask(one_line(title))[:250], mask(storable(body))
    with exclusive(f"pull requests {repository.job_subject}"):
        head = mirror.branch_head(branch)
        earlier = forge.find_pull_requests(branch)
        # One that QUAD already knew to be closed is not the lost answer of an earlier try, so a new one is wanted.
        given_up = set(repository.pull_requests.filter(state=State.CLOSED).values_list("number", flat=True))
        same_head = [known for known in earlier if known.head_commit == head and known.number not in given_up]
        found = next(iter([known for known in earlier if known.state == State.OPEN] + same_head), None)
        if found is None and head is None:
            found = next(iter(earlier), None)
        if found is None:
            if head is None or mirror.contains(repository.head_commit, head):
                raise Conflict(f"{branch} is gone, or holds nothing that {repository.branch} lacks.")
            found = forge.create_pull_request(branch, title, body)
        elif found.state == State.OPEN:
            forge.update_pull_request(found.number, title, body)
        new = {
            "head_branch": branch,
            "base_branch": repository.branch,
            "head_commit": found.head_commit,
            "base_commit": mirror.merge_base(repository.head_commit, head or repository.head_commit),
            "opened_by": actor.user,
        }
        text = {"title": title, "body": body, "forge_url": found.url}
        pull_request, created = repository.pull_requests.update_or_create(
            number=found.number, defaults=text, create_defaults=new | text
        )
    if created:
        audit.record(actor, "pull_request.opened", pull_request, title)
    _record_state(pull_request, found)
    return pull_request


@transaction.atomic
def _record_state(pull_request: PullRequest, found: ForgePullRequest) -> None:
    pull_request.refresh_from_db(from_queryset=PullRequest.objects.select_for_update(no_key=True))
    before = pull_request.state
    if before == State.MERGED:
        return
    pull_request.state, pull_request.head_commit = found.state, found.head_commit
    pull_request.merge_commit = found.merge_commit
    pull_request.closed_at = None if found.state == State.OPEN else pull_request.closed_at or timezone.now()
    pull_request.save()
    if found.state not in (before, State.OPEN):
        signal = pull_request_merged if found.state == State.MERGED else pull_request_closed
        signal.send(PullRequest, pull_request=pull_request)


def refresh_pull_request(pull_request: PullRequest) -> None:
    """The caller has fetched."""
    _record_state(pull_request, forge_for(pull_request.repository).get_pull_request(pull_request.number))


def merge_pull_request(*, pull_request: PullRequest, head_commit: str, actor: Membership) -> None:
    """Merge the head that the person saw, or nothing."""
    actor.require(Role.MAINTAINER)
    repository = pull_request.repository
    with exclusive(f"push {repository.job_subject}"):
        sync_repository(repository)
        refresh_pull_request(pull_request)
        if pull_request.state == State.CLOSED:
            raise Conflict("This pull request has been closed, or its branch deleted.")
        if pull_request.state == State.OPEN:
            merged = forge_for(repository).merge(pull_request.number, head_commit, identity_of(actor.user))
            _record_state(pull_request, merged)
            audit.record(actor, "pull_request.merged", pull_request, f"at {head_commit[:10]}")
    sync_repository(repository)
