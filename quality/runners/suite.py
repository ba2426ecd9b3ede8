import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass

from gitops.path_rules import matches
from quality.runners.programs import Runtime
from quality.runners.registry import ECOSYSTEMS, RUNNERS, Ecosystem, Runner
from quality.runners.results import Case


@dataclass(frozen=True)
class Check:
    """A linter, formatter, type checker or the like. It exits with 0 if it has no findings."""

    title: str
    command: str
    source: str = ""  # The file that shows that the repository uses it.
    only_for: str = ""  # Patterns for the files whose change it concerns. Empty for any.
    needs_services: bool = False


@dataclass(frozen=True)
class Suite:
    """One project's tests. Its commands start in its folder, which is empty for the top of the repository.

    With no test command, it has only checks.
    """

    folder: str
    runner: Runner | None
    setup_command: str
    test_command: str
    reports: str = ""
    services: tuple[str, ...] = ()
    timeout_s: int | None = None
    build_command: str = ""
    runtimes: tuple[Runtime, ...] = ()
    checks: tuple[Check, ...] = ()
    variables: tuple[tuple[str, str], ...] = ()  # Read from the repository, so none is secret.
    lock_file: str = ""
    workflow: str = ""  # The CI file that gave its services and variables.

    def __str__(self) -> str:
        title = self.runner.title if self.runner else "Tests"
        return f"{title} in {self.folder}" if self.folder else title

    @property
    def key(self) -> str:
        """Tells it from the repository's other suites, and outlasts a change to its commands."""
        return f"{self.folder}:{self.runner.title if self.runner else ''}"

    @property
    def ecosystems(self) -> tuple[Ecosystem, ...]:
        return (self.runner.ecosystem,) if self.runner else tuple(ECOSYSTEMS)

    @property
    def output_reader(self) -> Callable[[str], list[Case]] | None:
        printing = (one for one in RUNNERS if one.prints_results and re.search(one.prints_results, self.test_command))
        return next((one.read_output for one in printing), None)

    @property
    def has_report(self) -> bool:
        return bool("{report}" in self.test_command or self.reports or self.output_reader)

    @property
    def named_runtimes(self) -> list[Runtime]:
        """Without those that only come with another."""
        needed = {name for runtime in self.runtimes for name in runtime.program.needs}
        return [one for one in self.runtimes if one.version or one.source or one.name not in needed]

    @property
    def selects_files(self) -> bool:
        return bool(self.runner and self.runner.select_files(["a"]))

    def holds(self, path: str) -> bool:
        return not self.folder or path.startswith(f"{self.folder}/")

    def is_governed_by(self, path: str) -> bool:
        """Settings in a folder above the suite's apply to it too."""
        above = posixpath.dirname(path)
        return self.holds(path) or not above or self.folder.startswith(f"{above}/")

    def relative(self, path: str) -> str:
        return path.removeprefix(f"{self.folder}/") if self.folder else path

    def path(self, relative: str) -> str:
        return posixpath.normpath(posixpath.join(self.folder, relative))


def is_among(patterns: str, path: str) -> bool:
    """The patterns have spaces between them."""
    return matches(patterns.replace(" ", "\n"), path)
