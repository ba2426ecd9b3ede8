from typing import Any

from django.db import models

from gitops.changes.diffs import FileDiff
from gitops.changes.services import files_between
from gitops.mirrors.mirror import Mirror
from gitops.models import Repository
from quality.evidence.markdown import evidence_as_markdown
from quality.evidence.verdicts import HEADLINES, WITH_THE_CHANGE, Failure, Verdict
from quality.runners.results import describe_counts
from quality.suites.models import SuiteRun

__all__ = ["Evidence", "EvidenceRun", "Failure", "Verdict"]


class Evidence(models.Model):
    """What the tests say about one tree, against one base tree."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="evidence")
    base_tree = models.CharField(max_length=64)
    tree = models.CharField(max_length=64)
    is_final = models.BooleanField(default=True)  # False when only the related tests ran.

    verdict = models.CharField(max_length=15, choices=Verdict)
    reason = models.TextField()
    is_fixable = models.BooleanField(default=False)
    before = models.JSONField(null=True)  # How many passed, failed and were skipped.
    after = models.JSONField(null=True)
    failure_rows = models.JSONField(default=list)
    checks = models.JSONField(default=list)  # See `verdicts.CheckResult`.
    proofs = models.JSONField(default=list)
    passing_tests = models.JSONField(default=list)
    already_failing = models.JSONField(default=list)
    flaky = models.JSONField(default=list)
    alterations = models.JSONField(default=list)  # Each has a text and a path; see also `test_tampering.Row`.
    blockers = models.JSONField(default=list)  # See `verdicts.Blocker`.
    omissions = models.JSONField(default=list)  # What no run had. Each has a path and a reason.
    coverage_percent = models.FloatField(null=True)
    awaited_setups = models.JSONField(default=list)  # Each has a fingerprint and the files that changed.
    renamed = models.JSONField(default=dict)
    is_sandboxed = models.BooleanField(default=True)
    judged_at = models.DateTimeField(auto_now=True)

    class Meta:
        verbose_name_plural = "evidence"
        constraints = [
            models.UniqueConstraint(fields=["repository", "base_tree", "tree", "is_final"], name="one_verdict_per_tree")
        ]

    def __str__(self) -> str:
        return f"{self.get_verdict_display()}: {self.summary}"

    @property
    def headline(self) -> str:
        return HEADLINES[Verdict(self.verdict)]

    @property
    def summary(self) -> str:
        if self.after:
            return describe_counts(self.after)
        return "tests not run" if self.verdict == Verdict.NOT_RUN else "no results for single tests"

    @property
    def passed_count(self) -> int:
        return self.after["passed"] if self.after else 0

    @property
    def failures(self) -> list[Failure]:
        """Those that the base does not have."""
        return [Failure(**row) for row in self.failure_rows]

    def as_data(self) -> dict[str, Any]:
        steps = self.steps.select_related("run").defer("run__cases", "run__output") if self.pk else []
        return {
            "verdict": str(self.verdict),
            "tree": self.tree,
            "base_tree": self.base_tree,
            "reason": self.reason,
            "summary": self.summary,
            "before": self.before,
            "after": self.after,
            "checks": self.checks,
            "proofs": self.proofs,
            "failures": [{"name": row.name, "message": row.message, "file": row.file} for row in self.failures],
            "alterations": [row["text"] for row in self.alterations],
            "already_failing": self.already_failing,
            "flaky": self.flaky,
            "blockers": [{key: row[key] for key in ("suite", "name", "cause")} for row in self.blockers],
            "left_out": self.omissions,
            "coverage_percent": self.coverage_percent,
            "awaits_setup": bool(self.awaited_setups),
            "sandboxed": self.is_sandboxed,
            "runs": [
                {"suite": step.run.suite, "purpose": step.purpose, "command": step.run.command, "result": step.finding}
                for step in steps
            ],
        }

    def as_markdown(self) -> str:
        return evidence_as_markdown(self.as_data(), altered_diff=self._altered_diff(), log=self._log())

    def _altered_diff(self) -> str:
        if not (paths := {row["path"] for row in self.alterations}):
            return ""
        mirror = Mirror(self.repository)
        files = files_between(mirror.tree(self.base_tree), mirror.tree(self.tree))
        return "\n".join(FileDiff(file).as_unified() for file in files if paths & {file.path, file.old_path})

    def _log(self) -> str:
        """Of the last run with the change or, where several suites ran, of the last that failed."""
        steps = self.steps.filter(purpose__startswith=WITH_THE_CHANGE).select_related("run") if self.pk else []
        runs = list({step.run.suite: step.run for step in steps}.values())
        return ([run for run in runs if run.exit_code != 0] or runs)[-1].output if runs else ""


class EvidenceRun(models.Model):
    """Why a run was needed, and what it showed."""

    evidence = models.ForeignKey(Evidence, models.CASCADE, related_name="steps")
    run = models.ForeignKey(SuiteRun, models.CASCADE, related_name="uses")
    purpose = models.CharField(max_length=100)
    finding = models.TextField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.purpose}: {self.finding}"
