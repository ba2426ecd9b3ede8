import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

OUTCOMES = [
    ("pending", "Pending"),
    ("passed", "Passed"),
    ("failed", "Failed"),
    ("cancelled", "Cancelled"),
    ("skipped", "Skipped"),
    ("blocked", "Action required"),
    ("unknown", "Unknown"),
]
PROGRESS = [("starting", "Starting"), ("queued", "Queued"), ("running", "Running"), ("blocked", "Action required")]


class Migration(migrations.Migration):
    dependencies = [("gitops", "0006_proposals")]

    operations = [
        migrations.AddField(
            "repository", "git_user", models.CharField(blank=True, default="", editable=False, max_length=200)
        ),
        migrations.AddField("feedback", "is_resolved", models.BooleanField(default=False)),
        migrations.AddField(
            "workflowrun", "progress", models.CharField(choices=PROGRESS, default="starting", max_length=10)
        ),
        migrations.AlterField("check", "outcome", models.CharField(choices=OUTCOMES, max_length=10)),
        migrations.AlterField(
            "workflowrun", "outcome", models.CharField(choices=OUTCOMES, default="pending", max_length=10)
        ),
        migrations.CreateModel(
            name="CachedAnswer",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=64)),
                ("etag", models.TextField()),
                ("content", models.TextField()),
                ("stored_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "repository",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="cached_answers",
                        to="gitops.repository",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("repository", "key"), name="one_cached_answer_per_key")]
            },
        ),
    ]
