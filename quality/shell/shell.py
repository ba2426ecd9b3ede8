"""The git tree is the record. A sandbox is brought up to it before each command, and read back afterwards."""

import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from django.conf import settings

from gitops.changes.services import Base
from gitops.git.trees import Tree
from quad.core.errors import Conflict
from quad.jobs.running import RunningJob
from quality.environments.diagnosis import diagnose, first_error
from quality.environments.setups import Setup, SetupFailed
from quality.evidence.verification import SetupAgreementRequired, VerificationContext
from quality.runners.suite import Suite
from quality.sandbox import Command, Outcome, Sandbox, SandboxUnavailable, files, find_bubblewrap, is_sandboxed
from quality.sandbox.sandbox import Listener, sandbox_from_setup
from quality.shell.variables import dotenv_defaults, harmless_variables
from quality.shell.written_files import (
    ATTACHMENTS,
    Snapshot,
    rewritten_files,
    snapshot,
    with_written_files,
    write_files,
)
from quality.suites.services import suites_of
from quality.suites.suite_runner import SuiteRunner

NO_SUITE = Suite("", None, "", "")
NOTES = "/tmp/quad"

_READER = re.compile("cat|cd|cut|diff|echo|find|git|grep|head|ls|nl|printf|pwd|rg|sed|sort|tail|tr|tree|true|uniq|wc")
_VARIABLES = {
    "UV_NO_SYNC": "1",
    "PYTHONUNBUFFERED": "1",
    "PYTHONDONTWRITEBYTECODE": "1",  # Python takes a file of the same size and second for unchanged.
    **{f"GIT_{who}_{what}": "agent" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")},
}


def has_shell() -> bool:
    """With QUAD_SANDBOX=none a model's commands would have the server's own rights, so it gets no shell."""
    try:
        return is_sandboxed() and bool(find_bubblewrap())
    except SandboxUnavailable:
        return False


def _programs(script: str) -> list[str]:
    unquoted = re.sub(r"""'[^']*'|"(?:\\.|[^"\\])*"|\d*>&\d""", "", script)
    return [part.split()[0] for part in re.split(r"[;&|\n(`]", unquoted) if part.strip()]


def only_reads(script: str) -> bool:
    """A guess, which spares such a command the build and the services. Nothing is permitted by it."""
    return all(map(_READER.fullmatch, _programs(script)))


def chooses_its_output(script: str) -> bool:
    """What it prints is then what the model asked to see, and not some program's log."""
    return not {"cat", "git", "grep", "head", "rg", "sed", "tail"}.isdisjoint(_programs(script))


@dataclass(frozen=True)
class Finished:
    outcome: Outcome
    tree: Tree
    remarks: list[str]  # For the model.


@dataclass
class _Place:
    """One suite's sandbox."""

    setup: Setup
    sandbox: Sandbox
    command: Command
    preamble: str
    tree: Tree
    built: Tree | None = None
    resources: ExitStack = field(default_factory=ExitStack)


class Shell:
    def __init__(
        self,
        job: RunningJob,
        base: Base,
        start: Tree,
        is_hidden: Callable[[str], bool],
        *,
        hides_local_only: bool,
        attachments: Callable[[], Iterable[tuple[str, bytes]]] = tuple,
    ) -> None:
        """`start` is what git has as HEAD. The files that `is_hidden` names are neither on disk nor in git."""
        self.job, self.base, self.start, self.is_hidden = job, base, start, is_hidden
        self.hides_local_only = hides_local_only  # From the install too, which may copy files into the environment.
        self.attachments = attachments  # Each with its path, which is in ATTACHMENTS.
        self.suites = suites_of(base.repository, base.tree()) or [NO_SUITE]
        self._places: dict[Suite, _Place] = {}
        self._failed: set[str] = set()
        self._tmp = job.temporary_folder(settings.CACHE_FOLDER / "rooms")

    def suite_for(self, path: str) -> Suite:
        """The innermost that holds this folder or file."""
        holding = [suite for suite in self.suites if suite.holds(f"{path}/")]
        return max(holding or self.suites[:1], key=lambda suite: (len(suite.folder), bool(suite.test_command)))

    def runner(self, suite: Suite, tree: Tree) -> SuiteRunner:
        """With the tree's dependencies once a person has agreed to them, and until then with the committed ones."""
        ctx = VerificationContext(self.job, self.base, tree, hides_local_only=self.hides_local_only)
        try:
            return ctx.suite_runner(suite, ctx.tree)
        except SetupAgreementRequired:
            return ctx.suite_runner(suite, ctx.committed)

    def _prepared(self, suite: Suite, tree: Tree, remarks: list[str]) -> Setup:
        for runner in (self.runner(one, tree) for one in (suite, replace(NO_SUITE, runtimes=suite.runtimes), NO_SUITE)):
            if runner.setup.key in self._failed:
                continue
            try:
                runner.prepare()
            except SetupFailed as failure:
                self._failed.add(runner.setup.key)
                remarks.append(
                    f"The dependencies are missing, as their install failed: {diagnose(failure.outcome).cause}"
                )
            else:
                return runner.setup
        raise Conflict("The work tree could not be set up.")

    def _place(self, suite: Suite, tree: Tree, remarks: list[str]) -> _Place:
        setup, repository = self._prepared(suite, tree, remarks), self.base.repository
        if (old := self._places.get(suite)) and old.setup.key == setup.key:
            return old
        if old:
            old.resources.close()
        resources = self.job.resources.enter_context(ExitStack())
        sandbox = resources.enter_context(sandbox_from_setup(setup.folder, self.job.checkpoint))
        sandbox = replace(sandbox, shared_tmp=self._tmp)
        try:
            checkout = setup.lay_out(self.start, sandbox, hidden=self.is_hidden)
        except SetupFailed as failure:
            raise Conflict(f"The work tree could not be made: {failure.outcome.output}") from None
        command = setup.command(sandbox, checkout, _VARIABLES | harmless_variables(repository, suite))
        programs = shlex.quote(str(sandbox.inside / "work" / suite.folder / "node_modules/.bin"))
        preamble = f'{dotenv_defaults(repository, suite, self.base.tree())}PATH={programs}:"$PATH"\n'
        self._places[suite] = _Place(setup, sandbox, command, preamble, self.start, resources=resources)
        return self._places[suite]

    def _build(self, place: _Place, remarks: list[str]) -> None:
        steps, tree = place.setup.build_steps(place.tree), place.tree
        before = snapshot(place.sandbox.work, tree) if steps else {}
        for step in steps:
            built = place.sandbox.run(replace(place.command, script=step.script), self.job.checkpoint)
            if built.exit_code != 0:
                remarks.append(f"The build failed at `{step.title}`: {first_error(built)}")
        place.built = tree
        if steps and (paths := rewritten_files(tree, place.sandbox.work, before)):
            names = f"{', '.join(paths[:5])}{', …' * (len(paths) > 5)}"
            remarks.append(f"The build rewrote {names}. To make that part of the change, `touch` them")

    def _write_attachments(self, work: Path) -> None:
        """Again, if a command such as `git clean` has removed them."""
        if not (work / ATTACHMENTS).exists():
            for path, content in self.attachments():
                files.write(work / path, content)
                files.write(work / ATTACHMENTS / ".gitignore", b"*\n")

    def _read_back(self, place: _Place, before: Snapshot, remarks: list[str]) -> None:
        work = place.sandbox.work
        place.tree, refused = with_written_files(
            place.tree,
            work,
            before,
            snapshot(work, place.tree),
            is_hidden=self.is_hidden,
            most=settings.MAX_CHANGE_FILES,
        )
        write_files(work, place.tree, refused, self.is_hidden)
        for reason in dict.fromkeys(refused.values()):
            paths = [path for path in refused if refused[path] == reason]
            remarks.append(f"Undone, because {reason}: {', '.join(paths[:5])}{', …' * (len(paths) > 5)}")

    def run(
        self, script: str, tree: Tree, suite: Suite, *, seconds: int, notes: Mapping[str, str], listener: Listener
    ) -> Finished:
        """`notes` are files for /tmp/quad, by name."""
        remarks: list[str] = []
        place, is_reading = self._place(suite, tree, remarks), only_reads(script)
        changed = [difference.path for difference in place.tree.differences(tree)] if place.tree != tree else []
        write_files(place.sandbox.work, tree, changed, self.is_hidden)
        place.tree = tree
        # Until its first build, an environment may hold a copy of the project from a later commit.
        if place.built != tree and (not is_reading or (self.base.is_past and place.built is None)):
            self._build(place, remarks)
        self._write_attachments(place.sandbox.work)
        for name, text in {**notes, "command": script}.items():
            files.write(self._tmp / "quad" / name, text.encode())
        command = replace(
            place.command,
            script=f'{place.preamble}exec "$(command -v bash || echo sh)" {NOTES}/command',
            folder="",
            seconds=seconds,
            services=() if is_reading else suite.services,
        )
        before = snapshot(place.sandbox.work, tree)
        outcome = place.sandbox.run(command, self.job.checkpoint, listener)
        self._read_back(place, before, remarks)
        return Finished(outcome, place.tree, remarks)
