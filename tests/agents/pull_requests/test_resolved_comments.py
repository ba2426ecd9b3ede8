"""What a reviewer has resolved or withdrawn is no longer asked of the model, on any forge."""

import pytest

from agents.pull_requests.follow_ups.eligibility import offered_feedback
from tests.support.forges.fixtures import poll
from tests.support.replies import create, diff

pytestmark = pytest.mark.slow

SHIPPING = "shop/shipping.py"


@pytest.fixture
def repository(connect_hosted, hosted):
    return connect_hosted(hosted)


def test_only_what_still_holds_reaches_the_model(hosted, repository, pull_request, follow_up, model):
    rita, dora = hosted.new_account(), hosted.new_account()
    hosted.review(1, "No.", [(SHIPPING, 6, "Say why."), (SHIPPING, 5, "Rename it.")], rita, "changes_requested")
    hosted.review(1, "Still no.", by=rita, stance="changes_requested")
    if hosted.forge != "gitlab":  # It has no reviews to dismiss.
        hosted.review(1, "Use floats.", [(SHIPPING, 4, "Floats here.")], dora, "changes_requested")
        hosted.dismiss_last_review(1)
    poll(repository)
    assert {one.body for one in offered_feedback(pull_request).exclude(path="")} == {"Say why.", "Rename it."}

    hosted.resolve(1, "Rename it.")  # No poll follows.
    follow_up(diff(create("notes.md", "x\n")))

    prompt = model.calls_to("fix")[0].prompt
    assert "Say why." in prompt
    assert not any(text in prompt for text in ("Rename it.", "Floats here.", "Use floats."))
