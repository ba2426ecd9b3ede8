from django.db import models

from gitops.models import Repository
from quality.ai_folder.findings import Finding, Kind
from quality.ai_folder.layout import ANALYSIS


class MemoryReport(models.Model):
    """What the latest check of a repository's .ai/ folder, and of its contracts, found."""

    repository = models.OneToOneField(Repository, models.CASCADE, related_name="memory_report")
    commit = models.CharField(max_length=64)
    rows = models.JSONField(default=list)
    compared = models.JSONField(default=list)  # The peers' names.
    checked_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"The memory of {self.repository} at {self.commit[:10]}"

    @property
    def findings(self) -> list[Finding]:
        return [Finding(Kind(row["kind"]), row["path"], row["message"], row["line"]) for row in self.rows]

    @property
    def is_analysis_stale(self) -> bool:
        return any((finding.kind, finding.path) == (Kind.STALE, ANALYSIS) for finding in self.findings)
