"""Runs a repository's own formatter on the files that a change touches."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from django.conf import settings

from gitops.git.trees import Tree
from quality.runners.detection import with_programs
from quality.runners.go import GO_TEST
from quality.runners.javascript import JAVASCRIPT, JEST
from quality.runners.programs import Runtime
from quality.runners.project import Project
from quality.runners.python import PYTEST
from quality.runners.python.installs import pinned_version
from quality.runners.rust import CARGO
from quality.runners.suite import Suite
from quality.sandbox import files
from quality.suites.suite_runner import SuiteRunner

_PYTHON_SETTINGS = ("pyproject.toml", ".pre-commit-config.yaml", "requirements.txt", "requirements-dev.txt")
_LOCKED_PRETTIER = re.compile(
    r"""(?:node_modules/prettier": \{\s+"version": "|[ "]/?prettier@(?:npm:)?|/prettier/-/prettier-)(\d+\.\d+\.\d+)"""
)
_PRETTIER_FILES = re.compile(r"\.prettierrc(\.\w+)?|prettier\.config\.\w+")


@dataclass(frozen=True)
class Formatter:
    title: str
    suite: Suite  # Its set-up step installs the formatter, and its command takes file names.
    extensions: tuple[str, ...]


def _from_pip(project: Project, name: str, command: str) -> Formatter:
    """Versions format differently, so the project's own is used where it names one."""
    runtime = Runtime(name, *pinned_version(project, name))
    return Formatter(name, Suite(project.folder, PYTEST, "", command, runtimes=(runtime,)), (".py",))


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
    locks = project.text("package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock")
    version = _LOCKED_PRETTIER.search(locks) if '"prettier"' in project.text("package.json") else None
    version = version or re.search(r'"prettier":\s*"([~^]?\d[\w.-]*)"', project.text("package.json"))
    if version or any(map(_PRETTIER_FILES.fullmatch, project.paths())):
        setup = 'npm install --prefix "$HOME/prettier" ' + shlex.quote(
            f"prettier@{version[1]}" if version else "prettier"
        )
        suite = Suite(project.folder, JEST, setup, '"$HOME/prettier/node_modules/.bin/prettier" --write')
        yield Formatter("Prettier", suite, (*JAVASCRIPT.extensions, ".css"))
    if "go.mod" in project:
        yield Formatter("gofmt", Suite(project.folder, GO_TEST, "", "gofmt -w"), (".go",))
    if "rustfmt.toml" in project or ".rustfmt.toml" in project:
        yield Formatter("rustfmt", Suite(project.folder, CARGO, "", "rustfmt --edition 2021"), (".rs",))


def formatters_for(tree: Mapping[str, bytes], paths: list[str]) -> dict[Formatter, list[str]]:
    """The nearest one above each file that takes its kind."""
    by_folder: dict[str, list[Formatter]] = {}
    chosen: dict[Formatter, list[str]] = {}
    top = Project.top_of(tree)
    for path in paths:
        for project in top.at(posixpath.dirname(path)).and_above():
            if project.folder not in by_folder:
                by_folder[project.folder] = [
                    replace(one, suite=with_programs(project, one.suite)) for one in _configured_in(project)
                ]
            if formatter := next((one for one in by_folder[project.folder] if path.endswith(one.extensions)), None):
                chosen.setdefault(formatter, []).append(path)
                break
    return chosen


def formatted(suite_runner: SuiteRunner, tree: Tree, paths: list[str]) -> dict[str, bytes]:
    """Empty if the formatter fails."""
    if not paths:
        return {}
    arguments = shlex.join(f"./{suite_runner.suite.relative(path)}" for path in paths)
    with suite_runner.work_tree(tree) as work:
        if work.run(f"{suite_runner.suite.test_command} {arguments}").exit_code != 0:
            return {}
        contents = {path: files.read(work.sandbox.work / path, 2 * settings.MAX_REPLY_BYTES) for path in paths}
    return {path: content for path, content in contents.items() if content is not None}
