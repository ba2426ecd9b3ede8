import pytest

from tests.agents.replay.history import add_models, write_history
from tests.support.forges.fixtures import (
    connect_hosted,  # noqa: F401
    gitea,  # noqa: F401
    gitea_server,  # noqa: F401
    github,  # noqa: F401
    hosted,  # noqa: F401
)


@pytest.fixture
def history(tmp_path):
    return write_history(tmp_path / "shop")


@pytest.fixture
def repository(connect, history):
    return history.connect(connect)


@pytest.fixture
def models(model):
    return add_models(model)
