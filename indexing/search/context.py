"""Chooses the code that a model is shown for a ticket or a question."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from django.conf import settings

from gitops.git.trees import Tree
from gitops.models import Repository
from indexing.languages.paths import classify
from indexing.retrieval.digests import digest
from indexing.retrieval.exclusions import Skipped, skip_by_content
from indexing.retrieval.mentions import named_files
from indexing.retrieval.queries import read_query
from indexing.retrieval.ranking import rank
from indexing.retrieval.selection import Context, Excerpt, choose_excerpts
from indexing.store.snapshots import Snapshot, open_snapshot
from indexing.store.vectors import meaning_of

__all__ = ["Context", "Excerpt", "select_context"]

MAX_LEFT_OUT_FILES = 10


def select_context(
    repository: Repository,
    query: str,
    *,
    budget_tokens: int,
    tree: Tree | None = None,
    named_paths: Sequence[str] = (),
    may_send: Callable[[str], bool] = lambda path: True,
) -> Context:
    """The query's first line is its title. `tree` is read in place of the indexed commit.

    A file that the query or `named_paths` names is always there, unless it is binary or must never be sent.
    A file that `may_send` rules out takes none of the budget.
    """
    index, snapshot = open_snapshot(repository, tree)
    question = read_query(query)
    snapshot = _with_left_out(snapshot, [*named_paths, *(mention.text for mention in question.mentions)])
    corpus, rules = snapshot.corpus, repository.path_rules
    return choose_excerpts(
        rank(corpus, question, meaning_of(index, corpus, question), snapshot.history),
        budget=budget_tokens,
        named=named_files(corpus, question, named_paths),
        may_send=lambda path: not rules.never_send(path) and may_send(path),
    )


def _with_left_out(snapshot: Snapshot, paths: list[str]) -> Snapshot:
    """Someone who names a lock file or a vendored module wants it seen, although the index skips it."""
    added = []
    for path in [path for path in dict.fromkeys(paths) if path in snapshot.left_out][:MAX_LEFT_OUT_FILES]:
        source = snapshot.tree.read_blob(snapshot.left_out[path])[: settings.MAX_INDEXED_FILE_BYTES]
        if skip_by_content(source) != Skipped.BINARY:
            added.append((path, classify(path), digest(path, source)))
    return replace(snapshot, corpus=snapshot.corpus.overlaid(added)) if added else snapshot
