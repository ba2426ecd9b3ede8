"""Which of a draft's files go into a commit or a revision. The rest stay in the draft."""

from collections.abc import Collection

from gitops.drafts.services import base_of, files_of, ignored_paths, require_free, with_both_names, with_files
from gitops.git.trees import Tree
from gitops.models import EditorDraft
from quad.core.errors import Conflict


def staged_paths(draft: EditorDraft, left_out: Collection[str] = (), include_ignored: Collection[str] = ()) -> set[str]:
    """A file that git ignores goes in only if it is named, and any other unless it is."""
    held_back = with_both_names(draft, ignored_paths(draft).difference(include_ignored).union(left_out))
    return set(draft.files.values_list("path", flat=True)) - held_back


def require_staged(draft: EditorDraft, staged: Collection[str]) -> None:
    if staged:
        return
    paths = set(draft.files.values_list("path", flat=True))
    if not paths:
        raise Conflict("Your draft has no changes yet. Edit a file first.", code="no_change")
    if paths == ignored_paths(draft):
        raise Conflict(
            f"Git ignores {', '.join(sorted(paths))}, and nothing else has changed. Tick a file to include it.",
            code="only_ignored",
        )
    raise Conflict("Every changed file is left out. Tick at least one under Changed files.", code="nothing_ticked")


def staged_tree(draft: EditorDraft, staged: Collection[str]) -> Tree:
    base, files = base_of(draft).tree(), files_of(draft.files.filter(path__in=staged).defer("old_content"))
    # A new file may need the place of a deleted one that is left out.
    added = [path for path, file in files.items() if file.mode and path not in base.entries]
    require_free(added, base.entries.keys() - {path for path, file in files.items() if not file.mode})
    return with_files(base, files)
