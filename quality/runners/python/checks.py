"""The linters, formatters and type checkers that a Python project configures."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from quality.runners.ci.commands import Invocation
from quality.runners.programs import Channel, Program, Runtime, register_programs
from quality.runners.project import Project
from quality.runners.python.installs import pinned_version
from quality.runners.suite import Check

CHECK_FILES = "ruff.toml .ruff.toml .flake8 mypy.ini .mypy.ini pyrightconfig.json ty.toml .isort.cfg .pylintrc pylintrc"
_SHARED_FILES = ("pyproject.toml", "setup.cfg", "tox.ini")
# Options that would rewrite files, hide findings or change how they are printed.
_UNWANTED = re.compile(r"--(?:fix|unsafe-fixes|show-fixes|diff|check|exit-|output-format|format|pretty|install-types)")


@dataclass(frozen=True)
class Tool:
    title: str
    command: str  # How CI starts it.
    options: str
    hooks: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    section: str = "(?!)"  # A pattern for its heading in a shared settings file.
    is_type_checker: bool = False  # It must see the project's dependencies.

    @property
    def name(self) -> str:
        return self.command.split()[0]


_RUFF_FILES = ("ruff.toml", ".ruff.toml")
TOOLS = (
    Tool("Ruff", "ruff check", "--no-fix --output-format concise", ("ruff", "ruff-check"), _RUFF_FILES, r"tool\.ruff"),
    Tool("Ruff format", "ruff format", "--check", ("ruff-format",), section=r"tool\.ruff\.format"),
    Tool("Black", "black", "--check", ("black",), section=r"tool\.black"),
    Tool("isort", "isort", "--check", ("isort",), (".isort.cfg",), r"(?:tool[.:])?isort"),
    Tool("Flake8", "flake8", "", ("flake8",), (".flake8",), "flake8"),
    Tool("Pylint", "pylint", "", is_type_checker=True),
    Tool("mypy", "mypy", "--no-pretty", ("mypy",), ("mypy.ini", ".mypy.ini"), r"(?:tool\.)?mypy", True),
    Tool("Pyright", "pyright", "", ("pyright",), ("pyrightconfig.json",), r"tool\.pyright"),
    Tool("ty", "ty check", "--output-format concise", ("ty",), ("ty.toml",), r"tool\.ty"),
)
_TYPE_CHECKERS = ("mypy", "pyright", "ty")

register_programs(
    *(Program(name, channel=Channel.PYPI, needs=("python",)) for name in ("ruff", "black", "isort", "flake8", "ty")),
    Program("pyright", channel=Channel.NPM, needs=("node",)),
)


def _call(project: Project, tool: Tool) -> Invocation | None:
    """Here or, failing that, above."""
    calls = [call for place in project.and_above() for call in place.calls if call.is_literal]
    return next((call for call in calls if f"{call.command} ".startswith(f"{tool.command} ")), None)


def _source(project: Project, tool: Tool) -> str:
    """The file that shows that the project uses the tool."""
    if call := _call(project, tool):
        return call.source
    for place in project.and_above():
        has_section = (name for name in _SHARED_FILES if re.search(rf"^\[{tool.section}\b", place.text(name), re.M))
        if name := next((name for name in tool.files if name in place), "") or next(has_section, ""):
            return place.path(name)
    return ".pre-commit-config.yaml" if any(hook.name in tool.hooks for hook in project.ci.hooks) else ""


def _usual_paths(project: Project, tool: Tool) -> list[str]:
    if tool.name == "pyright":
        return []
    if not tool.is_type_checker:
        return ["."]
    if re.search(r"^(?:files|packages|modules) *=", project.text(*tool.files, *_SHARED_FILES), re.MULTILINE):
        return []
    found = (re.fullmatch(r"(src/)?(?!tests?/)(\w+)/__init__\.py", path) for path in project.paths())
    return sorted({posixpath.dirname(one[0]) for one in found if one}) or ["."]


def _command(project: Project, tool: Tool) -> str:
    call, arguments, folder = _call(project, tool), [], project.folder
    if call:
        words = call.words[len(tool.command.split()) :]
        values = {number + 1 for number, word in enumerate(words) if word in ("--format", "--output-format")}
        arguments = [word for at, word in enumerate(words) if not _UNWANTED.match(word) and at not in values]
        folder = call.folder
    if all(word.startswith("-") for word in arguments):
        arguments, folder = [*arguments, *_usual_paths(project, tool)], project.folder
    command = " ".join(filter(None, [tool.command, tool.options, shlex.join(arguments)]))
    place = posixpath.relpath(f"/{folder}", f"/{project.folder}")
    return command if place == "." else f"cd {place} && {command}"


def tools_of(project: Project) -> Iterator[tuple[Tool, Check, Runtime]]:
    """Of several type checkers, only the first: the others are slow, and mostly repeat it."""
    has_type_checker = False
    for tool in TOOLS:
        if (source := _source(project, tool)) and not (has_type_checker and tool.name in _TYPE_CHECKERS):
            has_type_checker |= tool.name in _TYPE_CHECKERS
            check = Check(tool.title, _command(project, tool), source, "*.py *.pyi *.ipynb *.toml *.cfg *.txt *.lock")
            yield tool, check, Runtime(tool.name, *pinned_version(project, tool.name))
