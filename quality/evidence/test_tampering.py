"""What became of the tests that a job wrote and saw fail. The base lacks them, so verification alone would miss it.

Such a test may be corrected, if it then proves the change. It may not be dropped or weakened.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from gitops.git.trees import Tree
from gitops.mirrors.mirror import Mirror
from gitops.models import Repository
from indexing.languages.paths import is_test
from quality.evidence.alterations.detection import find_alterations
from quality.evidence.alterations.units import Kind, Unit, units_of
from quality.evidence.harness import Harness
from quality.evidence.verdicts import Alteration, Failure, FailureKind
from quality.runners.detection import detected_in
from quality.runners.suite import Suite

Row = dict[str, str]  # One of `Evidence.alterations`, with the tree of the attempt that had the test under "attempt".

_ASSERTION = re.compile(r"\b(?:[Aa]ssert\w*|expect|should|raises|refute\w*)\b|\brequire \.|\bt \. (?:Error|Fatal)")
_EXACT = re.compile(r"[=!]==?|\b(?:is|eq|eql|match|to(?:Be|Throw\w*)|\w*[Ee]quals?\w*|assert_eq|assertIs\w*)\b")
_SKIP = re.compile(r"\b(?:skip\w*|Skip\w*|xfail|todo|expectedFailure|x(?:it|test)|Disabled|[Ii]gnore)\b")
_ESCAPE = re.compile(
    r"\|\||\b(?:try|except|catch|rescue|or|if|return|(?:Base)?Exception|(?:abs|rel|delta|places)(?= =))\b"
)
_PLACEHOLDER = re.compile(r"%|\$|#\{")
_LITERAL = re.compile(r"string_(?:content|fragment)|integer|number|float|true|false|none|null|nil|\w+_literal|not|!")
_ROWS = ("list", "tuple", "array", "literal_value")


@dataclass(frozen=True)
class RedAttempt:
    tree: Tree
    failures: Sequence[Failure]


def altered_between(old: Tree, new: Tree) -> list[Alteration]:
    suites = detected_in(old) or [Suite("", None, "", "")]
    return list(dict.fromkeys(found for suite in suites for found in find_alterations(Harness(suite, old, new))))


def _title(unit: Unit) -> str:
    return " > ".join(filter(None, [*unit.scope, unit.name]))


def _is_named(unit: Unit, result_name: str) -> bool:
    """The runner fills in a title's placeholders, so only what comes before the first is known."""
    start, *rest = _PLACEHOLDER.split(unit.name, maxsplit=1)
    if rest:
        return " ".join(re.findall(r"\w+", start)) in " ".join(re.findall(r"\w+", result_name))
    return bool(re.search(rf"(?<!\w){re.escape(unit.name)}(?!\w)", result_name))


def _units(tree: Tree, path: str) -> list[Unit]:
    return units_of(path, tree[path], {}) if path in tree else []


def _tests(units: Iterable[Unit]) -> list[Unit]:
    return [unit for unit in units if unit.kind is Kind.TEST]


def _red_tests(base: Tree, attempt: RedAttempt) -> Iterator[tuple[str, Unit]]:
    """Where the report names none of a file's tests, as when it cannot load, all the new ones count."""
    failures = [one for one in attempt.failures if one.kind in (FailureKind.TEST, FailureKind.RUN)]
    for path in (one.path for one in base.differences(attempt.tree) if is_test(one.path) or one.path.endswith(".rs")):
        names = [one.name for one in failures if one.file in (path, "")]
        tests, old = _tests(_units(attempt.tree, path)) if names else [], set(map(_title, _tests(_units(base, path))))
        named = [unit for unit in tests if any(_is_named(unit, name) for name in names)]
        is_whole = any(one.file == path or one.kind == FailureKind.RUN for one in failures)
        yield from ((path, unit) for unit in named or tests * is_whole if _title(unit) not in old)


def _strength(units: Sequence[Unit]) -> tuple[int, int, int, int]:
    code = " ".join(unit.shape.code for unit in units)
    tables = (part for unit in units for part in unit.shape.walk() if part.type == "decorator")
    cases = sum(len(rows.children) for table in tables if (rows := table.find(*_ROWS)))
    # A helper that asserts nothing, such as a fixture, may branch and return as it likes.
    asserting = " ".join(one.shape.code for one in units if one is units[0] or _ASSERTION.search(one.shape.code))
    escapes = len(_ESCAPE.findall(asserting)) + len(_SKIP.findall(code))
    return len(_ASSERTION.findall(code)), len(_EXACT.findall(code)), cases, -escapes


def _literals(units: Sequence[Unit]) -> Counter[str]:
    return Counter(part.words for unit in units for part in unit.shape.walk() if _LITERAL.fullmatch(part.type))


def _with_helpers(test: Unit, units: Sequence[Unit]) -> list[Unit]:
    used = set(test.shape.code.split())
    return [test, *(unit for unit in units if unit.kind is Kind.DEFINITION and unit.name in used)]


def _successor(test: Unit, path: str, attempt: Tree, tree: Tree) -> tuple[Unit, list[Unit]] | None:
    """The test as it now is, with its file. It may have moved, or have a new name."""
    moved = (one.path for one in attempt.differences(tree) if is_test(one.path))
    for units in (_units(tree, place) for place in dict.fromkeys([path, *moved])):
        if same := [unit for unit in _tests(units) if unit.name == test.name]:
            return min(same, key=lambda unit: unit.scope != test.scope), units
    known, units = set(map(_title, _tests(_units(attempt, path)))), _units(tree, path)
    added = [unit for unit in _tests(units) if _title(unit) not in known]
    return (max(added, key=lambda unit: (_literals([unit]) & _literals([test])).total()), units) if added else None


def _objection(test: Unit, path: str, attempt: Tree, tree: Tree, passing: Sequence[str], proofs: Sequence[str]) -> str:
    if not (found := _successor(test, path, attempt, tree)):
        return "was removed"
    old, new = _with_helpers(test, _units(attempt, path)), _with_helpers(*found)
    if any(after < before for before, after in zip(_strength(old), _strength(new), strict=True)):
        return "was weakened"
    written = attempt[path].decode(errors="replace") if tree.get(path) == attempt[path] else test.shape.code
    if passing and not _SKIP.search(written) and not any(_is_named(found[0], name) for name in passing):
        return "no longer runs"
    is_corrected = bool(_literals(old) - _literals(new))
    if is_corrected and passing and not any(_is_named(found[0], name) for name in proofs):
        return "was changed, and does not prove the change"
    return ""


def tampered_tests(
    repository: Repository,
    base: Tree,
    tree: Tree,
    *,
    attempts: Sequence[RedAttempt],
    built_on: Iterable[str],
    passing: Sequence[str],
    proofs: Sequence[str],
) -> list[Row]:
    """Of these attempts' red tests, and of those that were objected to in the trees that this one was built on.

    `passing` is empty unless the change is green, since only then is it known what the tests prove.
    """
    mirror, rows = Mirror(repository), dict[tuple[str, str], Row]()
    suspects = [(attempt.tree, *found) for attempt in attempts for found in _red_tests(base, attempt)]
    stored = repository.evidence.filter(tree__in=[tree.sha, *built_on]).order_by("pk")
    for row in (row for rows in stored.values_list("alterations", flat=True) for row in rows if "attempt" in row):
        if earlier := mirror.find_tree(row["attempt"]):
            tests = _tests(_units(earlier, row["path"]))
            suspects += [(earlier, row["path"], test) for test in tests if _title(test) == row.get("subject")]
        else:  # A mirror is only a cache. Without the attempt's tree, nothing shows that the test was put back.
            rows[row["path"], row.get("subject", "")] = row
    seen = set()
    for attempt, path, test in suspects:
        if (key := (path, _title(test))) not in seen:  # Its first form counts, so that it may be put back.
            seen.add(key)
            if objection := _objection(test, path, attempt, tree, passing, proofs):
                text = f"After it had failed, {key[1]} {objection} ({path})"
                rows[key] = {"text": text, "path": path, "subject": key[1], "attempt": attempt.sha}
    return list(rows.values())
