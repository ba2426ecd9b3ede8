"""A checkout on top of a cached set-up, in which one tree is built and then tested, or runs any other command."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from django.conf import settings

from gitops.git.trees import Tree
from gitops.mirrors.checkouts import Checkout
from quad.core.text import one_line
from quad.jobs.running import RunningJob
from quality.environments.builds import BuildStep
from quality.environments.diagnosis import first_error
from quality.environments.setups import Setup
from quality.environments.withheld import fixture_values
from quality.runners import reports
from quality.runners.results import Case, Results, Status
from quality.runners.suite import Check, Suite
from quality.sandbox import Command, Outcome, Sandbox, files
from quality.sandbox.processes import hide, shorten, without_colours
from quality.sandbox.sandbox import Listener
from quality.suites.models import Variable

MAX_REPORT_BYTES = 64 * 1024 * 1024
MAX_CHARACTERS_PER_FAILURE = 6000
MAX_FAILURES_WITH_OUTPUT = 100
OWN_REPORT = "out/report.xml"
# With these, one failing test or unloadable file would hide the results of all the others.
_PYTEST_OPTIONS = "--maxfail=0 --continue-on-collection-errors"
_STOPPED_EARLY = re.compile(r"^!+ (?:_pytest\.outcomes\.Exit|KeyboardInterrupt)\b", re.MULTILINE)
_ORDINARY_WORD = re.compile(r"[a-z]{,12}")


@dataclass(frozen=True)
class WorkTree:
    job: RunningJob
    setup: Setup
    tree: Tree
    sandbox: Sandbox
    checkout: Checkout
    variables: Sequence[Variable]

    @property
    def suite(self) -> Suite:
        return self.setup.suite

    @cached_property
    def _fixture_values(self) -> list[str]:
        return fixture_values(self.setup.repository, self.tree)

    @cached_property
    def secrets(self) -> list[str]:
        return [*(variable.value.reveal() for variable in self.variables), *self._fixture_values]

    @cached_property
    def _command(self) -> Command:
        """Made before anything runs, since a run may rewrite the set-up's record in its own copy."""
        variables = {row.name: row.value.reveal() for row in self.variables if not row.is_for_setup}
        options = (dict(self.suite.variables) | variables).get("PYTEST_ADDOPTS", "")
        variables = {"UV_NO_SYNC": "1", **variables, "PYTEST_ADDOPTS": f"{options} {_PYTEST_OPTIONS}"}
        seconds = min(self.suite.timeout_s or settings.MAX_TEST_SECONDS, settings.MAX_TEST_SECONDS)
        command = self.setup.command(self.sandbox, self.checkout, variables)
        return replace(command, seconds=seconds, secrets=self.secrets)

    def run(
        self, script: str, listener: Listener | None = None, *, has_services: bool = True, seconds: int | None = None
    ) -> Outcome:
        command = replace(self._command, script=script, services=self.suite.services if has_services else ())
        command = replace(command, seconds=min(command.seconds, seconds or command.seconds))
        return self.sandbox.run(command, self.job.checkpoint, listener)

    def build(self) -> list[tuple[BuildStep, Outcome]]:
        """Goes on after a failure, since a compiler may complain and still write its output."""
        return [(step, self.run(step.script, has_services=False)) for step in self.setup.build_steps(self.tree)]

    def test(self, command: str, seconds: int | None = None) -> tuple[Outcome, Results]:
        built, sandbox, printed = self.build(), self.sandbox, bytearray()
        files.remove(sandbox.folder / OWN_REPORT)
        files.remove_files(sandbox.work, [str(path.relative_to(sandbox.work)) for path in self._chosen_reports()])
        script = command.replace("{report}", shlex.quote(str(sandbox.inside / OWN_REPORT)))
        # The log is only the head and tail of the output, so results are read from the whole of it.
        outcome = self.run(script, printed.extend if self.suite.output_reader else None, seconds=seconds)
        failed = [
            Case(step.title, step.title, Status.BROKEN, message=first_error(done), output=done.output)
            for step, done in built
            if done.exit_code != 0
        ]
        results = replace(self._read(outcome, printed), failed_builds=tuple(self._keepable(failed)))
        logs = [f"$ {step.title}\n{shorten(done.output, MAX_CHARACTERS_PER_FAILURE)}" for step, done in built]
        log = "\n".join([*logs, f"$ {command}\n{outcome.output}"]) if built else outcome.output
        return replace(outcome, output=log, seconds=outcome.seconds + sum(done.seconds for _, done in built)), results

    def check(self, check: Check) -> tuple[Outcome, Results]:
        self.build()  # A type checker needs what is generated.
        outcome = self.run(check.command, has_services=check.needs_services)
        problem = outcome.cut_off and f"the check was cut off because {outcome.cut_off}"
        return outcome, Results(outcome.exit_code, problem=problem, has_report=False)

    def _chosen_reports(self) -> list[Path]:
        return sorted((self.sandbox.work / self.suite.folder).glob(self.suite.reports)) if self.suite.reports else []

    def _read(self, outcome: Outcome, printed: bytearray) -> Results:
        results = Results(outcome.exit_code, has_report=self.suite.has_report)
        if outcome.cut_off:
            return replace(results, problem=f"the run was cut off because {outcome.cut_off}")
        if _STOPPED_EARLY.search(outcome.output[-2000:]):
            return replace(results, problem="the runner was told to exit before it had finished")
        if not self.suite.has_report:
            return results
        own = files.read(self.sandbox.folder / OWN_REPORT, MAX_REPORT_BYTES)
        contents = [own] if own else [files.read(path, MAX_REPORT_BYTES) for path in self._chosen_reports()]
        index = reports.Files(self.suite, self.tree)
        try:
            cases = [case for content in filter(None, contents) for case in reports.read_report(content, index)]
        except reports.UnreadableReport as error:
            return replace(results, problem=f"the report cannot be read: {hide(str(error), self.secrets)[:200]}")
        if (read := self.suite.output_reader) and not any(contents):
            cases = read(without_colours(printed.decode(errors="replace")))
        if not (cases or any(contents)):
            problem = f"the run ended with exit code {outcome.exit_code} and no report"
            return replace(results, problem=problem, is_report_missing=True)
        return replace(results, cases=tuple(self._keepable(reports.with_distinct_names(cases, outcome.exit_code))))

    def _keepable(self, cases: Iterable[Case]) -> Iterator[Case]:
        with_output, secrets = 0, self.secrets
        # A fixture's APP_ENV=testing must not rename test_testing_mode, which is selected by its name.
        words = set(filter(_ORDINARY_WORD.fullmatch, self._fixture_values))
        in_names = [secret for secret in secrets if secret not in words]
        for case in cases:
            with_output += bool(case.output)
            output = case.output if with_output <= MAX_FAILURES_WITH_OUTPUT else ""
            yield replace(
                case,
                name=shorten(hide(case.name, in_names), 1000),
                title=shorten(hide(case.title, in_names), 1000),
                message=case.message and one_line(hide(case.message, secrets))[:500],
                output=output and shorten(hide(output, secrets), MAX_CHARACTERS_PER_FAILURE),
            )
