"""Adding, changing and testing providers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from decimal import Decimal
from urllib.parse import urlsplit

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db import transaction

from agents.gateway.activities import Tier
from agents.gateway.billing.prices import ZERO
from agents.gateway.catalog import known_fields
from agents.gateway.kinds import TRAITS, Kind
from agents.gateway.models import Provider, ProviderModel
from agents.gateway.routing import models_of
from agents.gateway.tasks import connection_test
from quad.core.errors import Forbidden, InvalidInput, NotFound, QuadError
from quad.encryption import Secret
from quad.jobs.services import start_job
from quad.models import Job, Membership, Organization
from quad.security.addresses import require_public_address, require_web_address

ASSUMED_CONTEXT_TOKENS = 32_768


@dataclass(frozen=True)
class ModelSpec:
    """What is left out stays as it is or, for a new model, comes from litellm's map. A new one serves every tier."""

    name: str
    tiers: Sequence[str] | None = None
    input_usd_per_mtok: Decimal | float | None = None
    output_usd_per_mtok: Decimal | float | None = None
    context_tokens: int | None = None
    tool_calls: bool | None = None
    images: bool | None = None


def has_provider(organization: Organization) -> bool:
    return any(model.tiers for model in models_of(organization))


@transaction.atomic
def save_provider(
    organization: Organization | None,
    *,
    name: str,
    kind: str,
    base_url: str = "",
    api_key: str | None = None,
    priority: int | None = None,
    timeout_s: int | None = None,
    models: Sequence[ModelSpec] = (),
    is_local: bool | None = None,
    by_operator: bool,
) -> Provider:
    """Create or update by name. With no organization, the provider is the instance's. None keeps a stored value."""
    _require_printable(name)
    provider = Provider.objects.select_for_update().filter(organization=organization, name=name).first()
    provider = provider or Provider(organization=organization, name=name)
    is_new_kind = provider.kind != kind
    set_access(provider, kind=kind, base_url=base_url, api_key=api_key, by_operator=by_operator)
    if is_local and not provider.is_local and not by_operator:
        raise Forbidden("Only the operator of this QUAD may mark a provider as local.")
    for field, value in {"priority": priority, "timeout_s": timeout_s, "is_local": is_local}.items():
        if value is not None:
            setattr(provider, field, value)
    with _refusals_about(f"Provider {name}"):
        provider.full_clean()
    provider.save()
    save_models(provider, models or (presets(kind) if is_new_kind else ()))
    if not provider.offered_models.exists():
        raise InvalidInput(f"Provider {name} has no model. Name at least one that the server offers.", field="models")
    return provider


def _require_printable(name: str) -> None:
    if not name.isprintable():
        raise InvalidInput(f"The name {name!r} has a character that cannot be shown. Remove it.", field="name")


def set_access(provider: Provider, *, kind: str, base_url: str, api_key: str | None, by_operator: bool) -> None:
    """Set where a provider is and its key. Nothing that was granted for one address carries over to another."""
    if provider.organization_id is None and not by_operator:
        raise Forbidden("Only the operator of this QUAD may change the providers that all organizations share.")
    if kind not in Kind.values:
        raise InvalidInput(f"{kind!r} is not a kind of provider. Use one of {', '.join(Kind.values)}.", field="kind")
    base_url, hosted_url = base_url.strip().rstrip("/"), TRAITS[kind].hosted_url
    if not provider.kind or (kind, base_url or hosted_url) != (provider.kind, provider.address):
        _check_address(kind, base_url, by_operator=by_operator)
        provider.api_key, provider.is_local, provider.operator_approved = Secret(), False, by_operator
        provider.has_answered = False
    provider.kind, provider.base_url = kind, base_url
    if api_key is not None:
        if not all("!" <= character <= "~" for character in api_key.strip()):
            raise InvalidInput("The API key has a space or an unusual character in it. Copy it again.", field="api_key")
        provider.has_answered &= _is_stored(provider, api_key.strip())
        provider.api_key = Secret.of(api_key.strip())
    if hosted_url and not provider.api_key:
        raise InvalidInput(
            f"{Kind(kind).label} needs an API key. A stored key is not sent to a new address, so enter it again "
            "if you changed that.",
            field="api_key",
        )
    if provider.priority is None:
        provider.priority = TRAITS[kind].priority
    provider.has_answered &= not provider.last_problem  # The problem is forgotten, but nothing shows that it is cured.
    provider.resting_until, provider.asked_to_wait, provider.last_problem = None, False, ""


def _is_stored(provider: Provider, api_key: str) -> bool:
    try:
        return provider.api_key.reveal() == api_key
    except QuadError:  # It was encrypted with a key that is lost.
        return False


def _check_address(kind: str, base_url: str, *, by_operator: bool) -> None:
    if not base_url and TRAITS[kind].hosted_url:
        return
    try:
        if not base_url:
            example = "http://127.0.0.1:11434" if kind == Kind.OLLAMA else "https://models.example.com/v1"
            raise InvalidInput(f"This kind of provider needs a base URL, such as {example}.")
        require_web_address(base_url)
        if "@" in urlsplit(base_url).netloc or not base_url.isprintable() or any(mark in base_url for mark in "?# "):
            raise InvalidInput("A base URL has no user name, password, query or spaces. Give a key as the API key.")
        if not by_operator:
            require_public_address(base_url)
    except (InvalidInput, Forbidden) as error:
        error.details["field"] = "base_url"
        raise


def presets(kind: str) -> list[ModelSpec]:
    by_tier = dict(zip(Tier.values, TRAITS[kind].presets, strict=False))
    return [
        ModelSpec(name, [tier for tier in by_tier if by_tier[tier] == name]) for name in dict.fromkeys(by_tier.values())
    ]


def fill_in(model: ProviderModel, kind: str) -> None:
    """Give a model what the map knows of it, where nothing was entered. An unknown price is refused, never guessed."""
    defaults = {"context_tokens": ASSUMED_CONTEXT_TOKENS} | known_fields(kind, model.name)
    if kind == Kind.OLLAMA:
        defaults |= {"input_usd_per_mtok": ZERO, "output_usd_per_mtok": ZERO}
    if model.input_usd_per_mtok not in (None, defaults.get("input_usd_per_mtok")):
        # The map's other prices go with its input price, not with this one.
        defaults = {field: value for field, value in defaults.items() if not field.startswith(("cache_", "long_"))}
    for field, value in defaults.items():
        is_flag = isinstance(value, bool)
        if model.pk is None if is_flag else getattr(model, field) is None:
            setattr(model, field, value)
    for field in ("input_usd_per_mtok", "output_usd_per_mtok"):
        if getattr(model, field) is None:
            raise ValidationError({field: "This model's price is not known. Enter it, or 0 if the model is free."})


def save_models(provider: Provider, specs: Sequence[ModelSpec]) -> None:
    """The models that are named take over their tiers from the provider's others."""
    saved = [_save_model(provider, spec) for spec in specs]
    taken = {tier for model in saved for tier in model.tiers}
    for other in provider.offered_models.exclude(pk__in=[model.pk for model in saved]):
        other.tiers = [tier for tier in other.tiers if tier not in taken]
        other.save(update_fields=["tiers"])


def _save_model(provider: Provider, spec: ModelSpec) -> ProviderModel:
    _require_printable(spec.name)
    model = provider.offered_models.filter(name=spec.name).first()
    model = model or ProviderModel(provider=provider, tiers=Tier.values)
    for field, value in asdict(spec).items():
        if value is not None:
            setattr(model, field, Decimal(str(round(value, 6))) if isinstance(value, float) else value)
    model.tiers = list(model.tiers)
    if unknown := [tier for tier in model.tiers if tier not in Tier.values]:
        raise InvalidInput(f"{unknown[0]!r} is not a tier. Use {', '.join(Tier.values)}.", field="tiers")
    with _refusals_about(f"Model {spec.name} of provider {provider}"):
        fill_in(model, provider.kind)
        model.full_clean()
    model.save()
    return model


@contextmanager
def _refusals_about(subject: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        field, messages = next(iter(error.message_dict.items()))
        where = subject if field == NON_FIELD_ERRORS else f"{subject}, {field}"
        raise InvalidInput(f"{where}: {messages[0]}", field=field) from None


def start_connection_test(provider: Provider, actor: Membership) -> Job:
    """The job's result has the `model` that answered, `duration_ms` and `cost_usd`."""
    if provider.organization_id != actor.organization_id and not actor.user.is_superuser:
        raise NotFound("There is no such provider.")
    subject = provider.job_subject
    return start_job(
        connection_test, by=actor, title=f"Test {provider}", subject=subject, unique_key=subject, provider=provider.pk
    )
