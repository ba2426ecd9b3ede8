"""Indexes and searches commit messages."""

import math
from collections import Counter

from gitops.mirrors.mirror import Commit, Mirror
from indexing.models import Index, IndexedCommit
from indexing.retrieval.history import MAX_FILES_PER_COMMIT, History, PastCommit
from indexing.retrieval.queries import read_query
from indexing.retrieval.terms import hash_terms, text_hashes, tokens_of
from quad.core.text import storable

MAX_COMMITS = 5_000
MAX_MESSAGE_LENGTH = 4_000


def _changed_paths(mirror: Mirror, commits: list[Commit]) -> dict[str, list[str]]:
    """A first commit has none, since all that it adds is no change to anything."""
    shas, changed = "".join(f"{commit.sha}\n" for commit in commits).encode(), dict[str, list[str]]()
    listed = mirror.git("diff-tree", "--stdin", "-r", "-z", "--no-renames", "--name-status", stdin=shas).stdout
    fields, paths = iter(storable(field.decode(errors="replace")) for field in listed.split(b"\0")[:-1]), list[str]()
    for field in fields:
        if len(field) == 1:  # A status, which a path follows.
            paths.append(next(fields))
        else:
            paths = changed[field] = []
    return changed


def new_commits(index: Index, head: str, *, anew: bool) -> tuple[list[IndexedCommit], bool]:
    """Unsaved rows for what `head` adds, and whether they replace the old ones, as after a forced push."""
    mirror = Mirror(index.repository)
    replaces = anew or not mirror.contains(head, index.commit)
    commits, rows = mirror.log(head, MAX_COMMITS, since="" if replaces else index.commit), []
    changed = _changed_paths(mirror, commits)
    for commit in commits:
        message, paths = commit.message[:MAX_MESSAGE_LENGTH], changed.get(commit.sha, [])
        terms = sorted(set(text_hashes(tokens_of(message.encode())).tolist()))
        rows.append(
            IndexedCommit(
                index=index,
                sha=commit.sha,
                author=commit.author,
                date=commit.date,
                message=message,
                terms=terms,
                paths=paths if len(paths) <= MAX_FILES_PER_COMMIT else [],
            )
        )
    return rows, replaces


def store_commits(index: Index, rows: list[IndexedCommit], *, replaces: bool) -> None:
    if replaces:
        index.commits.all().delete()
    IndexedCommit.objects.bulk_create(rows, batch_size=1000)
    index.commits.filter(pk__in=index.commits.order_by("-date")[MAX_COMMITS:]).delete()


def load_history(index: Index) -> History:
    rows = index.commits.exclude(paths=[]).order_by("-date", "sha").values_list("sha", "terms", "paths")
    return History([PastCommit(*row) for row in rows])


def history_until(index: Index, history: History, commit: str) -> History:
    listed = Mirror(index.repository).git("rev-list", "--no-merges", f"--max-count={MAX_COMMITS}", commit, "--")
    ancestors = set(listed.stdout.decode().split())
    return History([one for one in history.commits if one.sha in ancestors])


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
