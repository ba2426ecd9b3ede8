"""Whether a test file could run any of the changed code. In doubt, it could."""

import posixpath
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

from indexing.languages import SCRIPTS, PathIndex, language_for, outline, resolve_import
from indexing.languages.paths import PathKind, classify
from quality.evidence.harness import Harness, Part

# Ways to reach code that no import names.
_INDIRECT = re.compile(
    rb"\b(?:subprocess|importlib|__import__|runpy|pkgutil|ctypes|exec\(|system\(|popen|django|pytest_plugins|doctest"
    rb"|child_process|execa|playwright|cypress|selenium|puppeteer|localhost|127\.0\.0\.1|import\.meta\.glob)"
    rb"|\b(?:require|import)\((?!['\"])"
)


def _has_known_imports(path: str) -> bool:
    language = language_for(path)
    return language is not None and language.name in ("python", *SCRIPTS)


@dataclass
class Reachability:
    harness: Harness
    _imports: dict[str, list[str] | None] = field(default_factory=dict)

    @cached_property
    def changed(self) -> set[str]:
        parts = self.harness.changed(Part.SOURCE)
        return {path for path in parts if classify(path) is not PathKind.DOCS or _has_known_imports(path)}

    @cached_property
    def _paths(self) -> PathIndex:
        return PathIndex({*self.harness.tree, *self.harness.base})

    @cached_property
    def _own_names(self) -> set[str]:
        """What an import that could not be resolved may yet mean in this repository."""
        tree = self.harness.tree
        manifests = tree.read_many(path for path in tree if path.endswith("package.json"))
        packages = (name for _, text in manifests for name in re.findall(rb'"name"\s*:\s*"@?([^"/]+)', text))
        folders = (part for path in tree for part in PurePosixPath(path).parent.parts)
        return {"", *folders, *(name.decode(errors="replace") for name in packages)}

    def includes(self, test_file: str) -> bool:
        if test_file in self.harness.parts or not self.changed:
            return test_file in self.harness.parts
        loaded, pending = set(), [test_file, *self._beside(test_file, "conftest.py")]
        while pending:
            if (path := pending.pop()) in loaded:
                continue
            if path in self.changed or (imported := self._imported_by(path)) is None:
                return True
            loaded.add(path)
            pending += [*imported, *self._beside(path, "__init__.py")]
        data = [posixpath.basename(path).encode() for path in self.changed if not _has_known_imports(path)]
        return any(
            not self.harness.is_test_file(path) or any(name in content for name in data)
            for path, content in self.harness.tree.read_many(loaded if data else ())
        )

    def _beside(self, path: str, name: str) -> list[str]:
        """In its folder, and in those above."""
        places = (str(folder / name) for folder in PurePosixPath(path).parents)
        return [place for place in places if place in self.harness.tree] if path.endswith(".py") else []

    def _imported_by(self, path: str) -> list[str] | None:
        """None if that cannot be told."""
        if path not in self._imports:
            self._imports[path] = self._read(path)
        return self._imports[path]

    def _read(self, path: str) -> list[str] | None:
        content = self.harness.tree.get(path)
        if content is None or not _has_known_imports(path) or _INDIRECT.search(content):
            return None
        found = []
        for imported in outline(path, content).imports:
            files = resolve_import(path, imported, self._paths)
            if not files and re.split(r"[./#~]", imported.module.removeprefix("@"))[0] in self._own_names:
                return None
            found += files
        return found
