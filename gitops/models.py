import uuid

from django.core.validators import RegexValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from gitops.path_rules import DEFAULT_NEVER_SEND, PathRules, validate_patterns
from quad.encryption import SecretField
from quad.jobs.models import Job
from quad.models import Organization, Project, User

validate_repository_name = RegexValidator(
    r"\A[A-Za-z0-9][A-Za-z0-9._-]*\Z", "Use letters, digits, dots, dashes and underscores, such as shop-api."
)


class Repository(models.Model):
    class Forge(models.TextChoices):
        GIT = "git", "Plain git"
        GITHUB = "github", "GitHub"
        GITEA = "gitea", "Gitea"

    class Status(models.TextChoices):
        FETCHING = "fetching"
        READY = "ready"
        FAILED = "failed"

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="repositories")
    project = models.ForeignKey(Project, models.RESTRICT, related_name="repositories")
    name = models.CharField(max_length=100, validators=[validate_repository_name])
    url = models.CharField("URL", max_length=1000)
    branch = models.CharField(max_length=200, blank=True, help_text="Indexed, and the target of pull requests.")
    forge = models.CharField(max_length=10, choices=Forge, default=Forge.GIT)
    api_url = models.CharField("API URL", max_length=1000, blank=True, help_text="Worked out from the URL if empty.")
    token = SecretField()
    # A GitHub App, which takes the place of the token.
    app_id = models.CharField("App ID", max_length=100, blank=True, default="")
    app_private_key = SecretField()
    webhook_secret = SecretField()
    never_send = models.TextField(blank=True, default=DEFAULT_NEVER_SEND, validators=[validate_patterns])
    local_only = models.TextField("local providers only", blank=True, validators=[validate_patterns])
    # The operator chose this address, so it may be local, private or reached with the server's ssh keys.
    operator_approved = models.BooleanField(default=False, editable=False)
    is_sample = models.BooleanField(default=False, editable=False)

    # Names this repository's caches. Unlike the id, it cannot come back for another repository in a new database.
    cache_key = models.UUIDField(default=uuid.uuid4, editable=False)
    status = models.CharField(max_length=10, choices=Status, default=Status.FETCHING, editable=False)
    problem = models.TextField(blank=True, editable=False)
    head_commit = models.CharField(max_length=64, blank=True, editable=False)
    remote_default_branch = models.CharField(max_length=200, blank=True, editable=False)
    fetched_at = models.DateTimeField(null=True, editable=False)
    # What happened on the forge before this is stored, but sets nothing off.
    followed_since = models.DateTimeField(default=timezone.now, editable=False)
    polled_at = models.DateTimeField(null=True, editable=False)
    forge_problem = models.TextField(blank=True, default="", editable=False)

    # Workflows are named by their files, such as deploy.yml.
    build_workflow = models.CharField(max_length=200, blank=True, default="")
    builds_on_opening = models.BooleanField(default=False)
    deploy_workflow = models.CharField("deployment workflow", max_length=200, blank=True, default="")
    environments = models.CharField(max_length=200, default="dev")

    class Meta:
        verbose_name_plural = "repositories"
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["organization", "name"], name="one_repository_per_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("gitops:repository", args=[self.organization.slug, self.name])

    @property
    def job_subject(self) -> str:
        return f"repository:{self.pk}"

    @property
    def is_hosted(self) -> bool:
        """Whether there is a forge, with comments, checks, issues and workflows."""
        return self.forge != self.Forge.GIT

    @property
    def is_app(self) -> bool:
        return self.forge == self.Forge.GITHUB and bool(self.app_id)

    @property
    def has_workflows(self) -> bool:
        return self.is_hosted and bool(self.build_workflow or self.deploy_workflow)

    @property
    def environment_names(self) -> list[str]:
        return self.environments.replace(",", " ").split()

    @property
    def path_rules(self) -> PathRules:
        return PathRules(self.never_send, self.local_only)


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
        return reverse("agents:review", args=[self.repository.organization.slug, self.pk])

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

    class Meta:
        ordering = ["path"]

    def __str__(self) -> str:
        return self.path

    @property
    def action(self) -> str:
        if not (self.mode and self.old_mode):
            return "CREATE" if self.mode else "DELETE"
        return "MODIFY" if self.path == self.old_path else "RENAME"


class LineComment(models.Model):
    class Side(models.TextChoices):
        OLD = "old"
        NEW = "new"

    file = models.ForeignKey(ChangeFile, models.CASCADE, related_name="comments")
    side = models.CharField(max_length=3, choices=Side)
    line = models.PositiveIntegerField()
    body = models.TextField()
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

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


class PullRequest(models.Model):
    class State(models.TextChoices):
        OPEN = "open"
        MERGED = "merged"
        CLOSED = "closed"

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="pull_requests")
    number = models.PositiveIntegerField()
    forge_url = models.TextField(blank=True)  # Empty when QUAD keeps the pull request itself.
    title = models.CharField(max_length=300)
    body = models.TextField(blank=True)
    head_branch = models.CharField(max_length=250)  # A fork's is "owner:branch", which no branch here can be named.
    base_branch = models.CharField(max_length=250)
    head_commit = models.CharField(max_length=64)
    base_commit = models.CharField(max_length=64)  # Where the branch left its base. `pull_heads.fork_point` knows best.
    state = models.CharField(max_length=8, choices=State, default=State.OPEN)
    merge_commit = models.CharField(max_length=64, blank=True)
    opened_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    author = models.CharField(max_length=200, blank=True, default="")  # The account on the forge.
    is_external = models.BooleanField(default=False)  # QUAD did not open it.
    is_from_fork = models.BooleanField(default=False)  # So QUAD cannot push to it.
    is_draft = models.BooleanField(default=False)
    has_conflicts = models.BooleanField(default=False)
    conflicts_checked = models.CharField(max_length=130, blank=True, default="")  # The two commits, as "base head".
    merge_obstacle = models.CharField(max_length=200, blank=True, default="")  # As far as the forge tells in advance.
    created_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)
    changed_at = models.DateTimeField(null=True)  # By the forge's clock, as of the last full reading.
    read_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-created_at"]
        constraints = [models.UniqueConstraint(fields=["repository", "number"], name="one_pull_request_per_number")]

    def __str__(self) -> str:
        return f"{self.repository} #{self.number}"

    def get_absolute_url(self) -> str:
        repository = self.repository
        return reverse("gitops:pull_request", args=[repository.organization.slug, repository.name, self.number])

    @property
    def job_subject(self) -> str:
        return f"pull-request:{self.pk}"


class Outcome(models.TextChoices):
    PENDING = "pending"
    PASSED = "passed"
    FAILED = "failed"
    CANCELLED = "cancelled"
    SKIPPED = "skipped"


class Check(models.Model):
    """One of the forge's checks or commit statuses. Only those of the pull request's present head are kept."""

    pull_request = models.ForeignKey(PullRequest, models.CASCADE, related_name="checks")
    forge_id = models.CharField(max_length=60)  # A check that is run again gets a new one.
    commit = models.CharField(max_length=64)
    name = models.CharField(max_length=250)
    outcome = models.CharField(max_length=10, choices=Outcome)
    summary = models.TextField(blank=True)
    url = models.TextField(blank=True)
    is_own = models.BooleanField(default=False)  # QUAD's verdict.

    class Meta:
        ordering = ["name", "id"]
        constraints = [models.UniqueConstraint(fields=["pull_request", "forge_id"], name="one_check_per_forge_id")]

    def __str__(self) -> str:
        return self.name


class Feedback(models.Model):
    """Something about a pull request that may call for more work. Its text is untrusted, and stored as it came."""

    class Kind(models.TextChoices):
        COMMENT = "comment"
        LINE_COMMENT = "line_comment"
        REVIEW = "review"
        FAILED_CHECK = "failed_check"
        CONFLICT = "conflict"

    class Stance(models.TextChoices):
        APPROVED = "approved"
        CHANGES_REQUESTED = "changes_requested", "Changes requested"
        COMMENTED = "commented"
        DISMISSED = "dismissed"

    WRITTEN = (Kind.COMMENT, Kind.LINE_COMMENT, Kind.REVIEW)

    pull_request = models.ForeignKey(PullRequest, models.CASCADE, related_name="feedback")
    kind = models.CharField(max_length=12, choices=Kind)
    forge_id = models.CharField(max_length=140)
    author = models.CharField(max_length=200, blank=True)  # For a failed check, the check's name.
    # When the forge first told, and None until it does. False for a check or a conflict.
    author_can_write = models.BooleanField(null=True, default=False)
    is_own = models.BooleanField(default=False)  # QUAD wrote it.
    body = models.TextField(blank=True)
    url = models.TextField(blank=True)
    stance = models.CharField(max_length=20, choices=Stance, blank=True)  # Only a review has one.
    commit = models.CharField(max_length=64, blank=True)  # The head that it is about, if the forge says.

    # A line comment's place in `commit`. Comments on one thread share `thread`.
    thread = models.CharField(max_length=60, blank=True)
    path = models.TextField(blank=True)
    line = models.PositiveIntegerField(null=True)
    side = models.CharField(max_length=3, choices=LineComment.Side, blank=True)
    diff_hunk = models.TextField(blank=True)

    # False once a comment is deleted, a check is no longer red on the head, or a conflict is resolved.
    is_current = models.BooleanField(default=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "feedback"
        ordering = ["created_at", "id"]
        constraints = [
            models.UniqueConstraint(fields=["pull_request", "kind", "forge_id"], name="one_feedback_per_forge_id")
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} on {self.pull_request}"


class Delivery(models.Model):
    """A webhook. Its body is not kept, only what it tells QUAD to read again from the forge."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="deliveries")
    forge_id = models.CharField(max_length=100)
    event = models.CharField(max_length=120)
    hint = models.JSONField(default=dict)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    received_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "deliveries"
        ordering = ["-received_at", "-id"]
        constraints = [models.UniqueConstraint(fields=["repository", "forge_id"], name="one_delivery_per_forge_id")]

    def __str__(self) -> str:
        return self.event


class WorkflowRun(models.Model):
    """A build or a deployment that QUAD asked the forge for."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="workflow_runs")
    pull_request = models.ForeignKey(PullRequest, models.SET_NULL, null=True, related_name="workflow_runs")
    workflow = models.CharField(max_length=200)
    branch = models.CharField(max_length=250)
    commit = models.CharField(max_length=64, blank=True)
    environment = models.CharField(max_length=200, blank=True)  # Empty for a build.
    started_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    dispatched_at = models.DateTimeField(null=True)  # Set before asking, so that no retry can deploy twice.
    last_run_before = models.BigIntegerField(default=0)  # Finds the run on a forge that does not name it.
    forge_id = models.BigIntegerField(null=True)
    url = models.TextField(blank=True)
    outcome = models.CharField(max_length=10, choices=Outcome, default=Outcome.PENDING)
    problem = models.TextField(blank=True)
    log = models.TextField(blank=True)

    class Meta:
        ordering = ["-created_at", "-id"]

    def __str__(self) -> str:
        if self.environment:
            return f"Deploy {self.branch} to {self.environment.upper()}"
        return f"Run {self.workflow} on {self.branch}"
