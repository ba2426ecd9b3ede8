import pytest

from gitops import signals
from tests.support.forges.fixtures import (
    connect_hosted,  # noqa: F401
    gitea,  # noqa: F401
    gitea_server,  # noqa: F401
    github,  # noqa: F401
    gitlab,  # noqa: F401
    hosted,  # noqa: F401
)

NEWS = "pull_request_opened pull_request_moved pull_request_merged pull_request_closed feedback_received"


@pytest.fixture
def heard():
    """Each signal about a pull request, as its name or, for feedback, as its kind."""
    found, names = [], {getattr(signals, name): name.removeprefix("pull_request_") for name in NEWS.split()}

    def hear(signal, feedback=None, **_):
        found.append(feedback.kind if feedback else names[signal])

    for signal in names:
        signal.connect(hear)
    yield found
    for signal in names:
        signal.disconnect(hear)
