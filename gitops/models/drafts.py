import uuid

from django.db import models
from django.utils import timezone

from gitops.models.changes import Change
from gitops.models.repositories import Repository
from quad.models import User


class EditorDraft(models.Model):
    """One person's uncommitted work: on a branch or, with `change`, on top of a change that is under review."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="editor_drafts")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    branch = models.CharField(max_length=250)
    base_commit = models.CharField(max_length=64)
    change = models.ForeignKey(Change, models.CASCADE, null=True, related_name="editor_drafts")
    # The change that it was last saved as, by which a repeated job finds the first one's work.
    saved_as = models.ForeignKey(Change, models.SET_NULL, null=True, related_name="+")
    used_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["repository", "user", "branch"], condition=models.Q(change=None), name="one_draft_per_branch"
            ),
            models.UniqueConstraint(fields=["change", "user"], name="one_draft_per_change"),
        ]

    def __str__(self) -> str:
        return f"Draft on {self.branch}"

    @property
    def job_subject(self) -> str:
        return f"draft:{self.pk}"


class DraftFile(models.Model):
    """A file that differs from the base. Both sides are kept, so that it outlives a base that was pushed away."""

    draft = models.ForeignKey(EditorDraft, models.CASCADE, related_name="files")
    path = models.TextField()
    mode = models.CharField(max_length=6, blank=True)  # Empty for a deleted file.
    old_mode = models.CharField(max_length=6, blank=True)  # Empty for a new file.
    content = models.BinaryField()
    old_content = models.BinaryField()
    has_conflict = models.BooleanField(default=False)  # It holds conflict markers that QUAD wrote.

    class Meta:
        ordering = ["path"]
        constraints = [models.UniqueConstraint(fields=["draft", "path"], name="one_drafted_file_per_path")]

    def __str__(self) -> str:
        return self.path

    @property
    def status(self) -> str:
        if self.has_conflict:
            return "conflict"
        return "deleted" if not self.mode else "modified" if self.old_mode else "new"
