import pytest

from tests.agents.replay.history import add_models, write_history


@pytest.fixture
def history(tmp_path):
    return write_history(tmp_path / "shop")


@pytest.fixture
def repository(connect, history):
    return history.connect(connect)


@pytest.fixture
def models(model):
    return add_models(model)
