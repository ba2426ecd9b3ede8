"""Runs a suite on a tree, and caches the result."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, astuple, dataclass, field, replace
from functools import cached_property
from pathlib import Path

from gitops.git.trees import Tree
from gitops.mirrors.checkouts import Omission
from quad.core.text import storable, storable_json
from quad.jobs.running import RunningJob
from quality.environments.diagnosis import diagnose
from quality.environments.setups import Setup, SetupFailed, digest
from quality.runners import reports
from quality.runners.results import Results
from quality.runners.suite import Check, Suite
from quality.sandbox import Outcome, is_sandboxed, sandbox_from_setup
from quality.sandbox.mirrors import find_mirrors
from quality.sandbox.proxy import RegistryProxy
from quality.suites.long_runs import LONG_RUN_SECONDS, turn_for_a_long_run
from quality.suites.models import SuiteRun, Variable
from quality.suites.work_trees import WorkTree

_FAIL_FAST = re.compile(
    r"((?:\bpy\.?test|\bjest|manage\.py test)\b[^;&|\n]*?)"
    r" (?:-x|--exitfirst|--failfast|--bail|--(?:maxfail|bail)[= ]\d+)(?!\S)"
)


@dataclass(frozen=True)
class Selection:
    """Some of a suite's tests, as far as its runner can be told. With neither files nor titles, all of them."""

    files: Sequence[str] = ()
    titles: Sequence[str] = ()


ALL_TESTS = Selection()


@dataclass
class SuiteRunner:
    """One suite, set up in one way."""

    job: RunningJob
    setup: Setup
    afresh: bool = False  # Runs stored before the job was started do not count.
    has_variables: bool = True  # Commands that a model wrote, and nobody has read, get none.
    _own_runs: dict[str, SuiteRun] = field(default_factory=dict)

    @property
    def suite(self) -> Suite:
        return self.setup.suite

    @cached_property
    def _variables(self) -> list[Variable]:
        """Those for this folder come last, and so win."""
        rows = self.setup.repository.test_variables.filter(folder__in=["", self.suite.folder])
        return list(rows.order_by("folder", "name")) if self.has_variables else []

    @property
    def _values(self) -> dict[str, str]:
        return {row.name: row.value.reveal() for row in self._variables}

    @property
    def _allowed_hosts(self) -> list[str]:
        return list(self.setup.repository.allowed_hosts.values_list("name", flat=True))

    @property
    def _environment(self) -> list[object]:
        variables = [(variable.name, variable.value.encrypted) for variable in self._variables]
        return [self.setup.key, self.suite.reports, self.suite.services, variables, self.setup.stand_ins]

    def prepare(self, *, afresh: bool = False) -> None:
        self.setup.ensure(self.job, self._values, self._allowed_hosts, afresh=afresh)

    @contextmanager
    def with_registries(self, tree: Tree, script: str, folder: str) -> Iterator[tuple[Outcome, Path]]:
        """Run a command as the set-up step is run, and give the work tree that it leaves. Call `prepare` first."""
        with self.work_tree(tree) as work:
            command = self.setup.command(work.sandbox, work.checkout, self._values)
            proxy = RegistryProxy(find_mirrors(), self._allowed_hosts)
            command = replace(command, script=script, folder=folder, secrets=work.secrets, proxy=proxy)
            yield work.sandbox.run(command, self.job.checkpoint), work.sandbox.work

    @contextmanager
    def work_tree(self, tree: Tree) -> Iterator[WorkTree]:
        """Call `prepare` first."""
        with sandbox_from_setup(self.setup.folder, self.job.checkpoint) as sandbox:
            yield WorkTree(self.job, self.setup, tree, sandbox, self.setup.lay_out(tree, sandbox), self._variables)

    def command_for(self, selection: Selection) -> str:
        command, runner = _FAIL_FAST.sub(r"\1", self.suite.test_command), self.suite.runner
        files = [self.suite.relative(path) for path in selection.files]
        return runner.narrowed(command, files, selection.titles) if runner else command

    def run(
        self, tree: Tree, step: str, *, only: Selection = ALL_TESTS, repeat: str = "", seconds: int | None = None
    ) -> SuiteRun:
        """`step` is for the timeline. `repeat` tells runs of the very same thing apart."""
        command = self.command_for(only)
        return self._run(tree, step, command, repeat, lambda work: work.test(command, seconds))

    def check(self, tree: Tree, step: str, check: Check) -> SuiteRun:
        return self._run(tree, step, check.command, "check", lambda work: work.check(check))

    def _stored(self, key: str) -> SuiteRun | None:
        if not (stored := self.setup.repository.suite_runs.filter(key=key).first()):
            return None
        # A run that was cut off may only have met a busy machine, and one that lacked a submodule an outage.
        is_sound = stored.exit_code is not None and not (stored.omissions and stored.exit_code)
        return stored if (is_sound and not self.afresh) or stored.created_at >= self.job.row.created_at else None

    def usual_seconds(self, command: str) -> float:
        """What it took last time, or 0."""
        earlier = self.setup.repository.suite_runs.filter(suite=storable(str(self.suite)), command=storable(command))
        return earlier.values_list("seconds", flat=True).first() or 0

    def _run(
        self, tree: Tree, step: str, command: str, repeat: str, action: Callable[[WorkTree], tuple[Outcome, Results]]
    ) -> SuiteRun:
        key = digest(tree.sha, command, self._environment, repeat)
        if known := self._own_runs.get(key) or self._stored(key):
            return known
        try:
            with turn_for_a_long_run(self.job) if self.usual_seconds(command) > LONG_RUN_SECONDS else nullcontext():
                self.prepare()
                self.job.report(step)
                with self.work_tree(tree) as work:
                    outcome, results = action(work)
        except SetupFailed as failure:
            return self.record_setup_failure(failure)
        self._own_runs[key] = self._store(key, tree, command, outcome, results, work.checkout.omissions)
        return self._own_runs[key]

    def forget(self, run: SuiteRun) -> None:
        """Its evidence keeps it, but nothing reuses it."""
        with self.job.writing():
            self.setup.repository.suite_runs.filter(key=run.key).update(key=digest(run.key, "outdated"))

    def record_setup_failure(self, failure: SetupFailed) -> SuiteRun:
        """Kept for its log, under no key, so that it is tried again."""
        outcome = failure.outcome
        results = Results(outcome.exit_code, problem=f"the set-up step failed: {diagnose(outcome).cause}")
        return self._store("", self.setup.tree, self.suite.setup_command, outcome, results, [])

    def _store(
        self, key: str, tree: Tree, command: str, outcome: Outcome, results: Results, omissions: Sequence[Omission]
    ) -> SuiteRun:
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
                remedy=diagnose(outcome).remedy if results.problem or results.red else "",
                refused_hosts=list(outcome.refused_hosts),
                has_report=results.has_report,
                is_report_missing=results.is_report_missing,
                cases=[astuple(case) for case in results.cases],
                failed_builds=[astuple(case) for case in results.failed_builds],
                omissions=storable_json([asdict(omission) for omission in omissions]),
                summary=results.summary,
                output=outcome.output,
                coverage_percent=reports.read_coverage(outcome.output),
                seconds=outcome.seconds,
            )
