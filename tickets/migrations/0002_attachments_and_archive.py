import time
import uuid

import django.contrib.postgres.indexes
import django.contrib.postgres.search
import django.db.models.deletion
import django.db.models.functions.text
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("gitops", "0004_repository_archived_at"),
        ("quad", "0003_job_event_details"),
        ("tickets", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Attachment",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=200)),
                ("size", models.PositiveBigIntegerField()),
                (
                    "media_type",
                    models.CharField(
                        choices=[
                            ("image/png", "Png"),
                            ("image/jpeg", "Jpeg"),
                            ("image/gif", "Gif"),
                            ("image/webp", "Webp"),
                            ("text/plain", "Text"),
                            ("application/octet-stream", "Binary"),
                        ],
                        max_length=30,
                    ),
                ),
                ("content", models.BinaryField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "ordering": ["created_at"],
            },
        ),
        migrations.RemoveIndex(
            model_name="ticket",
            name="tickets_by_status",
        ),
        migrations.RemoveIndex(
            model_name="ticket",
            name="tickets_by_time",
        ),
        migrations.AddField(
            model_name="comment",
            name="edited_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="ticket",
            name="is_archived",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="ticket",
            name="position",
            field=models.BigIntegerField(default=time.time_ns, editable=False),
        ),
        # Cards were in the order of their last change, and the board opens as it was left.
        migrations.RunSQL(
            "UPDATE tickets_ticket SET position = extract(epoch FROM updated_at) * 1000000000", migrations.RunSQL.noop
        ),
        migrations.AlterField(
            model_name="ticket",
            name="status",
            field=models.CharField(
                choices=[
                    ("backlog", "Backlog"),
                    ("todo", "To do"),
                    ("in_progress", "In progress"),
                    ("in_review", "In review"),
                    ("done", "Done"),
                    ("cancelled", "Cancelled"),
                ],
                default="backlog",
                max_length=12,
            ),
        ),
        migrations.AddIndex(
            model_name="ticket",
            index=models.Index(
                fields=["organization", "status", "-updated_at", "-id"],
                include=("parent", "ticket_type", "priority", "assignee", "repository", "is_archived"),
                name="tickets_by_status",
            ),
        ),
        migrations.AddIndex(
            model_name="ticket",
            index=models.Index(
                fields=["organization", "-updated_at", "-id"],
                include=("ticket_type", "priority", "assignee", "repository", "is_archived"),
                name="tickets_by_time",
            ),
        ),
        migrations.AddIndex(
            model_name="ticket",
            index=models.Index(
                condition=models.Q(("is_archived", False), ("parent", None)),
                fields=["organization", "status", "-position", "-id"],
                include=("ticket_type", "priority", "assignee", "repository"),
                name="tickets_by_position",
            ),
        ),
        migrations.AddIndex(
            model_name="ticket",
            index=django.contrib.postgres.indexes.GinIndex(
                django.contrib.postgres.search.SearchVector(
                    models.Func(
                        django.db.models.functions.text.Left("title", 204800),
                        models.Value("/.-_:@<>&+~"),
                        models.Value("           "),
                        function="translate",
                    ),
                    models.Func(
                        django.db.models.functions.text.Left("description", 204800),
                        models.Value("/.-_:@<>&+~"),
                        models.Value("           "),
                        function="translate",
                    ),
                    config="simple",
                ),
                name="tickets_by_word",
            ),
        ),
        migrations.AddField(
            model_name="attachment",
            name="ticket",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="attachments", to="tickets.ticket"
            ),
        ),
        migrations.AddField(
            model_name="attachment",
            name="uploaded_by",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddConstraint(
            model_name="attachment",
            constraint=models.UniqueConstraint(fields=("ticket", "name"), name="one_attachment_per_name"),
        ),
    ]
