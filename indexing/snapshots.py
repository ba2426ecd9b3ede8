"""Loads an index into this process's memory, and lays other trees over it.

The copy is only a cache. After a push it is not loaded again: the new commit is one more overlay.
"""

import functools
import threading
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from uuid import UUID

from gitops.mirror import Mirror
from gitops.models import Repository
from gitops.trees import Tree, read_blobs
from indexing.blobs import describe_files
from indexing.models import Blob, Index
from indexing.paths import PathKind
from indexing.retrieval.chunks import split_lines
from indexing.retrieval.corpus import Corpus, File
from indexing.retrieval.digests import Digest
from indexing.services import ensure_indexed, index_of
from indexing.skipping import Skipped

MOST_CACHED_BYTES = 400 * 1024 * 1024
MOST_CACHED_OVERLAYS = 4
# The copy is loaded afresh when the branch has left this many of its files behind.
MOST_OVERLAID_FILES = 300

_UNREADABLE = (Skipped.BINARY, Skipped.LINK)


@dataclass(frozen=True)
class Snapshot:
    """`left_out` has the blob of each file that the index skips, but that could be shown if someone names it."""

    tree: Tree
    corpus: Corpus
    left_out: Mapping[str, str]

    def read(self, numbers: Iterable[int]) -> dict[int, list[str]]:
        """The lines of these files."""
        wanted = list(numbers)
        blobs = read_blobs(self.tree.folder, (self.corpus.files[number].blob for number in wanted))
        return {number: _decode(source) for number, (_, source) in zip(wanted, blobs, strict=True)}


@dataclass
class _Loaded:
    epoch: UUID
    base: Snapshot
    overlays: OrderedDict[str, Snapshot] = field(default_factory=OrderedDict)

    @property
    def size(self) -> int:
        return sum(segment.nbytes for segment in self.base.corpus.segments)


_loaded: OrderedDict[UUID, _Loaded] = OrderedDict()
_loaded_lock = threading.Lock()


@functools.cache
def _lock_for(repository_key: UUID) -> threading.Lock:
    return threading.Lock()


def open_snapshot(repository: Repository, tree: Tree | None = None) -> tuple[Index, Snapshot]:
    """The indexed commit, or `tree`. It waits for a first index, so a page should check `is_searchable` before."""
    if not (index := index_of(repository)).is_searchable:
        ensure_indexed(repository)
        index = index_of(repository)
    indexed_tree = Mirror(repository).tree(index.commit)
    with _lock_for(repository.cache_key):
        loaded = _loaded.get(repository.cache_key)
        if loaded is None or not _can_serve(loaded, index, indexed_tree):
            loaded = _load(repository)
        _remember(repository.cache_key, loaded)
        return index, _overlay(loaded, index, indexed_tree if tree is None else tree)


def _can_serve(loaded: _Loaded, index: Index, tree: Tree) -> bool:
    if loaded.epoch != index.epoch:
        return False
    if tree == loaded.base.tree or tree.sha in loaded.overlays:
        return True
    still_there = Mirror(index.repository).find_tree(loaded.base.tree.sha) is not None
    return still_there and len(loaded.base.tree.differences(tree)) <= MOST_OVERLAID_FILES


def _remember(key: UUID, loaded: _Loaded) -> None:
    with _loaded_lock:
        _loaded[key] = loaded
        _loaded.move_to_end(key)
        while len(_loaded) > 1 and sum(each.size for each in _loaded.values()) > MOST_CACHED_BYTES:
            _loaded.popitem(last=False)


def _load(repository: Repository) -> _Loaded:
    while True:
        index = index_of(repository)
        rows = index.files.filter(skipped="").order_by("blob_id")
        fields = rows.values_list("path", "sha", "kind", "blob__outline", "blob__chunks", "blob__postings")
        corpus = Corpus().overlaid(_entry(*row) for row in fields.iterator(chunk_size=200))
        left_out = dict(index.files.exclude(skipped__in=["", *_UNREADABLE]).values_list("path", "sha"))
        # Otherwise the index moved while it was being read.
        if Index.objects.filter(pk=index.pk, indexed_at=index.indexed_at).exists():
            return _Loaded(index.epoch, Snapshot(Mirror(repository).tree(index.commit), corpus, left_out))


def _overlay(loaded: _Loaded, index: Index, tree: Tree) -> Snapshot:
    base = loaded.base
    if tree == base.tree:
        return base
    if tree.sha not in loaded.overlays:
        changed = {difference.path for difference in base.tree.differences(tree)}
        files = describe_files(index, {path: tree.entries[path] for path in changed if path in tree.entries})
        blobs = Blob.objects.in_bulk([file.blob_id for file in files if not file.skipped])

        def entries() -> Iterator[tuple[File, Digest]]:
            for file in sorted(files, key=lambda file: file.path):
                if blob := blobs.get(file.blob_id):
                    yield _entry(file.path, file.sha, file.kind, blob.outline, blob.chunks, blob.postings)

        left_out = {path: sha for path, sha in base.left_out.items() if path not in changed}
        left_out |= {file.path: file.sha for file in files if file.skipped not in ("", *_UNREADABLE)}
        loaded.overlays[tree.sha] = Snapshot(tree, base.corpus.overlaid(entries(), removed=changed), left_out)
        if len(loaded.overlays) > MOST_CACHED_OVERLAYS:
            loaded.overlays.popitem(last=False)
    loaded.overlays.move_to_end(tree.sha)
    return loaded.overlays[tree.sha]


def _entry(
    path: str, sha: str, kind: str, outline: str, chunks: bytes | memoryview, postings: bytes | memoryview
) -> tuple[File, Digest]:
    return File(path, sha, PathKind(kind), outline), Digest(outline, bytes(chunks), bytes(postings))


def _decode(source: bytes) -> list[str]:
    text = b"\n".join(split_lines(source)).decode("utf-8-sig", errors="replace")
    return text.replace("\0", "\ufffd").replace("\r\n", "\n").removesuffix("\r").split("\n")
