"""A draft is its owner's alone, and so is every job that shows what it holds."""

import pytest

from agents.gateway.models import Operation
from quad.models import Job
from tests.support.jobs import finish

CALLS = {
    "run": {"command": "cat shop/shipping.py"},
    "actions/complete": {"path": "shop/shipping.py", "line": 1},
    "actions/start": {"action": "explain", "path": "shop/shipping.py", "line": 6},
    "actions/commit-message": {},
    "commit": {"message": "Not yet", "new_branch": "feature/private"},
}


def test_only_its_owner_reaches_a_drafts_job(desk, client_as, api_as, teammate, owner):
    desk.post("write", path="notes.txt", text="private\n", version="")
    colleague, colleagues_api = client_as(owner), api_as(owner)
    for call, fields in CALLS.items():
        job_id = desk.post(call, **fields)["job_id"]
        page, editors = f"/o/acme/jobs/{job_id}", f"/o/acme/editor/jobs/{job_id}"
        answers = [colleague.get(url) for url in (page, f"{page}/events", editors)]
        answers += [colleague.post(url) for url in (f"{page}/cancel", f"{page}/resume", editors)]
        assert [answer.status_code for answer in answers if answer.status_code != 404] == [], call
        colleagues_api.refusal(404, f"/api/jobs/{job_id}", method="GET")
        colleagues_api.refusal(404, f"/api/jobs/{job_id}/cancel")
        assert desk.client.get(page).status_code == 200
        assert api_as(teammate).get(f"/api/jobs/{job_id}")["state"] == "queued"


@pytest.mark.parametrize(("reader", "may_read"), [("teammate", True), ("owner", True), ("maintainer", False)])
def test_the_text_of_a_drafts_call_is_for_its_owner_and_admins(request, desk, model, client_as, reader, may_read):
    model.reply("complete", "unfinished_thought")
    finish(Job.objects.get(pk=desk.post("actions/complete", path="shop/shipping.py", line=1)["job_id"]))
    page = client_as(request.getfixturevalue(reader)).get(Operation.objects.get().get_absolute_url())
    assert (page.status_code, "unfinished_thought" in page.text) == (200, may_read)
