import uuid
from urllib.parse import urlencode

from django.db import models
from django.urls import reverse
from django.utils import timezone

from gitops.models.changes import Change
from gitops.models.repositories import Repository
from quad.models import Job, User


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

    def get_absolute_url(self) -> str:
        slug = self.repository.organization.slug
        if self.change_id:
            return reverse("agents:edit_change", args=[slug, self.change_id])
        return f"{reverse('agents:editor', args=[slug, self.repository.name])}?{urlencode({'branch': self.branch})}"

    @property
    def job_subject(self) -> str:
        return f"draft:{self.pk}"


class EditedFile(models.Model):
    """One path, before and after. A rename takes two rows: the deleted file, and the new one that names it."""

    path = models.TextField()
    mode = models.CharField(max_length=6, blank=True)  # Empty for a deleted file.
    old_mode = models.CharField(max_length=6, blank=True)  # Empty for a new file.
    content = models.BinaryField()
    old_content = models.BinaryField()
    moved_from = models.TextField(blank=True, default="")

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.path


class DraftFile(EditedFile):
    """A file that differs from the base. Both sides are kept, so that it outlives a base that was pushed away."""

    draft = models.ForeignKey(EditorDraft, models.CASCADE, related_name="files")
    has_conflict = models.BooleanField(default=False)  # It holds conflict markers that QUAD wrote.

    class Meta:
        ordering = ["path"]
        constraints = [models.UniqueConstraint(fields=["draft", "path"], name="one_drafted_file_per_path")]

    @property
    def status(self) -> str:
        if self.has_conflict:
            return "conflict"
        return "deleted" if not self.mode else "modified" if self.old_mode else "new"


class Proposal(models.Model):
    """Edits that a code action or the chat offers for a draft. They are no part of it until its owner accepts them."""

    class State(models.TextChoices):
        PENDING = "pending", "Not accepted yet"
        ACCEPTED = "accepted"
        REJECTED = "rejected"
        REPLACED = "replaced", "Replaced by later edits"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    draft = models.ForeignKey(EditorDraft, models.CASCADE, related_name="proposals")
    job = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="+")
    title = models.TextField()
    summary = models.TextField(blank=True)
    tone = models.CharField(max_length=4, default="ok")  # Of the summary, which may tell of failing tests.
    state = models.CharField(max_length=8, choices=State, default=State.PENDING)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["created_at"]
        verbose_name = "proposed edit"

    def __str__(self) -> str:
        return self.title

    @property
    def is_pending(self) -> bool:
        return self.state == self.State.PENDING


class ProposedFile(EditedFile):
    """Kept only while its proposal is pending."""

    proposal = models.ForeignKey(Proposal, models.CASCADE, related_name="files")

    class Meta:
        ordering = ["path"]
