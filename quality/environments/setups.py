"""The set-up step. It reaches only registries, runs on committed code, and is cached by what dependency files say."""

import hashlib
import json
import os
import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from django.conf import settings

from gitops.git.trees import Tree
from gitops.mirrors.checkouts import Checkout, check_out
from gitops.mirrors.mirror import Mirror
from gitops.models import Repository
from indexing.languages.paths import is_test
from indexing.manifests import settings_in
from quad.core.errors import QuadError
from quad.jobs.running import RunningJob
from quality.environments.builds import BuildStep, build_steps, snapshot, uses_a_build_tool, without_installers
from quality.environments.python_builds import UV_PROGRAM, local_packages
from quality.environments.runtimes import conda_packages, tool_installs, with_needs
from quality.environments.withheld import fixture_values, is_withheld, stand_ins
from quality.runners.libraries import missing_from
from quality.runners.programs import Runtime, first_of_each
from quality.runners.registry import HELPERS
from quality.runners.suite import Suite, is_among
from quality.sandbox import Command, Outcome, Sandbox, files, is_sandboxed, sandbox_for_setup
from quality.sandbox.mirrors import find_mirrors
from quality.sandbox.proxy import RegistryProxy
from quality.sandbox.toolchains import ensure_toolchain

LAYOUT_VERSION = 3  # Raise it when an older set-up, or a run on one, must no longer be reused.
MAX_INSTALL_ATTEMPTS = 4  # Each further one has the system libraries that the last one missed.
_VERSION_FILES = ".python-version .nvmrc .node-version .ruby-version .tool-versions mise.toml .mise.toml"
_INSTALL_VARIABLES = {"PIP_NO_CACHE_DIR": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1", "UV_COMPILE_BYTECODE": "1"}
_BUILD_RECORD = "build.json"


class SetupFailed(Exception):
    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()


def setups_folder() -> Path:
    return settings.CACHE_FOLDER / "setups"


def is_dependency_file(suite: Suite, path: str) -> bool:
    if suite.relative(path) in suite.setup_command.split():
        return True
    is_known = any(is_among(f"{one.dependency_files} {_VERSION_FILES}", path) for one in suite.ecosystems)
    return is_known and suite.is_governed_by(path) and not is_test(suite.relative(path))


def changed_dependency_files(suite: Suite, old: Tree, new: Tree) -> list[str]:
    """With the new files that they name, such as an extension's source. A suite that installs nothing has none."""
    paths = [difference.path for difference in old.differences(new)] if suite.setup_command else []
    changed = [
        path
        for path in paths
        if is_dependency_file(suite, path)
        and settings_in(path, old.get(path)).install_settings != settings_in(path, new.get(path)).install_settings
    ]
    named = {
        posixpath.normpath(posixpath.join(posixpath.dirname(path), word.decode()))
        for path in changed
        for word in set(re.findall(rb"[\w./-]+", new.get(path, b"")))
        - set(re.findall(rb"[\w./-]+", old.get(path, b"")))
    }
    added = (path for path in paths if path not in old.entries and path not in changed)
    return changed + [path for path in added if named & {path, *map(str, Path(path).parents[:-1])}]


@dataclass(frozen=True)
class Setup:
    repository: Repository
    suite: Suite
    commit: str  # Gives every run its history and tags.
    tree: Tree
    hides_local_only: bool = False  # A hosted model reads what its runs print.
    hides_fixtures: bool = False  # Never-send ones, which runs otherwise get.
    is_past: bool = False  # Its history holds nothing that came after the commit.

    @cached_property
    def key(self) -> str:
        paths = [path for path in self.tree if is_dependency_file(self.suite, path)]
        parts = {path: settings_in(path, content).install_settings for path, content in self.tree.read_many(paths)}
        dependencies = {path: part for path, part in parts.items() if part is not None}
        suite = self.suite
        commands = suite.folder, suite.setup_command, suite.build_command, list(map(str, suite.runtimes))
        # A command that does more than install may read any of the repository's files.
        owner = self.repository.cache_key if without_installers(suite.setup_command) else None
        hidden = [self.repository.local_only] * self.hides_local_only + ["fixtures"] * self.hides_fixtures
        return digest(LAYOUT_VERSION, owner, commands, suite.variables, dependencies, is_sandboxed(), *hidden)

    @property
    def folder(self) -> Path:
        """Shared by an organization's repositories. A later organization may take the same slug."""
        organization = self.repository.organization
        return setups_folder() / digest(organization.slug, organization.created_at)[:24] / self.key[:24]

    @cached_property
    def stand_ins(self) -> dict[str, bytes]:
        return stand_ins(self.repository, Mirror(self.repository).tree(self.commit))

    @property
    def _has_venv(self) -> bool:
        """Commands that make an environment of their own get none."""
        is_python = any(runtime.name == "python" for runtime in self.suite.runtimes) and self.suite.setup_command
        return bool(is_python) and not re.search(
            r"venv|virtualenv|--user\b", self.suite.setup_command + self.suite.test_command
        )

    def command(self, sandbox: Sandbox, checkout: Checkout, variables: Mapping[str, str]) -> Command:
        """One with no script, no network and no services yet."""
        record = _read_record(sandbox.lower or sandbox.folder)
        for helper in (helper for ecosystem in self.suite.ecosystems for helper in ecosystem.helpers):
            files.write(sandbox.folder / HELPERS.replace("$HOME", "home") / helper.name, helper.read_bytes())
        places = dict.fromkeys(["VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"] * self._has_venv, str(sandbox.inside / "venv"))
        return Command(
            "",
            self.suite.folder,
            settings.MAX_TEST_SECONDS,
            {"UV_PYTHON_DOWNLOADS": "never", **places, **dict(self.suite.variables), **variables},
            toolchain=ensure_toolchain(record["toolchain"]),
            readable=[*checkout.readable, UV_PROGRAM],
        )

    def _is_withheld(self, path: str) -> bool:
        rules = self.repository.path_rules
        is_hidden = (self.hides_local_only and rules.local_only(path)) or (
            self.hides_fixtures and rules.never_send(path)
        )
        return is_hidden or is_withheld(self.repository, path)

    def lay_out(self, tree: Tree, sandbox: Sandbox, hidden: Callable[[str], bool] | None = None) -> Checkout:
        """Without the files that runs do not get or, if it is given, without those that `hidden` names."""
        staging = sandbox.scratch / "checkout"
        staging.mkdir()
        try:
            withheld = hidden or self._is_withheld
            checkout = check_out(self.repository, self.commit, tree, staging, withheld=withheld, is_past=self.is_past)
            for path, content in () if hidden else self.stand_ins.items():
                files.write(staging / path, content)
            files.move_into(staging, sandbox.work)
        except (OSError, QuadError) as error:  # git holds names that a file system may not.
            raise SetupFailed(Outcome(None, str(error), 0, f"the files could not be checked out ({error})")) from error
        return checkout

    def build_steps(self, tree: Tree, folder: Path | None = None) -> list[BuildStep]:
        record = _read_record(folder or self.folder)
        packages = [BuildStep(*row) for row in record["packages"]]
        needed = [step for step in packages if _blob_of(tree, step.unless[0]) != tuple(step.unless)]
        return build_steps(self.suite, tree, needed, record["rest"])

    def ensure(
        self, job: RunningJob, variables: Mapping[str, str], allowed_hosts: Sequence[str], *, afresh: bool = False
    ) -> None:
        """Raises SetupFailed. `afresh` proves that the step still works, and keeps the copy that runs may be using."""
        runtimes = self.suite.runtimes
        for attempts_left in reversed(range(MAX_INSTALL_ATTEMPTS)):
            if self.folder.exists() and not afresh:
                os.utime(self.folder)  # What has not been used for long is pruned.
                return
            try:
                with sandbox_for_setup(self.folder, job.checkpoint) as sandbox:
                    if afresh or not self.folder.exists():
                        self._set_up(job, sandbox, runtimes, variables, allowed_hosts)
                    if not self.folder.exists():
                        sandbox.folder.rename(self.folder)
                    return
            except SetupFailed as failure:
                more = first_of_each([*runtimes, *with_needs(missing_from(failure.outcome.output))])
                if more == runtimes or not attempts_left:
                    raise
                runtimes = more

    def _set_up(
        self,
        job: RunningJob,
        sandbox: Sandbox,
        runtimes: Sequence[Runtime],
        variables: Mapping[str, str],
        allowed_hosts: Sequence[str],
    ) -> None:
        if named := [str(runtime) for runtime in runtimes if runtime.version or runtime.source]:
            job.report(f"Installing {', '.join(named)}")
        try:
            toolchain = conda_packages(runtimes)
        except QuadError as error:
            raise SetupFailed(Outcome(1, error.message, 0)) from error
        _write_record(sandbox, toolchain, [], "")
        venv = ['python -m venv "$VIRTUAL_ENV"'] * self._has_venv
        steps = [f"{step} || exit" for step in (*tool_installs(runtimes, sandbox.inside / "tools"), *venv)]
        if script := "\n".join(filter(None, [*steps, self.suite.setup_command])):
            job.report(f"Installing the dependencies for {self.suite}")
            checkout = self.lay_out(self.tree, sandbox)
            command = replace(
                self.command(sandbox, checkout, _INSTALL_VARIABLES | dict(variables)),
                script=script,
                secrets=[*variables.values(), *fixture_values(self.repository, self.tree)],
                proxy=RegistryProxy(find_mirrors(), allowed_hosts),
            )
            self._install(job, sandbox, command, toolchain)

    def _install(self, job: RunningJob, sandbox: Sandbox, command: Command, toolchain: list[str]) -> None:
        """Leaves in the sandbox what was installed, but neither the source nor anything built from it."""
        source = snapshot(sandbox.work)
        submodules = [path.parent.relative_to(sandbox.work) for path in sandbox.work.glob("*/**/.git")]
        _require_success(sandbox.run(command, job.checkpoint))
        if self._has_venv:  # Some installers leave this undone, and then every run would do it afresh.
            script = 'python -m compileall -qq -j2 "$VIRTUAL_ENV/lib"'
            sandbox.run(replace(command, script=script, proxy=None), job.checkpoint)
        packages = local_packages(sandbox)
        for package in packages:
            _require_success(sandbox.run(replace(command, script=package.install_tools), job.checkpoint))
        files.remove_files(sandbox.work, self._compiled_classes())
        installed, rest = snapshot(sandbox.work), without_installers(self.suite.setup_command)
        steps = [
            BuildStep(one.title, one.build, _blob_of(self.tree, one.manifest * one.is_link) or ("", ""))
            for one in packages
        ]
        _write_record(sandbox, toolchain, steps, rest if installed != source or uses_a_build_tool(rest) else "")
        if written := [path for path in installed if path not in source]:
            self._keep_only_downloads(job, sandbox, written, replace(command, proxy=None))
        files.remove_files(sandbox.work, [*source, *self.tree, ".git", *(f"{path}/.git" for path in submodules)])

    def _keep_only_downloads(self, job: RunningJob, sandbox: Sandbox, written: list[str], offline: Command) -> None:
        """Whatever the build writes again with no network was built. The rest of what the set-up wrote is kept."""
        steps, aside = self.build_steps(self.tree, sandbox.folder), sandbox.scratch / "aside"
        record = (sandbox.folder / _BUILD_RECORD).read_bytes()
        files.move_files(written, sandbox.work, aside)
        source = snapshot(sandbox.work)
        for step in steps:
            sandbox.run(replace(offline, script=step.script), job.checkpoint)
        built = snapshot(sandbox.work).keys() - source.keys()
        files.remove_files(sandbox.work, built)
        files.move_files(
            [path for path in written if path not in built and "__pycache__" not in path], aside, sandbox.work
        )
        files.write(sandbox.folder / _BUILD_RECORD, record)

    def _compiled_classes(self) -> list[str]:
        """Maven and Gradle fetch their plugins only by building, and the test command builds again."""
        outputs = {"pom.xml": "target", "build.gradle": "build", "build.gradle.kts": "build"}
        places = (Path(path) for path in self.tree)
        return [str(place.with_name(outputs[place.name])) for place in places if place.name in outputs]


def _write_record(sandbox: Sandbox, toolchain: list[str], packages: list[BuildStep], rest: str) -> None:
    """Always after the repository's code has run, so that it cannot choose what is installed outside the sandbox."""
    record = {"toolchain": toolchain, "packages": packages, "rest": rest}
    files.write(sandbox.folder / _BUILD_RECORD, json.dumps(record).encode())


def _blob_of(tree: Tree, path: str) -> tuple[str, str] | None:
    return (path, tree.entries[path].sha) if path in tree.entries else None


def _read_record(folder: Path) -> dict[str, Any]:
    return json.loads((folder / _BUILD_RECORD).read_text())


def _require_success(outcome: Outcome) -> None:
    if outcome.exit_code != 0:
        raise SetupFailed(outcome)
