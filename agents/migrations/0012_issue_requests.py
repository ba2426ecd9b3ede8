import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0011_chat_in_the_editor"),
        ("gitops", "0005_resolved_line_comments"),
        ("quad", "0004_token_limits"),
        ("tickets", "0002_attachments_and_archive"),
    ]

    operations = [
        migrations.CreateModel(
            name="IssueTrigger",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("read_at", models.DateTimeField()),
                ("problem", models.TextField(blank=True)),
                (
                    "repository",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="issue_trigger",
                        to="gitops.repository",
                    ),
                ),
                (
                    "sponsor",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="quad.membership"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="IssueRequest",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("event", models.CharField(max_length=200)),
                ("number", models.PositiveIntegerField()),
                ("url", models.TextField(blank=True)),
                ("author", models.TextField(blank=True)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("earlier", "Made before this was turned on"),
                            ("ignored", "Ignored"),
                            ("declined", "Not started"),
                            ("started", "Started"),
                            ("joined", "Passed to the agent"),
                        ],
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("link", models.TextField(blank=True)),
                ("last_reply", models.CharField(blank=True, max_length=100)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "job",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="quad.job"
                    ),
                ),
                (
                    "ticket",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="tickets.ticket"
                    ),
                ),
                (
                    "trigger",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="requests", to="agents.issuetrigger"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "constraints": [
                    models.UniqueConstraint(fields=("trigger", "number", "event"), name="one_request_per_event")
                ],
            },
        ),
    ]
