import json
import logging

import pytest
from django.core import serializers

from agents.gateway.billing.models import Budget
from agents.gateway.models import Operation, Provider, Transcript
from agents.gateway.privacy import may_send
from agents.gateway.prompt import Part
from agents.gateway.providers import ModelSpec
from gitops.models import Repository
from gitops.pull_requests.services import open_pull_request
from gitops.repositories.services import sync_repository
from quad.encryption import Secret
from quad.models import Job, JobEvent
from quad.security.masking import MaskingFormatter, has_placeholder, mask
from tests.support.factories import RepositoryFactory
from tests.support.models import Raw, Says
from tests.support.providers.asking import asking
from tests.support.providers.planted import KEY_LINES, PLANTED, PRIVATE_KEY


@pytest.fixture
def shop(acme):
    return RepositoryFactory(organization=acme, local_only="billing/")


def everything_recorded():
    tables = (Operation, Transcript, Job, JobEvent, Provider)
    return "".join(serializers.serialize("json", table.objects.all()) for table in tables)


def test_planted_secrets_reach_no_model_and_no_record(fleet, teammate, shop, caplog):
    failing, working = fleet.add("anthropic"), fleet.add("openai")
    # Stored as another process would: nothing here is told of it.
    mask("")
    Repository.objects.update(token=Secret.of("a-forge-token-of-no-known-shape"))
    secrets = [*PLANTED, *KEY_LINES, "a-forge-token-of-no-known-shape", "key-for-anthropic-0123456789", "s3cr3tpw"]
    text = "\n".join([*secrets[: len(PLANTED)], PRIVATE_KEY, *secrets[-3:-1], "postgres://shop:s3cr3tpw@db/shop"])
    failing.reply("*", Raw(401, {"error": {"message": f"{'.' * 270} key-for-anthropic-0123456789 is wrong"}}))
    working.reply("*", Says(text, piece_size=7))
    caplog.set_level(logging.DEBUG)
    caplog.handler.setFormatter(MaskingFormatter())

    asked = asking(teammate, Part(text, "code", "settings.py"), repository=shop, stream=True)

    assert asked.reply.text == text
    assert asked.streamed == mask(text)
    sent = json.dumps([call.body for call in failing.calls + working.calls])
    for place in (sent, everything_recorded(), caplog.text):
        assert not [secret for secret in secrets if secret[:16] in place]


def test_never_send_files_and_what_derives_from_them_are_left_out(model, teammate, shop):
    parts = [
        Part("MODE=hush", "code", "deploy/.env"),
        Part("It sets the mode to hush", "history", derived_from=("a.py", ".env")),
        Part("MODE=", "code", ".env.example"),
    ]

    transcript = asking(teammate, *parts, repository=shop).reply.operation.transcript

    assert "hush" not in model.calls[0].prompt + everything_recorded()
    assert "MODE=" in model.calls[0].prompt
    assert [part["reason"] for part in transcript.left_out] == ["never send"] * 2


@pytest.mark.parametrize("where", [{"path": "billing/rates.py"}, {"derived_from": ("billing/rates.py",)}])
def test_local_only_files_confine_routing_and_fallback(fleet, teammate, shop, where):
    hosted, local = fleet.add("anthropic"), fleet.add("ollama", is_local=True)
    local.reply("*", "From the local model", 404)
    part = Part("RATE = 7", "code", is_optional=True, **where)

    assert asking(teammate, part, repository=shop).reply.text == "From the local model"
    assert asking(teammate, part, repository=shop).error == (502, "upstream_failed")
    assert not hosted.calls


def test_local_only_files_do_not_go_to_a_free_model_that_is_hosted(acme, fleet, teammate, shop):
    fleet.add(name="local", is_local=True)
    free = fleet.add(name="free", models=[ModelSpec("gratis", [], 0, 0)])
    Budget.objects.create(organization=acme, monthly_usd=0, free_model=free.provider.offered_models.get())

    assert asking(teammate, Part("RATE = 7", "code", "billing/rates.py"), repository=shop).error == (402, "over_budget")
    assert not free.calls


def test_with_no_local_provider_optional_parts_are_dropped_and_others_refused(model, teammate, shop):
    assert asking(
        teammate, "Hello", Part("RATE = 7", "code", "billing/rates.py", is_optional=True), repository=shop
    ).reply
    refused = asking(teammate, Part("RATE = 7", "code", "billing/rates.py"), repository=shop)

    assert refused.error == (409, "no_local_provider")
    assert "billing/rates.py" in refused.message
    assert ["RATE" in call.prompt for call in model.calls] == [False]


def test_pipelines_can_ask_beforehand(acme, fleet, teammate, shop):
    paths = ["cart.py", ".env", "billing/rates.py"]
    fleet.add()
    assert [may_send(teammate, shop, path) for path in paths] == [True, False, False]
    fleet.add("ollama", is_local=True)
    assert [may_send(acme, shop, path) for path in paths] == [True, False, True]


def test_planted_secrets_do_not_reach_a_pull_request(repository, remote, teammate):
    remote.commit({"note.txt": "A change"}, branch="feature/keys")
    sync_repository(repository)
    text = " ".join([*PLANTED, PRIVATE_KEY])

    opened = open_pull_request(repository=repository, branch="feature/keys", title=text, body=text, actor=teammate)

    assert not [secret for secret in PLANTED + KEY_LINES if secret[:16] in opened.title + opened.body]
    assert has_placeholder(opened.body)
