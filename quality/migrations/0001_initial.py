import re

import django.core.validators
import django.db.models.deletion
import pgvector.django.vector
from django.conf import settings
from django.db import migrations, models

import quad.encryption


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("quad", "0002_pgvector"),
        ("gitops", "0001_initial"),
        ("quad", "0001_initial"),
        ("tickets", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Evidence",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("base_tree", models.CharField(max_length=64)),
                ("tree", models.CharField(max_length=64)),
                ("is_final", models.BooleanField(default=True)),
                (
                    "verdict",
                    models.CharField(
                        choices=[
                            ("failed", "Failed"),
                            ("tests_altered", "Tests altered"),
                            ("not_run", "Not run"),
                            ("verified", "Verified"),
                            ("unproven", "Unproven"),
                        ],
                        max_length=15,
                    ),
                ),
                ("reason", models.TextField()),
                ("is_fixable", models.BooleanField(default=False)),
                ("before", models.JSONField(null=True)),
                ("after", models.JSONField(null=True)),
                ("failure_rows", models.JSONField(default=list)),
                ("proofs", models.JSONField(default=list)),
                ("passing_tests", models.JSONField(default=list)),
                ("already_failing", models.JSONField(default=list)),
                ("flaky", models.JSONField(default=list)),
                ("alterations", models.JSONField(default=list)),
                ("coverage_percent", models.FloatField(null=True)),
                ("awaited_setups", models.JSONField(default=list)),
                ("renamed", models.JSONField(default=dict)),
                ("is_sandboxed", models.BooleanField(default=True)),
                ("judged_at", models.DateTimeField(auto_now=True)),
                (
                    "repository",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="evidence", to="gitops.repository"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "evidence",
            },
        ),
        migrations.CreateModel(
            name="FixLoop",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("base_tree", models.CharField(max_length=64)),
                ("first_tree", models.CharField(max_length=64)),
                ("is_resumed", models.BooleanField(default=False)),
                ("stop_reason", models.TextField(blank=True)),
                ("kept_tree", models.CharField(blank=True, max_length=64)),
                (
                    "verdict",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("failed", "Failed"),
                            ("tests_altered", "Tests altered"),
                            ("not_run", "Not run"),
                            ("verified", "Verified"),
                            ("unproven", "Unproven"),
                        ],
                        max_length=15,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "job",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="quad.job"
                    ),
                ),
                (
                    "repository",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="fix_loops", to="gitops.repository"
                    ),
                ),
                (
                    "ticket",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="fix_loops",
                        to="tickets.ticket",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveSmallIntegerField()),
                ("tree", models.CharField(max_length=64)),
                ("explanation", models.TextField(blank=True)),
                (
                    "verdict",
                    models.CharField(
                        choices=[
                            ("failed", "Failed"),
                            ("tests_altered", "Tests altered"),
                            ("not_run", "Not run"),
                            ("verified", "Verified"),
                            ("unproven", "Unproven"),
                        ],
                        max_length=15,
                    ),
                ),
                ("summary", models.TextField()),
                ("failing", models.JSONField(default=list)),
                ("flags", models.JSONField(default=list)),
                ("coverage_percent", models.FloatField(null=True)),
                ("diagnosis", models.JSONField(null=True)),
                (
                    "cause",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("logic", "Wrong logic"),
                            ("edge_case", "Missed edge case"),
                            ("api_misuse", "Misused function or library"),
                            ("callers", "Other code not updated"),
                            ("build", "Import or compile error"),
                            ("wrong_test", "Mistake in a new test"),
                            ("environment", "Environment or data"),
                            ("timing", "Timing or order"),
                            ("unknown", "Not diagnosed"),
                        ],
                        max_length=15,
                    ),
                ),
                ("derived_from", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "loop",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="attempts", to="quality.fixloop"
                    ),
                ),
            ],
            options={
                "ordering": ["loop_id", "number"],
            },
        ),
        migrations.CreateModel(
            name="Lesson",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("problem", models.TextField()),
                ("cause", models.TextField(blank=True)),
                ("fix", models.TextField(blank=True)),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("escalation", "Unsolved failure"),
                            ("fix", "Fixed failure"),
                            ("review", "Reviewer's correction"),
                            ("note", "Note"),
                        ],
                        max_length=12,
                    ),
                ),
                ("derived_from", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "standing",
                    models.CharField(
                        choices=[("pattern", "Pattern"), ("lesson", "Lesson"), ("retired", "Retired")],
                        default="lesson",
                        max_length=10,
                    ),
                ),
                ("promoted_at", models.DateTimeField(null=True)),
                ("is_edited", models.BooleanField(default=False)),
                ("vector", pgvector.django.vector.VectorField(null=True)),
                ("vector_model", models.TextField(blank=True)),
                (
                    "organization",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="lessons", to="quad.organization"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="quad.project"
                    ),
                ),
                (
                    "repository",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="gitops.repository"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Occurrence",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("problem", models.TextField()),
                ("cause", models.TextField(blank=True)),
                ("fix", models.TextField(blank=True)),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("escalation", "Unsolved failure"),
                            ("fix", "Fixed failure"),
                            ("review", "Reviewer's correction"),
                            ("note", "Note"),
                        ],
                        max_length=12,
                    ),
                ),
                ("derived_from", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("is_repeat", models.BooleanField(default=False)),
                (
                    "attempt",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="occurrence",
                        to="quality.attempt",
                    ),
                ),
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
                    "change",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="lesson_occurrences",
                        to="gitops.change",
                    ),
                ),
                (
                    "lesson",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="occurrences", to="quality.lesson"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="quad.project"
                    ),
                ),
                (
                    "repository",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="gitops.repository"
                    ),
                ),
                (
                    "ticket",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="tickets.ticket"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="SetupAgreement",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("fingerprint", models.CharField(max_length=64)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "agreed_by",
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
                        related_name="setup_agreements",
                        to="gitops.repository",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SuiteRun",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(db_index=True, max_length=64)),
                ("tree", models.CharField(max_length=64)),
                ("suite", models.TextField()),
                ("command", models.TextField()),
                ("is_sandboxed", models.BooleanField()),
                ("exit_code", models.IntegerField(null=True)),
                ("problem", models.TextField(blank=True)),
                ("has_report", models.BooleanField(default=True)),
                ("cases", models.JSONField(default=list)),
                ("summary", models.TextField()),
                ("output", models.TextField(blank=True)),
                ("coverage_percent", models.FloatField(null=True)),
                ("seconds", models.FloatField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "repository",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="suite_runs", to="gitops.repository"
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="EvidenceRun",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("purpose", models.CharField(max_length=100)),
                ("finding", models.TextField()),
                (
                    "evidence",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="steps", to="quality.evidence"
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="uses", to="quality.suiterun"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="SuiteSetting",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("folder", models.CharField(blank=True, max_length=500)),
                ("setup_command", models.TextField(blank=True)),
                ("test_command", models.TextField(blank=True)),
                ("reports", models.CharField(blank=True, max_length=500)),
                ("services", models.JSONField(default=list)),
                ("timeout_s", models.PositiveIntegerField(null=True)),
                (
                    "repository",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="suite_settings",
                        to="gitops.repository",
                    ),
                ),
            ],
            options={
                "ordering": ["folder", "id"],
            },
        ),
        migrations.CreateModel(
            name="Use",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "job",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="quad.job"
                    ),
                ),
                (
                    "lesson",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="uses", to="quality.lesson"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Validation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("base_tree", models.CharField(max_length=64)),
                ("tree", models.CharField(max_length=64)),
                ("findings", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "repository",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="gitops.repository"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Variable",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("folder", models.CharField(blank=True, max_length=500)),
                (
                    "name",
                    models.CharField(
                        max_length=200,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z_]\\w*\\Z",
                                "Use letters, digits and underscores.",
                                flags=re.RegexFlag["ASCII"],
                            )
                        ],
                    ),
                ),
                ("value", quad.encryption.SecretField(blank=True, default=quad.encryption.Secret, editable=False)),
                ("is_for_setup", models.BooleanField(default=False)),
                (
                    "repository",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="test_variables",
                        to="gitops.repository",
                    ),
                ),
            ],
            options={
                "ordering": ["name", "folder"],
            },
        ),
        migrations.AddConstraint(
            model_name="evidence",
            constraint=models.UniqueConstraint(
                fields=("repository", "base_tree", "tree", "is_final"), name="one_verdict_per_tree"
            ),
        ),
        migrations.AddIndex(
            model_name="fixloop",
            index=models.Index(fields=["repository", "kept_tree"], name="quality_fix_reposit_33389e_idx"),
        ),
        migrations.AddConstraint(
            model_name="fixloop",
            constraint=models.UniqueConstraint(fields=("job", "first_tree"), name="one_loop_per_draft"),
        ),
        migrations.AddConstraint(
            model_name="attempt",
            constraint=models.UniqueConstraint(fields=("loop", "number"), name="one_attempt_per_number"),
        ),
        migrations.AddConstraint(
            model_name="setupagreement",
            constraint=models.UniqueConstraint(fields=("repository", "fingerprint"), name="one_agreement_per_setup"),
        ),
        migrations.AddConstraint(
            model_name="use",
            constraint=models.UniqueConstraint(fields=("lesson", "job"), name="one_use_per_job"),
        ),
        migrations.AddConstraint(
            model_name="validation",
            constraint=models.UniqueConstraint(fields=("repository", "base_tree", "tree"), name="one_validation"),
        ),
        migrations.AddConstraint(
            model_name="variable",
            constraint=models.UniqueConstraint(fields=("repository", "folder", "name"), name="one_variable_per_name"),
        ),
    ]
