"""Detects fixes that altered tests from earlier attempts. The base lacks those tests, so verification misses it."""

from collections.abc import Iterable, Sequence
from functools import cache

from gitops.git.trees import Tree
from gitops.mirrors.mirror import Mirror
from gitops.models import Repository
from quality.evidence.alterations.detection import find_alterations
from quality.evidence.harness import Harness
from quality.evidence.verdicts import Alteration
from quality.runners.detection import detected_in
from quality.runners.suite import Suite

Row = dict[str, str]  # One of `Evidence.alterations`, with the tree of the attempt that had the test under "attempt".

_HEADING = "In a fix: "


def altered_between(old: Tree, new: Tree) -> list[Alteration]:
    suites = detected_in(old) or [Suite("", None, "", "")]
    return list(dict.fromkeys(found for suite in suites for found in find_alterations(Harness(suite, old, new))))


def _since(attempt: Tree, earlier: Sequence[Tree], tree: Tree) -> list[Row]:
    """What the attempt had itself altered may be put back. It is judged against the earlier tree that had it first."""
    if not (found := altered_between(attempt, tree)):
        return []
    spoilt = {(one.subject, one.path) for first in earlier for one in altered_between(first, attempt)}
    return [
        {"text": _HEADING + one.text, "path": one.path, "subject": one.subject, "attempt": attempt.sha}
        for one in found
        if (one.subject, one.path) not in spoilt
    ]


def _inherited(repository: Repository, tree: Tree, built_on: Iterable[str]) -> list[Row]:
    mirror = Mirror(repository)

    @cache
    def since(sha: str) -> list[Alteration] | None:
        attempt = mirror.find_tree(sha)
        return None if attempt is None else altered_between(attempt, tree)

    def stands(row: Row) -> bool:
        """A mirror is only a cache. Without the attempt's tree, nothing shows that the test was put back."""
        found = since(row["attempt"])
        return found is None or any(
            one.path == row["path"] or (one.subject and one.subject == row.get("subject")) for one in found
        )

    stored = repository.evidence.filter(tree__in=[tree.sha, *built_on]).order_by("pk")
    rows = (row for rows in stored.values_list("alterations", flat=True) for row in rows)
    return [row for row in rows if "attempt" in row and stands(row)]


def tampered_tests(
    repository: Repository, base: Tree, tree: Tree, attempts: Sequence[Tree], built_on: Iterable[str]
) -> list[Row]:
    """Those that differ from these attempts', and those known of this tree or of the trees that it was built on."""
    fresh = (row for at, attempt in enumerate(attempts) for row in _since(attempt, [base, *attempts[:at]], tree))
    rows: dict[str, Row] = {}
    for row in (*_inherited(repository, tree, built_on), *fresh):
        rows.setdefault(row["text"], row)
    return list(rows.values())
