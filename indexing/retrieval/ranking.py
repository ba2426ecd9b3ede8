"""Weighs the evidence. Every weight of search is here, and docs/reference/search.md says what each signal is."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from indexing.retrieval.corpus import Corpus, Numbers, Scores
from indexing.retrieval.history import History
from indexing.retrieval.queries import Query
from indexing.retrieval.signals import Evidence, gather, imported_by, tested_by

FILE_WEIGHTS = {
    "best_chunk": 1.0,
    "mentioned": 1.2,
    "title": 0.8,
    "path": 0.75,
    "symbol": 0.7,
    "similar_commits": 0.7,
    "changed_with_tests": 0.5,
    "text": 0.5,
    "names": 0.5,
    "quoted": 0.5,
    "imported": 0.5,
    "tested": 0.4,
    "meaning": 0.3,
    "frame": 0.1,
    "substance": 1.6,
}
CHUNK_WEIGHTS = {
    "best_in_file": 2.0,
    "frame": 1.2,
    "quoted": 0.8,
    "symbol": 0.7,
    "adjacent": 0.7,
    "file_start": 0.7,
    "line": 0.7,
    "function": 0.3,
    "meaning": 0.3,
}
NOT_SOURCE_FACTOR = 0.5
# How many of the best files lend weight to what they import, and of the best tests to what they test.
IMPORTERS = 5
TESTS = 3

# These are BM25 scores, and comparable with one another. For the other signals, 1 means one unambiguous match.
_BM25 = ("best_chunk", "title", "path", "text", "names", "distinctive")
WEAK_MATCH_SHARE = 0.15


@dataclass(frozen=True)
class Ranking:
    """`chunk_scores` say which parts of a file matter; add the file's score to compare chunks of different files."""

    corpus: Corpus
    evidence: Evidence
    file_scores: Scores
    chunk_scores: Scores

    def best_files(self) -> Numbers:
        """Every file, best first. Source files lead those that match nothing."""
        order = np.lexsort((~self.corpus.is_source, -self.file_scores))
        return order[self.corpus.is_visible[order]]

    def best_chunks(self, file: int) -> list[int]:
        return sorted(self.corpus.chunks_of(file), key=lambda chunk: -self.chunk_scores[chunk])


def rank(corpus: Corpus, query: Query, meaning: Evidence | None = None, history: History | None = None) -> Ranking:
    """`meaning` is what dense vectors have to say, if there are any."""
    if not corpus.numbers:
        return Ranking(corpus, Evidence({}, {}), np.zeros(len(corpus.files)), np.zeros(len(corpus.chunks)))
    found = gather(corpus, query)
    named_in_title = found.files["mentioned"] > 1
    prior = np.where(corpus.is_source | named_in_title, 1, NOT_SOURCE_FACTOR)
    weak_match = WEAK_MATCH_SHARE * max((values * prior).max() for name, values in found.files.items() if name in _BM25)
    files = {
        name: _scaled(values, prior, weak_match if name in _BM25 else 1) for name, values in found.files.items()
    } | (meaning.files if meaning else {})
    chunks = {
        name: _scaled(values, prior[corpus.file_of], 0 if name in _BM25 else 1) for name, values in found.chunks.items()
    }

    files["substance"] = corpus.substance * (_weighed(files, FILE_WEIGHTS) > 0)

    first_pass = _weighed(files, FILE_WEIGHTS) * prior
    files["imported"] = _scaled(imported_by(corpus, _leaders(first_pass, IMPORTERS)), 1, 0)
    best_tests = _leaders(first_pass * corpus.is_test, TESTS)
    files["tested"] = _scaled(tested_by(corpus, best_tests), 1, 0)
    for name, values in history.signals(corpus, query, best_tests).items() if history else ():
        files[name] = _scaled(values, prior, 0)

    chunks |= _surroundings(corpus, chunks["text"], chunks["distinctive"]) | (meaning.chunks if meaning else {})
    return Ranking(
        corpus, Evidence(files, chunks), _weighed(files, FILE_WEIGHTS) * prior, _weighed(chunks, CHUNK_WEIGHTS)
    )


def _leaders(scores: Scores, count: int) -> Numbers:
    near_the_top = np.flatnonzero(scores > scores.max() / 4)
    return near_the_top[np.argsort(-scores[near_the_top], kind="stable")[:count]]


def _surroundings(corpus: Corpus, text: Scores, distinctive: Scores) -> dict[str, Scores]:
    starts_file = corpus.chunks["start"] == 1
    before = np.where(starts_file, 0, np.roll(text, 1))
    after = np.roll(np.where(starts_file, 0, text), -1)
    return {
        "best_in_file": distinctive / np.maximum(corpus.best_per_file(distinctive), 1e-9)[corpus.file_of],
        "adjacent": np.maximum(before, after),
        "file_start": starts_file.astype(float),
        "function": corpus.chunks["in_function"].astype(float),
    }


def _scaled(values: Scores, prior: Scores | float, least: float) -> Scores:
    """To about 1 for the best, unless even that is under `least`: evidence that is weak everywhere stays weak."""
    return values / (max((values * prior).max(), least) or 1)


def _weighed(signals: Mapping[str, Scores], weights: Mapping[str, float]) -> Scores:
    return functools.reduce(np.add, (weight * signals[name] for name, weight in weights.items() if name in signals))
