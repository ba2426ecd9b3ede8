"""Weighs the evidence. Every weight of search is on this page, and docs/search.md says what each signal is."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from indexing.retrieval.corpus import Corpus, Numbers, Scores
from indexing.retrieval.queries import Query
from indexing.retrieval.signals import Evidence, gather, imported_by

FILE_WEIGHTS = {
    "text": 1.0,
    "best_chunk": 1.0,
    "names": 0.7,
    "path": 0.6,
    "symbol": 0.4,
    "imported": 0.4,
    "quoted": 0.3,
    "mentioned": 0.3,
    "meaning": 0.3,
}
CHUNK_WEIGHTS = {
    "distinctive": 1.0,
    "best_in_file": 1.0,
    "symbol": 1.0,
    "quoted": 0.8,
    "title": 0.5,
    "file_start": 0.5,
    "function": 0.4,
    "adjacent": 0.4,
    "line": 0.4,
    "meaning": 0.3,
}
NOT_SOURCE_FACTOR = 0.5
IMPORTERS = 5

# BM25 has no natural unit, but for these 1 means one unambiguous match.
_WEAK_BELOW_ONE = ("symbol", "quoted", "mentioned", "line")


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


def rank(corpus: Corpus, query: Query, meaning: Evidence | None = None) -> Ranking:
    """`meaning` is what dense vectors have to say, if there are any."""
    if not corpus.numbers:
        return Ranking(corpus, Evidence({}, {}), np.zeros(len(corpus.files)), np.zeros(len(corpus.chunks)))
    found = gather(corpus, query)
    is_named = found.files["mentioned"] >= 1
    prior = np.where(corpus.is_source | is_named, 1, NOT_SOURCE_FACTOR)
    files = {name: _scaled(name, values, prior) for name, values in found.files.items()} | (
        meaning.files if meaning else {}
    )
    chunks = {name: _scaled(name, values, prior[corpus.file_of]) for name, values in found.chunks.items()}

    first_pass = _weighed(files, FILE_WEIGHTS) * prior
    leaders = np.argsort(-first_pass, kind="stable")[:IMPORTERS]
    imported = imported_by(corpus, leaders[first_pass[leaders] > 0])
    files["imported"] = imported / (imported.max() or 1)

    chunks |= _surroundings(corpus, chunks["text"]) | (meaning.chunks if meaning else {})
    return Ranking(
        corpus, Evidence(files, chunks), _weighed(files, FILE_WEIGHTS) * prior, _weighed(chunks, CHUNK_WEIGHTS)
    )


def _surroundings(corpus: Corpus, text: Scores) -> dict[str, Scores]:
    starts_file = corpus.chunks["start"] == 1
    before = np.where(starts_file, 0, np.roll(text, 1))
    after = np.roll(np.where(starts_file, 0, text), -1)
    return {
        "best_in_file": text / np.maximum(corpus.best_per_file(text), 1e-9)[corpus.file_of],
        "adjacent": np.maximum(before, after),
        "file_start": starts_file.astype(float),
        "function": corpus.chunks["in_function"].astype(float),
    }


def _scaled(signal: str, values: Scores, prior: Scores) -> Scores:
    """To about 1 for the best."""
    return values / max((values * prior).max(), 1 if signal in _WEAK_BELOW_ONE else 1e-9)


def _weighed(signals: Mapping[str, Scores], weights: Mapping[str, float]) -> Scores:
    return np.sum([weight * signals[name] for name, weight in weights.items() if name in signals], axis=0)
