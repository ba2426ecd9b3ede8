"""Reads package.json: where its test script starts the runner, and what has to be built before that."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from indexing.languages.paths import PathKind, classify
from indexing.manifests import dig
from quality.runners.registry import runner_in
from quality.runners.suite import Suite

EXTENSIONS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte")
_CALL = re.compile(r"(?:npm run(?:-script)?|(?:pnpm|yarn|bun)(?: run)?)(?: -s| --silent)? ([\w:.-]+)")
_CHECK = re.compile(r"lint|prettier|format|\b(?:standard|xo|biome|typecheck|tsd)\b|--noEmit")
_GIT_HOOKS = re.compile(r"[^&;]*(?:husky|git-hooks|lefthook)[^&;]*")
_INSTALL_SCRIPTS = ("install", "postinstall", "prepublish", "prepare")
_CONFIG_ENDINGS = ("js", "cjs", "mjs", "ts", "mts", "json")
_DEPENDENCY_TABLES = ("dependencies", "devDependencies", "peerDependencies")
_IMPORTED = re.compile(rb"""(?:\bfrom|\bimport|\brequire)\s*\(?\s*['"]([^'"\n]+)['"]""")


def _strings(table: Any) -> dict[str, str]:
    return {key: value for key, value in table.items() if isinstance(value, str)} if isinstance(table, dict) else {}


@dataclass(frozen=True)
class Package:
    files: Mapping[str, bytes]
    folder: str

    def _text(self, name: str) -> str:
        return self.files.get(posixpath.join(self.folder, name), b"").decode("utf-8-sig", errors="replace")

    @cached_property
    def data(self) -> Any:
        with suppress(ValueError, RecursionError):
            return json.loads(self._text("package.json"))
        return {}

    @cached_property
    def scripts(self) -> dict[str, str]:
        return _strings(dig(self.data, "scripts"))

    @cached_property
    def dependencies(self) -> dict[str, str]:
        return {name: spec for table in _DEPENDENCY_TABLES for name, spec in _strings(dig(self.data, table)).items()}

    def commands(self, script: str, callers: tuple[str, ...] = ()) -> Iterator[str]:
        """The script's commands in order, with those of the scripts that it calls in their place."""
        for command in map(str.strip, re.split(r"&&|;", self.scripts.get(script, ""))):
            called = _CALL.fullmatch(command)
            if called and called[1] in self.scripts and called[1] not in callers:
                for name in (f"pre{called[1]}", called[1]):
                    yield from self.commands(name, (*callers, called[1]))
            elif command:
                yield command

    @property
    def is_workspace(self) -> bool:
        return bool(dig(self.data, "workspaces")) or posixpath.join(self.folder, "pnpm-workspace.yaml") in self.files

    @cached_property
    def output_folders(self) -> set[str]:
        chosen = re.findall(r'"outDir"\s*:\s*"([^"]+)"', self._text("tsconfig.json"))
        return {posixpath.normpath(posixpath.join(self.folder, name)) for name in ("dist", "build", *chosen)}

    def is_output(self, path: str) -> bool:
        return any(f"{path}/".startswith(f"{folder}/") for folder in self.output_folders)

    @property
    def has_built_entry(self) -> bool:
        entries = re.findall(r'"([^"]+\.[cm]?js)"', json.dumps([dig(self.data, key) for key in ("main", "exports")]))
        paths = (posixpath.normpath(posixpath.join(self.folder, entry)) for entry in entries if "*" not in entry)
        return any(self.is_output(path) or path not in self.files for path in paths)

    @cached_property
    def _is_aliased(self) -> bool:
        """Whether its runner's settings turn its own name into its source."""
        names = [f"{tool}.config.{ending}" for tool in ("vitest", "vite", "jest") for ending in _CONFIG_ENDINGS]
        texts = [*map(self._text, names), json.dumps(dig(self.data, "jest"))]
        name = re.escape(str(dig(self.data, "name"))).replace("/", r"\\?/")
        return any(re.search(rf"(?s)(?:alias|moduleNameMapper).*{name}\b[^\n]*\bsrc\b", text) for text in texts)

    def is_imported_as_built(self) -> bool:
        """Whether its tests load the build's output, and not the source."""
        prefix = f"{self.folder}/" if self.folder else ""
        tests = (path for path in self.files if path.startswith(prefix) and path.endswith(EXTENSIONS))
        for path in (path for path in tests if classify(path.removeprefix(prefix)) is PathKind.TEST):
            for module in (found.decode(errors="replace") for found in _IMPORTED.findall(self.files[path])):
                place = posixpath.normpath(posixpath.join(posixpath.dirname(path), module))
                is_entry = (module == dig(self.data, "name") and not self._is_aliased) or place == (self.folder or ".")
                if (module.startswith(".") and self.is_output(place)) or (is_entry and self.has_built_entry):
                    return True
        return False


def _local_dependencies(package: Package, by_name: Mapping[str, Package], seen: set[str]) -> Iterator[Package]:
    """Each comes after those that it depends on."""
    for name in package.dependencies:
        if (other := by_name.get(name)) and other.folder not in seen:
            seen.add(other.folder)
            yield from _local_dependencies(other, by_name, seen)
            yield other


def _script_steps(package: Package, names: list[str]) -> list[str]:
    own = (name for name in names if name in package.scripts and not _GIT_HOOKS.fullmatch(package.scripts[name]))
    return [f"npm run {name}" for name in own]


def _install_steps(package: Package) -> list[str]:
    is_addon = posixpath.join(package.folder, "binding.gyp") in package.files and "install" not in package.scripts
    return ["npm exec --offline -c 'node-gyp rebuild'"] * is_addon + _script_steps(package, [*_INSTALL_SCRIPTS])


def _before_the_runner(package: Package) -> list[str]:
    commands = list(package.commands("test"))
    start = next((number for number, command in enumerate(commands) if runner_in(command)), 0)
    return [command for command in commands[:start] if not _CHECK.search(command)]


def _builds_already(package: Package, scripts: tuple[str, ...]) -> bool:
    commands = {command for script in scripts for command in package.commands(script)}
    return commands >= set(package.commands("build"))


def _refreshed_copies(package: Package) -> Iterator[str]:
    """npm links a file: dependency, but Yarn and pnpm copy it."""
    for name, spec in package.dependencies.items():
        source = spec.removeprefix("file:")
        manifest = posixpath.normpath(posixpath.join(package.folder, source, "package.json"))
        if spec != source and manifest in package.files:
            old, new = shlex.quote(f"node_modules/{name}/"), shlex.quote(f"./{source}/")
            entries = "-mindepth 1 -maxdepth 1 ! -name node_modules -exec"
            yield (
                f"[ ! -d {old} ] || [ {old} -ef {new} ] || "
                f"{{ find {old} {entries} rm -rf {{}} + && find {new} {entries} cp -R -t {old} {{}} +; }}"
            )


def npm_build_steps(suite: Suite, files: Mapping[str, bytes]) -> list[str]:
    """What installing and then `npm test` would run of the project's own scripts, from the suite's folder."""
    manifests = (path for path in files if posixpath.basename(path) == "package.json")
    folders = [posixpath.dirname(path) for path in manifests if "node_modules/" not in path]
    if suite.folder not in folders:
        return []
    packages, own = [Package(files, folder) for folder in folders], Package(files, suite.folder)
    by_name = {name: package for package in packages if isinstance(name := dig(package.data, "name"), str)}
    roots = [one for one in packages if one.folder == suite.folder or _is_workspace_above(one, suite)]
    members = [one for one in packages if own.is_workspace and one != own and suite.holds(f"{one.folder}/")]
    needed = [one for user in (own, *members) for one in _local_dependencies(user, by_name, {suite.folder})]
    steps = []
    for package in {one.folder: one for one in (*needed, *members, *roots)}.values():
        must_build = package in needed and package.has_built_entry and not _builds_already(package, _INSTALL_SCRIPTS)
        commands = _install_steps(package) + _script_steps(package, ["build"] * must_build)
        place = shlex.quote(posixpath.relpath(f"/{package.folder}", f"/{suite.folder}"))
        steps += [command if package == own else f"cd {place} && {command}" for command in commands]
    steps += _refreshed_copies(own)
    if not _builds_already(own, (*_INSTALL_SCRIPTS, "pretest", "test")) and own.is_imported_as_built():
        steps += _script_steps(own, ["build"])
    if suite.test_command and not re.search(
        r"\b(?:npm|pnpm|yarn)(?: run)? test\b(?!.*--ignore-scripts)", suite.test_command
    ):
        steps += _script_steps(own, ["pretest"] * (not all(map(_CHECK.search, own.commands("pretest")))))
        steps += [f"npm exec --offline -c {shlex.quote(command)}" for command in _before_the_runner(own)]
    return steps


def _is_workspace_above(package: Package, suite: Suite) -> bool:
    return package.is_workspace and (not package.folder or suite.folder.startswith(f"{package.folder}/"))
