"""Loads an index into this process's memory, and lays other trees over it.

The copy is only a cache. After a push it is not loaded again: the new commit is one more overlay.
"""

import functools
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from uuid import UUID

from cachetools import LRUCache

from gitops.git.trees import Tree
from gitops.mirrors.mirror import Mirror
from gitops.models import Repository
from indexing.languages.paths import PathKind
from indexing.models import Blob, Index
from indexing.retrieval.corpus import Corpus
from indexing.retrieval.digests import Digest
from indexing.retrieval.exclusions import Skipped
from indexing.retrieval.history import History
from indexing.store.blobs import describe_files
from indexing.store.commits import history_until, load_history
from indexing.store.services import ensure_indexed, index_of

MAX_CACHED_BYTES = 400 * 1024 * 1024
MAX_CACHED_OVERLAYS = 4
# The copy is loaded afresh when the branch has left this many of its files behind.
MAX_OVERLAID_FILES = 300

_DIGEST_FIELDS = ("outline", "chunks", "postings", "content")
_UNREADABLE = (Skipped.BINARY, Skipped.LINK)


@dataclass(frozen=True)
class Snapshot:
    """`left_out` has the blob of each file that the index skips, but that could be shown if someone names it."""

    tree: Tree
    corpus: Corpus
    left_out: Mapping[str, str]
    history: History = field(default_factory=History)


@dataclass
class _Loaded:
    epoch: UUID
    commit: str
    indexed_tree: Tree
    base: Snapshot
    history: History
    overlays: LRUCache[str, Snapshot] = field(default_factory=lambda: LRUCache(MAX_CACHED_OVERLAYS))


# One that is larger than the whole cache is kept alone.
_loaded: LRUCache[UUID, _Loaded] = LRUCache(
    MAX_CACHED_BYTES, lambda loaded: min(loaded.base.corpus.size_in_bytes, MAX_CACHED_BYTES)
)
_loaded_lock = threading.Lock()


@functools.cache
def _lock_for(repository_key: UUID) -> threading.Lock:
    return threading.Lock()


def open_snapshot(repository: Repository, tree: Tree | None = None, until: str = "") -> tuple[Index, Snapshot]:
    """The indexed commit, or `tree`. It waits for a first index, so a page should check `is_searchable` before.

    With `until`, the history has only that commit and its ancestors.
    """
    if not (index := index_of(repository)).is_searchable:
        ensure_indexed(repository)
        index = index_of(repository)
    with _lock_for(repository.cache_key):
        with _loaded_lock:
            loaded = _loaded.get(repository.cache_key)
        if loaded is None or not _catch_up(loaded, index):
            loaded = _load(repository)
            with _loaded_lock:
                _loaded[repository.cache_key] = loaded
        snapshot, history = _overlay(loaded, index, loaded.indexed_tree if tree is None else tree), loaded.history
    return index, replace(snapshot, history=history_until(index, history, until) if until else history)


def _catch_up(loaded: _Loaded, index: Index) -> bool:
    """Point the copy at the index's commit, if an overlay will do for that."""
    mirror = Mirror(index.repository)
    if loaded.epoch != index.epoch or not mirror.folder.exists():
        return False
    if loaded.commit != index.commit:
        tree, base = mirror.tree(index.commit), mirror.find_tree(loaded.base.tree.sha)
        if base is None or len(base.differences(tree)) > MAX_OVERLAID_FILES:
            return False
        loaded.commit, loaded.indexed_tree, loaded.history = index.commit, tree, load_history(index)
    return True


def _load(repository: Repository) -> _Loaded:
    while True:
        index = index_of(repository)
        rows = index.files.filter(skipped="").order_by("blob_id")
        fields = rows.values_list("path", "kind", *(f"blob__{name}" for name in _DIGEST_FIELDS))
        corpus = Corpus().overlaid(
            (path, PathKind(kind), Digest(*stored)) for path, kind, *stored in fields.iterator(chunk_size=200)
        )
        left_out = dict(index.files.exclude(skipped__in=["", *_UNREADABLE]).values_list("path", "sha"))
        # Otherwise the index moved while it was being read.
        if Index.objects.filter(pk=index.pk, indexed_at=index.indexed_at).exists():
            tree = Mirror(repository).tree(index.commit)
            return _Loaded(index.epoch, index.commit, tree, Snapshot(tree, corpus, left_out), load_history(index))


def _overlay(loaded: _Loaded, index: Index, tree: Tree) -> Snapshot:
    base = loaded.base
    if tree == base.tree:
        return base
    if tree.sha not in loaded.overlays:
        changed = {difference.path for difference in base.tree.differences(tree)}
        files = describe_files(index, {path: tree.entries[path] for path in sorted(changed) if path in tree.entries})
        blobs = Blob.objects.filter(pk__in=[file.blob_id for file in files], skipped="")
        digests = {pk: Digest(*stored) for pk, *stored in blobs.values_list("pk", *_DIGEST_FIELDS)}
        added = [(file.path, PathKind(file.kind), digests[file.blob_id]) for file in files if file.blob_id in digests]
        left_out = {path: sha for path, sha in base.left_out.items() if path not in changed}
        left_out |= {file.path: file.sha for file in files if file.skipped not in ("", *_UNREADABLE)}
        loaded.overlays[tree.sha] = Snapshot(tree, base.corpus.overlaid(added, removed=changed), left_out)
    return loaded.overlays[tree.sha]
