from django.db import models

from gitops.models import Change, Feedback, PullRequest
from quad.models import Job, User


class Suggestion(models.Model):
    """Where a change came from."""

    change = models.OneToOneField(Change, models.CASCADE, related_name="suggestion")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="suggestions")  # If a run made it.
    # The subtasks that it was written for. None means those of the revision before.
    covered_ticket_ids = models.JSONField(null=True)
    fix_loop = models.JSONField(default=dict)  # `attempts` and `flags_between_attempts`, as the API gives them.
    # What the model said beside the diff, such as its decisions and confidence. Claims, not facts.
    claims = models.JSONField(default=dict)
    # The files whose content the model had seen. What it wrote inherits their restrictions.
    derived_from = models.JSONField(default=list)
    is_recorded = models.BooleanField(default=False)
    # The claims as the server checked them, reply by reply: a `quality.gates.trail.Trail`.
    trail = models.JSONField(default=dict)
    # True if QUAD pushed it as a draft pull request, with nobody's approval.
    is_automatic = models.BooleanField(default=False)
    # As the approver wrote them. Empty where QUAD's own stand.
    pull_request_title = models.TextField(blank=True, default="")
    pull_request_body = models.TextField(blank=True, default="")

    def __str__(self) -> str:
        return str(self.change)


class ViewedFile(models.Model):
    """A person's mark. It holds in later revisions for as long as they do the same to the file."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    change = models.ForeignKey(Change, models.CASCADE, related_name="+")
    fingerprint = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["change", "user", "fingerprint"], name="one_mark_per_file")]

    def __str__(self) -> str:
        return f"Viewed by {self.user}"


class UnsentReview(models.Model):
    """What a person has typed on the review page, by field. Later revisions start from it."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    change = models.ForeignKey(Change, models.CASCADE, related_name="+")
    typed = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["change", "user"], name="one_unsent_review_per_person")]

    def __str__(self) -> str:
        return f"{self.user}'s unsent review"


class JudgedMerge(models.Model):
    """What was last tested of a pull request. Once it is merged or closed, nothing else tells on which base."""

    pull_request = models.OneToOneField(PullRequest, models.CASCADE, related_name="judged_merge")
    head_commit = models.CharField(max_length=64)
    base_commit = models.CharField(max_length=64)
    is_asked = models.BooleanField(default=False)  # A member has pressed Run tests on this head.

    def __str__(self) -> str:
        return f"{self.head_commit[:10]} on {self.base_commit[:10]}"


class FollowUp(models.Model):
    """One answer to a pull request's feedback. Its change's later revisions belong to it too."""

    pull_request = models.ForeignKey(PullRequest, models.CASCADE, related_name="follow_ups")
    feedback = models.ManyToManyField(Feedback, related_name="follow_ups")
    job = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="+")
    is_automatic = models.BooleanField(default=False)
    change = models.OneToOneField(Change, models.SET_NULL, null=True, related_name="follow_up")
    # Set when it resolves a conflict. The change is then built on the base branch, and is committed as a merge of
    # that with this, the pull request's head.
    merged_head = models.CharField(max_length=64, blank=True)
    pushed_as = models.CharField(max_length=64, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Follow-up on {self.pull_request}"
