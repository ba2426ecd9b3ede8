"""The checks and related tests that are quick enough to run after each edit. They give advice, and no verdict."""

import posixpath
from contextlib import suppress
from dataclasses import dataclass, field, replace

from gitops.changes.services import Base
from gitops.git.trees import Tree
from quad.jobs.running import RunningJob
from quality.environments.setups import Setup
from quality.evidence import canary, run_comparison
from quality.evidence.checks import run_checks
from quality.evidence.findings import RunLog, VerdictReached
from quality.evidence.harness import Harness
from quality.evidence.verdicts import CheckStatus, Failure
from quality.evidence.verification import SetupAgreementRequired, VerificationContext
from quality.runners.results import Results
from quality.sandbox import SandboxUnavailable
from quality.suites.suite_runner import ALL_TESTS, Selection

QUICK_SECONDS = 30
MAX_SECONDS = 120
MAX_FILES = 5


@dataclass
class QuickResults:
    failures: list[Failure] = field(default_factory=list)  # Those that the base does not have.
    passed: list[str] = field(default_factory=list)  # What was fine, in a few words each.


def _closest_tests(harness: Harness, setup: Setup) -> list[str]:
    tree, rules = harness.with_change, setup.repository.path_rules
    related = [path for path in harness.related_tests(tree) if not (setup.hides_local_only and rules.local_only(path))]
    stems = {posixpath.basename(path).partition(".")[0].strip("_") for path in harness.parts} - {""}

    def distance(path: str) -> tuple[bool, bool]:
        return path not in harness.parts, not any(stem in posixpath.basename(path) for stem in stems)

    return sorted(canary.files_with_tests(tree, related), key=distance)[:MAX_FILES]


def _run_tests(log: RunLog, harness: Harness, found: QuickResults) -> None:
    runner, paths = log.suite_runner, _closest_tests(harness, log.suite_runner.setup)
    is_narrowed = runner.command_for(Selection(paths)) != runner.command_for(ALL_TESTS)
    if not paths or not (is_narrowed or runner.usual_seconds(runner.command_for(ALL_TESTS)) <= QUICK_SECONDS):
        return
    step = f"Running {runner.suite}: the related tests"
    # Kept apart from verification's runs, which have a longer limit.
    after = runner.run(harness.with_change, step, only=Selection(paths), repeat="quick", seconds=MAX_SECONDS)
    if after.exit_code is None or after.is_failed_setup:
        return
    before, old = Results(0), [path for path in paths if path in harness.base]
    if after.exit_code and (old or not is_narrowed):
        step = f"{step}, before the change"
        before = log.base_runner.run(
            harness.base, step, only=Selection(old), repeat="quick", seconds=MAX_SECONDS
        ).results
    failures = [] if before.problem else run_comparison.new_failures(before, after.results)
    found.failures += failures
    found.passed += [f"related tests ({after.summary})"] * (not after.exit_code)


def run_quick_checks(job: RunningJob, base: Base, tree: Tree, *, hides_local_only: bool) -> QuickResults:
    ctx, found = VerificationContext(job, base, tree, hides_local_only=hides_local_only), QuickResults()
    paths = [difference.path for difference in ctx.base_tree.differences(ctx.tree)]
    for suite in (suite for suite in ctx.suites if any(map(suite.holds, paths))):
        with suppress(SetupAgreementRequired, SandboxUnavailable, VerdictReached):
            log = RunLog(ctx.suite_runner(suite, ctx.base_tree), ctx.suite_runner(suite, ctx.tree), ctx.tree, [])
            checks = tuple(one for one in suite.checks if log.suite_runner.usual_seconds(one.command) <= QUICK_SECONDS)
            harness = Harness(replace(suite, checks=checks), ctx.base_tree, ctx.tree)
            if suite.test_command:
                _run_tests(log, harness, found)
            for result, failures in run_checks(log, harness):
                found.failures += failures
                found.passed += [result.name] * (result.status == CheckStatus.PASSED)
    return found
