"""The files whose deletion or emptying an approver has to acknowledge."""

from gitops.changes.services import files_between, tree_of
from gitops.mirrors.mirror import Mirror
from gitops.models import Change, ChangeFile
from quality.gates.removals import Removal
from quality.gates.trail import Trail
from quality.review.follow_ups import merged_head_of


def _on_the_merged_branch(change: Change, trail: Trail) -> list[ChangeFile]:
    """A resolved conflict is a diff against the base branch, which cannot show a file that only the other one had."""
    if not (head := merged_head_of(change)):
        return []
    before, after = Mirror(change.repository).tree(head), tree_of(change)
    return files_between(before, before.with_entries({path: after.entries.get(path) for path in trail.written}))


def removals_in(change: Change) -> list[Removal]:
    """Worked out from the files, so it holds for a change of any age and under any gate policy."""
    trail = Trail(**change.suggestion.trail)
    found = trail.removals([*_on_the_merged_branch(change, trail), *change.files.all()])
    return list({removal.path: removal for removal in found}.values())
