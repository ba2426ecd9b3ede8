"""What past commits say about which files a query concerns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from indexing.retrieval.corpus import Corpus, Numbers, Scores
from indexing.retrieval.queries import Query
from indexing.retrieval.terms import hash_terms

MAX_FILES_PER_COMMIT = 20  # A larger one is a sweep, such as a reformatting, and ties nothing together.
SIMILAR_COMMITS = 20


class PastCommit(NamedTuple):
    sha: str
    terms: Sequence[int]  # Of its message.
    paths: Sequence[str]


class History:
    def __init__(self, commits: Sequence[PastCommit] = ()) -> None:
        """Newest first."""
        self.commits = [commit for commit in commits if commit.paths]
        places: dict[str, int] = {}
        changed = [places.setdefault(path, len(places)) for commit in self.commits for path in commit.paths]
        self._paths, self._changed = list(places), np.array(changed, np.intp)
        self._sizes = np.array([len(commit.paths) for commit in self.commits], np.intp)
        self._lengths = np.array([len(commit.terms) for commit in self.commits], np.intp)
        self._changed_by = np.repeat(np.arange(len(self.commits)), self._sizes)
        terms = np.array([term for commit in self.commits for term in commit.terms], np.uint32)
        order = terms.argsort()
        self._terms, self._said_by = terms[order], np.repeat(np.arange(len(self.commits)), self._lengths)[order]

    def _numbers_in(self, corpus: Corpus) -> Numbers:
        """For each change of a file. One that has gone is numbered past the last."""
        numbers = [corpus.numbers.get(path, len(corpus.files)) for path in self._paths]
        return np.array(numbers, np.intp)[self._changed]

    def _similarity(self, query: Query) -> Scores:
        """BM25 of each commit's message, and 0 for all but the best."""
        scores, hashes = np.zeros(len(self.commits)), hash_terms(query.terms)
        spans = self._terms.searchsorted(hashes), self._terms.searchsorted(hashes, side="right")
        for weight, start, stop in zip(query.terms.values(), *spans, strict=True):
            if start < stop:
                scores[self._said_by[start:stop]] += weight * np.log(len(scores) / (stop - start))
        scores /= 1.25 + 0.75 * self._lengths / max(1, self._lengths.mean())
        return np.where(scores >= np.sort(scores)[-SIMILAR_COMMITS:][0], scores, 0)

    def signals(self, corpus: Corpus, query: Query, best_tests: Numbers) -> dict[str, Scores]:
        if not self.commits:
            return {}
        numbers, count = self._numbers_in(corpus), len(corpus.files)

        def by_file(by_commit: Scores) -> Scores:
            shares = (by_commit / np.sqrt(self._sizes))[self._changed_by]
            return np.bincount(numbers, shares, count + 1)[:count].astype(float)

        together = np.zeros(count)
        for rank, number in enumerate(best_tests, start=1):
            touched = np.zeros(len(self.commits))
            touched[self._changed_by[numbers == number]] = 1
            lent = by_file(touched) / (touched.sum() + 2) / rank
            lent[number] = 0
            together += lent
        return {"similar_commits": np.sqrt(by_file(self._similarity(query) ** 2)), "changed_with_tests": together}
