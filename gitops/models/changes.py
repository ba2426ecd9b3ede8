import hashlib
import uuid
from functools import cached_property

from django.db import models
from django.urls import reverse

from gitops.models.repositories import Repository
from quad.models import User


class Change(models.Model):
    """Files proposed on top of a base. Only its state ever alters: an edit or a rebase makes a new revision."""

    class State(models.TextChoices):
        PROPOSED = "proposed", "Awaiting review"
        PUSHING = "pushing"
        APPROVED = "approved"
        REJECTED = "rejected"
        SUPERSEDED = "superseded"
        STALE = "stale"  # What it was built on has been replaced.

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="changes")
    base_branch = models.CharField(max_length=250)
    base_commit = models.CharField(max_length=64)
    parent = models.ForeignKey("self", models.RESTRICT, null=True, related_name="children")
    base_tree = models.CharField(max_length=64)
    tree = models.CharField(max_length=64)

    previous = models.ForeignKey("self", models.RESTRICT, null=True, related_name="revisions")
    revision = models.PositiveIntegerField(default=1)
    revision_note = models.TextField(blank=True)

    title = models.CharField(max_length=300)
    explanation = models.TextField(blank=True)
    validation_steps = models.JSONField(default=list)
    commit_message = models.TextField(blank=True)

    state = models.CharField(max_length=12, choices=State, default=State.PROPOSED)
    state_reason = models.TextField(blank=True)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("quality:review", args=[self.repository.organization.slug, self.pk])

    @property
    def job_subject(self) -> str:
        return f"change:{self.pk}"

    @property
    def is_open(self) -> bool:
        return self.state in (self.State.PROPOSED, self.State.STALE)


class ChangeFile(models.Model):
    """Both sides are kept, so that any machine can show the diff without a mirror."""

    change = models.ForeignKey(Change, models.CASCADE, related_name="files")
    path = models.TextField()
    old_path = models.TextField()
    mode = models.CharField(max_length=6, blank=True)  # Empty for a deleted file.
    old_mode = models.CharField(max_length=6, blank=True)  # Empty for a new file.
    content = models.BinaryField()
    old_content = models.BinaryField()
    # The tree holds a pointer to `content`, which goes to the remote's Git LFS storage with the push.
    is_lfs = models.BooleanField(default=False)

    class Meta:
        ordering = ["path"]

    def __str__(self) -> str:
        return self.path

    @property
    def action(self) -> str:
        if not (self.mode and self.old_mode):
            return "CREATE" if self.mode else "DELETE"
        return "MODIFY" if self.path == self.old_path else "RENAME"

    @cached_property
    def fingerprint(self) -> str:
        """The same in two revisions only if they do the same to this file."""
        names = (self.path, self.old_path, self.mode, self.old_mode)
        parts = (*(name.encode() for name in names), bytes(self.content), bytes(self.old_content))
        return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()


class LineComment(models.Model):
    """It stays with the file that it was written on. `gitops.changes.comments` finds its line in later revisions."""

    class Side(models.TextChoices):
        OLD = "old"
        NEW = "new"

    file = models.ForeignKey(ChangeFile, models.CASCADE, related_name="comments")
    side = models.CharField(max_length=3, choices=Side)
    line = models.PositiveIntegerField()
    body = models.TextField()
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    is_resolved = models.BooleanField(default=False)  # Then the model is no longer sent it.
    # The revision that a model wrote in answer to it.
    answered_in = models.ForeignKey(Change, models.SET_NULL, null=True, related_name="answered_comments")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.body


class Approval(models.Model):
    """All that decides the commit, stored before pushing, so that a retry makes the very same one."""

    change = models.OneToOneField(Change, models.CASCADE, related_name="approval")
    approver = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    author_name = models.CharField(max_length=254)
    author_email = models.CharField(max_length=254)
    approved_at = models.DateTimeField()
    branch = models.CharField(max_length=250)
    parent_commit = models.CharField(max_length=64)
    message = models.TextField()
    commit_sha = models.CharField(max_length=64)
    override_reason = models.TextField(blank=True)
    verdict = models.CharField(max_length=20, blank=True, default="")  # Of the tests, as the approver saw it.

    def __str__(self) -> str:
        return f"{self.commit_sha[:10]} on {self.branch}"
