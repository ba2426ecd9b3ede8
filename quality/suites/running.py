"""Runs a suite on a tree, and remembers the result."""

import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property
from pathlib import Path

from django.conf import settings

from gitops.models import Repository
from gitops.trees import Tree
from quad.jobs.running import RunningJob
from quad.text import one_line, storable
from quality.sandbox import Command, Outcome, Room, files, is_sandboxed, room_above
from quality.sandbox.rooms import Listener
from quality.sandbox.watching import hide, shorten
from quality.suites import reports
from quality.suites.models import SuiteRun, Variable
from quality.suites.results import Case, Results
from quality.suites.runners import CARGO
from quality.suites.setups import Setup, SetupFailed, digest, lay_out
from quality.suites.suite import POSTGRESQL, Suite

MOST_REPORT_BYTES = 64 * 1024 * 1024
MOST_CHARACTERS_PER_FAILURE = 6000
MOST_FAILURES_WITH_OUTPUT = 100
OWN_REPORT = "out/report.xml"
NO_REPORT = "and no report"
SESSION_NOTES = ".ai/sessions/"
# With these, one failing test or unloadable file would hide the results of all the others.
_PYTEST_OPTIONS = "--maxfail=0 --continue-on-collection-errors"
_STOPPED_EARLY = re.compile(r"^!+ (?:_pytest\.outcomes\.Exit|KeyboardInterrupt)\b", re.MULTILINE)
_FAIL_FAST = re.compile(
    r"((?:\bpy\.?test|\bjest|manage\.py test)\b[^;&|\n]*?)"
    r" (?:-x|--exitfirst|--failfast|--bail|--(?:maxfail|bail)[= ]\d+)(?!\S)"
)


def visible_part(repository: Repository, tree: Tree) -> Tree:
    """What a run gets. Trees that differ only in what it does not get share their runs."""
    rules = repository.path_rules
    hidden = (path for path in tree.entries if path.startswith(SESSION_NOTES) or rules.never_send(path))
    return tree.with_entries(dict.fromkeys(hidden))


@dataclass
class Bench:
    """One suite, set up in one way."""

    job: RunningJob
    setup: Setup
    afresh: bool = False  # Runs stored before this bench was made do not count.
    _own_runs: dict[str, SuiteRun] = field(default_factory=dict)

    @property
    def suite(self) -> Suite:
        return self.setup.suite

    @cached_property
    def _variables(self) -> list[Variable]:
        """Those for this folder come last, and so win."""
        return list(
            self.setup.repository.test_variables.filter(folder__in=["", self.suite.folder]).order_by("folder", "name")
        )

    @cached_property
    def secrets(self) -> list[str]:
        return [variable.value.reveal() for variable in self._variables]

    @property
    def _environment(self) -> list[object]:
        variables = [(variable.name, variable.value.encrypted) for variable in self._variables]
        return [self.setup.key, self.suite.reports, self.suite.services, variables]

    def prepare(self, *, afresh: bool = False) -> None:
        self.setup.ensure(self.job, {row.name: row.value.reveal() for row in self._variables}, afresh=afresh)

    def command_for(self, paths: Sequence[str], title: str = "") -> str:
        command, runner = _FAIL_FAST.sub(r"\1", self.suite.test_command), self.suite.runner
        return runner.narrowed(command, [self.suite.relative(path) for path in paths], title) if runner else command

    def run(self, tree: Tree, step: str, *, only: Sequence[str] = (), title: str = "", repeat: int = 0) -> SuiteRun:
        """`step` is for the timeline. `repeat` tells runs of the very same thing apart."""
        command = self.command_for(only, title)
        key = digest(tree.sha, command, self._environment, repeat)
        if key in self._own_runs:
            return self._own_runs[key]
        stored = None if self.afresh else self.setup.repository.suite_runs.filter(key=key).first()
        # A run that was cut off may only have met a busy machine, so a later job tries it again.
        if stored and (stored.exit_code is not None or stored.created_at >= self.job.row.created_at):
            return stored
        try:
            self.prepare()
            self.job.report(step)
            outcome, results = self._run_now(tree, command)
        except SetupFailed as failure:
            return self.record_setup_failure(failure)
        self._own_runs[key] = self._store(key, tree, command, outcome, results)
        return self._own_runs[key]

    def _run_now(self, tree: Tree, command: str) -> tuple[Outcome, Results]:
        with room_above(self.setup.folder, self.job.checkpoint) as room:
            lay_out(tree, room)
            files.remove_files(room.work, [str(path.relative_to(room.work)) for path in self._chosen_reports(room)])
            outcome = self.execute(room, command.replace("{report}", shlex.quote(str(room.inside / OWN_REPORT))))
            return outcome, self._read(room, tree, outcome)

    def execute(self, room: Room, script: str, listener: Listener | None = None) -> Outcome:
        seconds = min(self.suite.timeout_s or settings.MAX_TEST_SECONDS, settings.MAX_TEST_SECONDS)
        variables = {row.name: row.value.reveal() for row in self._variables if not row.is_for_setup}
        variables["PYTEST_ADDOPTS"] = f"{variables.get('PYTEST_ADDOPTS', '')} {_PYTEST_OPTIONS}"
        has_postgresql = POSTGRESQL in self.suite.services
        command = Command(script, self.suite.folder, seconds, variables, self.secrets, has_postgresql=has_postgresql)
        return room.run(command, self.job.checkpoint, listener)

    def record_setup_failure(self, failure: SetupFailed) -> SuiteRun:
        """Kept for its log, under no key, so that it is tried again."""
        outcome = failure.outcome
        cause = outcome.cut_off or _last_words(outcome.output) or f"exit code {outcome.exit_code}"
        results = Results(outcome.exit_code, problem=f"the set-up step failed: {cause}")
        return self._store("", self.setup.tree, self.suite.setup_command, outcome, results)

    def _chosen_reports(self, room: Room) -> list[Path]:
        return sorted((room.work / self.suite.folder).glob(self.suite.reports)) if self.suite.reports else []

    def _read(self, room: Room, tree: Tree, outcome: Outcome) -> Results:
        results = Results(outcome.exit_code, has_report=self.suite.has_report)
        if outcome.cut_off:
            return replace(results, problem=f"the run was cut off because {outcome.cut_off}")
        if _STOPPED_EARLY.search(outcome.output[-2000:]):
            return replace(results, problem="the runner was told to exit before it had finished")
        if not self.suite.has_report:
            return results
        own = files.read(room.folder / OWN_REPORT, MOST_REPORT_BYTES)
        contents = [own] if own else [files.read(path, MOST_REPORT_BYTES) for path in self._chosen_reports(room)]
        index = reports.Files(self.suite, tree)
        try:
            cases = [case for content in filter(None, contents) for case in reports.read_report(content, index)]
        except reports.UnreadableReport as error:
            return replace(results, problem=f"the report cannot be read: {hide(str(error), self.secrets)[:200]}")
        if self.suite.reports_in_output and not any(contents):
            cases = (reports.read_cargo_output if self.suite.runner is CARGO else reports.read_go_output)(
                outcome.output
            )
        if not (cases or any(contents)):
            return replace(results, problem=f"the run ended with exit code {outcome.exit_code} {NO_REPORT}")
        return replace(results, cases=tuple(self._keepable(reports.with_distinct_names(cases))))

    def _keepable(self, cases: Iterable[Case]) -> Iterable[Case]:
        with_output, secrets = 0, self.secrets
        for case in cases:
            with_output += bool(case.output)
            output = case.output if with_output <= MOST_FAILURES_WITH_OUTPUT else ""
            yield replace(
                case,
                name=shorten(hide(case.name, secrets), 1000),
                title=shorten(hide(case.title, secrets), 1000),
                message=one_line(hide(case.message, secrets))[:500],
                output=shorten(hide(output, secrets), MOST_CHARACTERS_PER_FAILURE),
            )

    def _store(self, key: str, tree: Tree, command: str, outcome: Outcome, results: Results) -> SuiteRun:
        with self.job.writing():
            return SuiteRun.objects.create(
                repository=self.setup.repository,
                key=key,
                tree=tree.sha,
                suite=storable(str(self.suite)),
                command=storable(command),
                is_sandboxed=is_sandboxed(),
                exit_code=outcome.exit_code,
                problem=results.problem,
                has_report=results.has_report,
                cases=[astuple(case) for case in results.cases],
                summary=results.summary,
                output=outcome.output,
                coverage_percent=reports.read_coverage(outcome.output),
                seconds=outcome.seconds,
            )


def _last_words(output: str) -> str:
    lines = [line for line in output.splitlines() if line.strip()]
    errors = [line for line in lines if re.search(r"\berror\b", line, re.IGNORECASE)]
    return one_line((errors[:1] or lines[-1:] or [""])[0])[:300].rstrip(".")
