"""Searches a repository's code and commit messages. No language model is involved."""

from dataclasses import dataclass
from itertools import takewhile

from gitops.git.trees import Tree
from gitops.mirrors.mirror import Commit
from gitops.models import Repository
from indexing.languages.paths import PathKind
from indexing.retrieval.queries import read_query
from indexing.retrieval.ranking import Ranking, rank
from indexing.retrieval.selection import Excerpt
from indexing.retrieval.terms import Field, hash_terms
from indexing.store.commits import best_commits
from indexing.store.embedding import embed_texts
from indexing.store.services import ensure_indexed, index_of
from indexing.store.snapshots import open_snapshot
from indexing.store.vectors import describe_vectors, is_question, meaning_of, ready_stage

__all__ = [
    "Definition",
    "Excerpt",
    "FileResult",
    "SearchResult",
    "embed_texts",
    "find_definitions",
    "search",
    "search_commits",
]

EXCERPTS_PER_FILE = 3
MAX_DEFINING_FILES = 100


@dataclass(frozen=True)
class FileResult:
    path: str
    score: float
    excerpts: list[Excerpt]


@dataclass(frozen=True)
class SearchResult:
    files: list[FileResult]
    commit: str  # The indexed one.
    used_vectors: bool
    note: str


@dataclass(frozen=True)
class Definition:
    path: str
    name: str
    qualified_name: str
    kind: str
    start_line: int
    end_line: int


def search(
    repository: Repository, query: str, *, limit: int = 10, tree: Tree | None = None, until: str = ""
) -> SearchResult:
    """The best files first, each with its best excerpts first. `tree` is searched in place of the indexed commit.

    With `until`, no commit that came after that one has a say.
    """
    index, snapshot = open_snapshot(repository, tree, until)
    corpus, question = snapshot.corpus, read_query(query)
    meaning = None if until else meaning_of(index, corpus, question)  # Vectors are of the indexed commit.
    ranking = rank(corpus, question, meaning, snapshot.history)
    best = list(takewhile(lambda number: ranking.file_scores[number] > 0, ranking.best_files()[:limit].tolist()))

    files = []
    for number in best:
        path, lines = corpus.files[number].path, corpus.files[number].lines
        excerpts = [Excerpt.of(path, lines, corpus.lines_of(chunk)) for chunk in _chunks_to_show(ranking, number)]
        files.append(FileResult(path, round(float(ranking.file_scores[number]), 3), excerpts))
    note = describe_vectors(index)
    if meaning is None and ready_stage(index):
        reason = "The embedding model is not on this machine" if is_question(question) else "The query is long"
        note = f"{reason}, so search matched words only."
    return SearchResult(files, index.commit, meaning is not None, note)


def search_commits(repository: Repository, query: str, limit: int = 10) -> list[Commit]:
    ensure_indexed(repository)
    return best_commits(index_of(repository), query, limit)


def find_definitions(repository: Repository, name: str, *, tree: Tree | None = None) -> list[Definition]:
    """Where `total` or `Cart.total` is defined, with source files before tests. Letter case counts."""
    corpus = open_snapshot(repository, tree)[1].corpus
    hits, _ = corpus.by_file(corpus.find(hash_terms([".".join(name.split(".")[-2:])], Field.DEFINES)))
    files = sorted(
        (corpus.files[number] for number in hits.place), key=lambda file: (file.kind is not PathKind.SOURCE, file.path)
    )
    return [
        Definition(file.path, symbol.name, symbol.qualified_name, symbol.kind, symbol.start_line, symbol.end_line)
        for file in files[:MAX_DEFINING_FILES]
        for symbol in file.outline.symbols
        if f".{symbol.qualified_name}".endswith(f".{name}")
    ]


def _chunks_to_show(ranking: Ranking, file: int) -> list[int]:
    chunks = ranking.best_chunks(file)
    matching = [chunk for chunk in chunks if ranking.evidence.chunks["best_in_file"][chunk] > 0.5]
    return matching[:EXCERPTS_PER_FILE] or chunks[:1]
