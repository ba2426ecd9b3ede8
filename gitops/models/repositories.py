import uuid
from typing import Any

from django.conf import settings
from django.core.validators import RegexValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.module_loading import import_string

from gitops.path_rules import DEFAULT_NEVER_SEND, PathRules, validate_patterns
from quad.core.errors import Conflict
from quad.core.links import Link
from quad.encryption import SecretField
from quad.models import Organization, Project, Role

validate_repository_name = RegexValidator(
    r"\A[A-Za-z0-9][A-Za-z0-9._-]*\Z", "Use letters, digits, dots, dashes and underscores, such as shop-api."
)


PLAIN_GIT, GITHUB = "git", "github"


def forge_choices() -> dict[str, str]:
    return {name: title for name, (title, _) in settings.FORGES.items()}


class RepositoryQuerySet(models.QuerySet["Repository"]):
    def active(self) -> "RepositoryQuerySet":
        """Those to poll, to index and to offer in a choice."""
        return self.filter(archived_at=None)


class Repository(models.Model):
    class Status(models.TextChoices):
        FETCHING = "fetching"
        READY = "ready"
        FAILED = "failed"

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="repositories")
    project = models.ForeignKey(Project, models.RESTRICT, related_name="repositories")
    name = models.CharField(max_length=100, validators=[validate_repository_name])
    url = models.CharField("URL", max_length=1000)
    branch = models.CharField(max_length=200, blank=True, help_text="Indexed, and the target of pull requests.")
    forge = models.CharField(max_length=10, choices=forge_choices, default=PLAIN_GIT)
    api_url = models.CharField("API URL", max_length=1000, blank=True, help_text="Worked out from the URL if empty.")
    token = SecretField()
    git_user = models.CharField(max_length=200, blank=True, default="", editable=False)  # From the URL as it was given.
    # A GitHub App, which takes the place of the token.
    app_id = models.CharField("App ID", max_length=100, blank=True, default="")
    app_private_key = SecretField()
    webhook_secret = SecretField()
    never_send = models.TextField(blank=True, default=DEFAULT_NEVER_SEND, validators=[validate_patterns])
    local_only = models.TextField("local providers only", blank=True, validators=[validate_patterns])
    # The operator chose this address, so it may be local, private or reached with the server's ssh keys.
    operator_approved = models.BooleanField(default=False, editable=False)
    is_sample = models.BooleanField(default=False, editable=False)
    archived_at = models.DateTimeField(null=True, editable=False)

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

    objects = RepositoryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "repositories"
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["organization", "name"], name="one_repository_per_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("gitops:repository", args=[self.organization.slug, self.name])

    @property
    def is_archived(self) -> bool:
        return self.archived_at is not None

    def require_active(self) -> None:
        """Asks the database, because a job may have loaded this row before it was archived."""
        if self.pk and Repository.objects.filter(pk=self.pk).exclude(archived_at=None).exists():
            raise Conflict(
                f"{self.name} is archived, so QUAD does no work on it. A maintainer can restore it in its settings.",
                code="repository_archived",
                link=self.settings_link,
            )

    @property
    def job_subject(self) -> str:
        return f"repository:{self.pk}"

    @property
    def forge_class(self) -> Any:
        return import_string(settings.FORGES[self.forge][1])

    def pull_request_reference(self, number: int) -> str:
        return f"{self.forge_class.pull_request_sign}{number}"

    @property
    def settings_link(self) -> Link:
        url = reverse("gitops:settings", args=[self.organization.slug, self.name])
        return Link(text="Open its settings", url=url, need=Role.MAINTAINER)

    @property
    def is_hosted(self) -> bool:
        """Whether there is a forge, with comments, checks, issues and workflows."""
        return self.forge != PLAIN_GIT

    @property
    def is_app(self) -> bool:
        return self.forge == GITHUB and bool(self.app_id)

    @property
    def has_workflows(self) -> bool:
        return self.is_hosted and bool(self.build_workflow or self.deploy_workflow)

    @property
    def environment_names(self) -> list[str]:
        return self.environments.replace(",", " ").split()

    @property
    def path_rules(self) -> PathRules:
        return PathRules(self.never_send, self.local_only)
