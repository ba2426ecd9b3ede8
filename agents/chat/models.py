import uuid

from django.db import models
from django.urls import reverse
from django.utils import timezone

from agents.gateway.billing.prices import ZERO
from agents.gateway.models import USD, Operation
from gitops.models import Change, EditorDraft, Proposal, Repository
from quad.core.errors import Conflict, InvalidInput
from quad.jobs.models import State
from quad.models import Job, User
from tickets.models import Ticket


class Conversation(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="conversations")
    ticket = models.ForeignKey(Ticket, models.SET_NULL, null=True, related_name="conversations")
    title = models.CharField(max_length=120)
    started_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    updated_at = models.DateTimeField(default=timezone.now)

    # A thread that was begun in the editor quotes a draft, so it stays its author's alone, also once that is gone.
    is_private = models.BooleanField(default=False)
    draft = models.ForeignKey(EditorDraft, models.SET_NULL, null=True, related_name="+")

    # Models are sent this in place of the messages up to and including that position.
    summary = models.TextField(blank=True)
    summarized_through = models.PositiveIntegerField(default=0)
    summary_derived_from = models.JSONField(default=list)

    class Meta:
        ordering = ["-updated_at"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("agents:conversation", args=[self.repository.organization.slug, self.pk])

    @property
    def job_subject(self) -> str:
        return f"conversation:{self.pk}"

    def require_draft(self) -> EditorDraft:
        if self.draft is None:
            raise Conflict("The draft that this thread was about is gone. Start a new thread in the editor.")
        return self.draft

    def require_ticket_in_repository(self) -> None:
        """A ticket can be moved. The thread stays, because its messages follow this repository's path rules."""
        if self.ticket and self.ticket.repository_id != self.repository_id:
            raise InvalidInput(
                f"{self.ticket} belongs to {self.ticket.repository}, not to {self.repository}. Start a thread there."
            )


class ChatMessage(models.Model):
    """Plain text in no provider's format, so that any model can take the next turn."""

    class Role(models.TextChoices):
        USER = "user"
        ASSISTANT = "assistant"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="messages", db_index=False)
    # From 1. An answer comes right after its question.
    position = models.PositiveIntegerField()
    role = models.CharField(max_length=10, choices=Role)
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    text = models.TextField(blank=True)
    selection = models.JSONField(null=True)  # From the editor: see agents.chat.selections.
    created_at = models.DateTimeField(default=timezone.now)

    # The rest is for answers. One that was stopped is not complete, and its text is what had streamed.
    is_complete = models.BooleanField(default=False)
    # The code that it was written from: in words, such as "main with your draft", and the commit beneath that.
    read_from = models.TextField(blank=True, default="")
    commit = models.CharField(max_length=64, blank=True, default="")
    warnings = models.JSONField(default=list)  # About the files that the question mentions.
    # The files that the model had been shown. The text inherits their restrictions.
    derived_from = models.JSONField(default=list)
    # The whole reply, where it held an edit. The text is then only its explanation.
    edit = models.TextField(blank=True)
    job = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="chat_message")
    operation = models.ForeignKey(Operation, models.SET_NULL, null=True, related_name="+")
    cost_usd = models.DecimalField(default=ZERO, **USD)
    change = models.ForeignKey(Change, models.SET_NULL, null=True, related_name="chat_messages")
    proposal = models.ForeignKey(Proposal, models.SET_NULL, null=True, related_name="+")  # In the editor, instead.

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["conversation", "position"], name="one_message_per_position")]

    def __str__(self) -> str:
        return self.text[:80]

    @property
    def is_being_written(self) -> bool:
        return not self.is_complete and self.job is not None and self.job.is_working

    @property
    def was_stopped(self) -> bool:
        return not self.is_complete and self.job is not None and self.job.state == State.CANCELLED
