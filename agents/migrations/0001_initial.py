import uuid
from decimal import Decimal

import django.contrib.postgres.fields
import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import quad.encryption


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("gitops", "0001_initial"),
        ("quad", "0001_initial"),
        ("tickets", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Operation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("step", models.TextField(blank=True)),
                ("attempt", models.PositiveIntegerField(default=0)),
                (
                    "activity",
                    models.CharField(
                        choices=[
                            ("analyze", "Analysis"),
                            ("implement", "Implementation"),
                            ("fix", "Fix"),
                            ("diagnose", "Diagnosis"),
                            ("refactor", "Refactoring"),
                            ("test_plan", "Test plan"),
                            ("docs", "Documentation"),
                            ("chat", "Chat"),
                            ("summarize", "Summary"),
                            ("hyde_code", "Search by example code"),
                            ("hyde_keywords", "Search by keywords"),
                            ("rerank", "Search ranking"),
                            ("answer", "Search answer"),
                            ("connection_test", "Connection test"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "tier",
                    models.CharField(
                        choices=[("simple", "Simple"), ("medium", "Medium"), ("complex", "Complex")], max_length=10
                    ),
                ),
                ("routing_reason", models.TextField(blank=True)),
                ("provider_name", models.CharField(max_length=60)),
                ("model_name", models.CharField(max_length=200)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("done", "Done"),
                            ("cut_off", "Cut off"),
                            ("failed", "Failed"),
                            ("interrupted", "Interrupted"),
                        ],
                        default="done",
                        max_length=12,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("is_recorded", models.BooleanField(default=False)),
                ("baseline_tokens", models.PositiveIntegerField(default=0)),
                ("input_tokens", models.PositiveIntegerField(default=0)),
                ("output_tokens", models.PositiveIntegerField(default=0)),
                ("cached_tokens", models.PositiveIntegerField(default=0)),
                ("cache_write_tokens", models.PositiveIntegerField(default=0)),
                ("reasoning_tokens", models.PositiveIntegerField(default=0)),
                ("uses_credits", models.BooleanField(default=False)),
                ("reserved_usd", models.DecimalField(decimal_places=12, default=Decimal("0"), max_digits=22)),
                ("cost_usd", models.DecimalField(decimal_places=12, default=Decimal("0"), max_digits=22)),
                ("is_estimated", models.BooleanField(default=False)),
                ("uncached_cost_usd", models.DecimalField(decimal_places=12, default=Decimal("0"), max_digits=22)),
                ("top_tier_cost_usd", models.DecimalField(decimal_places=12, default=Decimal("0"), max_digits=22)),
                ("duration_ms", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "member",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="operations",
                        to="quad.membership",
                    ),
                ),
                (
                    "organization",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="operations",
                        to="quad.organization",
                    ),
                ),
                (
                    "ticket",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="operations",
                        to="tickets.ticket",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="AgentRules",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "text",
                    models.TextField(
                        help_text="Sent with every analysis and implementation, so keep them short.",
                        verbose_name="rules",
                    ),
                ),
                (
                    "organization",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="agent_rules", to="quad.organization"
                    ),
                ),
                (
                    "repository",
                    models.ForeignKey(
                        blank=True,
                        help_text="Leave it empty for every repository.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="gitops.repository",
                    ),
                ),
            ],
            options={
                "verbose_name": "agent rules",
                "verbose_name_plural": "agent rules",
            },
        ),
        migrations.CreateModel(
            name="Conversation",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("title", models.CharField(max_length=120)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("summary", models.TextField(blank=True)),
                ("summarized_through", models.PositiveIntegerField(default=0)),
                ("summary_derived_from", models.JSONField(default=list)),
                (
                    "repository",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="conversations",
                        to="gitops.repository",
                    ),
                ),
                (
                    "started_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "ticket",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="conversations",
                        to="tickets.ticket",
                    ),
                ),
            ],
            options={
                "ordering": ["-updated_at"],
            },
        ),
        migrations.CreateModel(
            name="MemberBudget",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "monthly_usd",
                    models.DecimalField(
                        decimal_places=6,
                        help_text="US dollars.",
                        max_digits=15,
                        validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                        verbose_name="per month",
                    ),
                ),
                (
                    "member",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="budget", to="quad.membership"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Transcript",
            fields=[
                (
                    "operation",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="transcript",
                        serialize=False,
                        to="agents.operation",
                    ),
                ),
                ("parts", models.JSONField(default=list)),
                ("left_out", models.JSONField(default=list)),
                ("reply", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="CacheHit",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("saved_usd", models.DecimalField(decimal_places=12, max_digits=22)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "member",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="quad.membership"
                    ),
                ),
                (
                    "organization",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="cache_hits", to="quad.organization"
                    ),
                ),
                (
                    "ticket",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="tickets.ticket"
                    ),
                ),
                (
                    "operation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="cache_hits", to="agents.operation"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Provider",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=60)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("anthropic", "Anthropic"),
                            ("gemini", "Gemini"),
                            ("openai", "OpenAI"),
                            ("deepseek", "DeepSeek"),
                            ("openrouter", "OpenRouter"),
                            ("ollama", "Ollama"),
                            ("openai_compatible", "OpenAI-compatible server"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "base_url",
                    models.CharField(
                        blank=True,
                        help_text="Optional for the hosted kinds. An OpenAI-compatible server's usually ends in /v1.",
                        max_length=500,
                        verbose_name="base URL",
                    ),
                ),
                ("api_key", quad.encryption.SecretField(blank=True, default=quad.encryption.Secret, editable=False)),
                (
                    "priority",
                    models.PositiveIntegerField(blank=True, help_text="Lower is tried first. Each kind has a default."),
                ),
                (
                    "timeout_s",
                    models.PositiveIntegerField(
                        default=300,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(10800),
                        ],
                        verbose_name="time-out (seconds)",
                    ),
                ),
                (
                    "max_concurrent_calls",
                    models.PositiveSmallIntegerField(
                        default=8,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(200),
                        ],
                        verbose_name="calls at once",
                    ),
                ),
                ("is_enabled", models.BooleanField(default=True, verbose_name="enabled")),
                (
                    "is_local",
                    models.BooleanField(
                        default=False,
                        help_text="Runs on your own machines, so it may see files marked local providers only.",
                        verbose_name="local",
                    ),
                ),
                ("operator_approved", models.BooleanField(default=False, editable=False)),
                ("resting_until", models.DateTimeField(editable=False, null=True)),
                ("asked_to_wait", models.BooleanField(default=False, editable=False)),
                ("last_problem", models.TextField(blank=True, editable=False)),
                (
                    "organization",
                    models.ForeignKey(
                        blank=True,
                        help_text="A provider with no organization serves those that have none of their own, and is paid from credits.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="providers",
                        to="quad.organization",
                    ),
                ),
            ],
            options={
                "ordering": ["priority", "id"],
            },
        ),
        migrations.CreateModel(
            name="ProviderModel",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(help_text="As the provider's API spells it.", max_length=200)),
                (
                    "tiers",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(
                            choices=[("simple", "Simple"), ("medium", "Medium"), ("complex", "Complex")], max_length=10
                        ),
                        blank=True,
                        default=list,
                        size=None,
                    ),
                ),
                (
                    "input_usd_per_mtok",
                    models.DecimalField(
                        decimal_places=6,
                        help_text="US dollars per million tokens.",
                        max_digits=12,
                        validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                        verbose_name="input price",
                    ),
                ),
                (
                    "output_usd_per_mtok",
                    models.DecimalField(
                        decimal_places=6,
                        help_text="Reasoning counts as output.",
                        max_digits=12,
                        validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                        verbose_name="output price",
                    ),
                ),
                (
                    "cache_read_usd_per_mtok",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        max_digits=12,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                        verbose_name="cache read price",
                    ),
                ),
                (
                    "cache_write_usd_per_mtok",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        max_digits=12,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                        verbose_name="cache write price",
                    ),
                ),
                (
                    "long_prompt_tokens",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="A prompt with more tokens than this pays the long-prompt prices.",
                        null=True,
                    ),
                ),
                (
                    "long_input_usd_per_mtok",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        max_digits=12,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                        verbose_name="long-prompt input price",
                    ),
                ),
                (
                    "long_output_usd_per_mtok",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        max_digits=12,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                        verbose_name="long-prompt output price",
                    ),
                ),
                (
                    "context_tokens",
                    models.PositiveIntegerField(validators=[django.core.validators.MinValueValidator(512)]),
                ),
                (
                    "max_output_tokens",
                    models.PositiveIntegerField(
                        blank=True, null=True, validators=[django.core.validators.MinValueValidator(16)]
                    ),
                ),
                ("takes_temperature", models.BooleanField(default=True)),
                ("can_reason", models.BooleanField(default=False)),
                (
                    "provider",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="offered_models", to="agents.provider"
                    ),
                ),
            ],
            options={
                "verbose_name": "model",
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Budget",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "monthly_usd",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        help_text="US dollars for the whole organization. Empty means no limit.",
                        max_digits=15,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                        verbose_name="per month",
                    ),
                ),
                (
                    "per_member_usd",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        help_text="Each month, unless the member has a budget of their own.",
                        max_digits=15,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                        verbose_name="per member",
                    ),
                ),
                (
                    "per_ticket_usd",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        help_text="Over the life of a ticket and its subtasks.",
                        max_digits=15,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                        verbose_name="per ticket",
                    ),
                ),
                (
                    "organization",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="budget", to="quad.organization"
                    ),
                ),
                (
                    "free_model",
                    models.ForeignKey(
                        blank=True,
                        help_text="Takes over when a limit is reached. Without one, work stops until the limit is raised.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="agents.providermodel",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RoutingRule",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "activity",
                    models.CharField(
                        choices=[
                            ("analyze", "Analysis"),
                            ("implement", "Implementation"),
                            ("fix", "Fix"),
                            ("diagnose", "Diagnosis"),
                            ("refactor", "Refactoring"),
                            ("test_plan", "Test plan"),
                            ("docs", "Documentation"),
                            ("chat", "Chat"),
                            ("summarize", "Summary"),
                            ("hyde_code", "Search by example code"),
                            ("hyde_keywords", "Search by keywords"),
                            ("rerank", "Search ranking"),
                            ("answer", "Search answer"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        help_text="Tried first. If it fails, the usual order follows.",
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="agents.providermodel",
                    ),
                ),
                (
                    "organization",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="routing_rules",
                        to="quad.organization",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("pins", models.JSONField(default=dict)),
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="run", to="quad.job"
                    ),
                ),
                (
                    "repository",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="gitops.repository",
                    ),
                ),
                (
                    "ticket",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="runs",
                        to="tickets.ticket",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="operation",
            name="run",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="operations", to="agents.run"
            ),
        ),
        migrations.CreateModel(
            name="StoredReply",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("step", models.TextField()),
                ("text", models.TextField(blank=True)),
                ("cache_key", models.CharField(blank=True, max_length=64)),
                (
                    "operation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.operation"
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="replies",
                        to="agents.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Suggestion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("claims", models.JSONField(default=dict)),
                ("derived_from", models.JSONField(default=list)),
                ("is_recorded", models.BooleanField(default=False)),
                (
                    "change",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="suggestion", to="gitops.change"
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="suggestions",
                        to="agents.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TicketPlan",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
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
                        on_delete=django.db.models.deletion.CASCADE, related_name="test_plan", to="tickets.ticket"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Wait",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("count", models.PositiveSmallIntegerField()),
                ("attempt", models.PositiveIntegerField()),
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.run"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="BudgetWarning",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=100)),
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
            options={
                "constraints": [models.UniqueConstraint(fields=("organization", "key"), name="one_warning_per_limit")],
            },
        ),
        migrations.CreateModel(
            name="MapSummary",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64)),
                ("text", models.TextField()),
                (
                    "repository",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="map_summaries",
                        to="gitops.repository",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("repository", "digest"), name="one_summary_per_digest")
                ],
            },
        ),
        migrations.CreateModel(
            name="ModelPolicy",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "role",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("", "Everyone"),
                            ("developer", "Developer"),
                            ("maintainer", "Maintainer"),
                            ("admin", "Admin"),
                        ],
                        max_length=12,
                        verbose_name="applies to",
                    ),
                ),
                (
                    "switched_off",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(
                            choices=[
                                ("analyze", "Analysis"),
                                ("implement", "Implementation"),
                                ("fix", "Fix"),
                                ("diagnose", "Diagnosis"),
                                ("refactor", "Refactoring"),
                                ("test_plan", "Test plan"),
                                ("docs", "Documentation"),
                                ("chat", "Chat"),
                                ("summarize", "Summary"),
                                ("hyde_code", "Search by example code"),
                                ("hyde_keywords", "Search by keywords"),
                                ("rerank", "Search ranking"),
                                ("answer", "Search answer"),
                                ("connection_test", "Connection test"),
                            ],
                            max_length=20,
                        ),
                        blank=True,
                        default=list,
                        size=None,
                    ),
                ),
                (
                    "highest_tier",
                    models.CharField(
                        choices=[("simple", "Simple"), ("medium", "Medium"), ("complex", "Complex")],
                        default="complex",
                        max_length=10,
                    ),
                ),
                (
                    "organization",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="model_policies",
                        to="quad.organization",
                    ),
                ),
            ],
            options={
                "verbose_name": "feature policy",
                "verbose_name_plural": "feature policies",
                "constraints": [models.UniqueConstraint(fields=("organization", "role"), name="one_policy_per_role")],
            },
        ),
        migrations.CreateModel(
            name="CreditEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("amount_usd", models.DecimalField(decimal_places=12, max_digits=22, verbose_name="amount")),
                (
                    "balance_usd",
                    models.DecimalField(decimal_places=12, editable=False, max_digits=22, verbose_name="balance"),
                ),
                ("note", models.CharField(blank=True, max_length=200)),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="time")),
                (
                    "organization",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="credit_entries",
                        to="quad.organization",
                    ),
                ),
                (
                    "ticket",
                    models.ForeignKey(
                        db_constraint=False,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="tickets.ticket",
                    ),
                ),
                (
                    "operation",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="credit_entries",
                        to="agents.operation",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "credit ledger",
                "ordering": ["-id"],
                "indexes": [models.Index(fields=["organization", "-id"], name="credit_ledger")],
            },
        ),
        migrations.CreateModel(
            name="ChatMessage",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("position", models.PositiveIntegerField()),
                ("role", models.CharField(choices=[("user", "User"), ("assistant", "Assistant")], max_length=10)),
                ("text", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("is_complete", models.BooleanField(default=False)),
                ("derived_from", models.JSONField(default=list)),
                ("edit", models.TextField(blank=True)),
                ("cost_usd", models.DecimalField(decimal_places=12, default=Decimal("0"), max_digits=22)),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "change",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="chat_messages",
                        to="gitops.change",
                    ),
                ),
                (
                    "job",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="chat_message",
                        to="quad.job",
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="messages",
                        to="agents.conversation",
                    ),
                ),
                (
                    "operation",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="agents.operation"
                    ),
                ),
            ],
            options={
                "ordering": ["position"],
                "constraints": [
                    models.UniqueConstraint(fields=("conversation", "position"), name="one_message_per_position")
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="provider",
            constraint=models.UniqueConstraint(
                fields=("organization", "name"),
                name="one_provider_per_name",
                violation_error_message="There is already a provider with this name.",
            ),
        ),
        migrations.AddConstraint(
            model_name="provider",
            constraint=models.UniqueConstraint(
                condition=models.Q(("organization", None)),
                fields=("name",),
                name="one_shared_provider_per_name",
                violation_error_message="There is already a provider with this name.",
            ),
        ),
        migrations.AddConstraint(
            model_name="providermodel",
            constraint=models.UniqueConstraint(fields=("provider", "name"), name="one_model_per_name"),
        ),
        migrations.AddConstraint(
            model_name="routingrule",
            constraint=models.UniqueConstraint(fields=("organization", "activity"), name="one_rule_per_activity"),
        ),
        migrations.AddIndex(
            model_name="operation",
            index=models.Index(fields=["organization", "-id"], name="operation_log"),
        ),
        migrations.AddIndex(
            model_name="operation",
            index=models.Index(
                fields=["organization", "created_at"], include=("member", "cost_usd"), name="operation_costs"
            ),
        ),
        migrations.AddIndex(
            model_name="operation",
            index=models.Index(
                condition=models.Q(("state", "running")), fields=["organization"], name="running_operations"
            ),
        ),
        migrations.AddIndex(
            model_name="storedreply",
            index=models.Index(
                condition=models.Q(("cache_key", ""), _negated=True), fields=["cache_key"], name="cached_replies"
            ),
        ),
        migrations.AddConstraint(
            model_name="storedreply",
            constraint=models.UniqueConstraint(fields=("run", "step"), name="one_reply_per_step"),
        ),
    ]
