import re
from functools import cached_property

from django.core.validators import RegexValidator
from django.db import models

from gitops.models import Repository
from quad.encryption import SecretField
from quad.models import User
from quality.runners.results import Case, Results


class SuiteSetting(models.Model):
    """A suite that a person described. A repository that has any uses these in place of the detected ones."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="suite_settings")
    folder = models.CharField(max_length=500, blank=True)
    setup_command = models.TextField(blank=True)
    build_command = models.TextField(blank=True, default="")
    test_command = models.TextField(blank=True)
    reports = models.CharField(max_length=500, blank=True)
    runtimes = models.JSONField(default=list)  # Each takes the place of the detected one of its name.
    check_commands = models.JSONField(null=True)  # None for those that are detected.
    services = models.JSONField(default=list, null=True)  # Likewise.
    timeout_s = models.PositiveIntegerField(null=True)

    class Meta:
        ordering = ["folder", "id"]

    def __str__(self) -> str:
        return self.folder or "the top folder"


class Variable(models.Model):
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="test_variables")
    folder = models.CharField(max_length=500, blank=True)  # Empty for every suite.
    name = models.CharField(
        max_length=200,
        validators=[RegexValidator(r"\A[A-Za-z_]\w*\Z", "Use letters, digits and underscores.", flags=re.ASCII)],
    )
    value = SecretField()
    # A registry's credentials: the set-up step gets them, and the tests, which a model may have written, do not.
    is_for_setup = models.BooleanField(default=False)

    class Meta:
        ordering = ["name", "folder"]
        constraints = [models.UniqueConstraint(fields=["repository", "folder", "name"], name="one_variable_per_name")]

    def __str__(self) -> str:
        return self.name


class AllowedHost(models.Model):
    """A public host that a repository's set-up may reach, beside the package registries."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="allowed_hosts")
    name = models.CharField(max_length=253)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["repository", "name"], name="one_allowed_host_per_name")]

    def __str__(self) -> str:
        return self.name


class SetupAgreement(models.Model):
    """A person's consent to installing, with the network, dependencies that no commit has yet."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="setup_agreements")
    fingerprint = models.CharField(max_length=64)
    agreed_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "fingerprint"], name="one_agreement_per_setup")]

    def __str__(self) -> str:
        return self.fingerprint


class AcceptedFailure(models.Model):
    """A test, a build step or a whole suite that does not work on the base, and that a maintainer does without."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="accepted_failures")
    suite_key = models.TextField()
    suite = models.TextField()
    name = models.TextField()
    cause = models.TextField(blank=True)
    accepted_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["suite", "name"]

    def __str__(self) -> str:
        return self.name


class SuiteRun(models.Model):
    """One command on one tree. The newest run with a key stands for all that share it."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="suite_runs")
    key = models.CharField(max_length=64, db_index=True)  # Of the tree, command, environment and selection.
    tree = models.CharField(max_length=64)
    suite = models.TextField()
    command = models.TextField()
    is_sandboxed = models.BooleanField()

    exit_code = models.IntegerField(null=True)
    problem = models.TextField(blank=True)
    remedy = models.TextField(blank=True, default="")
    refused_hosts = models.JSONField(default=list)
    has_report = models.BooleanField(default=True)
    is_report_missing = models.BooleanField(default=False)
    cases = models.JSONField(default=list)
    failed_builds = models.JSONField(default=list)
    omissions = models.JSONField(default=list)  # What the checkout lacked. Each has a path and a reason.
    summary = models.TextField()
    output = models.TextField(blank=True)
    coverage_percent = models.FloatField(null=True)
    seconds = models.FloatField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.suite}: {self.summary}"

    @property
    def is_failed_setup(self) -> bool:
        return not self.key

    @cached_property
    def results(self) -> Results:
        cases, builds = (tuple(Case(*row) for row in rows) for rows in (self.cases, self.failed_builds))
        return Results(
            self.exit_code, cases, self.problem, self.has_report, self.output, builds, self.is_report_missing
        )
