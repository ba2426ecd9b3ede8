import uuid

import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import gitops.path_rules
import quad.encryption


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("quad", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Change",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("base_branch", models.CharField(max_length=250)),
                ("base_commit", models.CharField(max_length=64)),
                ("base_tree", models.CharField(max_length=64)),
                ("tree", models.CharField(max_length=64)),
                ("revision", models.PositiveIntegerField(default=1)),
                ("revision_note", models.TextField(blank=True)),
                ("title", models.CharField(max_length=300)),
                ("explanation", models.TextField(blank=True)),
                ("validation_steps", models.JSONField(default=list)),
                ("commit_message", models.TextField(blank=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("proposed", "Awaiting review"),
                            ("pushing", "Pushing"),
                            ("approved", "Approved"),
                            ("rejected", "Rejected"),
                            ("superseded", "Superseded"),
                            ("stale", "Stale"),
                        ],
                        default="proposed",
                        max_length=12,
                    ),
                ),
                ("state_reason", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "created_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="children",
                        to="gitops.change",
                    ),
                ),
                (
                    "previous",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="revisions",
                        to="gitops.change",
                    ),
                ),
            ],
            options={
                "ordering": ["-created_at"],
            },
        ),
        migrations.CreateModel(
            name="Approval",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("author_name", models.CharField(max_length=254)),
                ("author_email", models.CharField(max_length=254)),
                ("approved_at", models.DateTimeField()),
                ("branch", models.CharField(max_length=250)),
                ("parent_commit", models.CharField(max_length=64)),
                ("message", models.TextField()),
                ("commit_sha", models.CharField(max_length=64)),
                ("override_reason", models.TextField(blank=True)),
                (
                    "approver",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "change",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="approval", to="gitops.change"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ChangeFile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("path", models.TextField()),
                ("old_path", models.TextField()),
                ("mode", models.CharField(blank=True, max_length=6)),
                ("old_mode", models.CharField(blank=True, max_length=6)),
                ("content", models.BinaryField()),
                ("old_content", models.BinaryField()),
                (
                    "change",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="files", to="gitops.change"
                    ),
                ),
            ],
            options={
                "ordering": ["path"],
            },
        ),
        migrations.CreateModel(
            name="LineComment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("side", models.CharField(choices=[("old", "Old"), ("new", "New")], max_length=3)),
                ("line", models.PositiveIntegerField()),
                ("body", models.TextField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "file",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="comments", to="gitops.changefile"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Repository",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "name",
                    models.CharField(
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z0-9][A-Za-z0-9._-]*\\Z",
                                "Use letters, digits, dots, dashes and underscores, such as shop-api.",
                            )
                        ],
                    ),
                ),
                ("url", models.CharField(max_length=1000, verbose_name="URL")),
                (
                    "branch",
                    models.CharField(blank=True, help_text="Indexed, and the target of pull requests.", max_length=200),
                ),
                (
                    "forge",
                    models.CharField(
                        choices=[("git", "Plain git"), ("github", "GitHub"), ("gitea", "Gitea")],
                        default="git",
                        max_length=10,
                    ),
                ),
                (
                    "api_url",
                    models.CharField(
                        blank=True,
                        help_text="Worked out from the URL if empty.",
                        max_length=1000,
                        verbose_name="API URL",
                    ),
                ),
                ("token", quad.encryption.SecretField(blank=True, default=quad.encryption.Secret, editable=False)),
                (
                    "webhook_secret",
                    quad.encryption.SecretField(blank=True, default=quad.encryption.Secret, editable=False),
                ),
                (
                    "never_send",
                    models.TextField(
                        blank=True,
                        default=".env\n.env.*\n*.env\n!.env.example\n!.env.sample\n!.env.template\n*.pem\n*.key\n*.p12\n*.pfx\n*.jks\n*.keystore\nid_rsa\nid_dsa\nid_ecdsa\nid_ed25519\n.netrc\n.pypirc\n",
                        validators=[gitops.path_rules.validate_patterns],
                    ),
                ),
                (
                    "local_only",
                    models.TextField(
                        blank=True,
                        validators=[gitops.path_rules.validate_patterns],
                        verbose_name="local providers only",
                    ),
                ),
                ("operator_approved", models.BooleanField(default=False, editable=False)),
                ("is_sample", models.BooleanField(default=False, editable=False)),
                ("cache_key", models.UUIDField(default=uuid.uuid4, editable=False)),
                (
                    "status",
                    models.CharField(
                        choices=[("fetching", "Fetching"), ("ready", "Ready"), ("failed", "Failed")],
                        default="fetching",
                        editable=False,
                        max_length=10,
                    ),
                ),
                ("problem", models.TextField(blank=True, editable=False)),
                ("head_commit", models.CharField(blank=True, editable=False, max_length=64)),
                ("remote_default_branch", models.CharField(blank=True, editable=False, max_length=200)),
                ("fetched_at", models.DateTimeField(editable=False, null=True)),
                (
                    "organization",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="repositories", to="quad.organization"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT, related_name="repositories", to="quad.project"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "repositories",
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="PullRequest",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("forge_url", models.TextField(blank=True)),
                ("title", models.CharField(max_length=300)),
                ("body", models.TextField(blank=True)),
                ("head_branch", models.CharField(max_length=250)),
                ("base_branch", models.CharField(max_length=250)),
                ("head_commit", models.CharField(max_length=64)),
                ("base_commit", models.CharField(max_length=64)),
                (
                    "state",
                    models.CharField(
                        choices=[("open", "Open"), ("merged", "Merged"), ("closed", "Closed")],
                        default="open",
                        max_length=8,
                    ),
                ),
                ("merge_commit", models.CharField(blank=True, max_length=64)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("closed_at", models.DateTimeField(null=True)),
                (
                    "opened_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "repository",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pull_requests",
                        to="gitops.repository",
                    ),
                ),
            ],
            options={
                "ordering": ["-created_at"],
            },
        ),
        migrations.AddField(
            model_name="change",
            name="repository",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="changes", to="gitops.repository"
            ),
        ),
        migrations.AddConstraint(
            model_name="repository",
            constraint=models.UniqueConstraint(fields=("organization", "name"), name="one_repository_per_name"),
        ),
        migrations.AddConstraint(
            model_name="pullrequest",
            constraint=models.UniqueConstraint(fields=("repository", "number"), name="one_pull_request_per_number"),
        ),
    ]
