import uuid

from django.contrib.postgres.fields import ArrayField
from django.db import models
from pgvector.django import VectorField

from gitops.models import Repository
from gitops.path_rules import validate_patterns
from indexing.retrieval import digests
from indexing.retrieval.exclusions import Skipped
from quad.models import Organization


class Index(models.Model):
    """A repository's snapshot: its files at one commit. One transaction moves it to the next commit."""

    class Status(models.TextChoices):
        SYNCING = "syncing"
        SYNCED = "synced"
        FAILED = "failed"

    class Vectors(models.IntegerChoices):
        NONE = 0
        FILES = 1
        SYMBOLS = 2

    repository = models.OneToOneField(Repository, models.CASCADE, related_name="index")
    ignore_patterns = models.TextField(blank=True, validators=[validate_patterns])
    status = models.CharField(max_length=10, choices=Status, default=Status.SYNCING)
    progress = models.CharField(max_length=200, blank=True)
    problem = models.TextField(blank=True)

    commit = models.CharField(max_length=64, blank=True)
    version = models.PositiveSmallIntegerField(default=0)
    # The size limit and ignore patterns that the snapshot was made under.
    rules = models.TextField(blank=True)
    # Changes when every file has been looked at anew, which voids the copies that processes hold in memory.
    epoch = models.UUIDField(default=uuid.uuid4)
    indexed_at = models.DateTimeField(null=True)

    # The furthest stage that was ever whole. The few files of a later push do not put vectors out of use.
    vectors = models.PositiveSmallIntegerField(choices=Vectors, default=Vectors.NONE)
    vector_model = models.TextField(blank=True)
    vector_problem = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "indexes"

    def __str__(self) -> str:
        return f"Index of {self.repository}"

    @property
    def is_searchable(self) -> bool:
        return bool(self.commit) and self.version == digests.VERSION


class Blob(models.Model):
    """What the indexer made of one file's content. Every repository of the organization shares it."""

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="+", db_index=False)
    sha = models.CharField(max_length=64)
    language = models.CharField(max_length=20, blank=True)
    version = models.PositiveSmallIntegerField()
    skipped = models.CharField(max_length=10, choices=Skipped, blank=True)
    outline = models.TextField(blank=True)
    chunks = models.BinaryField(default=b"")
    postings = models.BinaryField(default=b"")
    content = models.BinaryField(default=b"")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organization", "sha", "language", "version"], name="one_blob")]

    def __str__(self) -> str:
        return self.sha


class IndexedFile(models.Model):
    index = models.ForeignKey(Index, models.CASCADE, related_name="files")
    path = models.TextField()
    sha = models.CharField(max_length=64)
    kind = models.CharField(max_length=15)
    skipped = models.CharField(max_length=10, choices=Skipped, blank=True)
    # Only blobs that no file uses are ever pruned, and the database's own constraint holds to that.
    blob = models.ForeignKey(Blob, models.DO_NOTHING, null=True, related_name="files")

    def __str__(self) -> str:
        return self.path


class IndexedCommit(models.Model):
    index = models.ForeignKey(Index, models.CASCADE, related_name="commits")
    sha = models.CharField(max_length=64)
    author = models.TextField()
    date = models.DateTimeField()
    message = models.TextField()
    terms = ArrayField(models.BigIntegerField())
    paths = ArrayField(models.TextField(), default=list)  # Those that it changed, unless they are very many.

    def __str__(self) -> str:
        return self.sha


class Embedding(models.Model):
    CARD = 0

    blob = models.ForeignKey(Blob, models.CASCADE, related_name="embeddings", db_index=False)
    model = models.TextField()
    # The chunk's first line, or CARD for the file's path and the names that it defines.
    line = models.PositiveIntegerField()
    vector = VectorField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["blob", "model", "line"], name="one_embedding")]

    def __str__(self) -> str:
        return f"{self.blob_id}:{self.line}"
