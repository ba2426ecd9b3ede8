from datetime import timedelta

from django.utils import timezone

from agents.replay.task_texts import text_of
from gitops.mirrors.mirror import QUAD_IDENTITY, Mirror
from gitops.repositories.services import sync_repository
from tests.support.remotes import git


def text_after(remote, repository, message):
    commit = remote.commit({"a.txt": message}, message)
    sync_repository(repository)
    return text_of(repository, commit, f"{commit}~")[:2]


def test_a_ticket_comes_before_the_message(history, repository, ticket):
    assert text_after(history.remote, repository, f"{ticket.key}: use >=")[0].startswith(ticket.title)
    assert text_after(history.remote, repository, "Use UTF-8 (#7)\n\nSigned-off-by: A <a@example.com>") == (
        "Use UTF-8 (#7)",
        "message",
    )


def test_a_merge_has_the_messages_of_what_it_brings(history, repository):
    clone = history.remote.clone
    tip = history.remote.commit({"b.txt": "b"}, "Round prices down", branch="round")
    git(clone, "checkout", "--quiet", history.gifts)
    git(clone, "merge", "--quiet", "--no-ff", "--message", "Merge round", tip)
    git(clone, "push", "--quiet", history.remote.url, "HEAD:refs/heads/main")
    sync_repository(repository)
    assert text_of(repository, repository.head_commit, history.gifts).text == "Merge round\n\nRound prices down"


def test_the_issue_that_a_pull_request_closes_comes_before_its_own_text(hosted, connect_hosted):
    issue = hosted.open_issue("Fifty is charged", "It should be free.")
    hosted.commit({"b.txt": "b"}, branch="fix")
    pull, repository = hosted.open_pull_request("fix"), connect_hosted(hosted)

    mirror, head = Mirror(repository), repository.head_commit

    def source_after(message, days_ago=0):
        date = timezone.now() - timedelta(days=days_ago)
        return text_of(repository, mirror.commit(mirror.tree(head), [head], message, QUAD_IDENTITY, date), head)[:2]

    def naming(number):
        return (
            f"Use >=\n\nSee merge request acme/web/shop!{number}" if hosted.forge == "gitlab" else f"Use >= (#{number})"
        )

    assert source_after(naming(pull))[1] == "pull_request"
    assert source_after(f"{naming(pull)}\n\nFixes #{issue}") == ("Fifty is charged\n\nIt should be free.", "issue")
    assert source_after(naming(999)) == (naming(999), "message")
    assert source_after(f"Fixes #{issue}", days_ago=1)[1] == "message"
