"""Verifies a tree against its base: picks the suites, verifies each, and stores the verdict."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

from gitops.changes.services import Base
from gitops.git.trees import Tree
from gitops.mirrors.checkouts import Omission
from gitops.mirrors.mirror import Mirror
from indexing.manifests import settings_in
from quad.core.text import storable_json
from quad.jobs.running import RunningJob
from quality.environments.setups import Setup, changed_dependency_files, digest, is_dependency_file
from quality.environments.withheld import visible_part, withheld_files
from quality.evidence import reasons
from quality.evidence.alterations.detection import find_alterations
from quality.evidence.findings import Findings
from quality.evidence.harness import Harness
from quality.evidence.models import Evidence, EvidenceRun
from quality.evidence.suite_verification import SuiteVerification
from quality.evidence.test_tampering import RedAttempt, tampered_tests
from quality.evidence.verdicts import FailureKind, Verdict
from quality.runners.results import Results
from quality.runners.suite import Suite
from quality.sandbox import SandboxUnavailable, find_bubblewrap, is_sandboxed
from quality.suites.services import suites_of
from quality.suites.suite_runner import SuiteRunner

MAX_KEPT_FAILURES = 100


class SetupAgreementRequired(Exception):
    def __init__(self, fingerprint: str, paths: list[str]) -> None:
        self.fingerprint, self.paths = fingerprint, paths


def _what_is_installed(suite: Suite, tree: Tree, path: str) -> object:
    """So that an agreement outlasts an edit to a linter's settings in the same file."""
    if is_dependency_file(suite, path):
        return settings_in(path, tree.get(path)).install_settings
    return tree.entries[path].sha


@dataclass
class VerificationContext:
    """A tree and its base, as runs see them."""

    job: RunningJob
    base: Base
    whole_tree: Tree
    afresh: bool = False
    attempts: Sequence[RedAttempt] = ()  # Those that the job made before this one.
    built_on: Collection[str] = ()  # The trees of the changes that this one revises or gathers.
    hides_local_only: bool = False

    @cached_property
    def base_tree(self) -> Tree:
        return visible_part(self.base.repository, self.base.tree())

    @cached_property
    def tree(self) -> Tree:
        return visible_part(self.base.repository, self.whole_tree)

    @cached_property
    def committed(self) -> Tree:
        repository = self.base.repository
        return visible_part(repository, Mirror(repository).tree(self.base.commit))

    @cached_property
    def suites(self) -> list[Suite]:
        """The base's, because a change may not choose how it is tested. One with no tests has only its checks."""
        repository, is_chosen = self.base.repository, self.base.repository.suite_settings.exists()
        paths = [difference.path for difference in self.base_tree.differences(self.tree)]

        def has_tests(suite: Suite) -> bool:
            is_own_entry = is_chosen or not suite.has_report
            return is_own_entry or any(Harness(suite, one, one).test_code(one) for one in (self.base_tree, self.tree))

        found = (
            one if has_tests(one) else replace(one, test_command="") for one in suites_of(repository, self.base_tree)
        )
        return [one for one in found if one.test_command or (one.checks and any(map(one.holds, paths)))]

    @cached_property
    def withheld(self) -> list[Omission]:
        return withheld_files(self.base.repository, self.whole_tree)

    def suite_runner(self, suite: Suite, tree: Tree) -> SuiteRunner:
        """Set up on the commit, with the tree's dependency files once a person has agreed to them."""
        repository, paths = self.base.repository, changed_dependency_files(suite, self.committed, tree)
        entries = {path: tree.entries.get(path) for path in paths}
        fingerprint = digest({path: _what_is_installed(suite, tree, path) for path in paths})
        if paths and not repository.setup_agreements.filter(fingerprint=fingerprint).exists():
            raise SetupAgreementRequired(fingerprint, paths)
        installed = self.committed.with_entries(entries)
        if paths:  # Detection lists what to install in the command itself.
            alike = (
                one
                for one in suites_of(repository, installed)
                if (one.folder, one.runner) == (suite.folder, suite.runner)
            )
            changed = next(alike, suite)
            suite = replace(suite, setup_command=changed.setup_command, runtimes=changed.runtimes)
        setup = Setup(repository, suite, self.base.commit, installed, self.hides_local_only, is_past=self.base.is_past)
        return SuiteRunner(self.job, setup, self.afresh)


def _try_suite(ctx: VerificationContext, suite: Suite, quick: bool, renamed: Mapping[str, str]) -> Findings:
    try:
        if is_sandboxed():
            find_bubblewrap()
        base_runner, suite_runner = ctx.suite_runner(suite, ctx.base_tree), ctx.suite_runner(suite, ctx.tree)
    except SandboxUnavailable as unavailable:
        findings = Findings(reason=unavailable.message)
    except SetupAgreementRequired as awaited:
        awaited_setup = {"fingerprint": awaited.fingerprint, "paths": awaited.paths}
        findings = Findings(reason=reasons.AWAITS_AGREEMENT, awaited_setup=awaited_setup)
    else:
        suite_runner = base_runner if suite_runner.setup == base_runner.setup else suite_runner
        return SuiteVerification(base_runner, suite_runner, ctx.base_tree, ctx.tree, renamed, ctx.withheld).verify(
            quick=quick
        )
    found = find_alterations(Harness(suite, ctx.base_tree, ctx.tree, renamed))
    findings.alterations = [alteration for alteration in found if not alteration.is_added_setup]
    return findings


def _total(runs: Sequence[Results | None]) -> dict[str, int] | None:
    total: Counter[str] = Counter()
    for results in runs:
        if results and results.has_report and not results.problem:
            total.update(results.counts)
    return dict(total) or None


def _as_fields(ctx: VerificationContext, all_findings: Sequence[Findings]) -> dict[str, Any]:
    gravest = min(all_findings, key=lambda findings: (findings.is_set_aside, list(Verdict).index(findings.verdict)))
    failures = [failure for findings in all_findings for failure in findings.failures]
    alterations = list(dict.fromkeys(alteration for findings in all_findings for alteration in findings.alterations))
    finished = [findings.after for findings in all_findings if findings.after]
    red, failing = [case.name for results in finished for case in results.red], {failure.name for failure in failures}
    coverage = [findings.coverage_percent for findings in all_findings if findings.coverage_percent is not None]
    is_cut_off = any(results.exit_code is None for results in finished)
    breaks_the_build = any(failure.kind in (FailureKind.BUILD, FailureKind.CHECK) for failure in failures)
    flaky = list(dict.fromkeys(name for findings in all_findings for name in findings.flaky))
    already_failing = [name for name in red if name not in failing and name not in flaky]
    is_green = gravest.verdict in (Verdict.VERIFIED, Verdict.UNPROVEN)
    omissions = [
        *map(asdict, ctx.withheld),
        *(row for one in all_findings for step in one.steps for row in step.run.omissions),
    ]
    omissions += [{"path": one.steps[0].run.suite, "reason": one.reason} for one in all_findings if one.is_set_aside]
    has_results = any(findings.after for findings in all_findings)
    return {
        "verdict": gravest.verdict,
        "reason": f"{gravest.reason} {reasons.already_failing(len(already_failing))}"
        if is_green and already_failing
        else gravest.reason,
        # Where an alteration may be all that spoils the run, a fix could only undo it.
        "is_fixable": gravest.verdict == Verdict.FAILED
        and bool(failing & set(red) or is_cut_off or breaks_the_build or not alterations),
        "before": _total([findings.before for findings in all_findings]),
        "after": _total(finished),
        "failure_rows": [asdict(failure) for failure in failures[:MAX_KEPT_FAILURES]],
        "checks": [asdict(check) for findings in all_findings for check in findings.checks],
        "proofs": [name for findings in all_findings for name in findings.proofs],
        "passing_tests": [case.name for results in finished for case in results.passed],
        "already_failing": already_failing,
        "flaky": flaky,
        "alterations": [{"text": one.text, "path": one.path, "subject": one.subject} for one in alterations],
        # With no results at all, accepting them would leave nothing to judge by.
        "blockers": [asdict(blocker) for findings in all_findings for blocker in findings.blockers if has_results],
        "omissions": list({row["path"]: row for row in omissions}.values()),
        "coverage_percent": coverage[0] if len(coverage) == 1 else None,
        "awaited_setups": [findings.awaited_setup for findings in all_findings if findings.awaited_setup],
        "is_sandboxed": is_sandboxed(),
    }


def _with_tampered_tests(ctx: VerificationContext, fields: dict[str, Any], *, is_final: bool) -> dict[str, Any]:
    is_green = fields["verdict"] in (Verdict.VERIFIED, Verdict.UNPROVEN)
    tampered = tampered_tests(
        ctx.base.repository,
        ctx.base.tree(),
        ctx.whole_tree,
        attempts=ctx.attempts,
        built_on=ctx.built_on,
        passing=fields["passing_tests"] if is_green and is_final else [],
        proofs=fields["proofs"],
    )
    if not tampered:
        return fields
    if is_green:
        verdict, reason = reasons.ALTERED_BY_A_FIX
        fields = fields | {"verdict": verdict, "reason": reason}
    named = {(row["path"], row["subject"]) for row in fields["alterations"]}
    altered = [f"{row['path']}::{row.get('subject', '').replace(' > ', '::')}" for row in tampered]
    return fields | {
        "proofs": [name for name in fields["proofs"] if name.partition("[")[0] not in altered],
        "alterations": fields["alterations"]
        + [row for row in tampered if (row["path"], row.get("subject")) not in named],
    }


def judge(ctx: VerificationContext, *, quick: bool, renamed: Mapping[str, str]) -> Evidence:
    """Every suite runs, because any of them may import, start or read what changed."""
    job, suites = ctx.job, ctx.suites
    all_findings = [_try_suite(ctx, suite, quick, renamed) for suite in suites]
    all_findings += [Findings(reason=reasons.NO_TESTS)] * (not any(suite.test_command for suite in suites))
    base_tree, is_final = ctx.base.tree().sha, all(findings.is_final for findings in all_findings)
    fields = _with_tampered_tests(ctx, _as_fields(ctx, all_findings), is_final=is_final)
    fields = storable_json(fields | {"renamed": dict(renamed)})
    with job.writing():
        evidence, _ = ctx.base.repository.evidence.update_or_create(
            base_tree=base_tree, tree=ctx.whole_tree.sha, is_final=is_final, defaults=fields
        )
        evidence.steps.all().delete()
        EvidenceRun.objects.bulk_create(
            EvidenceRun(evidence=evidence, run=step.run, purpose=step.purpose, finding=step.finding)
            for findings in all_findings
            for step in findings.steps
        )
    return evidence
