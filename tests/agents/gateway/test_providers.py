import os
import subprocess
import sys
from decimal import Decimal

import pytest

from agents.gateway.catalog import retirement_notice
from agents.gateway.kinds import TRAITS
from agents.gateway.models import Operation, Provider
from agents.gateway.providers import ModelSpec, has_provider, save_provider, start_connection_test
from quad.core.errors import Forbidden, InvalidInput, NotFound
from tests.support.jobs import finish, result_of
from tests.support.models import CODER
from tests.support.providers.asking import asking


def tiers(provider):
    return {model.name: model.tiers for model in provider.offered_models.all()}


@pytest.mark.parametrize("kind", [kind for kind, traits in TRAITS.items() if traits.presets])
def test_hosted_kinds_have_priced_presets_for_every_tier(acme, kind):
    assert not has_provider(acme)
    provider = save_provider(acme, name=kind, kind=kind, api_key="key", by_operator=False)

    assert has_provider(acme)
    assert [tier for served in tiers(provider).values() for tier in served] == ["simple", "medium", "complex"]
    for model in provider.offered_models.all():
        assert 0 < model.input_usd_per_mtok < model.output_usd_per_mtok
        assert model.context_tokens >= 100_000


def test_saving_again_updates_keeps_the_key_and_removes_no_model(acme):
    save_provider(acme, name="main", kind="deepseek", api_key=" sk-first\n", by_operator=False)

    own = ModelSpec("deepseek-next", ["complex"], 0.1, 2.5, 64_000)
    provider = save_provider(acme, name="main", kind="deepseek", priority=0, models=[own], by_operator=False)

    assert (Provider.objects.count(), provider.priority, provider.api_key.reveal()) == (1, 0, "sk-first")
    assert tiers(provider) == {"deepseek-flash": ["simple", "medium"], "deepseek-v4-pro": [], own.name: ["complex"]}
    assert provider.offered_models.last().input_usd_per_mtok == Decimal("0.1")


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"kind": "claude"}, "not a kind of provider"),
        ({"name": ""}, "cannot be blank"),
        ({"name": "a\0"}, "cannot be shown"),
        ({"kind": "anthropic", "api_key": ""}, "needs an API key"),
        ({"api_key": "two\nlines"}, "unusual character"),
        ({"base_url": ""}, "needs a base URL"),
        ({"base_url": "file:///models"}, "not a web address"),
        ({"base_url": "https://me:pw@models.example.com"}, "no user name"),
        ({"timeout_s": 0}, "timeout_s"),
        ({"priority": -1}, "priority"),
        ({"models": []}, "has no model"),
        ({"models": [ModelSpec("coder")]}, "price is not known"),
        ({"kind": "openrouter", "models": [ModelSpec("anthropic/claude-unlisted")]}, "price is not known"),
        ({"models": [ModelSpec("coder", ["huge"], 1, 1)]}, "not a tier"),
        ({"models": [ModelSpec("coder", None, -1, 1)]}, "input_usd_per_mtok"),
        ({"models": [ModelSpec("coder", None, 1, float("nan"))]}, "output_usd_per_mtok"),
    ],
)
def test_bad_settings_are_refused_and_nothing_is_saved(acme, fields, reason):
    good = {"name": "own", "kind": "openai_compatible", "base_url": "https://models.example.com/v1", "api_key": "key"}
    with pytest.raises(InvalidInput, match=reason):
        save_provider(acme, by_operator=True, **good | {"models": [CODER]} | fields)
    assert not Provider.objects.exists()


def test_what_only_the_operator_may_do(acme, fleet):
    own = {"name": "own", "kind": "openai", "api_key": "key", "by_operator": False}
    for organization, fields in [(acme, {"base_url": fleet.server().url}), (acme, {"is_local": True}), (None, {})]:
        with pytest.raises(Forbidden, match="operator"):
            save_provider(organization, **own | fields)


def test_key_and_approval_do_not_follow_a_provider_to_another_address(acme, fleet, monkeypatch):
    server = fleet.add(name="own", is_local=True)
    same = {"name": "own", "kind": "openai_compatible", "by_operator": False}
    kept = save_provider(acme, base_url=server.url + "/", **same)
    assert (bool(kept.api_key), kept.is_local, kept.operator_approved) == (True, True, True)

    monkeypatch.setattr("agents.gateway.providers.require_public_address", lambda url: None)
    moved = save_provider(acme, base_url="https://elsewhere.example.com/v1", **same)

    assert (bool(moved.api_key), moved.is_local, moved.operator_approved) == (False, False, False)


@pytest.mark.parametrize("resolves_publicly_at_first", [False, True])
def test_private_address_is_refused_at_use(fleet, teammate, monkeypatch, resolves_publicly_at_first):
    server = fleet.add()
    Provider.objects.update(operator_approved=False)
    if resolves_publicly_at_first:
        monkeypatch.setattr("agents.gateway.attempts.require_public_address", lambda url: None)

    assert "private address" in asking(teammate).message
    assert not server.calls
    assert not Operation.objects.exclude(cost_usd=0).exists()


def test_connection_test_calls_that_provider_alone_and_once(fleet, owner, teammate, outsider):
    other, tested = fleet.add("anthropic"), fleet.add("gemini")
    tested.reply("connection_test", 429, "OK")

    failed = finish(start_connection_test(tested.provider, owner))
    passed = result_of(start_connection_test(tested.provider, owner))

    assert failed.error["message"].startswith("gemini is limiting the rate")
    assert passed["model"] == "gemini-3.5-flash-lite"
    assert (len(tested.calls), other.calls) == (2, [])
    for member, refusal in [(teammate, Forbidden), (outsider, NotFound)]:
        with pytest.raises(refusal):
            start_connection_test(tested.provider, member)


def test_retired_models_are_noticed():
    assert retirement_notice("openai", "gpt-4-turbo").startswith("gpt-4-turbo was retired on 2026-10-23")
    assert "may be retired" in retirement_notice("anthropic", "claude-3-5-sonnet-20241022")
    assert not retirement_notice("openai_compatible", "gpt-4-turbo")


def test_web_process_does_not_import_litellm():
    code = "import sys, quad.asgi, quad.urls, agents.tasks; sys.exit('litellm' in sys.modules)"
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "quad.settings"}
    assert subprocess.run([sys.executable, "-c", code], env=environment, check=False).returncode == 0
