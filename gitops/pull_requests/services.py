"""Opening and merging pull requests, on any forge."""

from collections.abc import Sequence
from dataclasses import replace

from django.db import transaction
from django.utils import timezone

from gitops.changes.approvals import identity_of
from gitops.forges import Denied, Forge, ForgePullRequest, forge_for
from gitops.forges.base import head_moved
from gitops.forges.descriptions import is_marked, marked, own_part, text_around_section, with_section, without_marks
from gitops.forges.text import CUT_NOTICE
from gitops.git.merging import merge_trees
from gitops.git.trees import Tree
from gitops.mirrors.mirror import Mirror
from gitops.models import PullRequest, Repository
from gitops.pull_requests.storage import record_new, record_state
from gitops.pull_requests.sync import recheck_conflicts, refresh_pull_request, sync_lock, with_pushed_head
from gitops.repositories.branches import require_pushable
from gitops.repositories.services import sync_repository
from quad.accounts import audit
from quad.core.errors import Conflict
from quad.core.locks import exclusive
from quad.core.text import one_line, storable
from quad.models import Membership, Role
from quad.security.masking import mask

State = PullRequest.State


def gather_commits(
    *, repository: Repository, commits: Sequence[str], branch: str, actor: Membership, sign_off: bool = False
) -> Tree:
    """Make the branch hold all of these commits, as well as any that it has, and return its tree."""
    require_pushable(repository, branch)
    mirror, author = Mirror(repository), identity_of(actor.user)
    signed = f"Signed-off-by: {author.name} <{author.email}>\n" if sign_off else ""
    with exclusive(f"push {repository.job_subject}"):
        before = mirror.branch_head(branch)
        tip = before or commits[0]
        for commit in commits:
            if mirror.contains(commit, tip):
                tip = commit
            elif not mirror.contains(tip, commit):
                merged = merge_trees(*map(mirror.tree, (mirror.merge_base(tip, commit), tip, commit)))
                message = f"Merge {commit[:10]} into {branch}\n\nGenerated-by: QUAD\n{signed}"
                tip = mirror.commit(merged, [tip, commit], message, author, timezone.now())
        if tip != before:
            mirror.push(tip, branch)
    return mirror.tree(tip)


def _is_quads(repository: Repository, forge: Forge, found: ForgePullRequest) -> bool:
    """After a lost answer only the marks can tell, because a token's account may be a person's too."""
    if not repository.is_hosted or repository.pull_requests.filter(number=found.number, is_external=False).exists():
        return True
    try:
        return is_marked(found.body) and found.author.lower() == forge.own_account().lower()
    except Denied:  # Some tokens may not ask whose they are.
        return True


def _find(repository: Repository, forge: Forge, branch: str, head: str | None) -> ForgePullRequest | None:
    earlier = forge.find_pull_requests(branch)
    # A closed one is wanted only as the lost answer of an earlier try: QUAD's own, and not yet known to be closed.
    given_up = set(repository.pull_requests.filter(state=State.CLOSED).values_list("number", flat=True))
    same_head = [
        known
        for known in earlier
        if known.head_commit == head
        and known.number not in given_up
        and (known.state != State.CLOSED or _is_quads(repository, forge, known))
    ]
    still_open = [known for known in earlier if known.state == State.OPEN]
    return next(iter(still_open + same_head + (earlier if head is None else [])), None)


def _rewrite(forge: Forge, found: ForgePullRequest, title: str, body: str) -> ForgePullRequest:
    before, after = text_around_section(found.body)
    if not (description := marked(body, before, after)):
        return found
    if found.state == State.OPEN:
        forge.update_pull_request(found.number, title, description)
    return replace(found, title=title, body=before + body + after)


def open_pull_request(
    *, repository: Repository, branch: str, title: str, body: str, actor: Membership, draft: bool = False
) -> PullRequest:
    """Safe to repeat: the branch's pull request is looked for, in any state, before one is made.

    One that someone else opened is returned as it is, and stays theirs.
    """
    forge, mirror = forge_for(repository), Mirror(repository)
    title, body = mask(one_line(title))[:250], mask(storable(body))
    with sync_lock(repository):
        head = mirror.branch_head(branch)
        found, is_new = _find(repository, forge, branch, head), False
        if found is None:
            if head is None or mirror.contains(repository.head_commit, head):
                raise Conflict(f"{branch} is gone, or holds nothing that {repository.branch} lacks.")
            found = forge.create_pull_request(branch, title, description := marked(body), draft)
            is_new = found.body == description  # If someone has just opened one, the forge answers with theirs.
        is_own = is_new or _is_quads(repository, forge, found)
        if is_own:
            found = replace(found, title=title, body=body) if is_new else _rewrite(forge, found, title, body)
        fork = mirror.merge_base(repository.head_commit, head or repository.head_commit)
        pull_request = _store(
            repository, with_pushed_head(repository, found, head), branch, fork, actor if is_own else None
        )
    if not is_new:  # What was just pushed may have resolved a conflict.
        recheck_conflicts(pull_request)
    return pull_request


@transaction.atomic
def _store(
    repository: Repository, found: ForgePullRequest, branch: str, fork: str, opener: Membership | None
) -> PullRequest:
    """There is no `opener` if it is someone else's."""
    text = {"title": one_line(found.title)[:300], "body": without_marks(found.body)}
    whose = {"opened_by": opener and opener.user, "is_external": opener is None}
    pull_request = repository.pull_requests.filter(number=found.number).first()
    if pull_request is None:
        place = {"head_branch": branch, "base_branch": repository.branch, "base_commit": fork}
        pull_request = record_new(repository, found, is_draft=found.is_draft, **text, **whose, **place)
        if opener:
            audit.record(opener, "pull_request.opened", pull_request, found.title)
        return pull_request
    # If the forge's answer to an earlier try was lost, a poll has taken it for someone else's.
    PullRequest.objects.filter(pk=pull_request.pk).update(**text, **(whose if pull_request.is_external else {}))
    record_state(pull_request, found)
    return pull_request


def rewrite_section(pull_request: PullRequest, heading: str, text: str) -> None:
    """Bring one section of an open pull request's description up to date, where that is still as QUAD wrote it."""
    repository, text = pull_request.repository, mask(storable(text))
    with sync_lock(repository):
        pull_request.refresh_from_db(fields=["body", "state"])
        body = with_section(pull_request.body, heading, text)
        if pull_request.is_external or pull_request.state != State.OPEN or body == pull_request.body:
            return
        if repository.is_hosted:
            forge = forge_for(repository)
            found = forge.get_pull_request(pull_request.number)
            if not (part := own_part(found.body)):
                return
            rewritten = _rewrite(forge, found, found.title, with_section(part, heading, text)).body
            body = body if part.endswith(CUT_NOTICE) else without_marks(rewritten)
        pull_request.body = body
        pull_request.save(update_fields=["body"])


def close_pull_request(*, pull_request: PullRequest, actor: Membership) -> None:
    """Without merging. Its branch stays. Safe to repeat."""
    actor.require(Role.DEVELOPER)
    _set_state(pull_request, State.CLOSED, actor)


def reopen_pull_request(*, pull_request: PullRequest, actor: Membership) -> None:
    """Safe to repeat."""
    actor.require(Role.DEVELOPER)
    _set_state(pull_request, State.OPEN, actor)
    refresh_pull_request(pull_request)


def _require_reopenable(pull_request: PullRequest) -> None:
    repository, branch = pull_request.repository, pull_request.head_branch
    if not pull_request.is_from_fork and Mirror(repository).branch_head(branch) is None:
        raise Conflict(f"{pull_request.reference} cannot be reopened, because its branch {branch} has been deleted.")
    if (
        other := repository.pull_requests.filter(head_branch=branch, state=State.OPEN)
        .exclude(pk=pull_request.pk)
        .first()
    ):
        raise Conflict(f"{other.reference} is open for {branch} already. Close it to reopen this one.")


def _set_state(pull_request: PullRequest, wanted: PullRequest.State, actor: Membership) -> None:
    repository, number = pull_request.repository, pull_request.number
    forge = forge_for(repository)
    sync_repository(repository)
    with sync_lock(repository):
        found = forge.get_pull_request(number)
        if is_asked := found.state not in (wanted, State.MERGED):
            if wanted == State.OPEN:
                _require_reopenable(pull_request)
            found = forge.reopen_pull_request(number) if wanted == State.OPEN else forge.close_pull_request(number)
        with transaction.atomic():
            record_state(pull_request, found)
            if is_asked and found.state == wanted:
                action = "pull_request.reopened" if wanted == State.OPEN else "pull_request.closed"
                audit.record(actor, action, pull_request, pull_request.title)
    if found.state == State.MERGED:
        raise Conflict(f"{pull_request.reference} has been merged already.", code="already_merged")


def require_unmoved_head(pull_request: PullRequest, head_commit: str) -> None:
    """Read it afresh. Unless it has been merged, raise if it is no longer what the person saw."""
    sync_repository(pull_request.repository)
    refresh_pull_request(pull_request)
    if pull_request.state == State.CLOSED:
        raise Conflict("This pull request has been closed, or its branch deleted.")
    if pull_request.state == State.OPEN and pull_request.head_commit != head_commit:
        raise head_moved(pull_request.reference)


def merge_pull_request(
    *,
    pull_request: PullRequest,
    head_commit: str,
    onto: str,
    actor: Membership,
    override_reason: str = "",
    overridden: str = "",
) -> None:
    """Merge this head into this commit of the base branch, or nothing.

    The caller has judged the result. `overridden` is what it found wrong, if the reason lets that through.
    """
    actor.require(Role.MAINTAINER)
    repository = pull_request.repository
    with exclusive(f"push {repository.job_subject}"):
        merged = forge_for(repository).merge(pull_request.number, head_commit, identity_of(actor.user), onto=onto)
        with sync_lock(repository), transaction.atomic():
            record_state(pull_request, merged)
            if overridden:
                detail = f"{overridden} Reason: {override_reason}"
                audit.record(actor, "pull_request.evidence_overridden", pull_request, detail)
            detail = ": ".join(filter(None, (f"at {head_commit[:10]}", override_reason)))
            audit.record(actor, "pull_request.merged", pull_request, detail)
    sync_repository(repository)
