"""A forge's issues as tickets, against a real Gitea."""

import pytest
from django.utils import timezone

from gitops.forges import ForgeError, RateLimited, Unsupported
from gitops.forges.gitea.forge import Gitea
from gitops.models import Repository
from gitops.repositories.services import sync_repository
from gitops.signals import issues_changed
from quad.core.errors import Forbidden
from quad.encryption import Secret
from quad.models import Job
from tests.support.factories import RepositoryFactory
from tests.support.jobs import result_of, run_jobs
from tests.support.replies import APPROVE, IMPLEMENT, THE_FIX
from tickets.importing.exports import read_export
from tickets.importing.files import import_export
from tickets.importing.services import follow_issues, stop_following_issues
from tickets.models import IssueFeed, IssueMention, Ticket
from tickets.services import create_subtask, delete_ticket, link_pull_request, update_ticket


@pytest.fixture
def repository(gitea, gitea_server, acme):
    token = Secret.of(gitea_server.new_token("write:repository", "write:issue", "read:user"))
    return RepositoryFactory(organization=acme, name="shop", forge="gitea", url=gitea.url, token=token, branch="main")


@pytest.fixture
def open_issue(gitea):
    ids = {}

    def open_issue(title, *labels, **fields):
        for name in set(labels) - set(ids):
            ids[name] = gitea.api("POST", "/labels", name=name, color="#888888")["id"]
        return gitea.api("POST", "/issues", title=title, labels=[ids[name] for name in labels], **fields)

    return open_issue


@pytest.fixture
def follow(repository, maintainer):
    return lambda **choice: result_of(follow_issues(repository=repository, actor=maintainer, **choice))


def poll(repository):
    issues_changed.send(Repository, repository=repository)
    run_jobs()


def titles():
    return list(Ticket.objects.values_list("title", flat=True))


def comments(gitea, number=1):
    return [comment["body"] for comment in gitea.api("GET", f"/issues/{number}/comments")]


def link(ticket, actor):
    pull_request = ticket.repository.pull_requests.create(number=9, forge_url="https://forge.example/pulls/9")
    link_pull_request(tickets=[ticket], pull_request=pull_request, actor=actor)
    run_jobs()


def test_issues_become_tickets_and_stay_in_step(gitea, repository, open_issue, follow, teammate):
    issue = open_issue("Tax is wrong", "Kind/Bug", "Priority/High", body="By a cent.\r\nAlways.")
    open_issue("Old", closed=True)
    assert follow() == {"created": 2, "updated": 0, "unchanged": 0}
    tax, old = Ticket.objects.all()
    assert (tax.description, tax.ticket_type, tax.priority) == ("By a cent.\nAlways.", "bug", "high")
    assert (tax.status, old.status, tax.original_url) == ("backlog", "done", issue["html_url"])

    update_ticket(ticket=tax, actor=teammate, status="in_progress", priority="critical")
    gitea.api("PATCH", "/issues/1", title="Tax is off")
    gitea.api("PATCH", "/issues/2", state="open")
    open_issue("New")
    poll(repository)
    assert list(Ticket.objects.values_list("title", "status", "priority")) == [
        ("Tax is off", "in_progress", "critical"),
        ("Old", "todo", "medium"),
        ("New", "backlog", "medium"),
    ]
    gitea.api("PATCH", "/issues/1", state="closed")
    poll(repository)
    assert tax.history.last().summary == "moved this to Done, following Gitea"
    assert Job.objects.filter(kind="tickets.issues").count() == 1


def test_a_label_chooses_issues_and_losing_it_does_not_cut_a_ticket_loose(gitea, repository, open_issue, follow):
    open_issue("Wanted", "quad")
    open_issue("Other", "design")
    open_issue("Closed", "quad", closed=True)
    follow(labels=["QUAD", "unknown"], includes_closed=False)
    assert titles() == ["Wanted"]
    gitea.api("DELETE", "/issues/1/labels")
    gitea.api("POST", "/issues/2/labels", labels=["quad"])
    poll(repository)
    assert list(Ticket.objects.values_list("title", "labels")) == [("Wanted", []), ("Other", ["design", "quad"])]
    assert follow() == {"created": 1, "updated": 0, "unchanged": 2}


def test_a_renamed_repository_and_a_boards_export_duplicate_nothing(gitea, repository, open_issue, follow):
    export = read_export(f"Title\tURL\tStatus\nTax\t{open_issue('Tax')['html_url']}\tIn Progress\n".encode())
    import_export(repository=repository, export=export, name="board.tsv", actor=None)
    follow()
    repository.url = gitea.api("PATCH", name=f"renamed-{repository.cache_key}")["clone_url"]
    repository.save()
    follow()
    ticket = Ticket.objects.get()
    assert (ticket.status, ticket.origin.issue_number) == ("in_progress", 1)
    assert "/renamed-" in ticket.original_key


def test_a_ticket_that_was_deleted_or_cancelled_stays_so(gitea, repository, open_issue, follow, teammate):
    open_issue("Spam")
    open_issue("Fax")
    follow()
    spam, fax = Ticket.objects.all()
    delete_ticket(ticket=spam, actor=teammate)
    update_ticket(ticket=fax, actor=teammate, status="cancelled")
    for number in (1, 2):
        gitea.api("PATCH", f"/issues/{number}", state="closed")
        poll(repository)
    assert list(Ticket.objects.values_list("title", "status")) == [("Fax", "cancelled")]


def test_a_long_issue_is_cut_and_holds_up_nothing(open_issue, follow, settings):
    settings.MAX_TEXT_BYTES = 101
    open_issue("Long", body="é" * 200)
    follow()
    description = Ticket.objects.get().description
    assert description.endswith("the issue has the rest)")
    assert len(description.encode()) <= 101


def test_an_issue_is_told_of_its_pull_request_once_and_named_in_it(gitea, repository, open_issue, follow, api, model):
    sync_repository(repository)
    open_issue("Fifty ships free", body="shipping_cost(50) in shop/shipping.py should return 0.")
    follow()
    model.reply("implement", THE_FIX)
    opened = api.post(APPROVE, message_id=api.post(IMPLEMENT, ticket_id="SHOP-1")["message_id"], create_pr=True)
    run_jobs()
    poll(repository)
    (comment,) = comments(gitea)
    assert comment.startswith(f"QUAD opened pull request {opened['pull_request']['url']} for this issue (SHOP-1).")
    assert "Closes #1." in gitea.pull_request(opened["pull_request"]["number"])["body"]
    assert titles() == ["Fifty ships free"]


def test_a_comment_whose_answer_was_lost_is_not_posted_again(
    gitea, repository, open_issue, follow, teammate, monkeypatch
):
    open_issue("Tax")
    follow()
    post = Gitea.comment_on_issue

    def post_and_fail(*arguments):
        post(*arguments)
        raise ForgeError("Gitea did not answer.")

    monkeypatch.setattr(Gitea, "comment_on_issue", post_and_fail)
    link(create_subtask(parent=Ticket.objects.get(), actor=teammate, title="Step"), teammate)
    assert IssueFeed.objects.get().problem == "Gitea did not answer."
    poll(repository)
    assert len(comments(gitea)) == 1
    assert (IssueFeed.objects.get().problem, IssueMention.objects.get().is_pending) == ("", False)


def test_a_comment_that_is_refused_is_noted_on_the_ticket(gitea, gitea_server, repository, open_issue, follow, owner):
    open_issue("Tax")
    follow()
    repository.token = Secret.of(gitea_server.new_token("write:repository", "read:issue", "read:user"))
    repository.save()
    link(ticket := Ticket.objects.get(), owner)
    assert ticket.history.last().summary.startswith("could not comment on issue #1.")
    assert not IssueMention.objects.get().is_pending


def test_a_rate_limit_postpones_the_one_job(repository, maintainer, monkeypatch):
    def refuse(*_, **__):
        raise RateLimited("Gitea asks QUAD to wait.", 600)

    monkeypatch.setattr(Gitea, "list_issues", refuse)
    follow_issues(repository=repository, actor=maintainer)
    run_jobs()
    poll(repository)
    job = Job.objects.get(kind="tickets.issues")
    assert (job.state, job.run_after > timezone.now()) == ("queued", True)


def test_the_page_follows_shows_a_failure_and_stops(gitea_server, repository, open_issue, maintainer, client_as):
    client = client_as(maintainer)
    open_issue("Tax", "quad")
    open_issue("Other")
    client.post("/o/acme/import/issues/shop", {"labels": "quad, ,later"})
    run_jobs()
    assert titles() == ["Tax"]
    assert "Up to date" in client.get("/o/acme/import").text

    repository.token = Secret.of(gitea_server.new_token("write:repository"))
    repository.save()
    poll(repository)
    assert "Failing" in client.get("/o/acme/import").text

    client.post("/o/acme/import/issues/shop/stop")
    issues_changed.send(Repository, repository=repository)
    assert not Job.objects.filter(state="queued").exists()
    assert (titles(), Ticket.objects.get().origin.issue_to_close) == (["Tax"], None)


def test_following_needs_a_maintainer_and_a_forge(acme, teammate, maintainer):
    plain = RepositoryFactory(organization=acme)
    with pytest.raises(Forbidden):
        stop_following_issues(repository=plain, actor=teammate)
    with pytest.raises(Unsupported, match="plain git"):
        follow_issues(repository=plain, actor=maintainer)


def test_an_issue_that_names_no_type_or_priority_leaves_the_boards(repository, open_issue, follow):
    export = read_export(f"Title\tURL\tType\tPriority\nTax\t{open_issue('Tax')['html_url']}\tBug\tP0\n".encode())
    import_export(repository=repository, export=export, name="board.tsv", actor=None)
    follow()
    assert Ticket.objects.values_list("ticket_type", "priority").get() == ("bug", "critical")
