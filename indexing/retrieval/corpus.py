"""The inverted index of one tree. It never changes: an overlay is a new corpus that shares the old one's postings."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from indexing.languages import Outline, PathIndex, resolve_import
from indexing.languages.paths import PathKind
from indexing.retrieval.digests import (
    CHUNK,
    CHUNK_SHIFT,
    MAX_REPEATS,
    POSTING,
    TERM_SHIFT,
    Digest,
    postings_of,
    read_lines,
    read_outline,
)
from indexing.retrieval.terms import Field, Hashes, in_field, text_hashes, tokens_of

Numbers = NDArray[np.intp]
Scores = NDArray[np.float64]

_BELOW_TERM = (1 << TERM_SHIFT) - 1
_NAMED_AFTER_FOLDER = ("/__init__", "/index", "/mod")


@dataclass(frozen=True, slots=True)
class File:
    path: str
    kind: PathKind
    stored_outline: str
    stored_content: bytes

    @property
    def lines(self) -> list[str]:
        return read_lines(self.stored_content)

    @property
    def outline(self) -> Outline:
        return read_outline(self.stored_outline)

    @property
    def module(self) -> str:
        """The path as an import would spell it: shop/cart for shop/cart.py and for shop/cart/index.ts."""
        stem = posixpath.splitext(self.path)[0]
        return posixpath.dirname(stem) if stem.endswith(_NAMED_AFTER_FOLDER) else stem


@dataclass(frozen=True)
class Hits:
    """Parallel arrays: the term at this position of the question occurs in this chunk, or file, so many times."""

    term: Numbers
    place: Numbers
    count: Scores


@dataclass(frozen=True, eq=False)
class Corpus:
    """Files and chunks are known by their positions. A file that an overlay hides keeps its position, unused."""

    files: tuple[File, ...] = ()
    numbers: dict[str, int] = field(default_factory=dict)
    chunks: NDArray[np.void] = field(default_factory=lambda: np.empty(0, CHUNK))
    segments: tuple[NDArray[np.uint64], ...] = ()
    _imports: dict[int, list[int]] = field(default_factory=dict)

    def overlaid(self, added: Iterable[tuple[str, PathKind, Digest]], removed: Collection[str] = ()) -> "Corpus":
        files = list(self.files)
        numbers = {path: number for path, number in self.numbers.items() if path not in removed}
        chunks, postings, path_words = bytearray(self.chunks.tobytes()), bytearray(), []
        for path, kind, digest in added:
            first_chunk = len(chunks) // CHUNK.itemsize
            numbers[path] = len(files)
            files.append(File(path, kind, digest.outline, digest.content))
            chunks += digest.chunks
            postings += (np.frombuffer(digest.postings, POSTING) + np.uint64(first_chunk << CHUNK_SHIFT)).data
            words = text_hashes(tokens_of(posixpath.splitext(path)[0].encode()))
            path_words.append((first_chunk, in_field(words, Field.PATH_WORD)))
        if path_words:
            postings += postings_of(path_words).data
        segment = np.frombuffer(postings, POSTING)
        segment.sort()
        return Corpus(tuple(files), numbers, np.frombuffer(chunks, CHUNK), (*self.segments, segment))

    def find(self, terms: Hashes) -> Hits:
        """The chunks that hold each term. Those of one term and one file stand together."""
        lowest = terms.astype(POSTING) << TERM_SHIFT
        positions, postings = [], [np.empty(0, POSTING)]
        for segment in self.segments:
            starts, stops = segment.searchsorted(lowest), segment.searchsorted(lowest | _BELOW_TERM, side="right")
            positions.append(np.repeat(np.arange(len(terms)), stops - starts))
            present = starts < stops
            postings += map(segment.__getitem__, map(slice, starts[present].tolist(), stops[present].tolist()))
        term, found = np.concatenate([np.empty(0, np.intp), *positions]), np.concatenate(postings).view(np.intp)
        found &= _BELOW_TERM
        if len(self.numbers) < len(self.files):
            visible = self.is_visible[self.file_of[found >> CHUNK_SHIFT]]
            term, found = term[visible], found[visible]
        return Hits(term, found >> CHUNK_SHIFT, (found & MAX_REPEATS).astype(float))

    def by_file(self, hits: Hits) -> tuple[Hits, Numbers]:
        """The same hits added up for each file, and how many chunks went into each sum."""
        file = self.file_of[hits.place]
        is_edge = np.ones(len(file) + 1, bool)
        is_edge[1:-1] = (file[1:] != file[:-1]) | (hits.term[1:] != hits.term[:-1])
        edges = np.flatnonzero(is_edge)
        starts = edges[:-1]
        return Hits(hits.term[starts], file[starts], np.add.reduceat(hits.count, starts)), edges[1:] - starts

    def best_per_file(self, chunk_scores: Scores) -> Scores:
        return np.maximum.reduceat(chunk_scores, self._first_chunks[:-1])

    def chunks_of(self, file: int) -> range:
        return range(self._first_chunks[file], self._first_chunks[file + 1])

    def chunk_at(self, file: int, line: int) -> int:
        chunks = self.chunks_of(file)
        return chunks[int(self.chunks["start"][chunks.start : chunks.stop].searchsorted(max(line, 1), "right")) - 1]

    def lines_of(self, chunk: int) -> range:
        return range(self.chunks["start"][chunk], self.chunks["end"][chunk] + 1)

    def modules_ending_with(self, parts: list[str]) -> list[int]:
        ending = "/" + "/".join(parts)
        return [number for number, module in self._modules.get(parts[-1], ()) if module.endswith(ending)]

    def imports_of(self, number: int) -> list[int]:
        if number not in self._imports:
            file = self.files[number]
            paths = {path for each in file.outline.imports for path in resolve_import(file.path, each, self.paths)}
            self._imports[number] = [self.numbers[path] for path in paths]
        return self._imports[number]

    @cached_property
    def size_in_bytes(self) -> int:
        stored = sum(len(file.stored_outline) + len(file.stored_content) for file in self.files)
        return stored + sum(segment.nbytes for segment in self.segments)

    @cached_property
    def paths(self) -> PathIndex:
        return PathIndex(self.numbers)

    @cached_property
    def file_of(self) -> Numbers:
        return np.cumsum(self.chunks["start"] == 1) - 1

    @cached_property
    def chunk_counts(self) -> Numbers:
        return np.diff(self._first_chunks)

    @cached_property
    def is_visible(self) -> NDArray[np.bool_]:
        return np.bincount(list(self.numbers.values()), minlength=len(self.files)) > 0

    @cached_property
    def is_source(self) -> NDArray[np.bool_]:
        return self.is_visible & np.array([file.kind is PathKind.SOURCE for file in self.files], bool)

    @cached_property
    def is_test(self) -> NDArray[np.bool_]:
        return self.is_visible & np.array([file.kind is PathKind.TEST for file in self.files], bool)

    @cached_property
    def file_lengths(self) -> Scores:
        return np.add.reduceat(self.chunks["terms"].astype(float), self._first_chunks[:-1])

    @cached_property
    def relative_chunk_lengths(self) -> Scores:
        lengths = self.chunks["terms"]
        return lengths / max(1, lengths[self.is_visible[self.file_of]].mean())

    @cached_property
    def substance(self) -> Scores:
        """About 1 for a long file with functions in it. Such files are changed far more often than stubs and lists."""
        has_functions = np.logical_or.reduceat(self.chunks["in_function"], self._first_chunks[:-1])
        return (np.log1p(self.file_lengths) + 4 * has_functions) / 14

    @cached_property
    def path_lengths(self) -> Scores:
        return np.array([file.path.count("/") + file.path.count("_") + 1 for file in self.files], float)

    @cached_property
    def _first_chunks(self) -> Numbers:
        return np.append(np.flatnonzero(self.chunks["start"] == 1), len(self.chunks))

    @cached_property
    def _modules(self) -> dict[str, list[tuple[int, str]]]:
        by_name = defaultdict(list)
        for number in self.numbers.values():
            module = self.files[number].module
            by_name[module.rpartition("/")[2]].append((number, f"/{module}"))
        return by_name
