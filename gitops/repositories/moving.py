"""Checks that a repository's new address leads to the same repository, before it is saved."""

import tempfile
from pathlib import Path

from django.conf import settings

from gitops.forges import Denied, forge_for
from gitops.git.commands import run_git
from gitops.mirrors.mirror import Mirror
from gitops.mirrors.remote import Listing, Remote
from gitops.models import PullRequest, Repository
from gitops.repositories.services import choose_branch
from quad.core.errors import Conflict

MAX_NAMED = 5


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


def _missing_pull_requests(stored: Repository, wanted: Repository, listing: Listing) -> list[PullRequest]:
    rows = list(stored.pull_requests.filter(state=PullRequest.State.OPEN).order_by("number"))
    if not (rows and wanted.is_hosted):
        return [row for row in rows if not {row.head_branch, row.base_branch} <= listing.branches.keys()]
    forge = forge_for(wanted)
    branches = {found.number: found.head_branch for found in forge.list_pull_requests()}

    def is_there(row: PullRequest) -> bool:
        if row.number in branches:
            return branches[row.number] == row.head_branch
        try:  # It may have been merged or closed since the last poll.
            return forge.get_pull_request(row.number).head_commit == row.head_commit
        except Denied:
            return False

    return [row for row in rows if not is_there(row)]


def check_move(stored: Repository, wanted: Repository, *, may_close: bool = False) -> None:
    """Raise if work would be lost. With none to lose, any address will do, so that a wrong one can be corrected."""
    has_work = stored.changes.exists() or stored.pull_requests.exists() or stored.editor_drafts.exists()
    if not (has_moved(stored, wanted) and has_work):
        return
    listing = Remote(wanted).list_branches()
    if not _shares_history(stored, wanted, listing):
        raise Conflict(
            f"That address leads to another repository: it has no commit in common with {stored.name}. "
            "Check the address, or connect it as a new repository.",
            code="unrelated_repository",
            field="url",
        )
    if not may_close and (missing := _missing_pull_requests(stored, wanted, listing)):
        named = ", ".join(f"#{row.number} ({row.head_branch})" for row in missing[:MAX_NAMED])
        more = f" and {len(missing) - MAX_NAMED} more" if len(missing) > MAX_NAMED else ""
        lacks = "these open pull requests" if wanted.is_hosted else "the branches of these open pull requests"
        raise Conflict(
            f"The new address lacks {lacks}, so QUAD would close them: {named}{more}. Bring them there or merge "
            "them first, or agree to close them in the repository's settings.",
            code="pull_requests_missing",
            field="url",
        )
