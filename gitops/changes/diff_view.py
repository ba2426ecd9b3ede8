"""Lays a diff out for templates/gitops/diff.html, unified or split, with remarks under their lines."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from django.http import HttpRequest

from gitops.changes.diffs import FileDiff, Hunk
from gitops.models import ChangeFile
from quad.core.highlighting import highlight_lines

MAX_LINES_AT_ONCE = 4000  # Past this, a file opens on a page of its own.


@dataclass(frozen=True)
class Remark:
    """A person's comment or a check's finding. With line 0, or a line outside the diff, it heads the file."""

    path: str
    line: int
    author: str
    text: str
    side: str = "new"
    tone: str = ""
    labels: Sequence[str] = ()
    quote: str = ""  # The line as it was, if it has changed since.
    is_resolved: bool = False
    resolve_url: str = ""
    delete_url: str = ""


@dataclass(frozen=True)
class Line:
    side: str
    number: int
    html: str
    kind: str
    note: str


@dataclass(frozen=True)
class Row:
    old: Line | None
    new: Line | None
    remarks: list[Remark]

    @property
    def shown(self) -> Line | None:
        return self.new or self.old


@dataclass
class FileView:
    diff: FileDiff
    number: int
    stored_id: int | None  # Of the change's own file, which takes the comments and the viewed mark.
    is_held_back: bool = False
    is_viewed: bool = False
    is_revised: bool = False  # Since the revision before.
    remark_count: int = 0
    hunks: list[tuple[Hunk, list[Row]]] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)

    @property
    def anchor(self) -> str:
        return f"file-{self.stored_id}" if self.stored_id else f"diff-{self.number}"

    @property
    def folder(self) -> str:
        return self.diff.file.path.rpartition("/")[0]

    @property
    def name(self) -> str:
        return self.diff.file.path.rpartition("/")[2]


def _ending(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def _lines(diff: FileDiff, side: str) -> Sequence[Line]:
    """The side's lines as far as the last hunk. A changed line says so if its ending is not the file's usual one."""
    text, last = (diff.old_lines, diff.hunks[-1].old) if side == "old" else (diff.new_lines, diff.hunks[-1].new)
    changed = {
        number for hunk in diff.hunks for span in hunk.spans if span.is_changed for number in getattr(span, side)
    }
    usual = _ending((diff.old_lines or diff.new_lines)[0]) or "\n"
    notes = {"": "no newline at the end", "\n": "LF", "\r\n": "CRLF", "\r": "CR", usual: ""}
    kind = "removed" if side == "old" else "added"
    return [
        Line(side, n + 1, html, kind if n in changed else "", notes.get(_ending(text[n]), "") if n in changed else "")
        for n, html in enumerate(highlight_lines(diff.file.path, text[: last.stop]))
    ]


def _pairs(hunk: Hunk, split: bool) -> Iterator[tuple[int | None, int | None]]:
    for span in hunk.spans:
        if split or not span.is_changed:
            yield from zip_longest(span.old, span.new)
        else:
            yield from ((number, None) for number in span.old)
            yield from ((None, number) for number in span.new)


def _lay_out(view: FileView, split: bool) -> None:
    pending: dict[tuple[str, int], list[Remark]] = defaultdict(list)
    for remark in view.remarks:
        pending[remark.side, remark.line].append(remark)
    old_lines, new_lines = _lines(view.diff, "old"), _lines(view.diff, "new")
    for hunk in view.diff.hunks:
        rows = []
        for old_number, new_number in _pairs(hunk, split):
            old = None if old_number is None else old_lines[old_number]
            new = None if new_number is None else new_lines[new_number]
            here = [remark for line in (old, new) if line for remark in pending.pop((line.side, line.number), [])]
            rows.append(Row(old, new, here))
        view.hunks.append((hunk, rows))
    view.remarks = [remark for remarks in pending.values() for remark in remarks]


def diff_context(request: HttpRequest, files: Iterable[ChangeFile], remarks: Sequence[Remark] = ()) -> dict[str, Any]:
    split, only = request.GET.get("view") == "split", request.GET.get("file")
    listed = [FileView(FileDiff(file), number, file.pk) for number, file in enumerate(files, 1)]
    views, remaining = [], MAX_LINES_AT_ONCE
    for view in listed:
        diff = view.diff
        view.remarks = [remark for remark in remarks if remark.path == diff.file.path]
        view.remark_count = sum(not remark.is_resolved for remark in view.remarks)
        if only not in (None, diff.file.path):
            continue
        size = diff.added + diff.removed
        view.is_held_back = only is None and size > remaining
        if diff.hunks and not view.is_held_back:
            remaining -= size
            _lay_out(view, split)
        views.append(view)
    totals = {"added": sum(view.diff.added for view in listed), "removed": sum(view.diff.removed for view in listed)}
    return {"file_views": views, "file_list": listed, "only_file": only, "split": split, **totals}
