"""An action or a job swaps the fragments that it changes, and what has been typed anywhere else stays."""

import pytest
from playwright.sync_api import expect

from agents.pipelines.tasks import start_implementation
from gitops.models import Change, LineComment
from quad.models import Job
from tests.support.instance import wait_until
from tests.support.replies import THE_FIX

pytestmark = pytest.mark.slow


@pytest.fixture
def change(site, model, ticket, teammate):
    model.reply("implement", THE_FIX)
    job = start_implementation(ticket=ticket, actor=teammate)
    wait_until(Job.objects.filter(pk=job.pk, state="done").exists, 60)
    return Change.objects.get()


def open_counting_loads(site, thing, member):
    page, loads = site.open(thing.get_absolute_url(), member), []
    page.on("load", loads.append)
    return page, loads


def test_a_line_comment_keeps_the_other_review_text(change, site, teammate):
    page, loads = open_counting_loads(site, change, teammate)
    page.get_by_label("What should change?").fill("And round it.")
    page.get_by_label("Commit subject").fill("My own subject")
    boxes = page.get_by_label("Your comment on this line")
    for number, (line, text) in enumerate([("old line 6", "Half a thought"), ("new line 6", "Why this?")]):
        page.get_by_label(f"Comment on {line}").click()
        boxes.nth(number).fill(text)

    page.get_by_role("button", name="Add comment").last.click()

    expect(page.get_by_text("1 line comment")).to_be_visible()
    expect(boxes).to_have_value("Half a thought")
    expect(page.get_by_label("What should change?")).to_have_value("And round it.")
    expect(page.get_by_label("Commit subject")).to_have_value("My own subject")
    page.get_by_role("button", name="Add comment").click()
    expect(page.get_by_text("2 line comments")).to_be_visible()
    assert (sorted(LineComment.objects.values_list("body", flat=True)), loads) == (["Half a thought", "Why this?"], [])


def test_a_new_status_and_a_job_keep_a_half_written_comment(site, ticket, teammate, model):
    model.reply("implement", THE_FIX)
    page, loads = open_counting_loads(site, ticket, teammate)
    comment = page.get_by_label("Comment", exact=True)
    comment.fill("Half a")

    with page.expect_response(lambda answer: answer.request.method == "GET" and answer.url == page.url) as swapped:
        page.get_by_label("Status").select_option("todo")
    assert 'id="facts"' in swapped.value.text()
    assert 'id="subtasks"' not in swapped.value.text()
    page.get_by_role("button", name="Implement").click()
    expect(page.get_by_text("proposed revision 1")).to_be_visible()

    expect(comment).to_have_value("Half a")
    page.get_by_role("button", name="Comment").click()
    expect(page.locator("#activity")).to_contain_text("Half a")
    expect(comment).to_have_value("")
    assert loads == []


def test_a_refused_action_keeps_its_text_and_says_why(change, site, teammate):
    page, _ = open_counting_loads(site, change, teammate)
    page.get_by_label("Branch").fill("main")
    page.get_by_role("button", name="Approve and push").click()
    expect(page.get_by_role("alert").first).to_contain_text("main")
    expect(page.get_by_label("Branch")).to_have_value("main")
