"""Chat in the editor. It reads a person's draft, and what it writes is proposed for that draft."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from agents.chat.models import Conversation
from agents.gateway.models import Run
from agents.runs.context import RunContext
from gitops.changes.services import Base
from gitops.drafts.proposals import mark_replaced, merged_into, propose
from gitops.drafts.services import base_of, renames_of, tree_of_draft
from gitops.git.merging import MergeConflict
from gitops.git.trees import Tree
from gitops.mirrors.mirror import Mirror
from gitops.models import EditorDraft, Proposal
from quad.jobs.running import RunningJob

PIN = "draft"


@dataclass(frozen=True, kw_only=True)
class DraftContext(RunContext):
    draft: EditorDraft
    drafted: Tree  # The draft when the message was sent.
    start: Tree  # The same, with the edits of `earlier`.
    earlier: Proposal | None  # The thread's edits that have not been accepted yet. New ones build on them.
    renames: Mapping[str, str]

    def may_send(self, path: str) -> bool:
        """Renaming a restricted file does not release it."""
        was_restricted = path in self.renames and self.repository.path_rules.restricts(self.renames[path])
        return super().may_send(path) and not was_restricted

    def offer(self, tree: Tree, title: str) -> Proposal:
        proposal = propose(self.job, self.draft, self.drafted, tree, title=title)
        if self.earlier:
            mark_replaced(self.earlier)
        return proposal


def _pinned(job: RunningJob, run: Run, draft: EditorDraft, request: str) -> DraftContext | None:
    """None on the first try, and on a machine that lacks the first try's trees."""
    if not (pin := run.pins.get(PIN)):
        return None
    repository = draft.repository
    base = Base(repository, pin["branch"], pin["commit"], repository.changes.filter(pk=pin["parent"]).first())
    drafted, start = (Mirror(repository).find_tree(pin[name]) for name in ("drafted", "start"))
    if drafted is None or start is None:
        RunContext(job, run, base, request).start_over(PIN)
        return None
    earlier = draft.proposals.filter(pk=pin["earlier"]).first()
    return DraftContext(
        job, run, base, request, draft=draft, drafted=drafted, start=start, earlier=earlier, renames=pin["renames"]
    )


def _with_pending_edits(conversation: Conversation, drafted: Tree) -> tuple[Tree, Proposal | None]:
    answer = conversation.messages.filter(proposal__state=Proposal.State.PENDING).last()
    if answer and answer.proposal:
        with suppress(MergeConflict):  # The person has since written those lines in their own way.
            return merged_into(answer.proposal, drafted), answer.proposal
    return drafted, None


def context_on_draft(job: RunningJob, run: Run, conversation: Conversation, request: str) -> DraftContext:
    draft = conversation.require_draft()
    if ctx := _pinned(job, run, draft, request):
        return ctx
    base, drafted, renames = base_of(draft), tree_of_draft(draft), renames_of(draft)
    start, earlier = _with_pending_edits(conversation, drafted)
    ctx = DraftContext(
        job, run, base, request, draft=draft, drafted=drafted, start=start, earlier=earlier, renames=renames
    )
    place = {"branch": base.branch, "commit": base.commit, "parent": base.parent and str(base.parent.pk)}
    trees = {"drafted": drafted.sha, "start": start.sha, "earlier": earlier and str(earlier.pk), "renames": renames}
    ctx.pin(PIN, place | trees)
    return ctx
