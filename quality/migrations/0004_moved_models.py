import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("gitops", "0003_moved_models"),
        ("quad", "0002_extensions"),
        ("quality", "0003_builds_and_accepted_failures"),
        ("tickets", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
        ("agents", "0004_rename_moved_tables"),
    ]

    operations = [
        migrations.CreateModel(
            name="JudgedMerge",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("head_commit", models.CharField(max_length=64)),
                ("base_commit", models.CharField(max_length=64)),
                ("is_asked", models.BooleanField(default=False)),
                (
                    "pull_request",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="judged_merge",
                        to="gitops.pullrequest",
                    ),
                ),
            ],
        ),
        # agents.0004 has renamed the tables.
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="FollowUp",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        ("is_automatic", models.BooleanField(default=False)),
                        ("merged_head", models.CharField(blank=True, max_length=64)),
                        ("pushed_as", models.CharField(blank=True, max_length=64)),
                        ("created_at", models.DateTimeField(auto_now_add=True)),
                        (
                            "change",
                            models.OneToOneField(
                                null=True,
                                on_delete=django.db.models.deletion.SET_NULL,
                                related_name="follow_up",
                                to="gitops.change",
                            ),
                        ),
                        ("feedback", models.ManyToManyField(related_name="follow_ups", to="gitops.feedback")),
                        (
                            "job",
                            models.OneToOneField(
                                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="quad.job"
                            ),
                        ),
                        (
                            "pull_request",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="follow_ups",
                                to="gitops.pullrequest",
                            ),
                        ),
                    ],
                    options={
                        "ordering": ["id"],
                    },
                ),
                migrations.CreateModel(
                    name="Suggestion",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        ("covered_ticket_ids", models.JSONField(null=True)),
                        ("fix_loop", models.JSONField(default=dict)),
                        ("claims", models.JSONField(default=dict)),
                        ("derived_from", models.JSONField(default=list)),
                        ("is_recorded", models.BooleanField(default=False)),
                        ("trail", models.JSONField(default=dict)),
                        ("is_automatic", models.BooleanField(default=False)),
                        (
                            "change",
                            models.OneToOneField(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="suggestion",
                                to="gitops.change",
                            ),
                        ),
                        (
                            "job",
                            models.ForeignKey(
                                null=True,
                                on_delete=django.db.models.deletion.SET_NULL,
                                related_name="suggestions",
                                to="quad.job",
                            ),
                        ),
                    ],
                ),
                migrations.CreateModel(
                    name="TicketPlan",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        ("content", models.JSONField()),
                        ("derived_from", models.JSONField(default=list)),
                        ("is_recorded", models.BooleanField(default=False)),
                        ("updated_at", models.DateTimeField(auto_now=True)),
                        (
                            "edited_by",
                            models.ForeignKey(
                                null=True,
                                on_delete=django.db.models.deletion.SET_NULL,
                                related_name="+",
                                to=settings.AUTH_USER_MODEL,
                            ),
                        ),
                        (
                            "ticket",
                            models.OneToOneField(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="test_plan",
                                to="tickets.ticket",
                            ),
                        ),
                    ],
                ),
            ]
        ),
    ]
