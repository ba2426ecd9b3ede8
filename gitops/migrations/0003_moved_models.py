import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import gitops.models.repositories


class Migration(migrations.Migration):
    dependencies = [
        ("gitops", "0002_lfs_files"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
        ("agents", "0004_rename_moved_tables"),
    ]

    operations = [
        migrations.AlterField(
            model_name="repository",
            name="forge",
            field=models.CharField(choices=gitops.models.repositories.forge_choices, default="git", max_length=10),
        ),
        # agents.0004 has renamed the tables.
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="EditorDraft",
                    fields=[
                        ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                        ("branch", models.CharField(max_length=250)),
                        ("base_commit", models.CharField(max_length=64)),
                        ("used_at", models.DateTimeField(default=django.utils.timezone.now)),
                        (
                            "change",
                            models.ForeignKey(
                                null=True,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="editor_drafts",
                                to="gitops.change",
                            ),
                        ),
                        (
                            "repository",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="editor_drafts",
                                to="gitops.repository",
                            ),
                        ),
                        (
                            "saved_as",
                            models.ForeignKey(
                                null=True,
                                on_delete=django.db.models.deletion.SET_NULL,
                                related_name="+",
                                to="gitops.change",
                            ),
                        ),
                        (
                            "user",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to=settings.AUTH_USER_MODEL,
                            ),
                        ),
                    ],
                ),
                migrations.CreateModel(
                    name="DraftFile",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        ("path", models.TextField()),
                        ("mode", models.CharField(blank=True, max_length=6)),
                        ("old_mode", models.CharField(blank=True, max_length=6)),
                        ("content", models.BinaryField()),
                        ("old_content", models.BinaryField()),
                        ("has_conflict", models.BooleanField(default=False)),
                        (
                            "draft",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="files",
                                to="gitops.editordraft",
                            ),
                        ),
                    ],
                    options={
                        "ordering": ["path"],
                    },
                ),
                migrations.AddConstraint(
                    model_name="editordraft",
                    constraint=models.UniqueConstraint(
                        condition=models.Q(("change", None)),
                        fields=("repository", "user", "branch"),
                        name="one_draft_per_branch",
                    ),
                ),
                migrations.AddConstraint(
                    model_name="editordraft",
                    constraint=models.UniqueConstraint(fields=("change", "user"), name="one_draft_per_change"),
                ),
                migrations.AddConstraint(
                    model_name="draftfile",
                    constraint=models.UniqueConstraint(fields=("draft", "path"), name="one_drafted_file_per_path"),
                ),
            ]
        ),
    ]
