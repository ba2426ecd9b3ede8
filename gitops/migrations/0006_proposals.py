import uuid
from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


def pair_renamed_files(apps: Any, schema_editor: Any) -> None:
    """A new file with exactly the bytes of a deleted one was renamed."""
    files = apps.get_model("gitops", "DraftFile").objects
    for deleted in files.filter(mode="").exclude(old_content=b"").iterator():
        added = files.filter(draft=deleted.draft_id, old_mode="", moved_from="", content=deleted.old_content)
        files.filter(pk__in=added.values("pk")[:1]).update(moved_from=deleted.path)


class Migration(migrations.Migration):
    dependencies = [
        ("gitops", "0005_resolved_line_comments"),
        ("quad", "0004_token_limits"),
    ]

    operations = [
        migrations.AddField(
            model_name="draftfile",
            name="moved_from",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.RunPython(pair_renamed_files, migrations.RunPython.noop),
        migrations.CreateModel(
            name="Proposal",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("title", models.TextField()),
                ("summary", models.TextField(blank=True)),
                ("tone", models.CharField(default="ok", max_length=4)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Not accepted yet"),
                            ("accepted", "Accepted"),
                            ("rejected", "Rejected"),
                            ("replaced", "Replaced by later edits"),
                        ],
                        default="pending",
                        max_length=8,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "draft",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="proposals", to="gitops.editordraft"
                    ),
                ),
                (
                    "job",
                    models.OneToOneField(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="quad.job"
                    ),
                ),
            ],
            options={
                "verbose_name": "proposed edit",
                "ordering": ["created_at"],
            },
        ),
        migrations.CreateModel(
            name="ProposedFile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("path", models.TextField()),
                ("mode", models.CharField(blank=True, max_length=6)),
                ("old_mode", models.CharField(blank=True, max_length=6)),
                ("content", models.BinaryField()),
                ("old_content", models.BinaryField()),
                ("moved_from", models.TextField(blank=True, default="")),
                (
                    "proposal",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="files", to="gitops.proposal"
                    ),
                ),
            ],
            options={
                "ordering": ["path"],
            },
        ),
    ]
