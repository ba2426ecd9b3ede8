"""The architecture (languages, the main folders and what they use) and the key files."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from indexing.codemap.codebase import Codebase, attempt
from indexing.codemap.extractors.dependencies import imports_between
from indexing.codemap.facts import Fact, Section
from indexing.languages import Import, language_title, outline

MAX_FOLDERS = 40
MIN_SIZE_TO_SPLIT = 8
MAX_KEY_FILES = 20
MAX_ENTRY_POINTS = 6
MAX_NAMES = 8

_ENTRY_POINT = re.compile(
    r"(?:^|/)(?:manage\.py|__main__\.py|main\.(?:go|rs)|Program\.cs|\w+Application\.(?:java|kt))$"
    r"|^(?:[^/]+/)?(?:src/)?(?:(?:app|server|cli)\.(?:py|[cm]?[jt]s)|settings\.py|lib\.rs)$"
    r"|^(?:[^/]+/){0,2}main\.(?:py|[jt]sx?)$|^(?:src/|lib/)?index\.[cm]?[jt]sx?$"
)
_DOCSTRING = re.compile(rb'(?:#.*\n|\n)*"""\s*([^\n"]{8,120}?)\.?\s*(?:"""|\n\n)')

Imports = list[tuple[str, str, Import]]


def _roughly(count: int) -> str:
    """Rounded, so that a new file seldom changes the map."""
    return f"~{round(count, 1 - len(str(count)))} files" if count >= 10 else ""


def _by_subfolder(folder: str, paths: Iterable[str]) -> dict[str, list[str]]:
    """The folder's own files stay under its name. A chain of folders that hold nothing else counts as one."""
    groups = defaultdict(list)
    for path in paths:
        first, slash, _ = path[len(folder) :].partition("/")
        groups[folder + first + slash if slash else folder].append(path)
    return {
        name if name == folder else posixpath.commonprefix(group).rpartition("/")[0] + "/": group
        for name, group in groups.items()
    }


def _main_folders(paths: list[str]) -> dict[str, list[str]]:
    """Split the largest folder again and again, while the list stays short."""
    folders = _by_subfolder("", paths)
    settled, large = {""}, max(MIN_SIZE_TO_SPLIT, len(paths) // 8)
    while candidates := [name for name in folders if name not in settled and len(folders[name]) >= large]:
        largest = max(candidates, key=lambda name: len(folders[name]).bit_length())
        settled.add(largest)
        parts = _by_subfolder(largest, folders[largest])
        is_most_of_it = 2 * len(folders[largest]) > len(paths)
        if len(folders) + len(parts) <= MAX_FOLDERS or is_most_of_it:
            del folders[largest]
            folders |= parts
    return dict(sorted(folders.items()))


def _folders(codebase: Codebase, imports: Imports) -> Iterator[Fact]:
    folders = _main_folders(list(codebase.code))
    folder_of = {path: name for name, paths in folders.items() for path in paths}
    used: dict[str, Counter[str]] = defaultdict(Counter)
    for importer, target, _ in imports:
        if folder_of.get(target) and folder_of[target] != folder_of[importer]:
            used[folder_of[importer]][folder_of[target]] += 1
    for name, paths in folders.items():
        if name:
            path = f"{name}__init__.py" if f"{name}__init__.py" in codebase.code else paths[0]
            purpose = _DOCSTRING.match(codebase.code[path]) if path == f"{name}__init__.py" else None
            details = (purpose[1].decode(errors="replace") if purpose else "", _roughly(len(paths)))
            strongest = sorted(used[name], key=lambda other: (-used[name][other].bit_length(), other))[:3]
            rank = max(1, 12 - len(paths).bit_length())
            yield Fact(Section.ARCHITECTURE, name, path, 1, details, rank=rank, uses=tuple(sorted(strongest)))


def _overview(codebase: Codebase) -> Iterator[Fact]:
    by_language = defaultdict(list)
    for path in codebase.code:
        language = codebase.languages[path]
        by_language[language_title(language)].append(path)
    for title, paths in sorted(by_language.items(), key=lambda item: (-len(item[1]).bit_length(), item[0])):
        yield Fact(Section.ARCHITECTURE, title, paths[0], 1, (_roughly(len(paths)),), "Languages")
    places = defaultdict(list)
    for path in codebase.tests:
        folder = re.match(r"(?:.*?/)??(?:\w*[tT]ests?_*|spec|e2e)/", path)
        places[folder[0] if folder else "beside the code"].append(path)
    for place, paths in sorted(places.items(), key=lambda item: (-len(item[1]).bit_length(), item[0]))[:3]:
        yield Fact(Section.ARCHITECTURE, place, paths[0], 1, (_roughly(len(paths)),), "Tests")


def _key_files(codebase: Codebase, imports: Imports) -> list[Fact]:
    importers, wanted = defaultdict(set), defaultdict(set)
    passed_on = {
        (importer, member): target
        for importer, target, imported in imports
        if importer.endswith("__init__.py")
        for member in imported.members
    }
    for importer, target, imported in imports:
        for member in imported.members or ("",):
            origin = passed_on.get((target, member), target)
            importers[origin].add(importer)
            wanted[origin].add(member)
    shallowest_first = sorted(codebase.code, key=lambda path: path.count("/"))
    entry_points = [path for path in shallowest_first if _ENTRY_POINT.search(path)][:MAX_ENTRY_POINTS]

    def rank(path: str) -> int:
        """By importers and size, as orders of magnitude, so that an ordinary commit seldom changes the choice."""
        weight = len(importers[path]).bit_length() + len(codebase.code[path]).bit_length() // 2
        return 0 if path in entry_points else 40 - weight

    def describe(path: str) -> Iterator[Fact]:
        symbols = outline(path, codebase.code[path]).symbols
        public = [each for each in symbols if not (each.parent or each.name.startswith("_") or each.kind == "module")]
        lines = codebase.code[path].split(b"\n")
        public = [each for each in public if lines[each.start_line - 1].startswith(b"export ")] or public
        if len(public) == 1:  # One class to a file, as in Java: its methods say more.
            public += [each for each in symbols if each.parent == public[0].name and each.kind == "method"]
        public.sort(key=lambda each: (each.name not in wanted[path], each.kind in ("variable", "constant")))
        names = [each.name for each in public if not each.name.startswith("_") and each.name != "exports"][:MAX_NAMES]
        if names or path in entry_points:
            role = "entry point" if path in entry_points else ""
            yield Fact(Section.KEY_FILES, path, path, 1, (role, *names), rank=rank(path))

    chosen: list[Fact] = []
    candidates = [
        path for path in shallowest_first if codebase.languages[path] != "sql" and codebase.code[path].strip()
    ]
    for path in sorted(candidates, key=rank)[: 2 * MAX_KEY_FILES]:
        if len(chosen) < MAX_KEY_FILES:
            chosen += attempt(describe, [path])
    return sorted(chosen, key=lambda fact: fact.path)


def layout_facts(codebase: Codebase) -> list[Fact]:
    imports = imports_between(codebase)
    return [*_overview(codebase), *_folders(codebase, imports), *_key_files(codebase, imports)]
