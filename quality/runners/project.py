"""What a detector sees of a repository."""

import posixpath
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

from quality.runners.ci.commands import Hook, Invocation, hooks_in, invocations, invocations_of
from quality.runners.ci.workflows import Job, jobs_in
from quality.runners.suite import Suite

MAX_CALLS = 5000


class Automation:
    """A repository's CI and pre-commit hooks, read once for all its projects."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files = files

    @cached_property
    def jobs(self) -> list[Job]:
        return jobs_in(self._files)

    @cached_property
    def hooks(self) -> list[Hook]:
        return hooks_in(self._files.get(".pre-commit-config.yaml", b""))

    @cached_property
    def calls(self) -> list[Invocation]:
        """Of a matrix, only the first combination's."""
        firsts = {(job.path, job.name): job for job in reversed(self.jobs)}
        jobs = (job for job in self.jobs if firsts[job.path, job.name] is job)
        start = Invocation("", "", ".pre-commit-config.yaml")
        hooks = (call for hook in self.hooks for call in invocations(hook.entry, start, {}))
        return [*islice((call for job in jobs for call in invocations_of(job, self._files)), MAX_CALLS), *hooks]


@dataclass(frozen=True)
class Project:
    """A folder that may be one."""

    files: Mapping[str, bytes]
    folder: str
    ci: Automation

    @classmethod
    def top_of(cls, files: Mapping[str, bytes]) -> "Project":
        return cls(files, "", Automation(files))

    def at(self, folder: str) -> "Project":
        return replace(self, folder=folder)

    def path(self, name: str) -> str:
        return posixpath.join(self.folder, name)

    def __contains__(self, name: str) -> bool:
        return self.path(name) in self.files

    def text(self, *names: str) -> str:
        contents = (self.files.get(self.path(name), b"") for name in names)
        return "\n".join(content.decode("utf-8-sig", errors="replace") for content in contents)

    def data(self, name: str, parse: Callable[[str], Any]) -> Any:
        with suppress(ValueError, RecursionError):
            return parse(self.text(name))
        return {}

    def paths(self) -> Iterator[str]:
        prefix = f"{self.folder}/" if self.folder else ""
        return (path.removeprefix(prefix) for path in self.files if path.startswith(prefix))

    def and_above(self) -> Iterator["Project"]:
        yield self
        if self.folder:
            yield from self.at(posixpath.dirname(self.folder)).and_above()

    def nearest(self, *names: str) -> tuple["Project", str]:
        """The first of these files here or above, with its folder. The name is empty if there is none."""
        return next(((place, name) for place in self.and_above() for name in names if name in place), (self, ""))

    @property
    def calls(self) -> list[Invocation]:
        """What CI runs in this folder."""
        return [call for call in self.ci.calls if call.folder == self.folder]


@dataclass(frozen=True)
class Detector:
    markers: tuple[str, ...]  # Patterns for the names of the files that mark a folder as a possible project.
    detect: Callable[[Project], Suite | None]
    takes_in_nested: bool = False  # One build covers the projects below it.
    complete: Callable[[Project, list[Suite]], list[Suite]] = lambda _, suites: suites  # Given the top folder.


DETECTORS: list[Detector] = []
