"""Applies a structured diff to a tree of files, all or nothing."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from gitops.edits.applying.hunks import apply_content, apply_hunks
from gitops.edits.applying.names import missing, other_normal_forms, refuse_collisions, refuse_links
from gitops.edits.diff import Action, FileEdit, Hunk, StructuredDiff
from gitops.edits.errors import EditRefused
from gitops.edits.parsing.reply import parse_reply
from gitops.edits.paths import clean_path, fold_path
from gitops.edits.text import decode_text


@dataclass(frozen=True)
class Applied:
    changed: dict[str, bytes | None]  # Only paths whose bytes differ; None is a deletion.
    renamed: dict[str, str]  # New path to old path.


def apply_reply(files: Mapping[str, bytes], reply: str) -> dict[str, bytes]:
    """The whole tree after a raw reply. Raises EditRefused."""
    tree = {**files, **apply_diff(files, parse_reply(reply)).changed}
    return {path: data for path, data in tree.items() if data is not None}


def apply_diff(files: Mapping[str, bytes], diff: StructuredDiff, *, links: Collection[str] = ()) -> Applied:
    """What the diff changes. Reads only the files that it names; `links` are symbolic links and submodules."""
    plan = _Plan(files, {fold_path(link) for link in links})
    for edit in diff.files:
        plan.add(edit)
    new_paths = [path for path, file in plan.files.items() if file and path not in files]
    if new_paths:
        gone = {path for path, file in plan.files.items() if not file}
        refuse_collisions(new_paths, (path for tree in (files, links) for path in tree if path not in gone))
    return plan.carry_out()


@dataclass
class _File:
    """Everything that the entries ask of one file, under whichever name it has by now."""

    origin: str | None
    content: str | None = None
    hunks: list[Hunk] = field(default_factory=list)

    def applied_to(self, data: bytes, name: str) -> bytes:
        if self.content is not None:
            data = apply_content(name, data, self.content)
        return apply_hunks(name, data, self.hunks) if self.hunks else data


class _Plan:
    def __init__(self, tree: Mapping[str, bytes], links: set[str]) -> None:
        self.tree = tree
        self.links = links
        self.files: dict[str, _File | None] = {}  # None marks a path that has been vacated.
        self.deleted: set[str] = set()

    def add(self, edit: FileEdit) -> None:
        path = self._resolve(edit.path, existing=edit.action is Action.MODIFY and any(hunk.old for hunk in edit.hunks))
        if edit.content is not None and edit.hunks:
            raise EditRefused(f'{path}: give "content" or "hunks", not both.')
        match edit.action:
            case Action.CREATE:
                self._create(path, edit)
            case Action.MODIFY:
                self._modify(path, edit)
            case Action.DELETE:
                self._delete(path, edit)
            case Action.RENAME:
                self._rename(path, edit)

    def carry_out(self) -> Applied:
        applied = Applied({}, {})
        for path, file in self.files.items():
            if not file:
                if path in self.tree:
                    applied.changed[path] = None
                continue
            source = b"" if file.origin is None else self.tree[file.origin]
            after = file.applied_to(source, file.origin or path)
            if after != (source if file.origin == path else self.tree.get(path)):
                applied.changed[path] = after
                if file.origin and file.origin != path:
                    applied.renamed[path] = file.origin
        return applied

    def _create(self, path: str, edit: FileEdit) -> None:
        if edit.content is None:
            raise EditRefused(f'{path}: CREATE needs "content", the whole text of the file.')
        file = _File(origin=None, content=edit.content)
        if self.files.get(path) != file and self._exists(path):
            raise EditRefused(f"{path} already exists. Use MODIFY with hunks to change it, or choose another name.")
        self.files[path] = file

    def _modify(self, path: str, edit: FileEdit) -> None:
        if edit.content is None and not edit.hunks:
            raise EditRefused(f'{path}: MODIFY needs "hunks". Leave out a file that does not change.')
        # An empty SEARCH is how a block asks for a new file.
        first = edit.hunks[0] if edit.hunks else None
        if first and first.old in ("", "\n") and first.start_line is None and not self._exists(path):
            self.files[path] = _File(origin=None)
        self._note_changes(path, edit)

    def _delete(self, path: str, edit: FileEdit) -> None:
        if path in self.deleted and not self._exists(path):
            return
        if self._open(path) != _File(origin=path):
            raise EditRefused(f"{path} is both changed and deleted. Do one or the other.")
        if edit.hunks:
            left = decode_text(apply_hunks(path, self.tree[path], edit.hunks))
            if not left or left.text.strip():
                raise EditRefused(f"{path}: the file holds more than the deletion quotes. To remove lines, use MODIFY.")
        self.files[path] = None
        self.deleted.add(path)

    def _rename(self, path: str, edit: FileEdit) -> None:
        target = self._resolve(edit.new_path or "", existing=False)
        file = self._note_changes(path, edit)
        if target != path and self._exists(target):
            raise EditRefused(f"{path} cannot be renamed to {target}, which already exists. Choose another name.")
        self.files[path] = None
        self.files[target] = file

    def _note_changes(self, path: str, edit: FileEdit) -> _File:
        file = self._open(path)
        if edit.content is None:
            conflicts = bool(edit.hunks and file.origin) and file.content is not None
        else:
            conflicts = bool(file.hunks) or file.content not in (None, edit.content)
            file.content = edit.content
        if conflicts:
            raise EditRefused(f"{path} is both replaced whole and edited again. Give it one entry.")
        file.hunks += edit.hunks
        return file

    def _open(self, path: str) -> _File:
        if path not in self.files and path not in self.tree:
            raise missing(path, self.tree)
        file = self.files.setdefault(path, _File(origin=path))
        if not file:
            raise EditRefused(f"{path} is used after an earlier entry deleted or renamed it. Give it one entry.")
        return file

    def _exists(self, path: str) -> bool:
        return self.files[path] is not None if path in self.files else path in self.tree

    def _resolve(self, written: str, *, existing: bool) -> str:
        path = clean_path(written)
        path = next((form for form in [path, *other_normal_forms(path)] if self._exists(form)), path)
        if existing and path.startswith(("a/", "b/")) and not self._exists(path) and self._exists(path[2:]):
            path = path[2:] if path.startswith(self._unused_prefixes) else path
        refuse_links(path, self.links)
        return path

    @cached_property
    def _unused_prefixes(self) -> tuple[str, ...]:
        """Those of a diff's prefixes that are not real folders, and so can only be slips."""
        return tuple({"a/", "b/"} - {path[:2] for path in self.tree})
