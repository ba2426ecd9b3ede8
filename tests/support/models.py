"""Fixtures for model providers."""

import pytest

from agents.gateway.providers import ModelSpec, save_provider
from tests.support.providers.fleet import Fleet
from tests.support.providers.script import CutOff, Raw, Says, Stall
from tests.support.providers.server import ModelServer

__all__ = ["CutOff", "ModelServer", "Raw", "Says", "Stall"]

CODER = ModelSpec("coder", ["simple", "medium", "complex"], 3, 15, 128_000)


@pytest.fixture
def model(acme):
    """Acme's one provider, as `model.provider`: a stand-in behind real litellm. Script it with `model.reply`."""
    with ModelServer() as server:
        server.provider = save_provider(
            acme,
            name="stand-in",
            kind="openai_compatible",
            base_url=server.url,
            api_key="stand-in-key-0123456789",
            models=[CODER],
            by_operator=True,
        )
        yield server


@pytest.fixture
def fleet(acme, monkeypatch):
    """`fleet.add(kind)` gives Acme one more provider, and returns its stand-in."""
    with Fleet(acme, monkeypatch) as fleet:
        yield fleet
    assert not fleet.strays
