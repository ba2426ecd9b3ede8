import pytest

from agents.setup.demo.loader import load_sample_project
from quality.lessons.metrics.models import Attempt
from tests.support.replies import IMPLEMENT


@pytest.mark.slow  # It installs pytest for the sample project.
def test_the_tax_ticket_goes_red_is_fixed_and_leaves_a_lesson(acme, api):
    load_sample_project(acme)
    assert api.post(IMPLEMENT, ticket_id="SHOP-2")["evidence"]["attempts"] == 2
    assert list(Attempt.objects.values_list("verdict", "cause")) == [("failed", "api_misuse"), ("verified", "")]
    assert "nearest even number" in acme.lessons.get().cause
