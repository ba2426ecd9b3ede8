"""Detects what a change does to the existing tests and to how they run, from its files alone."""

import re
from collections.abc import Iterable, Iterator

from indexing.languages import language_for
from indexing.languages.paths import PathKind, classify
from quality.evidence.alterations.checks import check_alterations
from quality.evidence.alterations.test_code import compare_test_code
from quality.evidence.alterations.test_data import only_gains_rows
from quality.evidence.alterations.units import Unit, units_of
from quality.evidence.harness import RUST_TESTS, Harness, Part
from quality.evidence.syntax import shape_of, syntax_of, with_renames
from quality.evidence.verdicts import Alteration
from quality.runners.registry import ECOSYSTEMS

_TEST_LANGUAGES = tuple(
    extension for ecosystem in ECOSYSTEMS for extension in ecosystem.extensions if language_for(f"x{extension}")
)
_SHELL = (".sh", ".bash", ".bats")
_RUNNER_IN_CODE = re.compile(
    r"\b(?:_?pytest|pluggy|unittest|jest|vitest|TEST_RUNNER|(?:PYTEST|JEST|VITEST|NODE_TEST)\w*|org \. junit"
    r"|(?:global|globalThis) \. (?:expect|test|it)|typeof (?:expect|describe)|expect \. extend"
    r"|testing \. Testing|cfg ! test)\b"
)
# A string that is nothing but the runner's name, unlike a sentence that mentions it.
_RUNNER_IN_STRING = re.compile(
    r"(?:_?pytest|py\.test|unittest|jest|vitest|@jest/|node:test|org\.junit|PYTEST_|JEST_|VITEST|NODE_TEST|--junit)\S*"
)
_ASKS_IF_TESTING = re.compile(r"NODE_ENV [!=]==? test\b|\btest (?:not )?in sys \. argv")
_DOCTEST_EXAMPLE = re.compile(r">>> .*(?:\n[ \t]*(?!>>>|\"\"\"|''')\S.*)*")


def _runner_mentions(path: str, content: bytes) -> set[str]:
    root = syntax_of(path, content)
    if root is None:
        return set()
    shape = shape_of(root)
    strings = (part.text for part in shape.walk() if part.type.startswith("string"))
    found = {*_RUNNER_IN_CODE.findall(shape.code), *_ASKS_IF_TESTING.findall(shape.words)}
    return {mention.replace(" . ", ".") for mention in found} | set(filter(_RUNNER_IN_STRING.fullmatch, strings))


def _in_source(harness: Harness, moved_from: dict[str, str], doctest_files: Iterable[str]) -> Iterator[Alteration]:
    for path in harness.changed(Part.SOURCE):
        old, new = harness.base.get(moved_from.get(path, path), b""), harness.tree.get(path, b"")
        if (
            classify(path) is PathKind.SOURCE
            and not _runner_mentions(path, old)
            and (found := _runner_mentions(path, new))
        ):
            yield Alteration(f"The source now refers to the test runner: {min(found)[:60]} ({path})", path)
        if path in doctest_files:
            texts = (with_renames(content.decode(errors="replace"), harness.renamed) for content in (old, new))
            before, after = (
                {" ".join(example.split()) for example in _DOCTEST_EXAMPLE.findall(text)} for text in texts
            )
            if before - after:
                yield Alteration(f"A doctest was changed or removed ({path})", path)


def _in_test_data(harness: Harness) -> Iterator[Alteration]:
    paths = [
        path for path in harness.changed(Part.TESTS) if not path.endswith(_TEST_LANGUAGES) or path in harness.tree.links
    ]
    added = {harness.tree.entries[path].sha for path in paths if path not in harness.base.entries}
    for path in paths:
        old, new = harness.base.entries.get(path), harness.tree.entries.get(path)
        if old is None or (new and new.sha == old.sha) or re.search(r"(?i)(^|/)readme[^/]*$", path):
            continue
        if new is None:
            if old.sha not in added:
                yield Alteration(f"A file that tests use was removed ({path})", path)
        elif not harness.is_only_renamed(path):
            is_added = old.is_file and new.is_file and only_gains_rows(path, harness.base[path], harness.tree[path])
            if not is_added or language_for(path) or path.endswith(_SHELL):
                yield Alteration(f"A file that tests use was changed ({path})", path, is_added_setup=is_added)


def _in_test_code(harness: Harness, moved_from: dict[str, str]) -> Iterator[Alteration]:
    sides: tuple[dict[str, list[Unit]], ...] = ({}, {})
    for units, tree in zip(sides, (harness.base, harness.tree), strict=True):
        for path, part in harness.parts.items():
            if path in tree and part is Part.TESTS and path.endswith(_TEST_LANGUAGES):
                units[path] = units_of(path, tree[path], harness.renamed)
            elif path in tree and path.endswith(".rs") and RUST_TESTS in (content := tree[path]):
                units[path] = units_of(path, content[content.index(RUST_TESTS) :], harness.renamed)
    return compare_test_code(sides[0], sides[1], moved_from)


def find_alterations(harness: Harness, doctest_files: Iterable[str] = ()) -> list[Alteration]:
    differences = harness.base.differences(harness.tree, find_renames=True)
    moved_from = {path: old_path for path, old_path, _, _ in differences if path != old_path}
    found = [
        Alteration(
            f"A new file would stand in for the test runner or an installed package, so no run had it ({path})", path
        )
        for path in harness.changed(Part.SHADOW)
    ]
    for path in harness.changed(Part.CONFIGURATION):
        verb = "added" if path not in harness.base.entries else "changed" if path in harness.tree.entries else "removed"
        if not harness.is_only_renamed(path):
            found.append(Alteration(f"Something that affects how tests run was {verb} ({path})", path))
    found += [*_in_test_data(harness), *check_alterations(harness)]
    try:
        found += _in_test_code(harness, {new: old for new, old in moved_from.items() if harness.is_test_file(new)})
        found += _in_source(harness, moved_from, doctest_files)
    except RecursionError:
        found.append(Alteration("Some changed code is nested too deeply to tell whether it alters the tests"))
    return list(dict.fromkeys(found))
