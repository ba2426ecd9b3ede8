"""Line comments follow their lines from one revision to the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from django.db.models import Prefetch, QuerySet

from gitops.changes.diffs import FileDiff, Hunk, find_hunks
from gitops.changes.revisions import revisions_up_to
from gitops.models import Change, ChangeFile, LineComment


@dataclass(frozen=True)
class PlacedComment:
    """A comment, and where it belongs in a revision."""

    comment: LineComment
    written_on: Sequence[str]  # All the lines that its side of the file had then.
    file: ChangeFile | None = None  # None if the revision leaves that file alone.
    line: int = 0
    is_outdated: bool = True  # Its line has been changed or removed since.

    @property
    def path(self) -> str:
        return (self.file or self.comment.file).path

    @property
    def quote(self) -> str:
        return "".join(self.written_on[self.comment.line - 1 : self.comment.line]).strip()


def comments_up_to(change: Change) -> QuerySet[LineComment]:
    return LineComment.objects.filter(file__change__in=revisions_up_to(change))


def _follow(line: int, hunks: Sequence[Hunk]) -> tuple[int, bool]:
    """Where a line is after these edits, or what stands in its place, and whether it is still the same."""
    index, shift = line - 1, 0
    for span in (span for hunk in hunks for span in hunk.spans if span.is_changed):
        if index in span.old:
            return (min(span.new.start + index - span.old.start + 1, span.new.stop) if span.new else 0), False
        if span.old.stop <= index:
            shift = span.new.stop - span.old.stop
    return line + shift, True


def placed_comments(change: Change) -> list[PlacedComment]:
    """Those of this revision and of the ones before it, oldest first."""
    files = Prefetch("file", ChangeFile.objects.select_related("change"))
    comments = list(comments_up_to(change).select_related("author", "answered_in").prefetch_related(files))
    if not comments:
        return []
    by_path = {path: file for file in change.files.all() for path in (file.old_path, file.path)}

    @cache
    def lines(file: ChangeFile, side: str) -> list[str]:
        diff = FileDiff(file)
        return diff.new_lines if side == LineComment.Side.NEW else diff.old_lines

    @cache
    def edits(then: ChangeFile, now: ChangeFile, side: str) -> list[Hunk]:
        return find_hunks(lines(then, side), lines(now, side))

    def place(comment: LineComment) -> PlacedComment:
        then = comment.file
        now = by_path.get(then.path) or by_path.get(then.old_path)
        if now is None:
            return PlacedComment(comment, lines(then, comment.side))
        line, is_same = _follow(comment.line, edits(then, now, comment.side))
        return PlacedComment(comment, lines(then, comment.side), now, line, is_outdated=not is_same)

    return list(map(place, comments))
