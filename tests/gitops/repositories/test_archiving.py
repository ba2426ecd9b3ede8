import io
import shutil
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from agents.chat.models import Conversation
from agents.editor.tasks import remove_old_drafts
from agents.gateway.models import Operation
from gitops.mirrors.mirror import Mirror
from gitops.models import Repository
from gitops.repositories.archiving import archive_repository, restore_repository
from gitops.repositories.services import sync_repository
from indexing.search.tasks import catch_up
from quad.core.errors import InvalidInput
from quad.encryption import Secret
from quad.models import Job
from quality.lessons.models import Lesson
from tests.support.jobs import run_jobs
from tests.support.remotes import Remote, git
from tests.support.replies import APPROVE, IMPLEMENT, THE_FIX, calls, run
from tickets.models import Ticket

SETTINGS, DELETE = "/o/acme/code/shop/settings", "/o/acme/code/shop/delete"


@pytest.fixture
def pull_request(api, model, ticket):
    model.reply("implement", THE_FIX)
    api.post(APPROVE, message_id=api.post(IMPLEMENT, ticket_id=ticket.key)["message_id"], create_pr=True)
    run_jobs()
    return ticket.repository.pull_requests.get()


@pytest.fixture
def operator(owner, client_as):
    owner.user.is_superuser = True
    owner.user.save()
    return client_as(owner)


def test_an_archived_repository_is_readable_and_at_rest_until_restored(
    ticket, repository, remote, api, model, maintainer, client_as
):
    run_jobs()
    client, head = client_as(maintainer), repository.head_commit
    client.post("/o/acme/code/shop/archive")
    commit = remote.commit({"new.txt": "x\n"})
    shutil.rmtree(Mirror(repository).folder)

    assert "FREE_FROM" in client.get("/o/acme/code/shop/files/shop/shipping.py").text
    assert "shop is archived" in client.get("/o/acme/code/shop").text
    assert api.post("/api/search", repository="shop", query="shipping cost")["files"]
    assert api.refusal(409, IMPLEMENT, ticket_id=ticket.key)["code"] == "repository_archived"
    assert client.post("/o/acme/code/shop/fetch").status_code == 409
    catch_up()
    assert not Job.objects.filter(state="queued").exists()
    assert (Repository.objects.get().head_commit, Operation.objects.count()) == (head, 0)

    client.post("/o/acme/code/shop/restore")
    run_jobs()
    assert Repository.objects.active().get().head_commit == commit


def test_archiving_stops_a_job_before_its_next_model_call(ticket, api, model, maintainer, monkeypatch):
    def archive(*_):
        archive_repository(repository=ticket.repository, actor=maintainer)

    monkeypatch.setattr("agents.gateway.circuit_breaker.record_success", archive)
    model.reply("implement", calls(run("true")), THE_FIX)
    assert api.refusal(409, IMPLEMENT, ticket_id=ticket.key)["code"] == "repository_archived"
    assert Operation.objects.count() == 1


def test_a_draft_does_not_age_in_the_archive(repository, maintainer):
    long_ago = timezone.now() - timedelta(days=500)
    draft = repository.editor_drafts.create(user=maintainer.user, branch="main", used_at=long_ago - timedelta(days=1))
    draft.files.create(path="a.txt", content=b"Not committed")
    Repository.objects.update(archived_at=long_ago)
    remove_old_drafts()
    restore_repository(repository=repository, actor=maintainer)
    remove_old_drafts()
    assert repository.editor_drafts.get().files.exists()


def test_deleting_lists_what_goes_and_needs_the_name(pull_request, repository, connect, teammate, operator, acme):
    spare = connect({"a.txt": "a\n"}, name="spare")
    repository.editor_drafts.create(user=teammate.user, branch="main", base_commit=repository.head_commit)
    for one in (repository, repository, spare):
        Conversation.objects.create(repository=one, title="Why?")
        Lesson.objects.create(organization=acme, repository=one, problem="Rounding", origin="note")

    assert operator.post(DELETE, {"name": "shop"}).status_code == 409
    operator.post("/o/acme/code/shop/archive")
    contents = operator.get(DELETE).context["contents"]
    listed = {(1, "ticket"), (1, "editor draft"), (2, "chat threads"), (2, "lessons"), (1, "record of a pull request")}
    assert listed <= set(contents.named)
    assert (1, "approval") in contents.others
    assert "nothing was deleted" in operator.post(DELETE, {"name": "spare"}).text

    assert operator.post(DELETE, {"name": "shop"}).url == "/o/acme/code"
    assert (Repository.objects.get(), Conversation.objects.count(), Lesson.objects.count()) == (spare, 1, 1)
    assert (Ticket.objects.count(), Operation.objects.count(), Mirror(repository).folder.exists()) == (0, 1, False)


def test_a_new_address_must_hold_the_same_work(pull_request, repository, remote, operator, tmp_path):
    def move(url, **more):
        answer = operator.post(SETTINGS, {"url": str(url), "forge": "git", "branch": "main", **more})
        run_jobs()
        pull_request.refresh_from_db()
        return answer

    remote.commit({"later.txt": "QUAD has not fetched this.\n"})
    git(tmp_path, "clone", "--quiet", "--bare", "--single-branch", remote.url, "main-only.git")
    git(tmp_path, "clone", "--quiet", "--mirror", remote.url, "whole.git")
    unrelated = Remote(tmp_path / "unrelated", {"other.txt": "x\n"})
    unrelated.commit({"more.txt": "x\n"}, branch=pull_request.head_branch)

    assert "leads to another repository" in move(unrelated.url, may_close="on").text
    refusal = move(tmp_path / "main-only.git").text
    assert f"#1 ({pull_request.head_branch})" in refusal
    assert "Close those pull requests" in refusal
    assert (Repository.objects.get().url, pull_request.state) == (remote.url, "open")

    assert (move(tmp_path / "whole.git").status_code, pull_request.state) == (302, "open")
    assert (move(tmp_path / "main-only.git", may_close="on").status_code, pull_request.state) == (302, "closed")


def test_configure_refuses_an_address_that_would_close_a_pull_request(pull_request, repository, remote, tmp_path):
    git(tmp_path, "clone", "--quiet", "--bare", "--single-branch", remote.url, "main-only.git")
    file = tmp_path / "quad.toml"
    file.write_text('organization = "acme"\n[[repositories]]\nname = "shop"\nproject = "SHOP"\nurl = "main-only.git"\n')
    with pytest.raises(InvalidInput, match="line 2: The new address lacks the branches"):
        call_command("configure", file, stdout=io.StringIO())
    assert sync_repository(repository) == remote.branches()["main"]
    assert repository.url == remote.url


def test_a_stored_token_is_not_dropped_in_silence(repository, operator):
    Repository.objects.update(token=Secret.of("a-stored-token"))
    assert "Enter the token again" in operator.post(SETTINGS, {"url": "http://127.0.0.1:1/a.git", "forge": "git"}).text
    assert Repository.objects.get().token.reveal() == "a-stored-token"
