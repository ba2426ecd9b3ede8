"""What a module says about its test runners. File patterns are written as in .gitignore."""

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from quality.runners.results import Case

HELPERS = "$HOME/.quad"


@dataclass(frozen=True)
class Ecosystem:
    extensions: tuple[str, ...]
    dependency_files: str
    # Files that decide which tests run and how. indexing.manifests has those that hold other settings as well.
    configuration_files: str
    check_files: str = ""  # Likewise, those that configure its linters, formatters and type checkers.
    helpers: tuple[Path, ...] = ()  # QUAD's own files, which runs find in HELPERS.


def as_paths(files: Sequence[str]) -> list[str]:
    return [f"./{file}" for file in files]


def keywords_of(titles: Sequence[str]) -> list[str]:
    return sorted({re.split(r"\W+", title.partition("[")[0])[-1] for title in titles})


def _nothing(names: Sequence[str]) -> list[str]:
    return []


@dataclass(frozen=True)
class Runner:
    title: str
    ecosystem: Ecosystem
    recognised_by: str  # In a command.
    # The arguments that narrow a command to some test files, and those that narrow it to the tests with some titles.
    select_files: Callable[[Sequence[str]], list[str]] = _nothing
    select_tests: Callable[[Sequence[str]], list[str]] = _nothing
    # For a runner that writes no report: the commands that print each test's result, and how to read that.
    prints_results: str = ""
    read_output: Callable[[str], list[Case]] | None = None

    def narrowed(self, command: str, files: Sequence[str], titles: Sequence[str] = ()) -> str:
        """The command as it is, if adding arguments to it would not reach the runner."""
        last = command.rpartition("&&")[2]
        if not re.search(rf"{self.recognised_by}|npm test .*-- ", last) or re.search(r"[;&|<>\n#]", last):
            return command
        arguments = [*(self.select_files(files) if files else []), *(self.select_tests(titles) if titles else [])]
        return f"{command} {shlex.join(arguments)}".rstrip()


RUNNERS: list[Runner] = []
ECOSYSTEMS: list[Ecosystem] = []


def register(ecosystem: Ecosystem, *runners: Runner) -> None:
    ECOSYSTEMS.append(ecosystem)
    RUNNERS.extend(runners)


def runner_in(command: str) -> Runner | None:
    return next((runner for runner in RUNNERS if re.search(runner.recognised_by, command)), None)
