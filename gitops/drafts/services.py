"""A person's draft: files that differ from a base, kept on the server until they are committed.

    draft = access_draft(member, draft_id)    # or draft_on(member, repository, branch)
    base_of(draft), tree_of_draft(draft)      # what it is built on, and the whole tree with its files
    read_text(draft, path)                    # as the editor has it, with LF line ends
    write_text(draft, path, text)             # keeps the file's encoding and line ends; creates a missing file
    write_file(draft, path, content)          # exact bytes
    discard_file(draft, path)                 # back to the base: a new file disappears, a renamed one moves back

Creating, renaming and deleting are in `gitops.drafts.files`. Only its owner can fetch a draft.
"""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.template.defaultfilters import filesizeformat
from django.utils import timezone

from gitops.changes.services import Base
from gitops.drafts.text import editor_text, encode_like
from gitops.edits import EditRefused, decode_text
from gitops.edits.applying.names import refuse_collisions
from gitops.edits.paths import clean_path
from gitops.git.lfs import has_pointer_lines
from gitops.git.trees import REGULAR, SUBMODULE, SYMLINK, Tree
from gitops.mirrors.mirror import Mirror
from gitops.models import Change, DraftFile, EditedFile, EditorDraft, Repository
from quad.core.errors import Conflict, InvalidInput, NotFound, TooLarge
from quad.core.links import Link
from quad.core.locks import exclusive
from quad.models import Membership, Role

_CONFLICT_MARKER = re.compile(r"^(<{7}|>{7}) ", re.MULTILINE)


class File(NamedTuple):
    mode: str = ""  # Empty where there is no file.
    content: bytes = b""

    @property
    def version(self) -> str:
        return hashlib.sha256(self.content).hexdigest()[:20] if self.mode else ""


def access_draft(member: Membership, draft_id: UUID | str) -> EditorDraft:
    member.require(Role.DEVELOPER)
    own = EditorDraft.objects.filter(repository__organization=member.organization, user=member.user)
    draft = own.select_related("repository__organization", "change").filter(pk=draft_id).first()
    if draft is None:
        raise NotFound("You have no such draft. Reload the editor.")
    return draft


def draft_on(member: Membership, repository: Repository, branch: str = "") -> EditorDraft:
    """Made if there is none. One that holds no file yet moves to the branch's head, as last fetched."""
    member.require(Role.DEVELOPER)
    if not repository.head_commit:
        link = Link(text="Fetch it", url=repository.get_absolute_url(), need=Role.DEVELOPER)
        raise Conflict(f"{repository} has not been fetched yet.", code="not_fetched", link=link)
    branch = branch or repository.branch
    head, own = Mirror(repository).branch_head(branch), {"user": member.user, "branch": branch, "change": None}
    if head is None:
        if orphan := repository.editor_drafts.filter(**own, files__isnull=False).first():
            return orphan
        raise NotFound(f"{repository} has no branch {branch}. It may have been merged and deleted.")
    draft, _ = repository.editor_drafts.get_or_create(**own, defaults={"base_commit": head})
    with locked_draft(draft):
        if not draft.files.exists():
            draft.base_commit = head
    return draft


def draft_on_change(member: Membership, change: Change) -> EditorDraft:
    member.require(Role.DEVELOPER)
    fields = {"repository": change.repository, "branch": change.base_branch, "base_commit": change.base_commit}
    return change.editor_drafts.get_or_create(user=member.user, defaults=fields)[0]


@contextmanager
def locked_draft(draft: EditorDraft) -> Iterator[None]:
    """Lock the draft for one writer. The row is reloaded on entry and saved on exit."""
    with exclusive(draft.job_subject):
        draft.refresh_from_db(fields=["branch", "base_commit", "change", "saved_as"])
        yield
        draft.used_at = timezone.now()
        draft.save(update_fields=["branch", "base_commit", "saved_as", "used_at"])


def base_of(draft: EditorDraft) -> Base:
    return Base(draft.repository, draft.branch, draft.base_commit, draft.change)


def tree_of_draft(draft: EditorDraft) -> Tree:
    return with_files(base_of(draft).tree(), files_of(draft.files.defer("old_content")))


def files_of(rows: Iterable[EditedFile]) -> dict[str, File]:
    return {row.path: File(row.mode, bytes(row.content)) for row in rows}


def renames_in(rows: Collection[EditedFile]) -> dict[str, str]:
    """Each renamed file's old path, by its new one. Once another file has the old path, it is no longer a rename."""
    deleted = {row.path for row in rows if not row.mode}
    return {row.path: row.moved_from for row in rows if row.moved_from in deleted}


def renames_of(draft: EditorDraft) -> dict[str, str]:
    return renames_in(list(draft.files.defer("content", "old_content")))


def with_both_names(draft: EditorDraft, paths: Collection[str]) -> set[str]:
    """A rename is discarded or committed whole, since half of one loses the file or doubles it."""
    return set(paths).union(*(pair for pair in renames_of(draft).items() if pair[0] in paths or pair[1] in paths))


def conflicts_in(draft: EditorDraft) -> set[str]:
    return set(draft.files.filter(has_conflict=True).values_list("path", flat=True))


def ignored_paths(draft: EditorDraft) -> set[str]:
    """The new files that a .gitignore covers. The console gets them, and a commit only if they are ticked."""
    new = draft.files.filter(old_mode="").exclude(mode="").values_list("path", flat=True)
    return tree_of_draft(draft).ignored(new) if new else set()


def with_files(tree: Tree, files: Mapping[str, File]) -> Tree:
    return tree.with_contents({path: file if file.mode else None for path, file in files.items()})


def require_intact_pointers(draft: EditorDraft, files: Mapping[str, File]) -> None:
    """Refuse now what would keep the draft from being committed."""
    if any(has_pointer_lines(file.content) for file in files.values()):
        with_files(tree_of_draft(draft), files)


def paths_of(draft: EditorDraft) -> Collection[str]:
    """Every file, link and submodule. Quicker than building the tree."""
    drafted = dict(draft.files.values_list("path", "mode"))
    return (base_of(draft).tree().entries.keys() - drafted.keys()) | {path for path in drafted if drafted[path]}


def files_in(tree: Tree, paths: Iterable[str]) -> dict[str, File]:
    found = dict.fromkeys(paths, File())
    present = {path: tree.entries[path] for path in found if path in tree.entries}
    found |= {path: File(SUBMODULE, entry.sha.encode()) for path, entry in present.items() if entry.mode == SUBMODULE}
    blobs = tree.read_many(path for path, entry in present.items() if entry.mode != SUBMODULE)
    return found | {path: File(present[path].mode, content) for path, content in blobs}


def read_file(draft: EditorDraft, path: str) -> File:
    if drafted := draft.files.filter(path=path).first():
        return File(drafted.mode, bytes(drafted.content))
    return files_in(base_of(draft).tree(), [path])[path]


def read_text(draft: EditorDraft, path: str) -> str | None:
    """None for a missing or binary file."""
    file = read_file(draft, path)
    decoded = decode_text(file.content) if file.mode else None
    return editor_text(decoded) if decoded else None


def require_free(paths: Iterable[str], existing: Collection[str]) -> None:
    """Refuse a new path that git, or someone's checkout, could not hold beside the existing ones."""
    paths = list(paths)
    try:
        for path in paths:
            if path in existing:
                raise Conflict(f"{path} already exists. Choose another name.", code="file_exists")
            if clean_path(path) != path:
                raise InvalidInput(f"Write the path as {clean_path(path)}.")
        refuse_collisions(paths, existing)
    except EditRefused as refusal:
        raise InvalidInput(str(refusal), code="invalid_path") from None


def _origins(draft: EditorDraft, base: Tree, moves: Mapping[str, str]) -> dict[str, str]:
    """Where the base has each file that has been renamed, however often, once these moves are made."""
    earlier = dict(draft.files.exclude(moved_from="").values_list("path", "moved_from"))
    vacated = set(earlier.values())
    origins = earlier | {new: earlier.get(old, "" if old in vacated else old) for old, new in moves.items()}
    return {path: origin for path, origin in origins.items() if origin != path and origin in base.entries}


def store_files(
    draft: EditorDraft,
    files: Mapping[str, File],
    *,
    conflicts: Collection[str] = (),
    moves: Mapping[str, str] | None = None,
) -> None:
    """The caller holds the draft. A file that is as the base has it leaves the draft. `moves` is old path to new."""
    base = base_of(draft).tree()
    old, origins = files_in(base, files), _origins(draft, base, moves or {})
    rows = [
        DraftFile(
            draft=draft,
            path=path,
            mode=file.mode,
            content=file.content,
            old_mode=old[path].mode,
            old_content=old[path].content,
            moved_from=origins.get(path, "") if file.mode else "",
            has_conflict=path in conflicts and _has_markers(file),
        )
        for path, file in files.items()
        if file != old[path]
    ]
    # A renamed file takes two rows, and counts once in a change.
    if len(rows) + draft.files.exclude(path__in=files).count() > 2 * settings.MAX_CHANGE_FILES:
        raise TooLarge(
            f"A change holds at most {settings.MAX_CHANGE_FILES} files (QUAD_MAX_CHANGE_FILES). Commit it in parts."
        )
    with transaction.atomic():
        draft.files.filter(path__in=files).delete()
        DraftFile.objects.bulk_create(rows)


def _has_markers(file: File) -> bool:
    decoded = decode_text(file.content)
    return bool(decoded and _CONFLICT_MARKER.search(editor_text(decoded)))


def write_file(draft: EditorDraft, path: str, content: bytes, *, version: str | None = None) -> str:
    """Return the file's new version. With `version`, refuse unless that is the one being replaced."""
    if len(content) > settings.MAX_INDEXED_FILE_BYTES:
        limit = filesizeformat(settings.MAX_INDEXED_FILE_BYTES)
        raise TooLarge(f"{path} would be over the editor's limit of {limit} (QUAD_MAX_INDEXED_FILE_BYTES). Shorten it.")
    with locked_draft(draft):
        now = read_file(draft, path)
        written = File(now.mode or REGULAR, content)
        if version not in (None, now.version) and written != now:
            raise Conflict(f"{path} has been changed elsewhere since it was opened here.", code="file_changed")
        if now.mode in (SYMLINK, SUBMODULE):
            raise InvalidInput(f"{path} is a symbolic link or a submodule, which the editor does not change.")
        if not now.mode:
            require_free([path], paths_of(draft))
        require_intact_pointers(draft, {path: written})
        store_files(draft, {path: written}, conflicts=conflicts_in(draft))
    return written.version


def write_text(draft: EditorDraft, path: str, text: str, *, version: str | None = None) -> str:
    drafted = draft.files.filter(path=path, old_content__gt=b"").first()
    # Going by the base's bytes means that an edit which is undone gives those very bytes again.
    original = bytes(drafted.old_content) if drafted else read_file(draft, path).content
    return write_file(draft, path, encode_like(original, text), version=version)


def discard_file(draft: EditorDraft, path: str) -> dict[str, str]:
    """Either name of a renamed file undoes the rename. Return that move, as the path it had and the one it has."""
    with locked_draft(draft):
        paths = with_both_names(draft, [path])
        undone = {new: old for new, old in renames_of(draft).items() if new in paths}
        if restored := list(draft.files.filter(path__in=paths, mode="").values_list("path", flat=True)):
            require_free(restored, set(paths_of(draft)) - undone.keys())
        draft.files.filter(path__in=paths).delete()
    return undone
