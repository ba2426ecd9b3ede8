"""Judges a tree against its base: picks the suites, holds a trial in each, and stores the verdict."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

from gitops.changes import Base
from gitops.mirror import Mirror
from gitops.trees import Tree
from indexing.paths import PathKind, classify
from quad.jobs.running import RunningJob
from quad.text import storable_json
from quality.evidence import reasons
from quality.evidence.alterations import find_alterations
from quality.evidence.bending import bent_tests
from quality.evidence.harness import Harness
from quality.evidence.models import Evidence, EvidenceRun
from quality.evidence.trial import Findings, Trial
from quality.evidence.verdicts import Verdict
from quality.sandbox import SandboxUnavailable, find_bubblewrap, is_sandboxed
from quality.suites.results import Results
from quality.suites.running import Bench, visible_part
from quality.suites.services import suites_of
from quality.suites.setups import Setup, changed_dependency_files, digest
from quality.suites.suite import Suite

MOST_KEPT_FAILURES = 100


class AwaitsAgreement(Exception):
    def __init__(self, fingerprint: str, paths: list[str]) -> None:
        self.fingerprint, self.paths = fingerprint, paths


@dataclass
class Docket:
    """A tree and its base, as runs see them."""

    job: RunningJob
    base: Base
    whole_tree: Tree
    afresh: bool = False
    attempts: Sequence[Tree] = ()  # Those that the fix loop made before this one.
    built_on: Collection[str] = ()  # The trees of the changes that this one revises or gathers.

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
        """The base's, because a change may not choose how it is tested. A detected one must have tests."""
        repository, is_chosen = self.base.repository, self.base.repository.suite_settings.exists()
        return [
            suite
            for suite in suites_of(repository, self.base_tree)
            if is_chosen or any(Harness(suite, tree, tree).test_code(tree) for tree in (self.base_tree, self.tree))
        ]

    def touched_suites(self) -> list[Suite]:
        """Code outside every suite may be shared by all of them."""
        paths = [difference.path for difference in self.base_tree.differences(self.tree)]
        outside = (path for path in paths if not any(suite.holds(path) for suite in self.suites))
        if not paths or any(classify(path) is not PathKind.DOCS for path in outside):
            return self.suites
        return [suite for suite in self.suites if any(map(suite.holds, paths))]

    def bench(self, suite: Suite, tree: Tree) -> Bench:
        """Set up on the commit, with the tree's dependency files once a person has agreed to them."""
        repository, paths = self.base.repository, changed_dependency_files(suite, self.committed, tree)
        entries = {path: tree.entries.get(path) for path in paths}
        fingerprint = digest({path: entry and entry.sha for path, entry in entries.items()})
        if paths and not repository.setup_agreements.filter(fingerprint=fingerprint).exists():
            raise AwaitsAgreement(fingerprint, paths)
        installed = self.committed.with_entries(entries)
        if paths:  # Detection lists what to install in the command itself.
            alike = (
                one
                for one in suites_of(repository, installed)
                if (one.folder, one.runner) == (suite.folder, suite.runner)
            )
            suite = replace(suite, setup_command=next(alike, suite).setup_command)
        return Bench(self.job, Setup(repository, suite, installed), self.afresh)


def _try_suite(docket: Docket, suite: Suite, quick: bool, renamed: Mapping[str, str]) -> Findings:
    try:
        if is_sandboxed():
            find_bubblewrap()
        base_bench, bench = docket.bench(suite, docket.base_tree), docket.bench(suite, docket.tree)
    except SandboxUnavailable as unavailable:
        findings = Findings(reason=unavailable.message)
    except AwaitsAgreement as awaited:
        awaited_setup = {"fingerprint": awaited.fingerprint, "paths": awaited.paths}
        findings = Findings(reason=reasons.AWAITS_AGREEMENT, awaited_setup=awaited_setup)
    else:
        bench = base_bench if bench.setup == base_bench.setup else bench
        return Trial(base_bench, bench, docket.base_tree, docket.tree, renamed).hold(quick=quick)
    findings.alterations = find_alterations(Harness(suite, docket.base_tree, docket.tree, renamed))
    return findings


def _total(runs: Sequence[Results | None]) -> dict[str, int] | None:
    total: Counter[str] = Counter()
    for results in runs:
        if results and results.has_report and not results.problem:
            total.update(results.counts)
    return dict(total) or None


def _as_fields(all_findings: Sequence[Findings]) -> dict[str, Any]:
    gravest = min(all_findings, key=lambda findings: list(Verdict).index(findings.verdict))
    failures = [failure for findings in all_findings for failure in findings.failures]
    alterations = list(dict.fromkeys(alteration for findings in all_findings for alteration in findings.alterations))
    finished = [findings.after for findings in all_findings if findings.after]
    red, failing = [case.name for results in finished for case in results.red], {failure.name for failure in failures}
    coverage = [findings.coverage_percent for findings in all_findings if findings.coverage_percent is not None]
    is_cut_off = any(results.exit_code is None for results in finished)
    return {
        "verdict": gravest.verdict,
        "reason": gravest.reason,
        # Where an alteration may be all that spoils the run, a fix could only undo it.
        "is_fixable": gravest.verdict == Verdict.FAILED and bool(failing & set(red) or is_cut_off or not alterations),
        "before": _total([findings.before for findings in all_findings]),
        "after": _total(finished),
        "failure_rows": [asdict(failure) for failure in failures[:MOST_KEPT_FAILURES]],
        "proofs": [name for findings in all_findings for name in findings.proofs],
        "passing_tests": [case.name for results in finished for case in results.passed],
        "already_failing": [name for name in red if name not in failing],
        "flaky": list(dict.fromkeys(name for findings in all_findings for name in findings.flaky)),
        "alterations": [asdict(alteration) for alteration in alterations],
        "coverage_percent": coverage[0] if len(coverage) == 1 else None,
        "awaited_setups": [findings.awaited_setup for findings in all_findings if findings.awaited_setup],
        "is_sandboxed": is_sandboxed(),
    }


def _with_bent_tests(docket: Docket, fields: dict[str, Any]) -> dict[str, Any]:
    base = docket.base
    if not (bent := bent_tests(base.repository, base.tree(), docket.whole_tree, docket.attempts, docket.built_on)):
        return fields
    if fields["verdict"] in (Verdict.VERIFIED, Verdict.UNPROVEN):
        verdict, reason = reasons.ALTERED_BY_A_FIX
        fields = fields | {"verdict": verdict, "reason": reason, "proofs": []}
    named = tuple(row["text"] for row in fields["alterations"])
    return fields | {"alterations": fields["alterations"] + [row for row in bent if not row["text"].endswith(named)]}


def judge(docket: Docket, *, quick: bool, renamed: Mapping[str, str]) -> Evidence:
    job, suites = docket.job, docket.touched_suites()
    untested = reasons.NO_SUITE_TOUCHED if docket.suites else reasons.NO_TESTS
    all_findings = [_try_suite(docket, suite, quick, renamed) for suite in suites] or [Findings(reason=untested)]
    base_tree = docket.base.tree().sha
    fields = storable_json(_with_bent_tests(docket, _as_fields(all_findings)) | {"renamed": dict(renamed)})
    with job.writing():
        is_final = all(findings.is_final for findings in all_findings)
        evidence, _ = docket.base.repository.evidence.update_or_create(
            base_tree=base_tree, tree=docket.whole_tree.sha, is_final=is_final, defaults=fields
        )
        evidence.steps.all().delete()
        EvidenceRun.objects.bulk_create(
            EvidenceRun(evidence=evidence, run=step.run, purpose=step.purpose, finding=step.finding)
            for findings in all_findings
            for step in findings.steps
        )
    return evidence
