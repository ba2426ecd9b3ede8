from django.db import models

from gitops.models import EditorDraft, Repository
from quad.jobs.models import Job
from quad.models import Organization


class Destination(models.TextChoices):
    CHAT = "chat", "Chat"
    REPLACE = "replace", "Replace the selection"
    INSERT = "insert", "Insert at the cursor"
    NEW_FILE = "new_file", "A new file"


class CustomAction(models.Model):
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="custom_actions")
    repository = models.ForeignKey(
        Repository, models.CASCADE, null=True, blank=True, help_text="Leave it empty for every repository."
    )
    title = models.CharField(max_length=80, help_text="As the editor's Actions menu shows it.")
    name = models.SlugField(max_length=80, help_text="As the API calls it.")
    template = models.TextField(
        help_text="The prompt, in Jinja, with {{ selection }}, {{ file }}, {{ path }}, {{ folder }}, {{ stem }}, "
        "{{ symbol }}, {{ language }} and {{ toolchain }}."
    )
    destination = models.CharField(max_length=10, choices=Destination, default=Destination.CHAT)
    new_path = models.CharField(
        "path of the new file", max_length=500, blank=True, help_text="A template too, such as docs/{{ stem }}.md."
    )

    class Meta:
        ordering = ["title"]
        constraints = [
            models.UniqueConstraint(
                fields=["organization", "repository", "name"], nulls_distinct=False, name="one_custom_action_per_name"
            )
        ]

    def __str__(self) -> str:
        return self.title


class ActionSettings(models.Model):
    repository = models.OneToOneField(Repository, models.CASCADE, related_name="+")
    documentation_rules = models.TextField(
        blank=True, max_length=4000, help_text="Document follows these, such as “Google style, no types”."
    )
    keeps_original = models.BooleanField("Keep the original, commented out, above simplified conditions", default=True)

    def __str__(self) -> str:
        return f"Code actions in {self.repository}"

    @classmethod
    def of(cls, repository: Repository) -> "ActionSettings":
        return cls.objects.filter(repository=repository).first() or cls(repository=repository)


class DraftAction(models.Model):
    """An action begun in the editor. It is deleted once the editor has taken its outcome."""

    job = models.OneToOneField(Job, models.CASCADE, related_name="+")
    draft = models.ForeignKey(EditorDraft, models.CASCADE, related_name="actions")
    text = models.TextField()  # The file when the action was asked for. Typing goes on while the job waits.
    # Where the editor shows the reply as it streams. With no path, it does so in a panel.
    preview_path = models.TextField(blank=True)
    preview_line = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.job.title
