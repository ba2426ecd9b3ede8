"""Frameworks, libraries and tools, with their versions as the manifests state them."""

import fnmatch
import functools
import posixpath
import re
import tomllib
from collections.abc import Iterator
from importlib import resources
from typing import NamedTuple

from indexing.codemap.codebase import Codebase, attempt
from indexing.codemap.facts import Fact, Section
from indexing.manifests import Declared, reader_for

SCRIPTS, OTHERS = "Scripts", "Other dependencies"


class _Tool(NamedTuple):
    group: str
    title: str


# These come with a framework or the language, so only an import shows that they are used.
_BUILT_IN = {
    _Tool("ORM and migrations", "Django ORM"): rb"\nfrom django\.db import (?:\w+, )*models",
    _Tool("Mapping", "REST framework serializers"): rb"\nfrom rest_framework import (?:\w+, )*serializers",
    _Tool("Validation", "Django forms"): rb"\nfrom django import forms",
    _Tool("Tests", "Django's test classes"): rb"\nfrom django\.test import .*TestCase",
    _Tool("Tests", "unittest"): rb"\nclass \w+\(unittest\.TestCase|\nfrom unittest import .*TestCase",
    _Tool("Tests", "pytest"): rb"\nimport pytest",
    _Tool("Tests", "node:test"): rb"\n(?:import|const) .*\bnode:test\b",
}
TESTS_READ = 60


@functools.cache
def _catalogue() -> dict[str, _Tool]:
    groups = tomllib.loads((resources.files(__package__) / "toolchain.toml").read_text(encoding="utf-8"))
    return {
        name: _Tool(group, title)
        for group, tools in groups.items()
        for title, names in tools.items()
        for name in names.split()
    }


@functools.cache
def _wildcards() -> list[str]:
    return [name for name in _catalogue() if "*" in name]


def _identify(name: str) -> _Tool:
    key = next((pattern for pattern in _wildcards() if fnmatch.fnmatchcase(name.lower(), pattern)), name.lower())
    return _catalogue().get(key, _Tool(OTHERS, name))


def _line(text: str, declared: Declared) -> int:
    """Parsers keep no positions, so look for the name, preferably with its version."""
    name = re.escape(declared.name).replace(r"\-", "[-_]")
    word = rf"(?<![\w/.-]){name}(?![\w/-])"
    patterns = (word + rf"\W.{{0,40}}{re.escape(declared.version[:20])}", word, name, re.escape(declared.version))
    found = next(filter(None, (re.search(pattern, text, re.IGNORECASE) for pattern in patterns)), None)
    return text.count("\n", 0, found.start()) + 1 if found else 1


def _built_in(codebase: Codebase) -> Iterator[tuple[_Tool, Fact]]:
    some_tests = dict(codebase.read(codebase.tests[:: len(codebase.tests) // TESTS_READ + 1]))
    for tool, sign in _BUILT_IN.items():
        search = re.compile(sign).search
        for path, content in (some_tests if tool.group == "Tests" else codebase.code).items():
            if found := search(b"\n" + content):
                line = content.count(b"\n", 0, found.start()) + 1
                yield tool, Fact(Section.TOOLCHAIN, tool.title, path, line, group=tool.group)
                break


def toolchain_facts(codebase: Codebase) -> list[Fact]:
    nearest_first = sorted(codebase.paths, key=lambda path: path.count("/"))
    manifests = dict(codebase.read(filter(reader_for, nearest_first)))
    found: dict[_Tool, Fact] = {}
    versioned: set[_Tool] = set()

    def note(tool: _Tool, version: str, path: str, text: str = "", declared: Declared | None = None) -> None:
        """The mention nearest the root stands, unless only a later one has a version."""
        if tool not in found or (version and tool not in versioned):
            folder = posixpath.dirname(path).removesuffix("requirements").rstrip("/")
            place_matters = declared is None or tool.group in ("Runtimes", "Frameworks", SCRIPTS)
            place = (f"in {folder}/",) if folder and place_matters else ()
            line = _line(text, declared) if declared else 1
            rank = {SCRIPTS: 1, OTHERS: 2}.get(tool.group, 0)
            found[tool] = Fact(Section.TOOLCHAIN, f"{tool.title} {version}", path, line, place, tool.group, rank)
        if version:
            versioned.add(tool)

    def declarations(path: str) -> Iterator[tuple[str, str, Declared]]:
        text, read = manifests[path].decode(errors="replace"), reader_for(path)
        return ((path, text, declared) for declared in (read(text).declared if read else ()))

    for path, text, declared in attempt(declarations, manifests):
        if declared.is_script:
            note(_Tool(SCRIPTS, declared.name), f"`{declared.version}`", path, text, declared)
        elif not declared.name.startswith(("@types/", "types-")):
            note(_identify(declared.name), str(declared.version).replace(" ", ""), path, text, declared)
    for path in nearest_first:
        if tool := _catalogue().get(f"/{posixpath.basename(path)}"):
            note(tool, "", path)
    found = dict(_built_in(codebase)) | found
    groups = [*dict.fromkeys(tool.group for tool in _catalogue().values()), SCRIPTS, OTHERS]
    return sorted(found.values(), key=lambda fact: (groups.index(fact.group), fact.name.lower()))
