import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("gitops", "0005_resolved_line_comments"),
        ("quality", "0006_environments_and_checks"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="suggestion",
            name="pull_request_body",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="suggestion",
            name="pull_request_title",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AlterField(
            model_name="gatepolicy",
            name="max_minor_drifts",
            field=models.PositiveSmallIntegerField(
                default=2,
                help_text="The next one on the same ticket blocks.",
                validators=[django.core.validators.MaxValueValidator(1000)],
                verbose_name="most small departures from the plan",
            ),
        ),
        migrations.AlterField(
            model_name="gatepolicy",
            name="max_ungrounded_percent",
            field=models.PositiveSmallIntegerField(
                default=25,
                help_text="More blocks.",
                validators=[django.core.validators.MaxValueValidator(100)],
                verbose_name="most decisions without a source (%)",
            ),
        ),
        migrations.CreateModel(
            name="UnsentReview",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("typed", models.JSONField(default=dict)),
                (
                    "change",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="gitops.change"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("change", "user"), name="one_unsent_review_per_person")
                ],
            },
        ),
        migrations.CreateModel(
            name="ViewedFile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("fingerprint", models.CharField(max_length=64)),
                (
                    "change",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="gitops.change"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("change", "user", "fingerprint"), name="one_mark_per_file")
                ],
            },
        ),
    ]
