import pytest
from asgiref.sync import sync_to_async

from quality.suites.services import configure_suites
from tests.agents.loop.shop import FILES, SUITE
from tests.support.jobs import run_jobs
from tests.support.mcp import Agent
from tests.support.remotes import Remote


@pytest.fixture
def agent_as(monkeypatch):
    """Where a server would wait for its workers, it runs the queued jobs itself."""
    monkeypatch.setattr("agents.mcp.server.wait_until_settled", sync_to_async(lambda job_id: run_jobs()))
    return Agent


@pytest.fixture
def agent(agent_as, teammate):
    return agent_as(teammate)


@pytest.fixture
def remote(tmp_path):
    return Remote(tmp_path / "shop", FILES)


@pytest.fixture
def tested(repository):
    """The shop, with a suite that needs no set-up."""
    configure_suites(repository, [SUITE])
    return repository
