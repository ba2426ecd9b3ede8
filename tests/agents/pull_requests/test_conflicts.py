import pytest

from agents.pull_requests.follow_ups.merging import merge_with_markers
from gitops.mirrors.mirror import Mirror
from gitops.repositories.jobs import start_sync
from quad.core.errors import Conflict
from quality.evidence.services import evidence_for
from quality.gates.services import configure_rules
from quality.review.bases import base_has_moved
from quality.review.tasks import start_rebase
from tests.agents.loop.shop import check, edit
from tests.support.jobs import result_of
from tests.support.remotes import BUG, FIX, SHOP
from tests.support.replies import APPROVE

pytestmark = pytest.mark.slow

THEIRS, BOTH = f"{BUG}  # In dollars.", f"{FIX}  # In dollars."
MARKED = f"<<<<<<< the pull request\n{FIX}\n||||||| before both\n{BUG}\n=======\n{THEIRS}\n>>>>>>> the base branch"
RESOLVED = edit(MARKED, BOTH, explanation="Kept the comment.")
LINES = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture
def main(pull_request, remote, acme):
    files = {"shop/shipping.py": SHOP["shop/shipping.py"].replace(BUG, THEIRS), "README.md": "# Ours\n"}
    commit = remote.commit(files)
    result_of(start_sync(pull_request.repository, acme))
    return commit


def test_a_conflict_is_resolved_in_a_merge_commit_and_judged_against_the_new_base(
    tested, api, model, pull_request, main, follow_up, remote
):
    main = remote.commit({"tests/test_small.py": check("tiny", 1, 5)})

    change = follow_up(RESOLVED)

    assert MARKED in model.calls_to("fix")[0].prompt
    assert [file.path for file in change.files.all()] == ["shop/shipping.py", "tests/test_fifty.py"]
    assert evidence_for(change).verdict == "verified"
    assert not base_has_moved(change)

    api.post(APPROVE, message_id=change.pk)
    assert not pull_request.repository.pull_requests.get().has_conflicts

    branch = pull_request.head_branch
    assert remote.git("log", "-1", "--format=%P %T", branch) == f"{pull_request.head_commit} {main} {change.tree}"
    assert BOTH.encode() in remote.read("shop/shipping.py", branch)
    assert remote.read("README.md", branch) == b"# Ours\n"


def test_without_a_ticket_a_resolution_still_waits_for_a_person(tested, api, pull_request, main, follow_up, repository):
    configure_rules(repository, automatic_draft=True)
    pull_request.tickets.clear()
    change = follow_up(RESOLVED)
    assert (change.state, evidence_for(change).verdict) == ("proposed", "verified")

    api.post(APPROVE, message_id=change.pk)

    result_of(start_sync(repository, repository.organization))
    after = repository.pull_requests.get()
    assert (after.title, after.has_conflicts) == (pull_request.title, False)
    assert all(text in after.body for text in ("Changed the rate.", "Kept the comment."))


def test_markers_that_are_left_go_back_to_the_model(model, main, follow_up):
    half = edit(MARKED, f"{BOTH}\n>>>>>>> the base branch")
    change = follow_up(half, half, half, edit(f"{BOTH}\n>>>>>>> the base branch", BOTH))
    assert b">>>" not in bytes(change.files.get().content)
    assert "Conflict markers are still in shop/shipping.py" in model.calls_to("fix")[-1].prompt


def test_a_resolution_follows_the_base_but_not_a_moved_head(api, pull_request, main, follow_up, remote, teammate):
    change = follow_up(RESOLVED)
    newer = remote.commit({"later.md": "x\n"})
    rebased = result_of(start_rebase(change=change, actor=teammate))["message_id"]
    remote.commit({"theirs.md": "x\n"}, branch=pull_request.head_branch)
    assert api.refusal(409, APPROVE, message_id=rebased)["code"] == "resolution_outdated"

    remote.git("update-ref", f"refs/heads/{pull_request.head_branch}", pull_request.head_commit)
    commit = api.post(APPROVE, message_id=rebased)["commit_sha"]
    assert remote.git("log", "-1", "--format=%P", commit) == f"{pull_request.head_commit} {newer}"


def test_a_comment_after_a_resolution_is_still_committed_as_the_merge(api, pull_request, main, hear, follow_up, remote):
    follow_up(RESOLVED)
    hear("Say euros.")
    change = follow_up(edit(BOTH, BOTH.replace("dollars", "euros")))
    commit = api.post(APPROVE, message_id=change.pk)["commit_sha"]
    assert remote.git("log", "-1", "--format=%P", commit) == f"{pull_request.head_commit} {main}"


@pytest.fixture
def merge(repository):
    start = Mirror(repository).tree(repository.head_commit)

    def merge(fork, head, base):
        def over(tree, files):
            return tree.with_files({path: text and text.encode() for path, text in files.items()})

        before = over(start, fork)
        return merge_with_markers(fork=before, head=over(before, head), base=over(before, base))

    return merge


def test_an_edit_follows_a_file_that_the_base_renamed(merge):
    merged = merge({"a.txt": LINES}, {"a.txt": f"{LINES}more\n"}, {"a.txt": None, "b.txt": LINES})
    assert (merged.unresolved, merged.tree["b.txt"], "a.txt" in merged.tree) == ({}, f"{LINES}more\n".encode(), False)


def test_a_deletion_against_an_edit_keeps_the_file_and_says_so(merge):
    merged = merge({"a.txt": LINES}, {"a.txt": "edited\n"}, {"a.txt": None})
    assert merged.unresolved["a.txt"].startswith("the base branch deleted it")
    assert merged.tree["a.txt"] == b"edited\n"


def test_a_headings_underline_is_no_marker(merge):
    merged = merge({}, {"a.rst": "Heading\n=======\nours\n"}, {"a.rst": "Heading\n=======\ntheirs\n"})
    assert merged.still_marked(merged.tree) == ["a.rst"]
    assert not merged.still_marked(merged.tree.with_files({"a.rst": b"Heading\n=======\nboth\n"}))


@pytest.mark.parametrize(
    ("head", "base"),
    [
        ({"logo.png": "\0a\0\1"}, {"logo.png": "\0b\0\1"}),
        ({"poetry.lock": "a\n"}, {"poetry.lock": "b\n"}),
        ({"notes": "a\n"}, {"notes/b.md": "b\n"}),
    ],
)
def test_some_conflicts_are_left_to_a_person(merge, head, base):
    with pytest.raises(Conflict, match=f"{next(iter(head))} conflicts, and .* by hand"):
        merge({}, head, base)
