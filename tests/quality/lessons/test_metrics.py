import json
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import call_command
from django.urls import reverse
from django.utils import timezone

from quad.core.errors import NotFound
from quality.lessons.metrics.figures import in_words
from quality.lessons.metrics.models import Attempt, FixLoop
from quality.lessons.metrics.months import months_of
from quality.lessons.services import Wording, add_note
from tests.support.factories import RepositoryFactory
from tickets.services import create_subtask, create_ticket, update_ticket


@pytest.fixture
def repository(acme):
    return RepositoryFactory(organization=acme, name="shop")


def run(repository, *verdicts, ticket=None, at=None, coverage=None, **fields):
    """A finished loop, whose attempts are a minute apart."""
    at, ticket = at or timezone.now(), ticket or create_ticket(repository=repository, actor=None, title="A ticket")
    loop = FixLoop.objects.create(repository=repository, ticket=ticket, verdict=verdicts[-1], finished_at=at, **fields)
    FixLoop.objects.filter(pk=loop.pk).update(created_at=at)
    for number, verdict in enumerate(verdicts):
        cause = "logic" if verdict == "failed" and number + 1 < len(verdicts) else ""
        attempt = loop.attempts.create(number=number, verdict=verdict, cause=cause, coverage_percent=coverage)
        Attempt.objects.filter(pk=attempt.pk).update(created_at=at + timedelta(minutes=number))
    return ticket


def test_a_months_figures_come_from_its_runs(acme, repository, teammate, outsider):
    done = run(repository, "verified", coverage=70)
    run(repository, "verified", ticket=done, coverage=80)  # A revision is no first try.
    run(repository, "failed", "failed", "verified")
    stuck = run(repository, "failed", "failed")
    run(repository, "failed", "unproven", ticket=stuck, is_resumed=True)
    run(repository, "tests_altered")
    run(repository, "not_run")
    run(RepositoryFactory(organization=outsider.organization), "verified")
    for ticket in (done, create_subtask(parent=done, actor=None, title="A step")):
        update_ticket(ticket=ticket, actor=None, status="in_progress")
        update_ticket(ticket=ticket, actor=None, status="done")
    done.history.filter(new_value="in_progress").update(created_at=timezone.now() - timedelta(hours=2))
    for _ in range(3):
        add_note(wording=Wording("Prices are cents"), scope=None, actor=teammate)

    (month,) = months_of(acme)
    assert month.as_data() == {
        "month": f"{timezone.localdate():%Y-%m}",
        "tickets_done": 1,
        "first_tries": 4,
        "first_try_percent": 25,
        "median_ticket_seconds": pytest.approx(7200, abs=60),
        "median_fix_seconds": 90,
        "mean_attempts": 1.6,
        "escalations": 1,
        "failure_causes": {"logic": 3, "unknown": 1},
        "repeated_problems": 0,
        "new_lessons": 1,
        "new_patterns": 1,
        "coverage_percent": 80,
    }


def test_months_and_repositories_are_kept_apart(acme, repository):
    last_month = timezone.localtime().replace(day=1) - timedelta(days=2)
    ticket = run(repository, "failed", at=last_month)
    run(repository, "verified", ticket=ticket)
    run(repository, "verified", at=last_month - timedelta(days=400))
    other = RepositoryFactory(organization=acme)
    run(other, "verified")
    assert [month.first_try_percent for month in months_of(acme)] == [100, 0]
    assert [month.first_try_percent for month in months_of(acme, repository)] == [None, 0]
    assert len(months_of(acme, other)) == 1


def test_the_page_and_the_command_agree(repository, client_as, viewer):
    def printed(*arguments):
        call_command("quality_stats", *arguments, stdout=(out := StringIO()))
        return out.getvalue()

    client, page = client_as(viewer), reverse("quality:overview", args=["acme"])
    assert "Nothing has been tested yet" in client.get(page).text
    run(repository, "verified"), run(repository, "failed", "verified")
    for shown in (client.get(page, {"repository": "shop"}).text, printed(), printed("acme/shop")):
        assert all(words in shown for words in ("50%", "1 min", "Wrong logic"))
    assert json.loads(printed("acme", "--json"))["acme"][0]["mean_attempts"] == 1.5
    with pytest.raises(NotFound, match="Choose one of: acme"):
        printed("nobody")


def test_durations_read_well():
    assert list(map(in_words, (0, 59, 90, 754, 5400, 1_000_000))) == [
        "0 s",
        "59 s",
        "1.5 min",
        "13 min",
        "1.5 h",
        "12 d",
    ]
