"""The `quad doctor` check of the providers. It asks each for its list of models, which costs nothing."""

from collections.abc import Iterator

import httpx

from agents.gateway.kinds import Kind
from agents.gateway.models import Provider
from quad.core.errors import QuadError
from quad.core.health import Finding, Health, add_check
from quad.security.http_clients import web_client

WAIT_SECONDS = 10


def _free_request(provider: Provider) -> tuple[str, dict[str, str]]:
    address, key = provider.address.rstrip("/"), provider.api_key.reveal()
    bearer = {"Authorization": f"Bearer {key}"} if key else {}
    match provider.kind:
        case Kind.ANTHROPIC:
            return f"{address.removesuffix('/v1')}/v1/models", {"x-api-key": key, "anthropic-version": "2023-06-01"}
        case Kind.GEMINI:
            return f"{address}/models", {"x-goog-api-key": key}
        case Kind.OLLAMA:
            return f"{address}/api/tags", bearer
        case Kind.OPENROUTER:  # Its list of models is public, so it would say nothing of the key.
            return f"{address}/key", bearer
    return f"{address}/models", bearer


def _check(provider: Provider) -> Finding:
    name = f"{provider.organization.slug}/{provider}" if provider.organization else str(provider)
    in_the_admin = "in the admin, under Providers"
    if not provider.offered_models.exclude(tiers=[]).exists():
        return Finding(Health.PROBLEM, f"{name} has no model for any tier", f"Give it one {in_the_admin}.")
    try:
        url, headers = _free_request(provider)
        with web_client(may_be_private=provider.operator_approved or not provider.base_url) as client:
            answer = client.get(url, headers=headers, timeout=WAIT_SECONDS)
    except QuadError as error:
        return Finding(Health.PROBLEM, f"{name}: {error.message}", f"Correct it {in_the_admin}.")
    except httpx.HTTPError as error:
        remedy = f"Check that it runs and that this machine can reach it, or correct its address {in_the_admin}."
        return Finding(Health.PROBLEM, f"{name} does not answer at {provider.address} ({type(error).__name__})", remedy)
    if answer.status_code == 401 or "API_KEY_INVALID" in answer.text:
        return Finding(Health.PROBLEM, f"{name} refuses its key", f"Enter a new key {in_the_admin}.")
    if answer.status_code == 403:  # A key may be allowed to chat, and not to list models.
        return Finding(Health.WARNING, f"{name} lets its key list no models", f"Press Save and test {in_the_admin}.")
    if provider.rest_seconds:
        text = f"{name} is tried last for now, after a failure: {provider.last_problem}"
        return Finding(Health.WARNING, text, f"Press Save and test {in_the_admin}, to see whether that has passed.")
    return Finding(Health.OK, f"{name} answers")


def check_providers() -> Iterator[Finding]:
    providers = Provider.objects.filter(is_enabled=True).select_related("organization")
    yield from map(_check, providers)
    if not providers:
        yield Finding(Health.WARNING, "None is connected", "Add one in the admin, or with quad configure.")


add_check("Providers", check_providers)
