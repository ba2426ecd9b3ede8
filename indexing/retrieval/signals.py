"""The separate pieces of evidence that a file or a chunk is what a query is about. `ranking` weighs them."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from indexing.retrieval.corpus import Corpus, Hits, Numbers, Scores
from indexing.retrieval.mentions import files_at, files_mentioned
from indexing.retrieval.queries import Query
from indexing.retrieval.terms import Field, hash_terms, terms_of

# BM25's k1 and b.
SATURATION = 1.0
LENGTH_PENALTY = 0.75


@dataclass(frozen=True)
class Evidence:
    """Each array has one value for every file, or for every chunk, of the corpus."""

    files: dict[str, Scores]
    chunks: dict[str, Scores]


def gather(corpus: Corpus, query: Query) -> Evidence:
    evidence = Evidence({}, {})
    for source in (_words, _names_and_paths, _symbols, _phrases, _mentions, _stack_trace):
        found = source(corpus, query)
        evidence.files.update(found.files)
        evidence.chunks.update(found.chunks)
    return evidence


def imported_by(corpus: Corpus, best_files: Numbers) -> Scores:
    """Favours what the best files import, unless nearly everything imports it."""
    scores = np.zeros(len(corpus.files))
    for rank, number in enumerate(best_files, start=1):
        scores[corpus.imports_of(number)] += 1 / rank
    imported = np.flatnonzero(scores)
    names = [corpus.files[number].module.rpartition("/")[2] for number in imported]
    importers = corpus.find(hash_terms(names, Field.IMPORTS))
    popularity = _add_up(importers.term, corpus.is_source[corpus.file_of[importers.place]].astype(float), len(names))
    scores[imported] /= 1 + np.log1p(popularity)
    return scores


def tested_by(corpus: Corpus, best_tests: Numbers) -> Scores:
    """Favours the source files that the best tests are named after. A test often uses a ticket's own words."""
    weights: dict[str, float] = defaultdict(float)
    for rank, number in enumerate(best_tests, start=1):
        for term in set(terms_of(corpus.files[number].module.replace("_", " "))):
            weights[term] += 1 / rank
    return _path_bm25(corpus, weights) * corpus.is_source


def _words(corpus: Corpus, query: Query) -> Evidence:
    weights = np.array(list(query.terms.values()))
    in_title = np.array([term in query.title_terms for term in query.terms], bool)
    hits = corpus.find(hash_terms(query.terms))
    file_hits, spread = corpus.by_file(hits)
    chunk_count = int(corpus.chunk_counts[corpus.is_visible].sum())
    weighted = _bm25(hits, weights, corpus.relative_chunk_lengths, chunk_count)
    # A word that is all over a file says little about which part of it is meant.
    size = corpus.chunk_counts[file_hits.place]
    rarity_in_file = np.repeat(np.log1p(size / spread) / np.log1p(size), spread)

    text = _add_up(hits.place, weighted, len(corpus.chunks))
    return Evidence(
        files={
            "text": _file_bm25(corpus, file_hits, weights, corpus.file_lengths),
            "best_chunk": corpus.best_per_file(text),
            "title": _file_bm25(corpus, file_hits, weights * in_title, corpus.file_lengths),
        },
        chunks={
            "text": text,
            "distinctive": _add_up(hits.place, weighted * rarity_in_file, len(corpus.chunks)),
        },
    )


def _names_and_paths(corpus: Corpus, query: Query) -> Evidence:
    weights = np.array(list(query.terms.values()))
    names, _ = corpus.by_file(corpus.find(hash_terms(query.terms, Field.NAME_WORD)))
    return Evidence(
        files={
            "names": _file_bm25(corpus, names, weights, corpus.chunk_counts.astype(float) + 2),
            "path": _path_bm25(corpus, query.terms),
        },
        chunks={},
    )


def _symbols(corpus: Corpus, query: Query) -> Evidence:
    """A name's weight is shared among the files that define it."""
    weights = np.array(list(query.names.values()))
    defining, _ = corpus.by_file(corpus.find(hash_terms(query.names, Field.DEFINES)))
    rivals = np.maximum(1, _add_up(defining.term, corpus.is_source[defining.place].astype(float), len(weights)))
    within = corpus.find(hash_terms(query.names, Field.WITHIN))
    inside = _add_up(within.place, np.sqrt(weights[within.term]), len(corpus.chunks))
    return Evidence(
        files={"symbol": _add_up(defining.place, (weights / rivals)[defining.term], len(corpus.files))},
        chunks={"symbol": np.log1p(inside)},
    )


def _phrases(corpus: Corpus, query: Query) -> Evidence:
    hits = corpus.find(query.phrases)
    quoted = np.log1p(_add_up(hits.place, 1 / np.bincount(hits.term)[hits.term], len(corpus.chunks))) / 2
    return Evidence(files={"quoted": corpus.best_per_file(quoted)}, chunks={"quoted": quoted})


def _mentions(corpus: Corpus, query: Query) -> Evidence:
    files, chunks = np.zeros(len(corpus.files)), np.zeros(len(corpus.chunks))
    for mention in query.mentions:
        if meant := files_mentioned(corpus, mention):
            files[meant] = np.maximum(files[meant], mention.weight / max(1, corpus.is_source[meant].sum()))
            if mention.line and len(meant) == 1:
                chunks[corpus.chunk_at(meant[0], mention.line)] = 1
    # The more files are mentioned, the less each mention says.
    return Evidence(files={"mentioned": files / np.sqrt(max(1, np.minimum(files, 1).sum()))}, chunks={"line": chunks})


def _stack_trace(corpus: Corpus, query: Query) -> Evidence:
    """The nearer a frame is to the error, the more it counts."""
    files, chunks = np.zeros(len(corpus.files)), np.zeros(len(corpus.chunks))
    own = [(meant[0], frame.line) for frame in query.frames if len(meant := files_at(corpus, frame.text)) == 1]
    for depth, (file, line) in reversed(list(enumerate(own, start=1))):
        files[file] = 1 / depth
        if line:
            chunks[corpus.chunk_at(file, line)] = 1 / np.sqrt(depth)
    return Evidence(files={"frame": files}, chunks={"frame": chunks})


def _path_bm25(corpus: Corpus, terms: Mapping[str, float]) -> Scores:
    hits, _ = corpus.by_file(corpus.find(hash_terms(terms, Field.PATH_WORD)))
    return _file_bm25(corpus, hits, np.array(list(terms.values())), corpus.path_lengths)


def _file_bm25(corpus: Corpus, hits: Hits, weights: Scores, lengths: Scores) -> Scores:
    usual = lengths[corpus.is_source if corpus.is_source.any() else corpus.is_visible].mean()
    return _add_up(hits.place, _bm25(hits, weights, lengths / max(1, usual), len(corpus.numbers)), len(corpus.files))


def _bm25(hits: Hits, weights: Scores, relative_lengths: Scores, places: int) -> Scores:
    frequency = np.bincount(hits.term, minlength=len(weights))
    rarity = np.log1p((places - frequency + 0.5) / (frequency + 0.5))
    damping = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * relative_lengths)
    return (weights * rarity)[hits.term] * hits.count / (hits.count + damping[hits.place])


def _add_up(places: Numbers, values: Scores, size: int) -> Scores:
    return np.bincount(places, values, size).astype(float, copy=False)
