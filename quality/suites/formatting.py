"""Runs a repository's own formatter on the files that a change touches."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from django.conf import settings

from gitops.trees import Tree
from quality.sandbox import files, room_above
from quality.suites import runners
from quality.suites.detection import Project
from quality.suites.running import Bench
from quality.suites.setups import lay_out
from quality.suites.suite import Suite

_PYTHON_SETTINGS = ("pyproject.toml", ".pre-commit-config.yaml", "requirements.txt", "requirements-dev.txt")
_PRETTIER_FILES = re.compile(r"\.prettierrc(\.\w+)?|prettier\.config\.\w+")


@dataclass(frozen=True)
class Formatter:
    title: str
    suite: Suite  # Its set-up step installs the formatter, and its command takes file names.
    extensions: tuple[str, ...]


def _from_pip(project: Project, name: str, command: str) -> Formatter:
    """Versions format differently, so the project's own is used where it names one."""
    text = project.text(*_PYTHON_SETTINGS)
    pinned = re.search(rf"\b{name}(==[\d.]+)", text) or re.search(rf"/{name}(?:-[\w-]+)?\s+rev: ['\"]?v?([\d.]+)", text)
    requirement = f"{name}=={pinned[1].lstrip('=')}" if pinned else name
    return Formatter(name, Suite(project.folder, runners.PYTEST, f"pip install {requirement}", command), (".py",))


def _configured_in(project: Project) -> Iterator[Formatter]:
    python = project.text(*_PYTHON_SETTINGS)
    if re.search(r"^\[tool\.black\]|\bid: black\b", python, re.MULTILINE):
        yield _from_pip(project, "black", "black --quiet")
    elif (
        re.search(r"^\[tool\.ruff\b|\bid: ruff-format\b", python, re.MULTILINE)
        or "ruff.toml" in project
        or ".ruff.toml" in project
    ):
        yield _from_pip(project, "ruff", "ruff format --no-cache --force-exclude")
    version = re.search(r'"prettier":\s*"([~^]?\d[\w.-]*)"', project.text("package.json"))
    if version or any(map(_PRETTIER_FILES.fullmatch, project.paths())):
        setup = 'npm install --prefix "$HOME/prettier" ' + shlex.quote(
            f"prettier@{version[1]}" if version else "prettier"
        )
        suite = Suite(project.folder, runners.JEST, setup, '"$HOME/prettier/node_modules/.bin/prettier" --write')
        yield Formatter("Prettier", suite, (*runners.JAVASCRIPT.extensions, ".css"))
    if "go.mod" in project:
        yield Formatter("gofmt", Suite(project.folder, runners.GO_TEST, "", "gofmt -w"), (".go",))
    if "rustfmt.toml" in project or ".rustfmt.toml" in project:
        yield Formatter("rustfmt", Suite(project.folder, runners.CARGO, "", "rustfmt --edition 2021"), (".rs",))


def formatters_for(tree: Mapping[str, bytes], paths: list[str]) -> dict[Formatter, list[str]]:
    """The nearest one above each file that takes its kind."""
    by_folder: dict[str, list[Formatter]] = {}
    chosen: dict[Formatter, list[str]] = {}
    for path in paths:
        for project in Project(tree, posixpath.dirname(path)).and_above():
            if project.folder not in by_folder:
                by_folder[project.folder] = list(_configured_in(project))
            if formatter := next((one for one in by_folder[project.folder] if path.endswith(one.extensions)), None):
                chosen.setdefault(formatter, []).append(path)
                break
    return chosen


def formatted(bench: Bench, tree: Tree, paths: list[str]) -> dict[str, bytes]:
    """Empty if the formatter fails."""
    if not paths:
        return {}
    arguments = shlex.join(f"./{bench.suite.relative(path)}" for path in paths)
    with room_above(bench.setup.folder, bench.job.checkpoint) as room:
        lay_out(tree, room)
        if bench.execute(room, f"{bench.suite.test_command} {arguments}").exit_code != 0:
            return {}
        contents = {path: files.read(room.work / path, 2 * settings.MAX_REPLY_BYTES) for path in paths}
    return {path: content for path, content in contents.items() if content is not None}
