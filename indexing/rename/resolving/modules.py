"""Finds the module, package or crate that an import starts from."""

import posixpath
import re
import sys
from functools import cached_property

from indexing.languages import Import, resolve_import
from indexing.rename.parsing.files import namespace_of
from indexing.rename.resolving.codebase import Codebase
from indexing.rename.resolving.targets import Meaning, Module, Package, Unresolved


class Modules:
    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase

    def python(self, importer: str, written: str) -> Module:
        # A package's __init__.py imports from itself, which `resolve_import` leaves out.
        folder = posixpath.dirname(importer)
        found = resolve_import(posixpath.join(folder, "-.py"), Import(written, 0), self.codebase.paths)
        top = written.partition(".")[0]
        if top in sys.stdlib_module_names:
            found = [path for path in found if path.startswith((top, f"src/{top}", f"{folder}/{top}"))]
        return Module(importer, written, found[0] if found else "")

    def script(self, importer: str, written: str) -> Meaning:
        beside = posixpath.join(posixpath.dirname(importer), "-.js")
        spellings = [written, *self._workspace_spellings(importer, written)]
        if "/" in written and not written.startswith("."):  # Perhaps an alias of tsconfig.json or of a bundler.
            spellings += [f"@/{written.lstrip('@~#/')}", f"@/{written.partition('/')[2]}"] * self._is_alias(written)
        found = (path for each in spellings for path in resolve_import(beside, Import(each, 0), self.codebase.paths))
        if path := next(found, ""):
            return Module(importer, written, path)
        is_ours = written.startswith((".", "@/", "~/", "#")) or len(spellings) > 1
        return Unresolved.DOUBTFUL if is_ours else Module(importer, written)

    def go(self, written: str) -> Package:
        for name, folder in sorted(self._go_modules.items(), reverse=True):
            if f"{written}/".startswith(f"{name}/"):
                return Package("go", ("/" + f"{folder}{written.removeprefix(name)}".strip("/"),))
        return Package("go", (written,))

    def go_name(self, package: Package) -> str:
        """What the package calls itself. Empty for one outside the repository."""
        folder = package.parts[0]
        paths = self.codebase.paths.in_folder(folder[1:]) if folder.startswith("/") else []
        texts = (self.codebase.text(path) for path in paths if path.endswith(".go") and not path.endswith("_test.go"))
        names = (found[1] for text in texts if (found := re.search(r"^package (\w+)", text, re.MULTILINE)))
        return next((name for name in names if name != "main"), "")

    def crate(self, name: str) -> Package:
        return Package("rust", (self._crates.get(name, name),))

    def rust_files(self, parts: tuple[str, ...]) -> list[str]:
        """The files that may hold this module: its own, and those in which it could be written inline."""
        return [path for length in range(len(parts), 0, -1) for path in self._rust_modules.get(parts[:length], ())]

    def _workspace_spellings(self, importer: str, written: str) -> list[str]:
        for name, folder in self._script_packages.items():
            if f"{written}/".startswith(f"{name}/"):
                root = "./" + posixpath.relpath(f"/{folder}", f"/{posixpath.dirname(importer)}")
                return [f"{root}{source}{written.removeprefix(name)}" for source in ("/src", "", "/lib")]
        return []

    def _is_alias(self, written: str) -> bool:
        package = "/".join(written.split("/")[: 2 if written.startswith("@") else 1])
        manifests = self.codebase.paths.ending_with("package.json")
        return not written.startswith("node:") and not any(f'"{package}"' in self.codebase.text(p) for p in manifests)

    def _named_folders(self, manifest: str, pattern: str) -> dict[str, str]:
        return {
            found[1]: posixpath.dirname(path)
            for path in self.codebase.paths.ending_with(manifest)
            if "node_modules/" not in path and (found := re.search(pattern, self.codebase.text(path), re.MULTILINE))
        }

    @cached_property
    def _script_packages(self) -> dict[str, str]:
        return self._named_folders("package.json", r'"name"\s*:\s*"([^"]+)"')

    @cached_property
    def _go_modules(self) -> dict[str, str]:
        return self._named_folders("go.mod", r"^module\s+(\S+)")

    @cached_property
    def _crates(self) -> dict[str, str]:
        folders = self._named_folders("Cargo.toml", r'^name\s*=\s*"([^"]+)"')
        return {name.replace("-", "_"): "/" + posixpath.join(folder, "src") for name, folder in folders.items()}

    @cached_property
    def _rust_modules(self) -> dict[tuple[str, ...], list[str]]:
        modules: dict[tuple[str, ...], list[str]] = {}
        for path in self.codebase.files:
            if path.endswith(".rs"):
                modules.setdefault(namespace_of(path), []).append(path)
        return modules
