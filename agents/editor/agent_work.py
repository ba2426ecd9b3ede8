"""Copies what a job's agent has written so far into a person's draft. The job goes on."""

from agents.gateway.models import Run
from agents.loop.journal import work_so_far
from gitops.drafts.services import draft_on, files_in, locked_draft, store_files, tree_of_draft
from gitops.mirrors.mirror import Mirror
from gitops.models import EditorDraft
from quad.core.errors import Conflict
from quad.models import Job, Membership


def draft_of_work(*, job: Job, actor: Membership) -> EditorDraft:
    run = Run.objects.filter(job=job).first()
    if not (so_far := run and work_so_far(run)):
        raise Conflict("The agent has not changed anything yet.", code="no_change")
    base, tree = so_far
    draft, committed = draft_on(actor, base.repository, base.branch), Mirror(base.repository).tree(base.commit)
    with locked_draft(draft):
        drafted = tree_of_draft(draft).sha if draft.files.exists() else ""
        if drafted and not Run.objects.filter(job=job, steps__tree=drafted).exists():  # Not just an earlier copy.
            raise Conflict(
                f"You have uncommitted edits on {base.branch}. Commit or discard them in the editor first.",
                code="draft_in_the_way",
            )
        draft.files.all().delete()
        draft.base_commit = base.commit
        moves = {one.old_path: one.path for one in committed.differences(tree, find_renames=True)}
        store_files(draft, files_in(tree, {*moves, *moves.values()}), moves=moves)
    return draft
