import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
import pgvector.django.vector
from django.db import migrations, models

import gitops.path_rules


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("quad", "0002_pgvector"),
        ("gitops", "0001_initial"),
        ("quad", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Blob",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sha", models.CharField(max_length=64)),
                ("language", models.CharField(blank=True, max_length=20)),
                ("version", models.PositiveSmallIntegerField()),
                (
                    "skipped",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("binary", "Binary"),
                            ("generated", "Generated"),
                            ("vendored", "Vendored"),
                            ("too_large", "Too large"),
                            ("ignored", "Ignored by a pattern"),
                            ("link", "Link or submodule"),
                        ],
                        max_length=10,
                    ),
                ),
                ("outline", models.TextField(blank=True)),
                ("chunks", models.BinaryField(default=b"")),
                ("postings", models.BinaryField(default=b"")),
                ("content", models.BinaryField(default=b"")),
                (
                    "organization",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="quad.organization",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Embedding",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("model", models.TextField()),
                ("line", models.PositiveIntegerField()),
                ("vector", pgvector.django.vector.VectorField()),
                (
                    "blob",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="embeddings",
                        to="indexing.blob",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Index",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("ignore_patterns", models.TextField(blank=True, validators=[gitops.path_rules.validate_patterns])),
                (
                    "status",
                    models.CharField(
                        choices=[("syncing", "Syncing"), ("synced", "Synced"), ("failed", "Failed")],
                        default="syncing",
                        max_length=10,
                    ),
                ),
                ("progress", models.CharField(blank=True, max_length=200)),
                ("problem", models.TextField(blank=True)),
                ("commit", models.CharField(blank=True, max_length=64)),
                ("version", models.PositiveSmallIntegerField(default=0)),
                ("rules", models.TextField(blank=True)),
                ("epoch", models.UUIDField(default=uuid.uuid4)),
                ("indexed_at", models.DateTimeField(null=True)),
                (
                    "vectors",
                    models.PositiveSmallIntegerField(choices=[(0, "None"), (1, "Files"), (2, "Symbols")], default=0),
                ),
                ("vector_model", models.TextField(blank=True)),
                ("vector_problem", models.TextField(blank=True)),
                (
                    "repository",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="index", to="gitops.repository"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "indexes",
            },
        ),
        migrations.CreateModel(
            name="IndexedCommit",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sha", models.CharField(max_length=64)),
                ("author", models.TextField()),
                ("date", models.DateTimeField()),
                ("message", models.TextField()),
                ("terms", django.contrib.postgres.fields.ArrayField(base_field=models.BigIntegerField(), size=None)),
                (
                    "index",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="commits", to="indexing.index"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="IndexedFile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("path", models.TextField()),
                ("sha", models.CharField(max_length=64)),
                ("kind", models.CharField(max_length=15)),
                (
                    "skipped",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("binary", "Binary"),
                            ("generated", "Generated"),
                            ("vendored", "Vendored"),
                            ("too_large", "Too large"),
                            ("ignored", "Ignored by a pattern"),
                            ("link", "Link or submodule"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "blob",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="files",
                        to="indexing.blob",
                    ),
                ),
                (
                    "index",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="files", to="indexing.index"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="blob",
            constraint=models.UniqueConstraint(fields=("organization", "sha", "language", "version"), name="one_blob"),
        ),
        migrations.AddConstraint(
            model_name="embedding",
            constraint=models.UniqueConstraint(fields=("blob", "model", "line"), name="one_embedding"),
        ),
    ]
