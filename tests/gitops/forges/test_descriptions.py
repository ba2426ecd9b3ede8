"""Whose words a pull request's description holds, and that a person's are kept."""

import pytest

from gitops.forges.github.forge import GitHub
from gitops.pull_requests import services as pull_requests
from gitops.pull_requests.services import open_pull_request
from tests.support.forges.fixtures import poll

pytestmark = pytest.mark.slow


@pytest.fixture
def repository(github, connect_hosted):
    github.commit({"NOTES": "A fix"}, branch="fix")
    return connect_hosted(github)


@pytest.fixture
def open_it(repository, teammate):
    return lambda body: open_pull_request(repository=repository, branch="fix", title="A fix", body=body, actor=teammate)


@pytest.mark.parametrize("when", ["polled", "not polled", "at the same moment"])
def test_someone_elses_keeps_its_words_and_stays_theirs(github, repository, open_it, monkeypatch, when):
    github.open_pull_request("fix", "Mine", "My own words.")  # Under the token's account, as its owner would.
    if when == "polled":
        poll(repository)
    elif when == "at the same moment":
        find, missed = GitHub.find_pull_requests, [[]]
        monkeypatch.setattr(GitHub, "find_pull_requests", lambda *given: missed.pop() if missed else find(*given))

    opened = open_it("QUAD's words.")

    assert (opened.number, opened.is_external, opened.opened_by) == (1, True, None)
    assert (opened.title, opened.body) == (github.pulls[1]["title"], github.pulls[1]["body"])
    assert (opened.title, opened.body) == ("Mine", "My own words.")


def test_a_copy_of_quads_description_under_another_account_is_not_quads(github, repository, open_it):
    github.close(open_it("First.").number)
    poll(repository)
    github.open_pull_request("fix", "Mine", copied := github.pulls[1]["body"], by=github.new_account())
    assert open_it("Second.").is_external
    assert github.pulls[2]["body"] == copied


def test_one_that_someone_else_closed_is_not_taken_for_the_answer(github, open_it):
    github.close(github.open_pull_request("fix"))
    opened = open_it("QUAD's words.")
    assert (opened.number, opened.state) == (2, "open")


@pytest.mark.parametrize("is_polled", [False, True])
def test_quads_own_is_adopted_after_a_crash(hosted, connect_hosted, teammate, monkeypatch, is_polled):
    hosted.commit({"NOTES": "A fix"}, branch="fix")
    repository = connect_hosted(hosted)
    asked = {"repository": repository, "branch": "fix", "title": "A fix", "actor": teammate}
    with monkeypatch.context() as patched:
        patched.setattr(pull_requests, "_store", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            open_pull_request(body="First.", **asked)
    if is_polled:
        poll(repository)

    opened = open_pull_request(body="Second.", **asked)

    assert (opened.number, opened.is_external, opened.opened_by, opened.body) == (1, False, teammate.user, "Second.")
    assert "Second." in (body := hosted.pull_request(1)["body"])
    assert "First." not in body


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (lambda body: f"Above.\n\n{body}\n\nBelow.", "Above.\n\nThird.\n\nBelow."),
        (lambda body: body.replace("[ ]", "[x]").replace("\n", "\r\n"), "Third."),
        (lambda body: body.replace("First.", "Mine."), "Mine.\n- [ ] Read\n\n---\n\nThird."),
        (lambda body: "All mine.", "All mine.\n\n---\n\nThird."),
    ],
    ids=["around", "ticked", "within", "replaced"],
)
def test_what_a_person_writes_in_quads_own_is_kept(github, repository, open_it, edit, expected):
    open_it("First.\n- [ ] Read")
    github.pulls[1]["body"] = edit(github.pulls[1]["body"])
    open_it("Second.")
    opened = open_it("Third.")
    assert opened.body == expected
    poll(repository)
    opened.refresh_from_db()
    assert opened.body == expected


def test_a_persons_words_are_not_cut_to_make_room(github, open_it):
    open_it("First.")
    github.pulls[1]["body"] = long = "word " * 13_100 + "end"
    open_it("Second.")
    assert github.pulls[1]["body"] == long
