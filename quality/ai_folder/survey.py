"""What can be said about a repository from its files alone."""

import json
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from indexing.codemap.build import CodeMap, build_map
from indexing.codemap.codebase import attempt
from indexing.codemap.extractors.toolchain import OTHERS, SCRIPTS
from indexing.codemap.facts import Fact, Section
from indexing.languages import language_for, language_title
from indexing.languages.paths import PathKind, classify
from indexing.manifests import reader_for
from quality.ai_folder.bridges import BRIDGES
from quality.ai_folder.layout import FOLDER, LOCAL, MANIFEST
from quality.ai_folder.markdown import text_of
from quality.ai_folder.sources import Source

Groups = dict[str, list[str]]

MAX_MANIFESTS = 20
MAX_ENTRY_POINTS = 8

# Languages that QUAD does not parse.
_BY_EXTENSION = {".html": "HTML", ".css": "CSS", ".scss": "Sass", ".sh": "Shell", ".vue": "Vue", ".svelte": "Svelte"}
_BY_EXTENSION |= {".swift": "Swift", ".scala": "Scala", ".dart": "Dart", ".ex": "Elixir", ".lua": "Lua"}
_BY_EXTENSION |= {".hs": "Haskell", ".clj": "Clojure", ".r": "R", ".tf": "Terraform", ".zig": "Zig", ".jl": "Julia"}
_PRODUCT_GROUPS = ("Frameworks", "ORM and migrations", "Mapping", "Validation")
_ENTRY_POINT = re.compile(
    r"(?:^|/)(?:(?:manage|__main__)\.py|main\.(?:go|rs)|Program\.cs)$|^(?:[^/]+/)?(?:main|[aw]sgi)\.py$"
)
_TEST_FOLDER = re.compile(r"(?:.*?/)??(?:[\w.-]*[tT]ests?_*|testing|spec|e2e|cypress)/")
# A file, what must be in it, and the command that this stands for.
_TEST_COMMANDS = (
    ("Makefile", r"(?m)^test:", "make test"),
    ("tox.ini", r"\[testenv", "tox"),
    ("noxfile.py", "", "nox"),
    ("runtests.py", "", "python runtests.py"),
    ("tests/runtests.py", "", "python tests/runtests.py"),
    ("pytest.ini", "", "pytest"),
    ("conftest.py", "", "pytest"),
    ("tests/conftest.py", "", "pytest"),
    ("pyproject.toml", r"\[tool\.pytest", "pytest"),
    ("setup.cfg", r"\[tool:pytest", "pytest"),
    ("go.mod", "", "go test ./..."),
    ("Cargo.toml", "", "cargo test"),
    ("pom.xml", "", "mvn test"),
    ("gradlew", "", "./gradlew test"),
    (".rspec", "", "rspec"),
)


def language_of(path: str) -> str:
    if language := language_for(path):
        return "" if language.name == "markdown" else language_title(language.name)
    return _BY_EXTENSION.get(posixpath.splitext(path)[1].lower(), "")


@dataclass
class Area:
    """A folder, with everything below it."""

    name: str
    count: int
    holds: str = ""
    uses: tuple[str, ...] = ()
    parts: list["Area"] = field(default_factory=list)


class Survey:
    """It knows nothing of restricted files, since any model may come to read what is written from it."""

    def __init__(self, source: Source) -> None:
        self.source = source
        # What scaffolding writes is left out, or the analysis would be stale as soon as it was written.
        own = (*BRIDGES, LOCAL, MANIFEST, ".gitignore")
        self._files = source.unrestricted_files
        kinds = {path: classify(path) for path in sorted(self._files) if not (path in own or path.startswith(FOLDER))}
        self.kinds: Mapping[str, PathKind] = {
            path: kind for path, kind in kinds.items() if not re.search("(?:^|/)(?:node_modules|__pycache__)/", path)
        }

    @cached_property
    def codemap(self) -> CodeMap:
        return build_map(self._files)

    def _of_kind(self, kind: PathKind) -> list[str]:
        return [path for path, found in self.kinds.items() if found is kind]

    @property
    def languages(self) -> dict[str, int]:
        """The main one first. The order of the rest does not follow their sizes, so that it seldom changes."""
        counts = Counter(filter(None, map(language_of, self._of_kind(PathKind.SOURCE))))
        return dict(counts.most_common(1)) | dict(sorted(counts.items()))

    @cached_property
    def tools(self) -> dict[str, list[Fact]]:
        groups = defaultdict(list)
        for fact in self.codemap.section(Section.TOOLCHAIN):
            if fact.group not in (OTHERS, SCRIPTS):
                groups[fact.group].append(fact)
        return dict(groups)

    def is_only_for_development(self, tool: Fact) -> bool:
        """A library that only the tests use says nothing of how the product is written."""
        if tool.group not in _PRODUCT_GROUPS or posixpath.basename(tool.path) != "package.json":
            return False
        lines, package = text_of(self._files, tool.path).split("\n"), self._package(tool.path)
        name = next(iter(re.findall(r'"([^"]+)"', "".join(lines[tool.line - 1 : tool.line]))), "")
        return name in (package.get("devDependencies") or ()) and name not in (package.get("dependencies") or ())

    def _package(self, path: str) -> dict[str, Any]:
        with suppress(ValueError, RecursionError):
            if isinstance(package := json.loads(text_of(self._files, path)), dict):
                return package
        return {}

    @property
    def own_libraries(self) -> dict[str, list[str]]:
        """By purpose, those that new code should go on using."""
        groups = {group: self.tools.get(group, []) for group in (*_PRODUCT_GROUPS, "Tests")}
        names = {
            group: [tool.name for tool in tools if not self.is_only_for_development(tool)]
            for group, tools in groups.items()
        }
        return {group: listed for group, listed in names.items() if listed}

    @property
    def areas(self) -> list[Area]:
        """The top folders, each with the parts that the map tells apart."""
        by_folder = defaultdict(list)
        for path in self.kinds:
            if "/" in path:
                by_folder[path.partition("/")[0] + "/"].append(path)
        mapped = {fact.name: fact.uses for fact in self.codemap.section(Section.ARCHITECTURE) if not fact.group}

        def area(name: str, paths: list[str]) -> Area:
            inside = [folder for folder in mapped if folder.startswith(name) and folder != name]
            nearest = [one for one in inside if not any(one.startswith(other) and one != other for other in inside)]
            parts = [area(folder, [path for path in paths if path.startswith(folder)]) for folder in nearest]
            uses = tuple(used for used in mapped.get(name, ()) if not (used.startswith(name) or name.startswith(used)))
            return Area(name, len(paths), self._held_by(paths), uses, parts)

        return [area(name, paths) for name, paths in sorted(by_folder.items())]

    def _held_by(self, paths: list[str]) -> str:
        words = {PathKind.TEST: "tests", PathKind.DOCS: "documentation and examples", PathKind.SOURCE: ""}
        held = Counter(words.get(self.kinds[path], self.kinds[path].value) or language_of(path) for path in paths)
        most, count = held.most_common(1)[0]
        if most and most not in ("generated", "data") and 2 * count > len(paths):
            return most if count == len(paths) else f"mostly {most}"
        languages = Counter(language_of(path) for path in paths if self.kinds[path] is PathKind.SOURCE)
        return next((f"with code in {language}" for language, _ in languages.most_common() if language), "")

    @property
    def top_files(self) -> list[str]:
        return [path for path in self._of_kind(PathKind.SOURCE) if "/" not in path and language_of(path)]

    @property
    def entry_points(self) -> list[str]:
        """Those that package.json names, or that their language makes so. A server.js may be neither."""
        package = self._package("package.json")
        programs = package.get("bin")
        named = [package.get("main"), *(programs.values() if isinstance(programs, dict) else [programs])]
        declared = [posixpath.normpath(path) for path in named if isinstance(path, str)]
        by_name = sorted(filter(_ENTRY_POINT.search, self._of_kind(PathKind.SOURCE)), key=lambda path: path.count("/"))
        return [path for path in dict.fromkeys(declared + by_name) if path in self.kinds][:MAX_ENTRY_POINTS]

    @cached_property
    def manifests(self) -> list[str]:
        """Those of the project itself, nearest the top first. A test's or an example's is not the project's."""

        def is_the_projects(path: str) -> bool:
            folder, name = posixpath.split(path)
            is_requirements = name.startswith("requirements") or folder.endswith("requirements")
            if classify(posixpath.join(folder, "main.c")) is PathKind.SOURCE:
                return "fixture" not in folder
            return is_requirements and folder.removesuffix("/requirements").count("/") == 0

        found = (path for path in self.kinds if reader_for(path) and is_the_projects(path))
        return sorted(found, key=lambda path: path.count("/"))

    @property
    def dependencies(self) -> dict[str, Groups | None]:
        """None for a manifest that cannot be parsed."""

        def read(path: str) -> list[Groups]:
            reader = reader_for(path)
            return [reader(text_of(self._files, path)).groups if reader else {}]

        found = {path: next(iter(attempt(read, [path])), None) for path in self.manifests[:MAX_MANIFESTS]}
        return {path: groups for path, groups in found.items() if groups != {}}

    @property
    def unread_manifests(self) -> list[str]:
        return self.manifests[MAX_MANIFESTS:]

    @property
    def test_places(self) -> dict[str, int]:
        """Files of code, by folder. Those that lie beside what they test are under ""."""
        tests = (path for path in self._of_kind(PathKind.TEST) if language_for(path) and language_of(path))
        return dict(sorted(Counter(found[0] if (found := _TEST_FOLDER.match(path)) else "" for path in tests).items()))

    @property
    def commands(self) -> list[tuple[str, str]]:
        """Only those that the repository itself sets up: each with the file that does, or the script that it runs."""
        folders = dict.fromkeys(["", *map(posixpath.dirname, self.manifests[:MAX_MANIFESTS])])
        found: dict[str, str] = {}
        for folder in folders:
            if classify(posixpath.join(folder, "main.c")) is PathKind.SOURCE:
                for command, basis in attempt(self._commands_in, [folder]):
                    found.setdefault(f"cd {folder} && {command}" if folder else command, basis)
        return list(found.items())

    def _commands_in(self, folder: str) -> Iterator[tuple[str, str]]:
        for name, sign, command in _TEST_COMMANDS:
            if (path := posixpath.join(folder, name)) in self.kinds and re.search(sign, text_of(self._files, path)):
                yield command, path
        yield from attempt(self._scripts_in, [posixpath.join(folder, "package.json")])

    def _scripts_in(self, path: str) -> Iterable[tuple[str, str]]:
        script = self._package(path).get("scripts", {}).get("test", "")
        lock_files = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn"}
        manager = next((name for lock_file, name in lock_files.items() if lock_file in self.kinds), "npm")
        return [(f"{manager} test", script)] if script and "no test specified" not in script else []
