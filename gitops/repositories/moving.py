"""Checks that a repository's new address leads to the same repository, before it is saved."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from django.conf import settings
from django.db.models import F, Max

from gitops.forges import Denied, Forge, forge_for
from gitops.git.commands import run_git
from gitops.mirrors.mirror import Mirror
from gitops.mirrors.remote import Listing, Remote
from gitops.models import PullRequest, Repository
from gitops.repositories.services import choose_branch
from quad.core.errors import Conflict
from quad.core.text import counted

MAX_NAMED = 5
NUMBERS_OF_A_HOST = 1_000_000  # Higher ones are for pull requests from an earlier address.
OPEN = PullRequest.State.OPEN


def has_moved(stored: Repository, wanted: Repository) -> bool:
    return (stored.url, stored.api_url, stored.forge) != (wanted.url, wanted.api_url, wanted.forge)


def _known_commits(stored: Repository) -> set[str]:
    """From the database, since this machine may have no mirror and the old address may be gone."""
    bases = [rows.values_list("base_commit", flat=True) for rows in (stored.changes, stored.pull_requests)]
    return {stored.head_commit, *bases[0], *bases[1], *stored.editor_drafts.values_list("base_commit", flat=True)}


def _shares_history(stored: Repository, wanted: Repository, listing: Listing) -> bool:
    head, known = listing.branches[choose_branch(wanted, listing)], _known_commits(stored)
    if head in known:
        return True
    # Not into the mirror, which must not take in another repository's branches.
    with tempfile.TemporaryDirectory(dir=settings.CACHE_FOLDER) as name:
        folder, objects = Path(name), Mirror(stored).folder / "objects"
        run_git(folder, "init", "--quiet", "--bare", "--template=")
        if objects.exists():
            (folder / "objects/info/alternates").write_text(f"{objects}\n")
        Remote(wanted).fetch_commit_into(folder, head)
        if known.intersection(run_git(folder, "rev-list", head, "--").stdout.decode().split()):
            return True
        return run_git(folder, "merge-base", head, stored.head_commit, check=False).returncode == 0


def _is_there(forge: Forge, row: PullRequest) -> bool:
    try:
        found = forge.get_pull_request(row.number)
    except Denied:
        return False
    return found.head_branch == row.head_branch or found.head_commit == row.head_commit


def _missing_on_host(stored: Repository, wanted: Repository) -> list[PullRequest]:
    """Of those that have ended, the newest answers for the rest, since a host keeps all the numbers or none."""
    forge, rows = forge_for(wanted), stored.pull_requests.filter(number__lt=NUMBERS_OF_A_HOST).order_by("number")
    open_rows = list(rows.filter(state=OPEN))
    listed = {(found.number, found.head_branch) for found in forge.list_pull_requests()} if open_rows else set()
    missing = [row for row in open_rows if (row.number, row.head_branch) not in listed and not _is_there(forge, row)]
    ended = rows.exclude(state=OPEN)
    newest = ended.exclude(forge_url="").last()
    return [*missing, *(ended.filter(forge_url="") if newest and _is_there(forge, newest) else ended)]


def _missing_branches(stored: Repository, listing: Listing) -> list[PullRequest]:
    rows = stored.pull_requests.filter(state=OPEN).order_by("number")
    return [row for row in rows if not {row.head_branch, row.base_branch} <= listing.branches.keys()]


def check_move(stored: Repository, wanted: Repository, *, may_close: bool = False) -> list[PullRequest]:
    """Raise if work would be lost, and return the pull requests to `renumber` when the address is saved.

    With no work to lose, any address will do, so that a wrong one can be corrected.
    """
    has_work = stored.changes.exists() or stored.pull_requests.exists() or stored.editor_drafts.exists()
    if not (has_moved(stored, wanted) and has_work):
        return []
    listing = Remote(wanted).list_branches()
    if not _shares_history(stored, wanted, listing):
        raise Conflict(
            f"That address leads to another repository: it has no commit in common with {stored.name}. "
            "Check the address, or connect it as a new repository.",
            code="unrelated_repository",
            field="url",
        )
    missing = _missing_on_host(stored, wanted) if wanted.is_hosted else _missing_branches(stored, listing)
    if not may_close and (closing := [row for row in missing if row.state == OPEN]):
        named = ", ".join(f"{row.reference} ({row.head_branch})" for row in closing[:MAX_NAMED])
        more = f" and {len(closing) - MAX_NAMED} more" if len(closing) > MAX_NAMED else ""
        lacks = "these open pull requests" if wanted.is_hosted else "the branches of these open pull requests"
        raise Conflict(
            f"The new address lacks {lacks}, so QUAD would close them: {named}{more}. Bring them there or merge "
            "them first, or agree to close them in the repository's settings.",
            code="pull_requests_missing",
            field="url",
        )
    return missing if wanted.is_hosted else []


def renumber(repository: Repository, rows: Sequence[PullRequest]) -> list[str]:
    """Free their numbers, or the host's own pull requests would be read into these rows. Return what to tell people."""
    if not rows:
        return []
    highest = repository.pull_requests.aggregate(highest=Max("number"))["highest"]
    step = (highest // NUMBERS_OF_A_HOST + 1) * NUMBERS_OF_A_HOST
    repository.pull_requests.filter(pk__in=[row.pk for row in rows]).update(number=F("number") + step)
    return [
        f"The new address gives out its own numbers, so {counted(len(rows), 'earlier pull request')} of {repository} "
        f"got a new one. For instance, {rows[0].number} is now {rows[0].number + step}."
    ]
