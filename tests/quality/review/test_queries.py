"""The ticket and review pages make as many queries for much work as for a little."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from quad.core.request_cache import cached_per_request, request_cache
from quality.review.services import comment_on_line, reject_change
from tests.support.replies import FIX_SHIPPING, create, diff
from tickets.services import add_comment, create_subtask


@pytest.fixture
def queries_of(client_as, teammate):
    client = client_as(teammate)

    def count(thing):
        with CaptureQueriesContext(connection) as queries:
            assert client.get(thing.get_absolute_url()).status_code == 200
        return len(queries)

    return count


def test_the_ticket_page(propose, ticket, teammate, queries_of):
    for number in range(3):
        reject_change(change=propose(diff(create(f"note{number}.txt", "A note.\n"))), actor=teammate)
        add_comment(ticket=ticket, actor=teammate, body="Not like that.")
        if number == 0:
            few = queries_of(ticket)
    for _ in range(5):
        create_subtask(parent=ticket, actor=teammate, title="A step", assignee=teammate.user)
    assert queries_of(ticket) == few


def test_the_review_page(propose, teammate, queries_of):
    counts = []
    for notes in (1, 1, 10):  # The first has no earlier revision to ask about.
        change = propose(diff(FIX_SHIPPING, *(create(f"note{number}.txt", "A note.\n") for number in range(notes))))
        for file in change.files.all():
            comment_on_line(file=file, side="new", line=1, body="Why?", actor=teammate)
        counts.append(queries_of(change))
    assert counts[1] == counts[2]


def test_reads_are_shared_within_one_page_only():
    read = cached_per_request(lambda name: object())
    with request_cache():
        first = read("a")
        assert read("a") is first is not read("b")
    with request_cache():
        assert read("a") is not first
    assert read("a") is not read("a")
