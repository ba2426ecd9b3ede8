from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.pull_requests.policies import policy_of
from quad.models import AuditEntry
from tests.support.jobs import run_jobs
from tests.support.replies import create, diff


def test_the_chosen_feedback_is_followed_up_from_the_page(model, pull_request, hear, client_as, teammate):
    client, url = client_as(teammate), pull_request.get_absolute_url()
    chosen, _ = hear("Write `<b>notes</b>`."), hear("Leave this one.")
    model.reply("fix", diff(create("notes.md", "x\n")))
    page = client.get(url).text
    assert all(text in page for text in ("&lt;b&gt;notes", "1 model call", "Prepare a follow-up"))
    assert client.post(f"{url}/follow-up", {"feedback": "x"}).status_code == 400

    client.post(f"{url}/follow-up", {"feedback": chosen.pk})
    assert "Follow up on #1" in client.get(url).text
    run_jobs()

    page = client.get(url).text
    assert all(text in page for text in ("Review the change", "Leave this one.", "2 model calls"))
    assert "Leave this one." not in model.calls_to("fix")[0].prompt


def test_the_panel_costs_as_many_queries_however_much_it_shows(model, pull_request, hear, client_as, teammate):
    client, url, counts = client_as(teammate), pull_request.get_absolute_url(), []
    for size in (1, 6):
        findings = [{"path": "shop/shipping.py", "line": line + 1, "message": "<i>Hm</i>"} for line in range(size)]
        model.reply("review", {"summary": "Fine.", "findings": findings})
        client.post(f"{url}/review")
        run_jobs()
        for _ in range(size):
            hear()
        with CaptureQueriesContext(connection) as queries:
            assert client.get(f"{url}/panel").text.count("&lt;i&gt;Hm") == size
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_an_admin_turns_automatic_work_on_in_the_settings(repository, client_as, owner):
    client, url = client_as(owner), f"{repository.get_absolute_url()}/pull-request-policy/save"
    assert client.post(url, {"reviews": "sometimes"}).status_code == 400

    page = client.post(url, {"prepares_follow_ups": "on", "reviews": "writers"}, follow=True).text

    policy = policy_of(repository)
    assert (policy.prepares_follow_ups, policy.reviews, policy.set_by) == (True, "writers", owner)
    assert '<option value="writers" selected>' in page
    assert AuditEntry.objects.filter(action="repository.pull_request_policy").exists()
