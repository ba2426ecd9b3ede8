"""Tells a suite's harness (its tests, helpers, golden files and runner configuration) from the source under test."""

import posixpath
import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from gitops.git.trees import Entry, Tree
from indexing.languages import language_for
from indexing.languages.paths import PathKind, classify, is_test
from indexing.manifests import has_runner_settings, settings_in
from quality.evidence.syntax import with_renames
from quality.runners.python import PYTHON
from quality.runners.suite import Suite, is_among

RUST_TESTS = b"#[cfg(test)]"
_SNAPSHOTS = "*.snap *.ambr *.approved.* *.golden __fixtures__/"
# Products use these names too, so what refers to such a file decides.
_GOLDEN_FOLDERS = "golden*/ snapshots/ /fixtures/"
_GOLDEN_FILES = "*golden* expected* *[._-]expected*"
_SUPPORT_FILES = "testing.py testutil* test[-_]util* testhelper* test[-_]helper*"
_GOLDEN_WORD = re.compile(rb"golden|expected|snapshot|fixture", re.IGNORECASE)
_INSTALLED = "node_modules/ .venv/ *.dist-info/ *.egg-info/ sitecustomize.py usercustomize.py"
_RUNNER_MODULES = {"pytest", "_pytest", "py", "pluggy", "iniconfig", "unittest", "xmlrunner", "django"}
_IMPORTED_BY_RUNNERS = (set(sys.stdlib_module_names) | {"packaging", "pygments"}) - {"test"}
_SCRIPT_IN_COMMAND = re.compile(
    r"(?:^|[;&|(]\s*|\b(?:sh|bash|python[\d.]*|node|ruby|perl|source) +(?:-[a-z] +)*"
    r"|(?:-c|--config\w*|--require|--import)[= ])['\"]?(?=([\w./-]+))",
    re.MULTILINE,
)
_SCRIPTS_IN_SETTINGS = re.compile(
    r"(?:setupFiles\w*|global(?:Setup|Teardown)|testEnvironment|\w*[rR]unner|reporters|testResultsProcessor|pytest_plugins)"
    r"[\"']?\s*[:=]\s*(\[[^\]]*\]|\([^)]*\)|[\"'][^\"']*[\"'])|\s-p +([\w.]+)"
)
_SETTINGS_FILES = "conftest.py pytest.ini pyproject.toml setup.cfg tox.ini package.json jest.config.* vite*.config.*"


class Part(Enum):
    SOURCE = auto()
    TESTS = auto()
    CONFIGURATION = auto()
    SHADOW = auto()  # A new file that would take the place of the runner, or of something installed.


def _top_module(relative: str) -> str:
    name, _, rest = relative.removeprefix("src/").partition("/")
    return name if rest.endswith(".py") else name.removesuffix(".py") if name.endswith(".py") else ""


@dataclass(frozen=True)
class Harness:
    suite: Suite
    base: Tree
    tree: Tree
    renamed: Mapping[str, str] = field(default_factory=dict)
    reported_files: frozenset[str] = frozenset()  # Where the runner found tests on the base, whatever their names.

    @cached_property
    def parts(self) -> dict[str, Part]:
        """Of each path that differs."""
        return {difference.path: self._part_of(difference.path) for difference in self.base.differences(self.tree)}

    def changed(self, *parts: Part) -> list[str]:
        return [path for path, part in self.parts.items() if part in parts]

    def is_test_file(self, path: str) -> bool:
        relative = self.suite.relative(path)
        if is_test(relative) or path in self.reported_files or is_among(_SNAPSHOTS, relative):
            return True
        if language_for(path):  # A helper with tests of its own is a product's, as click.testing is.
            return is_among(_SUPPORT_FILES, path) and _module_name(path) not in self._tested_modules
        return is_among(f"{_GOLDEN_FOLDERS} {_GOLDEN_FILES}", relative) and self._is_golden(path)

    def is_own_code(self, path: str) -> bool:
        extensions = tuple(extension for ecosystem in self.suite.ecosystems for extension in ecosystem.extensions)
        return path.endswith(extensions) and self.suite.holds(path)

    @cached_property
    def _tested_modules(self) -> set[str]:
        names = (posixpath.basename(path) for path in self.base if is_test(path))
        return {
            found[1] or found[2]
            for name in names
            if (found := re.match(r"test_(\w+)\.|(\w+)[._](?:test|spec)\.", name))
        }

    @cached_property
    def _strings_in_code(self) -> tuple[bytes, bytes]:
        """The base's quoted names that could be a golden file's: those in its tests, and those in the rest."""
        found: dict[bool, list[bytes]] = {True: [], False: []}
        code = (path for path in self.base if language_for(path) and classify(path) in (PathKind.SOURCE, PathKind.TEST))
        for path, content in self.base.read_many(code):
            lines = [line for line in content.splitlines() if _GOLDEN_WORD.search(line)]
            found[is_test(self.suite.relative(path))] += re.findall(rb"[\"'`][^\"'`\s]+[\"'`]", b"\n".join(lines))
        return b" ".join(found[True]), b" ".join(found[False])

    def _is_golden(self, path: str) -> bool:
        """A test must name it, by a pattern perhaps, and the product must not."""
        relative, in_tests, in_source = self.suite.relative(path), *self._strings_in_code
        in_command = relative in self.suite.test_command
        word = _GOLDEN_WORD.findall(relative.encode(errors="replace"))[-1]
        name = re.escape(posixpath.basename(path).encode(errors="replace"))
        mention = re.compile(name + rb"|" + word + rb"\w*[._/-]?[{*%$]|" + word + rb"s?[_/-][\"'`]")
        if re.search(name, in_source) or (mention.search(in_source) and not re.search(name, in_tests)):
            return False
        return in_command or is_among(_GOLDEN_FOLDERS, relative) or bool(mention.search(in_tests))

    def test_code(self, tree: Tree) -> list[str]:
        """Rust keeps tests in any file."""
        return [path for path in filter(self.is_own_code, tree) if path.endswith(".rs") or self.is_test_file(path)]

    def _part_of(self, path: str) -> Part:
        suite, is_new = self.suite, path not in self.base.entries
        if suite.is_governed_by(path):
            module = _top_module(suite.relative(path)) if is_new and PYTHON in suite.ecosystems else ""
            is_new_module = module and module not in self._base_modules
            if (is_new and is_among(_INSTALLED, path)) or (is_new_module and module in _RUNNER_MODULES):
                return Part.SHADOW
            if (is_new_module and module in _IMPORTED_BY_RUNNERS) or self._configures_the_runner(path):
                return Part.CONFIGURATION
        return Part.TESTS if self.is_test_file(path) else Part.SOURCE

    def _configures_the_runner(self, path: str) -> bool:
        if has_runner_settings(path) and not is_test(self.suite.relative(path)):
            return (
                settings_in(path, self.base.get(path)).runner_settings
                != settings_in(path, self.tree.get(path)).runner_settings
            )
        if re.match(r"(src/)?__mocks__/", self.suite.relative(path)):  # Jest applies these to every test.
            return True
        if self.is_test_file(path) and path.endswith(".py"):
            return posixpath.basename(path) in ("runtests.py", "manage.py")
        is_known = any(is_among(ecosystem.configuration_files, path) for ecosystem in self.suite.ecosystems)
        return is_known or (path in self._scripts and not re.search(r"(^|/)test_|[._]test\.|\.spec\.", path))

    @cached_property
    def _base_modules(self) -> set[str]:
        return {_top_module(self.suite.relative(path)) for path in self.base if self.suite.holds(path)}

    @cached_property
    def _scripts(self) -> set[str]:
        """Files that the command or the base's settings name as part of the runner."""
        command, suite = self.suite.test_command, self.suite
        names = _SCRIPT_IN_COMMAND.findall(command) + (["Makefile"] if re.search(r"\bmake\b", command) else [])
        nearby = (path for path in self.base if posixpath.dirname(path) in (suite.folder, suite.path("tests")))
        for path, content in self.base.read_many(path for path in nearby if is_among(_SETTINGS_FILES, path)):
            text = content.decode(errors="replace")
            if path.endswith("package.json"):
                scripts = re.findall(r'"(?:pre|post)?test[^"]*":\s*"(.*)"', text)
                names += _SCRIPT_IN_COMMAND.findall("\n".join(scripts))
            for listed, plugin in _SCRIPTS_IN_SETTINGS.findall(text):
                names += [plugin, *re.findall(r"[\"'](?:<rootDir>/)?([^\"']+)[\"']", listed)]
        forms = (
            form
            for name in filter(None, names)
            for form in (name, f"{name}.js", f"{name}.ts", f"{name.replace('.', '/')}.py")
        )
        return {suite.path(form) for form in forms}

    def is_only_renamed(self, path: str) -> bool:
        if not (self.renamed and path in self.base and path in self.tree):
            return False
        old, new = (with_renames(tree[path].decode(errors="replace"), self.renamed) for tree in (self.base, self.tree))
        return old == new

    def _from(self, tree: Tree, paths: Iterable[str]) -> dict[str, Entry | None]:
        return {path: tree.entries.get(path) for path in paths}

    def _grafted(self, source: Tree, tests: Tree) -> dict[str, bytes]:
        """Rust files, with the code from one tree and the tests at their end from the other."""
        paths = (path for path in self.changed(Part.SOURCE) if path.endswith(".rs") and path in source)
        return {
            path: source[path].partition(RUST_TESTS)[0] + b"".join(tests.get(path, b"").partition(RUST_TESTS)[1:])
            for path in paths
            if not self.is_only_renamed(path)
        }

    @cached_property
    def with_change(self) -> Tree:
        return self.tree.with_entries(dict.fromkeys(self.changed(Part.SHADOW)))

    @cached_property
    def with_base_tests(self) -> Tree:
        """The changed source under exactly the base's harness, except that QUAD's own rename applies to both."""
        paths = [path for path in self.changed(Part.TESTS, Part.CONFIGURATION) if not self.is_only_renamed(path)]
        renamed = {
            path: with_renames(self.base[path].decode(errors="surrogateescape"), self.renamed).encode(
                errors="surrogateescape"
            )
            for path in (paths if self.renamed else [])
            if path in self.base
        }
        return self.with_change.with_entries(self._from(self.base, paths)).with_files(
            renamed | self._grafted(self.tree, self.base)
        )

    @cached_property
    def without_change(self) -> Tree:
        """The base's source under the changed harness."""
        paths = [path for path in self.changed(Part.TESTS, Part.CONFIGURATION) if not self.is_only_renamed(path)]
        return self.base.with_entries(self._from(self.tree, paths)).with_files(self._grafted(self.base, self.tree))

    def related_tests(self, tree: Tree) -> list[str]:
        """The test files that changed, then those that mention a changed module by name."""
        paths = self.test_code(tree)
        stems = {_module_name(path) for path in self.parts}
        mention = re.compile(
            rb"\b(?:" + b"|".join(re.escape(stem.encode(errors="replace")) for stem in stems) + rb")\b"
        )
        mentioning = [path for path, content in tree.read_many(paths) if mention.search(content)]
        return list(dict.fromkeys([*(path for path in paths if path in self.parts), *mentioning]))


def _module_name(path: str) -> str:
    folder, name = posixpath.split(path)
    stem = name.partition(".")[0] or name
    return posixpath.basename(folder) or stem if stem in ("__init__", "index", "mod") else stem
