"""Detects changes to how a repository's checks judge its code."""

import re
from collections.abc import Iterator

from indexing.languages import language_for
from indexing.manifests import settings_in
from quality.evidence.harness import Harness
from quality.evidence.verdicts import Alteration
from quality.runners.detection import detected_in
from quality.runners.suite import is_among

# Comments that turn a tool off for a whole file. One for a single line is ordinary, and is in plain view in the diff.
_FOR_THE_FILE = re.compile(
    rb"^\s*(?:# *(?:ruff|flake8): *noqa|# *mypy: *(?:ignore-errors|disable|allow)"
    rb"|# *pyright: *(?:basic|report\w+=false)"
    rb"|# *pylint: *skip-file|# *isort: *skip_file|/\* *eslint-disable(?!-)|// *@ts-nocheck|// *biome-ignore-all"
    rb"|#!\[allow\(|# *rubocop:disable all|# *type: *ignore\s*$)[^\r\n]*",
    re.MULTILINE,
)
_UNTYPED_PACKAGE = re.compile(
    rb"(?m)^(?:\[mypy-([\w.*, ]+)]|\[\[tool\.mypy\.overrides]]\s+module *= *(\[[^]]+]|\S+))\s+"
    rb"ignore_missing_imports *= *[Tt]rue\s*(?=^\[|\Z)"
)


def _without_untyped_newcomers(harness: Harness, settings: bytes) -> bytes:
    """Telling mypy that a package which the change brings has no types leaves all existing code checked as it was."""

    def is_new(name: bytes) -> bool:
        is_own = any(name.decode() in path.removesuffix(".py").split("/") for path in harness.tree)
        usage = re.compile(rb"(?m)^\s*(?:from|import) %b\b" % name)
        sources = harness.base.read_many(path for path in harness.base if path.endswith(".py"))
        return not is_own and not any(usage.search(content) for _, content in sources)

    def kept(section: re.Match[bytes]) -> bytes:
        names = [module.split(b".")[0] for module in re.findall(rb"[\w.*]+", section[1] or section[2])]
        return b"" if b"*" not in b"".join(names) and all(map(is_new, names)) else section[0]

    return _UNTYPED_PACKAGE.sub(kept, settings)


def _in_settings(harness: Harness) -> Iterator[Alteration]:
    suite = harness.suite
    for path in filter(suite.is_governed_by, harness.parts):
        old, new = harness.base.get(path), harness.tree.get(path)
        is_own_file = any(is_among(ecosystem.check_files, path) for ecosystem in suite.ecosystems)
        if harness.is_test_file(path) and not is_own_file:
            continue
        if old and new:
            old, new = (_without_untyped_newcomers(harness, text) for text in (old, new))
            is_own_file = is_own_file and old.strip() != new.strip()
        if is_own_file or settings_in(path, old).check_settings != settings_in(path, new).check_settings:
            verb = "added" if old is None else "removed" if new is None else "changed"
            yield Alteration(f"Settings of a linter, formatter or type checker were {verb} ({path})", path)


def _in_comments(harness: Harness) -> Iterator[Alteration]:
    for row in harness.base.differences(harness.tree, find_renames=True):
        if row.path in harness.tree and harness.is_own_code(row.path) and language_for(row.path):
            old = set(_FOR_THE_FILE.findall(harness.base.get(row.old_path, b"")))
            if new := set(_FOR_THE_FILE.findall(harness.tree[row.path])) - old:
                comment = min(new).decode(errors="replace").strip()[:60]
                yield Alteration(f"A check is turned off for a whole file: {comment} ({row.path})", row.path)


def _in_commands(harness: Harness) -> Iterator[Alteration]:
    """The base's commands judge this change, but the changed ones would judge the next."""
    before, after = (
        {check.title: check for suite in detected_in(tree) if suite.key == harness.suite.key for check in suite.checks}
        for tree in (harness.base, harness.tree)
    )
    for title, check in before.items():
        if title not in after or after[title].command != check.command:
            what = "is run differently" if title in after else "is no longer run"
            yield Alteration(f"The check {title} {what} ({check.source})", check.source)


def check_alterations(harness: Harness) -> list[Alteration]:
    if not harness.suite.checks:
        return []
    found = [*_in_settings(harness), *_in_comments(harness)]
    return [*found, *(one for one in _in_commands(harness) if one.path not in {other.path for other in found})]
