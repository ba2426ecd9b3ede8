import django.contrib.postgres.fields
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0005_moved_models"),
        ("quad", "0003_job_event_details"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="providermodel",
            name="tool_calls",
            field=models.BooleanField(
                blank=True,
                help_text="If unknown, the price list or the connection test says. Without them, it writes its calls as JSON.",
                null=True,
                verbose_name="native tool calls",
            ),
        ),
        migrations.AddField(
            model_name="storedreply",
            name="extras",
            field=models.TextField(default="{}"),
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
                ],
                max_length=20,
            ),
        ),
        migrations.CreateModel(
            name="Instruction",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("text", models.TextField(blank=True)),
                ("is_stop", models.BooleanField(default=False)),
                ("read_at_step", models.TextField(blank=True)),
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
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="instructions", to="quad.job"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Blob",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sha", models.CharField(max_length=64)),
                ("content", models.BinaryField()),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="blobs",
                        to="agents.run",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("run", "sha"), name="one_blob_per_run")],
            },
        ),
        migrations.CreateModel(
            name="Step",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                ("parts", models.JSONField(default=list)),
                ("is_error", models.BooleanField(default=False)),
                ("notes", models.JSONField(default=dict)),
                ("data", models.JSONField(default=dict)),
                ("tree", models.CharField(blank=True, max_length=64)),
                ("files", models.JSONField(default=dict)),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="steps",
                        to="agents.run",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "constraints": [models.UniqueConstraint(fields=("run", "name"), name="one_step_per_name")],
            },
        ),
    ]
