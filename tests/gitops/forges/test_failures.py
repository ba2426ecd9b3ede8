"""Scripted answers from the stand-in, to every adapter."""

import socket
import time
import traceback

import pytest

from gitops.forges import ForgeError, RateLimited, forge_for, is_outage
from gitops.git.commands import GitError, basic_credentials
from gitops.mirrors.remote import Remote
from gitops.models import Repository
from quad.core.errors import Forbidden, InvalidInput
from quad.encryption import Secret
from tests.support.forges.github import Reply, refusal, running_github

CALLS = {
    "check": lambda forge: forge.check(),
    "find_pull_requests": lambda forge: forge.find_pull_requests("fix"),
    "create_pull_request": lambda forge: forge.create_pull_request("fix", "A fix", ""),
    "get_pull_request": lambda forge: forge.get_pull_request(1),
    "merge": lambda forge: forge.merge(1, "a" * 40, None, onto="b" * 40),
}
PULL = {"number": 1, "html_url": "https://example.com/1", "state": "open", "head": {"sha": "a" * 40}}
PULL |= {"id": 1, "iid": 1, "web_url": PULL["html_url"], "source_branch": "fix", "target_branch": "main"}
PULL |= {"target_project_id": 1, "created_at": "2026-01-01T00:00:00Z", "updated_at": "2026-01-01T00:00:00Z"}


@pytest.fixture
def github(tmp_path):
    with running_github(tmp_path, None) as empty:
        yield empty


@pytest.fixture(params=["github", "gitlab", "gitea"])
def repository(request, github):
    return Repository(
        url=github.url, forge=request.param, branch="main", token=Secret.of(github.token), operator_approved=True
    )


def failure(repository, call="get_pull_request"):
    with pytest.raises(ForgeError) as raised:
        CALLS[call](forge_for(repository))
    return raised.value


def test_a_rate_limit_says_how_long_to_wait(github, repository):
    spent = {"x_ratelimit_remaining": "0", "x_ratelimit_reset": str(int(time.time()) + 900)}
    for reply, seconds in [
        (refusal(403, "API rate limit exceeded for user", **spent), 900),
        (refusal(429, "Slow down", retry_after="7", **spent), 7),
        (refusal(403, "You have exceeded a secondary rate limit."), 60),
        (refusal(429, "", retry_after="Wed, 21 Oct 2026 07:28:00 GMT"), 60),
        (refusal(429, "", retry_after="9" * 400), 3600),
    ]:
        github.script(reply)
        error = failure(repository)
        assert isinstance(error, RateLimited)
        assert error.seconds == pytest.approx(seconds, rel=0.1)


@pytest.mark.parametrize("status", [202, 301, 302, 307, 500, 502])
def test_nothing_is_repeated_or_followed(github, repository, status):
    for call in CALLS:
        github.requests.clear()
        github.script(Reply(status, {}, {"Location": f"{github.site}/elsewhere"}))
        message = (error := failure(repository, call)).message
        assert is_outage(error) == (status >= 500)
        assert len(github.requests) == 1
        assert ("/elsewhere" in message) == (300 < status < 400)


@pytest.mark.parametrize("body", [b"<html>Sign in</html>", b"{broken", b"", 7, [7], {"number": "seven"}])
def test_an_answer_from_something_else_is_named(github, repository, body):
    for call in CALLS:
        github.script(Reply(200, body))
        assert "did not answer as" in failure(repository, call).message


@pytest.mark.parametrize(
    "field",
    [
        dict.fromkeys(("html_url", "web_url"), "javascript:alert(1)"),
        {"head": {"sha": "--all"}, "sha": "--all"},
        dict.fromkeys(("number", "iid"), 2**40),
    ],
)
def test_values_that_would_reach_git_or_a_link_are_checked(github, repository, field):
    github.script(Reply(200, PULL))
    assert forge_for(repository).get_pull_request(1).url == PULL["html_url"]
    github.script(Reply(200, PULL | field))
    assert "did not answer as" in failure(repository).message


def test_an_echoed_token_is_hidden(github, repository):
    secrets = (github.token, basic_credentials(github.token))
    for reply in (refusal(400, f"Bad header\0 {secrets}"), Reply(302, b"", {"Location": f"/in?t={github.token}"})):
        github.script(reply)
        logged = "".join(traceback.format_exception(failure(repository)))
        assert "[secret]" in logged
        assert not any(text in logged for text in (*secrets, "\0"))


def test_a_server_that_is_down_is_named(repository):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        repository.api_url = f"http://127.0.0.1:{closed.getsockname()[1]}/api"
        assert f"could not be reached at {repository.api_url}" in failure(repository).message
        assert is_outage(failure(repository))


def test_a_git_remote_that_is_down_is_told_from_one_that_refuses(github):
    def is_down(url):
        with pytest.raises(GitError) as raised:
            Remote(Repository(url=url, operator_approved=True)).list_branches()
        return is_outage(raised.value)

    assert not is_down(github.url)
    assert not is_down("/no/such/connection.git")
    github.script(Reply(503, b""))
    assert is_down(f"{github.site}/busy.git")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert is_down(f"http://127.0.0.1:{closed.getsockname()[1]}/shop.git")


def test_a_server_that_never_answers_times_out(repository, monkeypatch):
    for module in ("github.client", "gitlab.client", "gitea.forge"):
        monkeypatch.setattr(f"gitops.forges.{module}.TIMEOUT_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        repository.api_url = f"http://127.0.0.1:{silent.getsockname()[1]}/api"
        assert "timed out" in failure(repository).message


def test_nothing_is_sent_to_a_private_address_or_with_a_mangled_token(github, repository):
    repository.token = Secret.of("two\nlines")
    with pytest.raises(InvalidInput, match="Copy it again"):
        forge_for(repository).check()
    repository.operator_approved = False
    for call in CALLS.values():
        with pytest.raises(Forbidden, match="loopback or private"):
            call(forge_for(repository))
    assert github.requests == []
