"""The text files that differ between two trees."""

from dataclasses import dataclass
from functools import cached_property

from gitops.changes.diffs import Span, find_hunks
from gitops.edits import decode_text, split_lines
from gitops.git.trees import Entry, Tree, read_blobs


@dataclass(frozen=True)
class ChangedText:
    """`old` is None for a new file, and `new` for a deleted one."""

    path: str
    old_path: str
    old: str | None
    new: str | None

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.new or "")

    @cached_property
    def added(self) -> frozenset[int]:
        """The numbers of the lines that the change wrote."""
        return frozenset(n + 1 for span in self._changed_spans for n in span.new)

    @cached_property
    def removed(self) -> frozenset[int]:
        return frozenset(n + 1 for span in self._changed_spans for n in span.old)

    @cached_property
    def _changed_spans(self) -> list[Span]:
        hunks = find_hunks(split_lines(self.old or ""), self.lines)
        return [span for hunk in hunks for span in hunk.spans if span.is_changed]


def changed_texts(base: Tree, tree: Tree) -> list[ChangedText]:
    differences = base.differences(tree, find_renames=True)
    shas = {side.sha for each in differences for side in (each.old, each.new) if side and side.is_file}
    decoded = {sha: decode_text(content) for sha, content in read_blobs(tree.folder, shas)}

    def text_of(entry: Entry | None) -> str | None:
        found = decoded.get(entry.sha) if entry and entry.is_file else None
        return found.text if found else None

    files = (ChangedText(path, old_path, text_of(old), text_of(new)) for path, old_path, old, new in differences)
    return [file for file in files if file.old is not None or file.new is not None]
