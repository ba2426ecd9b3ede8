from decimal import Decimal
from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from agents.gateway.activities import SWITCHABLE_ACTIVITIES, Activity, Tier
from agents.gateway.billing.prices import ZERO, Rates, dollars
from agents.gateway.catalog import entry_for
from agents.gateway.kinds import TRAITS, Kind
from gitops.models import Repository
from quad.encryption import SecretField
from quad.models import Job, Membership, Organization, Role, User
from tickets.models import Ticket

# Twelve places hold any whole number of tokens exactly, at a price per million that has six.
USD: dict[str, Any] = {"max_digits": 22, "decimal_places": 12}
_PRICE: dict[str, Any] = {"max_digits": 12, "decimal_places": 6, "validators": [MinValueValidator(ZERO)]}


class Provider(models.Model):
    organization = models.ForeignKey(
        Organization,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="providers",
        help_text="A provider with no organization serves those that have none of their own, and is paid from credits.",
    )
    name = models.CharField(max_length=60)
    kind = models.CharField(max_length=20, choices=Kind)
    base_url = models.CharField(
        "base URL",
        max_length=500,
        blank=True,
        help_text="Optional for the hosted kinds. An OpenAI-compatible server's usually ends in /v1.",
    )
    api_key = SecretField()
    priority = models.PositiveIntegerField(blank=True, help_text="Lower is tried first. Each kind has a default.")
    timeout_s = models.PositiveIntegerField(
        "time-out (seconds)", default=300, validators=[MinValueValidator(1), MaxValueValidator(3 * 60 * 60)]
    )
    max_concurrent_calls = models.PositiveSmallIntegerField(
        "calls at once", default=8, validators=[MinValueValidator(1), MaxValueValidator(200)]
    )
    is_enabled = models.BooleanField("enabled", default=True)
    is_local = models.BooleanField(
        "local", default=False, help_text="Runs on your own machines, so it may see files marked local providers only."
    )
    # The operator chose this address, so it may be loopback or private.
    operator_approved = models.BooleanField(default=False, editable=False)

    # After a failure, other providers go first until this time.
    resting_until = models.DateTimeField(null=True, editable=False)
    # The provider named that time itself, with Retry-After.
    asked_to_wait = models.BooleanField(default=False, editable=False)
    last_problem = models.TextField(blank=True, editable=False)
    # A call has succeeded at this address with this key.
    has_answered = models.BooleanField(default=False, editable=False)

    class Meta:
        ordering = ["priority", "id"]
        constraints = [
            models.UniqueConstraint(
                fields=["organization", "name"],
                name="one_provider_per_name",
                violation_error_message="There is already a provider with this name.",
            ),
            models.UniqueConstraint(
                fields=["name"],
                condition=models.Q(organization=None),
                name="one_shared_provider_per_name",
                violation_error_message="There is already a provider with this name.",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def job_subject(self) -> str:
        return f"provider:{self.pk}"

    @property
    def address(self) -> str:
        return self.base_url or TRAITS[self.kind].hosted_url

    @property
    def rest_seconds(self) -> float:
        return max(0.0, (self.resting_until - timezone.now()).total_seconds()) if self.resting_until else 0.0


class ProviderModel(models.Model):
    provider = models.ForeignKey(Provider, models.CASCADE, related_name="offered_models")
    name = models.CharField(max_length=200, help_text="As the provider's API spells it.")
    tiers = ArrayField(models.CharField(max_length=10, choices=Tier), default=list, blank=True)
    input_usd_per_mtok = models.DecimalField("input price", help_text="US dollars per million tokens.", **_PRICE)
    output_usd_per_mtok = models.DecimalField("output price", help_text="Reasoning counts as output.", **_PRICE)
    cache_read_usd_per_mtok = models.DecimalField("cache read price", null=True, blank=True, **_PRICE)
    cache_write_usd_per_mtok = models.DecimalField("cache write price", null=True, blank=True, **_PRICE)
    long_prompt_tokens = models.PositiveIntegerField(
        null=True, blank=True, help_text="A prompt with more tokens than this pays the long-prompt prices."
    )
    long_input_usd_per_mtok = models.DecimalField("long-prompt input price", null=True, blank=True, **_PRICE)
    long_output_usd_per_mtok = models.DecimalField("long-prompt output price", null=True, blank=True, **_PRICE)
    context_tokens = models.PositiveIntegerField(validators=[MinValueValidator(512)])
    max_output_tokens = models.PositiveIntegerField(null=True, blank=True, validators=[MinValueValidator(16)])
    takes_temperature = models.BooleanField(default=True)
    can_reason = models.BooleanField(default=False)
    tool_calls = models.BooleanField(
        "native tool calls",
        null=True,
        blank=True,
        help_text="If unknown, the price list or the connection test says. Without them, it writes its calls as JSON.",
    )
    images = models.BooleanField(
        "sees images",
        null=True,
        blank=True,
        help_text="If unknown, the price list or the connection test says. Tickets with images prefer such a model.",
    )

    class Meta:
        verbose_name = "model"
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["provider", "name"], name="one_model_per_name")]

    def __str__(self) -> str:
        return f"{self.name} at {self.provider}"

    @property
    def identity(self) -> str:
        return f"{self.provider_id} {self.name}"

    @property
    def known_tool_calls(self) -> bool | None:
        listed: bool | None = entry_for(self.provider.kind, self.name).get("supports_function_calling")
        return listed if self.tool_calls is None else self.tool_calls

    @property
    def has_tool_calls(self) -> bool:
        return bool(self.known_tool_calls)

    @property
    def known_images(self) -> bool | None:
        entry = entry_for(self.provider.kind, self.name)
        listed = bool(entry.get("supports_vision")) if entry else None
        # litellm drops the images of a DeepSeek model unless its own map says that the model sees them.
        if self.provider.kind == Kind.DEEPSEEK and not listed:
            return False
        return listed if self.images is None else self.images

    @property
    def sees_images(self) -> bool:
        return bool(self.known_images)

    def rates(self, input_tokens: int) -> Rates:
        """A missing cache price is the input price. Long prompts raise the cache prices as they do that one."""
        usual = self.input_usd_per_mtok
        read = usual if self.cache_read_usd_per_mtok is None else self.cache_read_usd_per_mtok
        write = usual if self.cache_write_usd_per_mtok is None else self.cache_write_usd_per_mtok
        if self.long_prompt_tokens is None or input_tokens <= self.long_prompt_tokens:
            return Rates(usual, self.output_usd_per_mtok, read, write)
        dearer = self.long_input_usd_per_mtok or usual
        factor = dearer / usual if usual else Decimal(1)
        return Rates(dearer, self.long_output_usd_per_mtok or self.output_usd_per_mtok, read * factor, write * factor)

    @property
    def is_free(self) -> bool:
        return not self.rates(self.context_tokens).upper_bound(1, 1)


class RoutingRule(models.Model):
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="routing_rules")
    activity = models.CharField(max_length=20, choices=SWITCHABLE_ACTIVITIES)
    model = models.ForeignKey(
        ProviderModel, models.CASCADE, related_name="+", help_text="Tried first. If it fails, the usual order follows."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organization", "activity"], name="one_rule_per_activity")]

    def __str__(self) -> str:
        return f"{self.get_activity_display()}: {self.model}"


class ModelPolicy(models.Model):
    """What an organization as a whole, or one role in it, may ask of models."""

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="model_policies")
    role = models.CharField(
        "applies to",
        max_length=12,
        blank=True,
        choices=[("", "Everyone"), *(choice for choice in Role.choices if choice[0] != Role.VIEWER)],
    )
    # What is off is stored, so that a feature in a new release starts on.
    switched_off = ArrayField(models.CharField(max_length=20, choices=Activity), default=list, blank=True)
    highest_tier = models.CharField(max_length=10, choices=Tier, default=Tier.COMPLEX)

    class Meta:
        verbose_name = "feature policy"
        verbose_name_plural = "feature policies"
        constraints = [models.UniqueConstraint(fields=["organization", "role"], name="one_policy_per_role")]

    def __str__(self) -> str:
        return f"{self.get_role_display()} in {self.organization}"


class Cap(models.Model):
    """The most that some runs may cost together."""

    usd = models.DecimalField(**USD)

    def __str__(self) -> str:
        return dollars(self.usd)


class Run(models.Model):
    """The model calls of one job."""

    job = models.OneToOneField(Job, models.CASCADE, related_name="run")
    repository = models.ForeignKey(Repository, models.CASCADE, null=True, related_name="runs")
    ticket = models.ForeignKey(Ticket, models.SET_NULL, null=True, related_name="runs")
    # What the job has settled on, such as its base commit, so that it asks the same questions when it resumes.
    pins = models.JSONField(default=dict)
    # If it is set, no other model is asked: there is no routing and no fallback.
    model = models.ForeignKey(ProviderModel, models.SET_NULL, null=True, related_name="+")
    cap = models.ForeignKey(Cap, models.SET_NULL, null=True, related_name="runs")

    def __str__(self) -> str:
        return str(self.job)


class Wait(models.Model):
    """How often in a row a run has waited for its providers, and in which of the job's attempts it last did."""

    run = models.OneToOneField(Run, models.CASCADE, related_name="+")
    count = models.PositiveSmallIntegerField()
    attempt = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"Wait {self.count} of {self.run}"


class Operation(models.Model):
    """One request to a provider. It outlives what it refers to, because budgets are sums over these rows."""

    class State(models.TextChoices):
        RUNNING = "running"
        DONE = "done"
        CUT_OFF = "cut_off", "Cut off"
        FAILED = "failed"
        INTERRUPTED = "interrupted"  # The job was cancelled, or its worker died.

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="operations", db_index=False)
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="operations")
    step = models.TextField(blank=True)
    attempt = models.PositiveIntegerField(default=0)
    member = models.ForeignKey(Membership, models.SET_NULL, null=True, related_name="operations")
    # The member's account, which keeps their name here after they have left the organization.
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+", db_index=False)
    ticket = models.ForeignKey(Ticket, models.SET_NULL, null=True, related_name="operations")
    ticket_key = models.CharField(max_length=40, blank=True)  # It stays when the ticket is deleted.

    activity = models.CharField(max_length=20, choices=Activity)
    tier = models.CharField(max_length=10, choices=Tier)
    routing_reason = models.TextField(blank=True)
    provider_name = models.CharField(max_length=60)
    model_name = models.CharField(max_length=200)
    state = models.CharField(max_length=12, choices=State, default=State.DONE)
    error = models.TextField(blank=True)
    is_recorded = models.BooleanField(default=False)

    baseline_tokens = models.PositiveIntegerField(default=0)
    # The input includes the cached and cache-write tokens, and the output includes the reasoning tokens.
    input_tokens = models.PositiveIntegerField(default=0)
    output_tokens = models.PositiveIntegerField(default=0)
    cached_tokens = models.PositiveIntegerField(default=0)
    cache_write_tokens = models.PositiveIntegerField(default=0)
    reasoning_tokens = models.PositiveIntegerField(default=0)

    uses_credits = models.BooleanField(default=False)
    # The most that the call can cost. Budgets reserve it while the call runs.
    reserved_usd = models.DecimalField(default=ZERO, **USD)
    cost_usd = models.DecimalField(default=ZERO, **USD)
    is_estimated = models.BooleanField(default=False)
    # The same tokens with no prompt caching: on this model, and on the one that complex work would go to.
    uncached_cost_usd = models.DecimalField(default=ZERO, **USD)
    top_tier_cost_usd = models.DecimalField(default=ZERO, **USD)

    duration_ms = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]
        indexes = [
            models.Index(fields=["organization", "-id"], name="operation_log"),
            models.Index(fields=["organization", "created_at"], include=["member", "cost_usd"], name="operation_costs"),
            models.Index(fields=["organization"], condition=models.Q(state="running"), name="running_operations"),
            models.Index(fields=["user", "organization"], name="operations_of_user"),
        ]

    def __str__(self) -> str:
        return f"{self.get_activity_display()} by {self.model_name}"

    def get_absolute_url(self) -> str:
        return reverse("agents:operation", args=[self.organization.slug, self.pk])


class Transcript(models.Model):
    """An operation's text, with secrets masked. It is kept apart so that operations stay quick to sum."""

    operation = models.OneToOneField(Operation, models.CASCADE, primary_key=True, related_name="transcript")
    # As sent, in order: {"role", "source", "path", "start_line", "end_line", "tokens", "text"}, and for an image
    # its attachment's id, as "image".
    parts = models.JSONField(default=list)
    # What was not sent: {"source", "path", "reason"}.
    left_out = models.JSONField(default=list)
    reply = models.TextField(blank=True)

    def __str__(self) -> str:
        return str(self.operation)


class StoredReply(models.Model):
    """What a step was answered, exactly as the model wrote it, so that it is never bought twice."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="replies", db_index=False)
    step = models.TextField()
    operation = models.ForeignKey(Operation, models.CASCADE, related_name="+")
    text = models.TextField(blank=True)
    # The rest of the message: "calls", "thinking" and "author". JSON as text, since a signed block may hold a NUL.
    extras = models.TextField(default="{}")
    # The hash of the inputs, while other runs may be given this reply.
    cache_key = models.CharField(max_length=64, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "step"], name="one_reply_per_step")]
        indexes = [models.Index(fields=["cache_key"], condition=~models.Q(cache_key=""), name="cached_replies")]

    def __str__(self) -> str:
        return self.step


class CacheHit(models.Model):
    """A call that was not made, because an earlier operation had answered the same inputs."""

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="cache_hits")
    operation = models.ForeignKey(Operation, models.CASCADE, related_name="cache_hits")
    member = models.ForeignKey(Membership, models.SET_NULL, null=True, related_name="+")
    ticket = models.ForeignKey(Ticket, models.SET_NULL, null=True, related_name="+")
    saved_usd = models.DecimalField(**USD)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Reuse of {self.operation}"
