"""Indexes and searches commit messages."""

import math
from collections import Counter

from gitops.mirrors.mirror import Commit, Mirror
from indexing.models import Index, IndexedCommit
from indexing.retrieval.queries import read_query
from indexing.retrieval.terms import hash_terms, text_hashes, tokens_of

MAX_COMMITS = 5_000
MAX_MESSAGE_LENGTH = 4_000


def new_commits(index: Index, head: str, *, anew: bool) -> tuple[list[IndexedCommit], bool]:
    """Unsaved rows for what `head` adds, and whether they replace the old ones, as after a forced push."""
    mirror = Mirror(index.repository)
    replaces = anew or not mirror.contains(head, index.commit)
    rows = []
    for commit in mirror.log(head, MAX_COMMITS, since="" if replaces else index.commit):
        message = commit.message[:MAX_MESSAGE_LENGTH]
        terms = sorted(set(text_hashes(tokens_of(message.encode())).tolist()))
        rows.append(
            IndexedCommit(
                index=index, sha=commit.sha, author=commit.author, date=commit.date, message=message, terms=terms
            )
        )
    return rows, replaces


def store_commits(index: Index, rows: list[IndexedCommit], *, replaces: bool) -> None:
    if replaces:
        index.commits.all().delete()
    IndexedCommit.objects.bulk_create(rows, batch_size=1000)
    index.commits.filter(pk__in=index.commits.order_by("-date")[MAX_COMMITS:]).delete()


def best_commits(index: Index, text: str, limit: int) -> list[Commit]:
    """Rare words count most, a long message counts for less, and the newer commit wins a tie."""
    query = read_query(text)
    weights = dict(zip(hash_terms(query.terms).tolist(), query.terms.values(), strict=True))
    rows = index.commits.filter(terms__overlap=list(weights)).order_by("-date").values_list("pk", "terms")
    matches = {pk: (weights.keys() & terms, len(terms)) for pk, terms in rows}
    frequency = Counter(term for shared, _ in matches.values() for term in shared)
    total = index.commits.count()

    def score(pk: int) -> float:
        shared, length = matches[pk]
        return sum(weights[term] * math.log1p(total / frequency[term]) for term in shared) / math.log(length + 20)

    best = sorted(matches, key=score, reverse=True)[:limit]
    found = index.commits.in_bulk(best)
    return [Commit(row.sha, row.author, row.date, row.message) for pk in best if (row := found.get(pk))]
