import itertools
import json
from datetime import timedelta
from urllib.parse import urlencode

import pytest
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from gitops.forges.github_like.webhooks import GitHubWebhooks, hint_from
from gitops.models import Delivery, Feedback, PullRequest
from gitops.signals import issues_changed
from gitops.webhooks.tasks import remove_old_deliveries
from quad.accounts.audit import AuditEntry
from quad.models import Job
from tests.support.forges.github import refusal
from tests.support.forges.webhooks import SECRET, deliver, expect_webhooks, signature_of
from tests.support.jobs import run_jobs

URL = "/webhooks/acme/shop"
PUSH = {"ref": "refs/heads/main"}
OPENED = {"action": "opened", "pull_request": {"number": 1, "state": "open"}}
CLOSED = {"action": "closed", "pull_request": {"number": 1, "state": "closed"}}
COMMENTED = {"action": "created", "issue": {"number": 1, "pull_request": {}}}


@pytest.fixture
def hooked(github, connect_hosted):
    github.commit({"NOTES": "A fix"}, branch="fix")
    repository = connect_hosted(github)
    expect_webhooks(repository)
    github.requests.clear()
    return repository


@pytest.fixture
def plain(repository):
    expect_webhooks(repository)
    return repository


def outcome(response):
    return response.json()["data"]["delivery"]


def post(client, body, **headers):
    return client.post(URL, body, "application/json", headers={"X-Gitea-Signature": signature_of(body), **headers})


def test_githubs_published_signature_is_accepted():
    headers = {"X-Hub-Signature-256": "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"}
    is_signed = GitHubWebhooks("").is_authentic
    assert is_signed(b"Hello, World!", headers, "It's a Secret to Everybody")
    assert not is_signed(b"Hello, World?", headers, "It's a Secret to Everybody")


def test_nothing_unsigned_is_stored_and_no_refusal_tells_what_exists(repository, client):
    refusals = [deliver(repository, "push", PUSH, secret="")]
    expect_webhooks(repository)
    refusals += [
        deliver(repository, "push", PUSH, secret="another"),
        client.post(URL, PUSH, "application/json"),
        client.post(URL, PUSH, "application/json", headers={"X-Hub-Signature-256": "sha256=é"}),
        client.post("/webhooks/acme/sh%00p", PUSH, "application/json"),
        client.post("/webhooks/nobody/shop", PUSH, "application/json"),
    ]
    assert {response.status_code for response in refusals} == {401}
    assert len({response.content for response in refusals}) == 1
    assert not Delivery.objects.exists()


@pytest.mark.parametrize("as_form", [False, True])
def test_a_push_is_answered_first_and_then_indexed(plain, remote, api, as_form):
    pushed = remote.commit({"shop/coupons.py": "def redeem_coupon(code):\n    return code\n"})
    assert deliver(plain, "push", PUSH | {"note": "a+b&c=é"}, as_form=as_form).status_code == 202
    plain.refresh_from_db()
    assert plain.head_commit != pushed
    run_jobs()
    assert api.post("/api/search", repository="shop", query="redeem coupon")["files"][0]["path"] == "shop/coupons.py"


def test_a_form_may_be_signed_as_gitea_does(plain, client):
    text = json.dumps(PUSH)
    headers = {"X-Forgejo-Signature": signature_of(text.encode()), "X-Forgejo-Event": "push"}
    response = client.post(URL, urlencode({"payload": text}), "application/x-www-form-urlencoded", headers=headers)
    assert outcome(response) == "queued"


def test_a_body_may_be_larger_than_a_pages_and_no_larger_than_its_limit(plain, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE, settings.MAX_WEBHOOK_BYTES = 1000, 5000
    assert deliver(plain, "push", PUSH | {"commits": "x" * 4000}, as_form=True).status_code == 202
    refused = deliver(plain, "push", PUSH | {"commits": "x" * 5000})
    assert (refused.status_code, "QUAD_MAX_WEBHOOK_BYTES" in refused.text) == (413, True)


def test_a_signed_body_of_any_shape_gets_a_clear_answer(plain, client):
    for body in (b"[]", b"{broken", b"\xff\xfe\x00", b"payload=7", b"[" * 100_000):
        assert "neither a JSON object" in post(client, body).json()["error"]["message"]
    for odd in (None, 7, True, "\0\ud800", "refs/heads/\0\ud800", [1], {"number": 2**70, "head_sha": "--all"}):
        payload = dict.fromkeys(("ref", "action", "issue", "pull_request", "repository", "check_run", "sha"), odd)
        assert not any(hint_from(event, payload) for event in ("status", "check_run", "pull_request"))
        assert deliver(plain, "push", payload).status_code in (200, 202)
    run_jobs()
    assert not Job.objects.filter(state="failed").exists()


def test_a_repeat_does_nothing_and_a_failed_delivery_runs_again(hooked, github, heard):
    github.open_pull_request("fix")
    github.script(refusal(502, "Bad gateway"))
    answers = []
    for _ in range(3):
        answers += [outcome(deliver(hooked, "pull_request", OPENED, delivery="one")) for _ in range(2)]
        run_jobs()
    assert answers == ["queued", "repeated", "queued", "repeated", "repeated", "repeated"]
    assert (heard, Delivery.objects.get().job.state) == (["opened"], "done")


def test_every_order_of_events_ends_the_same(hooked, github):
    github.comment(github.open_pull_request("fix"), "Good")
    github.merge(1)
    events = [("pull_request", OPENED), ("issue_comment", COMMENTED), ("pull_request", CLOSED)]
    for order in itertools.permutations(events):
        with transaction.atomic():
            for event, payload in order:
                deliver(hooked, event, payload)
                run_jobs()
            found = PullRequest.objects.get()
            assert (found.state, found.repository.head_commit) == ("merged", github.git("rev-parse", "main"))
            assert Feedback.objects.get().body == "Good"
            transaction.set_rollback(True)


def test_a_burst_of_checks_is_read_once(hooked, github, heard):
    github.open_pull_request("fix")
    deliver(hooked, "pull_request", OPENED)
    run_jobs()
    head = github.git("rev-parse", "fix")
    github.add_check(head, "test", "failure")
    github.requests.clear()
    for event in ("check_run", "check_suite", "workflow_job"):
        deliver(hooked, event, {event: {"head_sha": head}})
    run_jobs()
    assert (heard, len(github.requests)) == (["opened", "failed_check"], 6)


def test_a_push_to_the_base_finds_a_conflict(hooked, github):
    github.open_pull_request("fix")
    deliver(hooked, "pull_request", OPENED)
    run_jobs()
    github.commit({"NOTES": "Another fix"})
    deliver(hooked, "push", PUSH)
    run_jobs()
    assert PullRequest.objects.get().has_conflicts


def test_a_rate_limit_postpones_a_delivery(hooked, github):
    github.open_pull_request("fix")
    github.script(refusal(429, "Slow down", retry_after="120"))
    deliver(hooked, "pull_request", OPENED)
    run_jobs()
    assert Delivery.objects.get().job.state == "queued"
    Job.objects.update(run_after=timezone.now())
    run_jobs()
    assert PullRequest.objects.count() == 1


def test_only_what_concerns_the_repository_becomes_a_job(hooked):
    told = []

    def hear(repository, **_):
        told.append(repository)

    issues_changed.connect(hear)
    assert outcome(deliver(hooked, "ping", {"zen": "Keep it simple."})) == "ignored"
    assert outcome(deliver(hooked, "push", {"ref": "refs/tags/v1"})) == "ignored"
    assert outcome(deliver(hooked, "pull_request", OPENED | {"repository": {"full_name": "acme/other"}})) == "ignored"
    issue = {"issue": {"number": 5}, "repository": {"full_name": "Acme/Shop"}}
    assert outcome(deliver(hooked, "issues", issue)) == "queued"
    run_jobs()
    issues_changed.disconnect(hear)
    assert told == [hooked]


def test_a_maintainer_makes_a_secret_that_is_shown_until_hidden(plain, maintainer, client_as):
    client, url = client_as(maintainer), "/o/acme/code/shop/webhook"
    secret = client.post(url, follow=True).context["new_secrets"][0].value
    assert secret in client.get(url).text
    client.post(reverse("hide_new_secrets"), {"page": url, "next": url})
    assert [deliver(plain, "ping", {}, secret=given).status_code for given in (SECRET, secret)] == [401, 200]
    page = client.get(url).text
    assert (secret in page, "ping" in page, URL in page) == (False, True, True)
    client.post(url, {"remove": ""})
    assert deliver(plain, "ping", {}, secret=secret).status_code == 401
    assert AuditEntry.objects.filter(action__startswith="repository.webhook_secret").count() == 2


def test_old_deliveries_and_their_jobs_are_removed(plain):
    deliver(plain, "push", PUSH)
    run_jobs()
    Delivery.objects.update(received_at=timezone.now() - timedelta(days=8))
    Job.objects.update(created_at=timezone.now() - timedelta(days=8))
    deliver(plain, "push", PUSH)
    remove_old_deliveries()
    assert (Delivery.objects.count(), Job.objects.filter(kind="gitops.webhook").count()) == (1, 1)
