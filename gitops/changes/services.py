"""Storing a change, rebuilding its tree, and making its revisions."""

from dataclasses import dataclass, replace

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from gitops.git.attributes import is_attributes_file
from gitops.git.lfs import Pointer, downloads_folder
from gitops.git.merging import merge_trees
from gitops.git.trees import SUBMODULE, Entry, Tree, read_blobs
from gitops.mirrors.lfs_transfer import download
from gitops.mirrors.mirror import Mirror
from gitops.models import Change, ChangeFile, Repository
from quad.core.errors import Conflict, TooLarge
from quad.core.text import one_line, storable
from quad.models import User

State = Change.State
OPEN = (State.PROPOSED, State.STALE)


@dataclass(frozen=True)
class Base:
    """What a change is built on: a commit of a branch and, above that, perhaps a change that is not pushed yet."""

    repository: Repository
    branch: str
    commit: str
    parent: Change | None = None
    is_past: bool = False  # For a replay: nothing that came after the commit may be seen, and nothing is learned.

    @classmethod
    def of(cls, change: Change) -> "Base":
        return cls(change.repository, change.base_branch, change.base_commit, change.parent)

    @classmethod
    def above(cls, change: Change) -> "Base":
        return replace(cls.of(change), parent=change)

    @classmethod
    def head_of(cls, repository: Repository) -> "Base":
        """The repository's own branch, as of the last sync."""
        return cls(repository, repository.branch, repository.head_commit)

    @property
    def last_known_commit(self) -> str:
        """Empty if all history may be used."""
        return self.commit if self.is_past else ""

    def tree(self) -> Tree:
        return tree_of(self.parent) if self.parent else Mirror(self.repository).tree(self.commit)


@dataclass(frozen=True)
class Description:
    title: str
    explanation: str = ""
    validation_steps: tuple[str, ...] = ()
    commit_message: str = ""

    @classmethod
    def of(cls, change: Change) -> "Description":
        return cls(change.title, change.explanation, tuple(change.validation_steps), change.commit_message)


def tree_of(change: Change) -> Tree:
    """The whole tree with the change applied, rebuilt from the database if this machine has not seen it."""
    if (known := Mirror(change.repository).find_tree(change.tree)) is not None:
        return known
    base, files = Base.of(change).tree(), list(change.files.all())
    entries: dict[str, Entry | None] = {file.old_path: None for file in files if file.old_mode}
    for file in files:
        if file.mode:
            store = base.store_lfs if file.is_lfs else base.store_blob
            entries[file.path] = Entry(file.mode, store(bytes(file.content)))
    rebuilt = base.with_entries(entries)
    if rebuilt.sha != change.tree:
        raise Conflict("The stored change no longer gives the tree that was reviewed. Generate it again.")
    return rebuilt


def files_between(base: Tree, tree: Tree) -> list[ChangeFile]:
    """Unsaved rows for what differs."""
    differences = base.differences(tree, find_renames=True)
    if len(differences) > settings.MAX_CHANGE_FILES:
        raise TooLarge(
            f"The change touches {len(differences)} files, over the limit of {settings.MAX_CHANGE_FILES} "
            "(QUAD_MAX_CHANGE_FILES). Split the work."
        )
    sides = [side for difference in differences for side in (difference.old, difference.new) if side]
    blobs = dict(read_blobs(tree.folder, {side.sha for side in sides if side.mode != SUBMODULE}))
    authored = {sha: content for sha, blob in blobs.items() if (content := tree.authored_content(sha, blob))}
    blobs |= authored
    return [
        ChangeFile(
            path=storable(path),
            old_path=storable(old_path),
            mode=new.mode if new else "",
            old_mode=old.mode if old else "",
            content=blobs.get(new.sha, new.sha.encode()) if new else b"",
            old_content=blobs.get(old.sha, old.sha.encode()) if old else b"",
            is_lfs=new is not None and new.sha in authored,
        )
        for path, old_path, old, new in differences
    ]


@dataclass(frozen=True)
class Proposal:
    """A change that git has worked out and the database has not stored yet, so that storing it is quick."""

    base: Base
    base_tree: str
    tree: str
    files: list[ChangeFile]
    description: Description


def _read_replaced_lfs_files(repository: Repository, files: list[ChangeFile]) -> None:
    """So that the review can compare contents. One that is large, or cannot be had, stays a pointer."""
    replaced = [
        (file, pointer)
        for file in files
        if file.is_lfs
        and (pointer := Pointer.parse(bytes(file.old_content)))
        and pointer.size <= settings.MAX_INDEXED_FILE_BYTES
    ]
    if replaced:
        folder = downloads_folder(Mirror(repository).folder)
        failures = download(repository, Base.head_of(repository).tree(), {pointer for _, pointer in replaced}, folder)
        for file, pointer in replaced:
            if pointer not in failures:
                file.old_content = (folder / pointer.oid).read_bytes()


def propose(base: Base, tree: Tree, description: Description) -> Proposal:
    base_tree = base.tree()
    if tree == base_tree:
        raise Conflict("That would leave nothing to review. Reject the change instead.", code="no_change")
    files = files_between(base_tree, tree)
    _read_replaced_lfs_files(base.repository, files)
    return Proposal(base, base_tree.sha, tree.sha, files, description)


def lock_change(change: Change) -> Change:
    change.refresh_from_db(
        fields=["state", "state_reason"], from_queryset=Change.objects.select_for_update(no_key=True)
    )
    return change


def require_open(change: Change) -> None:
    if not change.is_open:
        raise Conflict(
            f"This change is already {change.get_state_display().lower()}. Reload the page to see where things stand.",
            code=f"change_{change.state}",
        )


def mark_stale(changes: QuerySet[Change], reason: str) -> None:
    while ids := list(changes.filter(state=State.PROPOSED).values_list("pk", flat=True)):
        Change.objects.filter(pk__in=ids, state=State.PROPOSED).update(state=State.STALE, state_reason=reason)
        changes = Change.objects.filter(parent__in=ids)


@transaction.atomic
def close_change(change: Change, state: Change.State, reason: str = "") -> None:
    """Reject or supersede it. Whatever was built on it becomes stale."""
    require_open(lock_change(change))
    change.state, change.state_reason = state, storable(reason)
    change.save(update_fields=["state", "state_reason"])
    mark_stale(change.children.all(), f"It was built on “{change.title}”, which has been {state}.")


@transaction.atomic
def store_change(proposal: Proposal, *, by: User | None, previous: Change | None = None, note: str = "") -> Change:
    if previous:
        close_change(previous, State.SUPERSEDED)
    base, description = proposal.base, proposal.description
    is_stale = base.parent and lock_change(base.parent).state in (State.REJECTED, State.SUPERSEDED, State.STALE)
    change = Change.objects.create(
        repository=base.repository,
        base_branch=base.branch,
        base_commit=base.commit,
        parent=base.parent,
        base_tree=proposal.base_tree,
        tree=proposal.tree,
        previous=previous,
        revision=previous.revision + 1 if previous else 1,
        revision_note=storable(note),
        title=one_line(description.title)[:300],
        explanation=storable(description.explanation),
        validation_steps=[storable(step) for step in description.validation_steps],
        commit_message=storable(description.commit_message),
        state=State.STALE if is_stale else State.PROPOSED,
        state_reason="What it was built on was replaced in the meantime." if is_stale else "",
        created_by=by,
    )
    for file in proposal.files:
        file.change = change
    ChangeFile.objects.bulk_create(proposal.files)
    return change


def renormalized(base: Tree, tree: Tree, former: Tree) -> Tree:
    """Store what `tree` changes afresh, if its .gitattributes are not those of `former`, under which it was written."""
    if not any(is_attributes_file(difference.path) for difference in former.differences(tree)):
        return tree
    changed = {difference.path: difference.new for difference in base.differences(tree)}
    contents = tree.read_many(path for path in changed if path in tree)
    files = {path: (tree.entries[path].mode, content) for path, content in contents}
    return base.with_entries({path: entry for path, entry in changed.items() if path not in files}).with_contents(files)


def rebased_tree(change: Change, onto: Base) -> Tree:
    """Raises MergeConflict, which names the files."""
    base, tree = onto.tree(), tree_of(change)
    return renormalized(base, merge_trees(Base.of(change).tree(), base, tree), tree)


def pending_chain(top: Change | None) -> list[Change]:
    """The change and those beneath it that are not pushed yet, lowest first."""
    if top is None or top.state == Change.State.APPROVED:
        return []
    return [*pending_chain(top.parent), top]
