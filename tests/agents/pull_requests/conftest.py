import itertools

import pytest

from gitops.models import Change, Feedback, PullRequest
from gitops.signals import feedback_received
from quality.suites.services import configure_suites
from tests.agents.loop.shop import FILES, GREEN, SUITE
from tests.support.forges.fixtures import (
    connect_hosted,  # noqa: F401
    gitea,  # noqa: F401
    gitea_server,  # noqa: F401
    github,  # noqa: F401
    gitlab,  # noqa: F401
    hosted,  # noqa: F401
)
from tests.support.jobs import run_jobs
from tests.support.replies import APPROVE, IMPLEMENT, THE_FIX


@pytest.fixture
def tested(repository, remote):
    """Gives the shop a suite. Ask for it before `pull_request`."""
    remote.commit(FILES)
    configure_suites(repository, [SUITE])


@pytest.fixture
def pull_request(request, api, model, ticket):
    """QUAD's own, for the ticket."""
    model.reply("implement", GREEN if "tested" in request.fixturenames else THE_FIX)
    api.post(APPROVE, message_id=api.post(IMPLEMENT, ticket_id=ticket.key)["message_id"], create_pr=True)
    run_jobs()
    return PullRequest.objects.get()


@pytest.fixture
def hear(pull_request):
    """Store feedback, as a webhook or a poll would."""
    numbers = itertools.count(1)

    def hear(body="Name the threshold.", kind=Feedback.Kind.COMMENT, **fields):
        fields = {"author": "rita", "author_can_write": kind in Feedback.WRITTEN} | fields
        feedback = pull_request.feedback.create(kind=kind, forge_id=str(next(numbers)), body=body, **fields)
        feedback_received.send(PullRequest, pull_request=pull_request, feedback=feedback)
        return feedback

    return hear


@pytest.fixture
def follow_up(api, model):
    def follow_up(*replies):
        model.reply("fix", *replies)
        data = api.post("/api/ai/dev-agent/follow-up", repository="shop", number=1)
        return Change.objects.get(pk=data["message_id"])

    return follow_up
