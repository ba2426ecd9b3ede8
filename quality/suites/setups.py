"""The set-up step. It has the network, runs on committed code, and is cached by what the dependency files say."""

import hashlib
import json
import os
import re
import shlex
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from django.conf import settings

from gitops.models import Repository
from gitops.trees import Tree
from indexing.paths import is_test
from quad.jobs.running import RunningJob
from quality.sandbox import Command, Outcome, Room, files, is_sandboxed, room_for_setup
from quality.sandbox.toolchains import base_python
from quality.suites.manifests import parts_of
from quality.suites.suite import Suite, is_among


class SetupFailed(Exception):
    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()


def lay_out(tree: Tree, room: Room) -> None:
    try:
        files.export(tree, room.work)
    except OSError as error:  # git holds names that a file system may not.
        raise SetupFailed(Outcome(None, str(error), 0, f"a file could not be written ({error.strerror})")) from error


def setups_folder() -> Path:
    return settings.CACHE_FOLDER / "setups"


def is_dependency_file(suite: Suite, path: str) -> bool:
    if suite.relative(path) in suite.setup_command.split():
        return True
    is_known = any(is_among(ecosystem.dependency_files, path) for ecosystem in suite.ecosystems)
    return is_known and suite.is_governed_by(path) and not is_test(suite.relative(path))


def changed_dependency_files(suite: Suite, old: Tree, new: Tree) -> list[str]:
    """A suite that installs nothing has none."""
    paths = [difference.path for difference in old.differences(new)] if suite.setup_command else []
    return [
        path
        for path in paths
        if is_dependency_file(suite, path)
        and parts_of(path, old.get(path)).dependencies != parts_of(path, new.get(path)).dependencies
    ]


@dataclass(frozen=True)
class Setup:
    repository: Repository
    suite: Suite
    tree: Tree

    @cached_property
    def key(self) -> str:
        paths = [path for path in self.tree if is_dependency_file(self.suite, path)]
        parts = {path: parts_of(path, content).dependencies for path, content in self.tree.read_many(paths)}
        dependencies = {path: part for path, part in parts.items() if part is not None}
        return digest(
            self.suite.folder, self.suite.setup_command, dependencies, sys.version, base_python(), is_sandboxed()
        )

    @property
    def folder(self) -> Path:
        return setups_folder() / str(self.repository.cache_key) / self.key[:24]

    def ensure(self, job: RunningJob, variables: Mapping[str, str], *, afresh: bool = False) -> None:
        """Raises SetupFailed. `afresh` proves that the step still works, and keeps the copy that runs may be using."""
        if self.folder.exists() and not afresh:
            os.utime(self.folder)  # What has not been used for long is pruned.
            return
        with room_for_setup(self.folder, job.checkpoint) as room:
            if self.folder.exists() and not afresh:
                return
            if self.suite.setup_command:
                job.report(f"Installing the dependencies for {self.suite}")
                lay_out(self.tree, room)
                outcome = room.run(self._command(variables), job.checkpoint)
                if outcome.exit_code != 0:
                    raise SetupFailed(outcome)
                files.remove_files(room.work, [*self.tree.entries, *self._build_folders()])
            if not self.folder.exists():
                room.folder.rename(self.folder)

    def _command(self, variables: Mapping[str, str]) -> Command:
        script = self.suite.setup_command
        if re.search(r"\bpip3?\b", script) and not re.search(r"venv|virtualenv|--user\b", script):
            python, place = shlex.quote(str(base_python())), '"$(dirname "$HOME")/venv"'
            # Debian's Python cannot make an environment without a further package, so QUAD's own uv stands by.
            uv = shlex.quote(str(Path(sys.executable).with_name("uv")))
            make = f"{python} -m venv {place} >/dev/null || {uv} venv --quiet --clear --seed --python {python} {place}"
            script = f"{make} || exit\nexport VIRTUAL_ENV={place}\n{script}"
        return Command(
            script,
            self.suite.folder,
            settings.MAX_TEST_SECONDS,
            {"PIP_NO_CACHE_DIR": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1", **variables},
            secrets=list(variables.values()),
            has_network=True,
        )

    def _build_folders(self) -> list[str]:
        """Classes compiled from the base must not stand in for those of a change."""
        outputs = {"pom.xml": "target", "build.gradle": "build", "build.gradle.kts": "build"}
        places = (Path(path) for path in self.tree)
        return [str(place.with_name(outputs[place.name])) for place in places if place.name in outputs]
