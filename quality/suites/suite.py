import posixpath
import re
from dataclasses import dataclass

from gitops.path_rules import matches
from quality.suites.runners import ECOSYSTEMS, Ecosystem, Runner

POSTGRESQL = "postgresql"


@dataclass(frozen=True)
class Suite:
    """One project's tests. Its commands start in its folder, which is empty for the top of the repository."""

    folder: str
    runner: Runner | None
    setup_command: str
    test_command: str
    reports: str = ""
    services: tuple[str, ...] = ()
    timeout_s: int | None = None

    def __str__(self) -> str:
        title = self.runner.title if self.runner else "Tests"
        return f"{title} in {self.folder}" if self.folder else title

    @property
    def ecosystems(self) -> tuple[Ecosystem, ...]:
        return (self.runner.ecosystem,) if self.runner else ECOSYSTEMS

    @property
    def reports_in_output(self) -> bool:
        return bool(re.search(r"\bgo test\b.* -json\b|\bcargo test\b(?!.* (?:-q|--quiet)\b)", self.test_command))

    @property
    def has_report(self) -> bool:
        return bool("{report}" in self.test_command or self.reports or self.reports_in_output)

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
