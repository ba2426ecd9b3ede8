"""A change's earlier revisions, and what has changed since one of them."""

from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from gitops.changes.services import Base, files_between, rebased_tree, tree_of
from gitops.git.merging import MergeConflict
from gitops.models import Change, ChangeFile

_CHAIN = """
    WITH RECURSIVE chain AS (
        SELECT id, previous_id FROM gitops_change WHERE id = %s
        UNION ALL
        SELECT earlier.id, earlier.previous_id FROM gitops_change earlier JOIN chain ON earlier.id = chain.previous_id
    )
    SELECT id FROM chain
"""


def revisions_up_to(change: Change) -> QuerySet[Change]:
    """Itself and all before it, oldest first, in one query however many there are."""
    return Change.objects.filter(pk__in=RawSQL(_CHAIN, [change.pk])).order_by("revision")


def newest_revision(change: Change) -> Change:
    while successor := change.revisions.first():
        change = successor
    return change


def files_since(earlier: Change, change: Change) -> list[ChangeFile]:
    """Unsaved rows for what differs between two revisions. What came with a newer base is left out where it can be."""
    base = Base.of(change)
    try:
        before = rebased_tree(earlier, base)
    except MergeConflict:
        edits = Base.of(earlier).tree().differences(tree_of(earlier))
        before = base.tree().with_entries({edit.path: edit.new for edit in edits})
    return files_between(before, tree_of(change))
