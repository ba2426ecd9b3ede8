import django.contrib.postgres.fields
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0006_agent_loop"),
        ("gitops", "0003_moved_models"),
        ("quad", "0003_job_event_details"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Cap",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("usd", models.DecimalField(decimal_places=12, max_digits=22)),
            ],
        ),
        migrations.AddField(
            model_name="run",
            name="model",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="agents.providermodel"
            ),
        ),
        migrations.AlterField(
            model_name="modelpolicy",
            name="switched_off",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.CharField(
                    choices=[
                        ("analyze", "Analysis"),
                        ("implement", "Implementation"),
                        ("fix", "Fix"),
                        ("diagnose", "Diagnosis"),
                        ("set_up", "Working out a test set-up"),
                        ("refactor", "Refactoring"),
                        ("test_plan", "Test plan"),
                        ("docs", "Documentation"),
                        ("chat", "Chat"),
                        ("summarize", "Summary"),
                        ("hyde_code", "Search by example code"),
                        ("hyde_keywords", "Search by keywords"),
                        ("rerank", "Search ranking"),
                        ("answer", "Search answer"),
                        ("complete", "Completion"),
                        ("document", "Documenting a symbol"),
                        ("generate_tests", "Test generation"),
                        ("explain", "Explanation"),
                        ("suggest_name", "Name suggestion"),
                        ("implement_function", "Implementing a function"),
                        ("commit_message", "Commit message"),
                        ("custom_action", "Custom action"),
                        ("review", "Pull request review"),
                        ("draft_memory", "Drafting the .ai/ folder"),
                        ("reword", "Rewording a task for a replay"),
                        ("connection_test", "Connection test"),
                    ],
                    max_length=20,
                ),
                blank=True,
                default=list,
                size=None,
            ),
        ),
        migrations.AlterField(
            model_name="operation",
            name="activity",
            field=models.CharField(
                choices=[
                    ("analyze", "Analysis"),
                    ("implement", "Implementation"),
                    ("fix", "Fix"),
                    ("diagnose", "Diagnosis"),
                    ("set_up", "Working out a test set-up"),
                    ("refactor", "Refactoring"),
                    ("test_plan", "Test plan"),
                    ("docs", "Documentation"),
                    ("chat", "Chat"),
                    ("summarize", "Summary"),
                    ("hyde_code", "Search by example code"),
                    ("hyde_keywords", "Search by keywords"),
                    ("rerank", "Search ranking"),
                    ("answer", "Search answer"),
                    ("complete", "Completion"),
                    ("document", "Documenting a symbol"),
                    ("generate_tests", "Test generation"),
                    ("explain", "Explanation"),
                    ("suggest_name", "Name suggestion"),
                    ("implement_function", "Implementing a function"),
                    ("commit_message", "Commit message"),
                    ("custom_action", "Custom action"),
                    ("review", "Pull request review"),
                    ("draft_memory", "Drafting the .ai/ folder"),
                    ("reword", "Rewording a task for a replay"),
                    ("connection_test", "Connection test"),
                ],
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="routingrule",
            name="activity",
            field=models.CharField(
                choices=[
                    ("analyze", "Analysis"),
                    ("implement", "Implementation"),
                    ("fix", "Fix"),
                    ("set_up", "Working out a test set-up"),
                    ("refactor", "Refactoring"),
                    ("test_plan", "Test plan"),
                    ("docs", "Documentation"),
                    ("chat", "Chat"),
                    ("summarize", "Summary"),
                    ("hyde_code", "Search by example code"),
                    ("hyde_keywords", "Search by keywords"),
                    ("rerank", "Search ranking"),
                    ("answer", "Search answer"),
                    ("complete", "Completion"),
                    ("document", "Documenting a symbol"),
                    ("generate_tests", "Test generation"),
                    ("explain", "Explanation"),
                    ("suggest_name", "Name suggestion"),
                    ("implement_function", "Implementing a function"),
                    ("commit_message", "Commit message"),
                    ("custom_action", "Custom action"),
                    ("review", "Pull request review"),
                    ("draft_memory", "Drafting the .ai/ folder"),
                    ("reword", "Rewording a task for a replay"),
                ],
                max_length=20,
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="cap",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="runs", to="agents.cap"
            ),
        ),
        migrations.CreateModel(
            name="Replay",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("wanted", models.PositiveSmallIntegerField()),
                ("named_commits", models.JSONField(default=list)),
                ("model_ids", models.JSONField()),
                ("rewords", models.BooleanField(default=False)),
                ("passed_over", models.JSONField(default=dict)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "cap",
                    models.OneToOneField(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="agents.cap"
                    ),
                ),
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
                    "job",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="quad.job"
                    ),
                ),
                (
                    "repository",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="replays", to="gitops.repository"
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Task",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("commit", models.CharField(max_length=64)),
                ("parent", models.CharField(max_length=64)),
                ("subject", models.TextField()),
                ("text", models.TextField()),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("ticket", "the ticket"),
                            ("issue", "the issue"),
                            ("pull_request", "the pull request"),
                            ("message", "the commit message"),
                        ],
                        max_length=12,
                    ),
                ),
                ("derived_from", models.JSONField(default=list)),
                ("diff", models.TextField()),
                ("tests", models.JSONField()),
                (
                    "replay",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tasks", to="agents.replay"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Trial",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("model_name", models.CharField(max_length=200)),
                ("provider_name", models.CharField(max_length=60)),
                ("seconds", models.FloatField(default=0)),
                ("is_solved", models.BooleanField(null=True)),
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
                ("was_red", models.BooleanField(default=False)),
                ("failing", models.JSONField(default=list)),
                ("explanation", models.TextField(blank=True)),
                ("diff", models.TextField(blank=True)),
                (
                    "job",
                    models.OneToOneField(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="quad.job"
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="agents.providermodel",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="trials", to="agents.task"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.UniqueConstraint(fields=("replay", "commit"), name="one_task_per_commit"),
        ),
    ]
