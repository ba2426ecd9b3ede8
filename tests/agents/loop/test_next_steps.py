import pytest
from django.urls import reverse

from gitops.changes.services import tree_of
from quad.models import Job
from quality.evidence.services import evidence_for
from quality.lessons.models import Lesson
from quality.plans.plan import Plan
from quality.plans.services import save_plan
from tests.agents.loop.shop import GREEN, MENDS, edit
from tests.support.jobs import run_jobs
from tests.support.remotes import FIX
from tests.support.replies import diff, modify

pytestmark = pytest.mark.slow


def url(name, change):
    return reverse("quality:review" if name == "review" else f"agents:{name}", args=["acme", change.pk])


def press(client, name, change, **data):
    response = client.post(url(name, change), data)
    run_jobs()
    return response


def test_fix_resumes_with_a_hint(implement, model, client_as, teammate, viewer, outsider):
    change, client = implement(fixes=[diff()])["change"], client_as(teammate)
    assert 'name="hint"' in client.get(url("review", change)).text
    assert 'name="hint"' not in client_as(viewer).get(url("review", change)).text
    assert press(client_as(viewer), "fix", change).status_code == 403
    assert client_as(outsider).get(reverse("agents:next_steps", args=["rival", change.pk])).status_code == 404

    press(client, "fix", change)
    assert not change.revisions.exists()

    model.reply("fix", MENDS)
    assert press(client, "fix", change, hint="Free means zero.").url.endswith("?follow")
    fixed = change.revisions.get()
    assert evidence_for(fixed).verdict == "verified"
    assert "Free means zero." in model.calls_to("fix")[-1].prompt
    assert press(client, "fix", fixed).status_code == 409


def test_docs_are_offered_and_only_docs_are_updated(implement, model, client_as, teammate):
    change, client = implement(GREEN)["change"], client_as(teammate)
    assert "docs/rates.md:3" in client.get(url("next_steps", change)).text

    reworded = modify("docs/rates.md", ("`shipping_cost` is free above 50.", "`shipping_cost` is free from 50."))
    model.reply("docs", edit(FIX, "    return 0", reworded))
    press(client, "update_docs", change)
    updated = change.revisions.get()
    assert [row.path for row in tree_of(change).differences(tree_of(updated))] == ["docs/rates.md"]
    assert evidence_for(updated).verdict == "verified"
    assert client.get(url("next_steps", updated)).text.strip() == ""


def test_docs_that_are_still_right_are_not_offered_again(implement, model, client_as, teammate):
    change, client = implement(GREEN)["change"], client_as(teammate)
    model.reply("docs", diff())
    press(client, "update_docs", change)
    assert Job.objects.get(kind="agents.update_docs").state == "done"
    page = client.get(url("next_steps", change)).text
    assert "found nothing to alter" in page
    assert "Update the docs" not in page


def test_a_correction_becomes_a_lesson_once(implement, model, client_as, teammate):
    change, client = implement(GREEN)["change"], client_as(teammate)
    assert client.get(url("save_correction", change)).status_code == 409
    model.reply("fix", edit(FIX, f"{FIX}  # Inclusive."))
    press(client, "revise", change, message="Say whether a threshold is inclusive.")
    revised = change.revisions.get()
    assert "Save as a lesson" in client.get(url("review", revised)).text
    assert "Say whether a threshold is inclusive." in client.get(url("save_correction", revised)).text

    for _ in range(2):
        press(client, "save_correction", revised, problem="Thresholds are unclear.", fix="Comment on them.")
    assert Lesson.objects.get(origin="review").occurrences.get().change == revised
    assert "Save as a lesson" not in client.get(url("review", revised)).text


def test_criteria_are_checked_against_the_tests_that_ran(implement, model, ticket, teammate, client_as):
    tests = [{"name": "test_fifty", "covers": [1]}, {"name": "test_speed", "covers": [2]}]
    plan = Plan(criteria=["Fifty is free", "It is quick", "It is tidy"], tests=tests)
    save_plan(ticket=ticket, plan=plan, actor=teammate)
    page = client_as(teammate).get(implement(GREEN)["url"]).text
    assert "- test_fifty (unit; covers 1)" in model.calls[0].prompt
    assert "2 of 3 without a passing test" in page
    assert "<code>tests/test_fifty.py::test_fifty</code> passes" in page
    assert "<code>test_speed</code> was planned, but did not run" in page
