import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitops.changes.diffs import FileDiff
from gitops.changes.services import Base, Description, close_change, propose, store_change, tree_of
from gitops.edits import apply_reply
from gitops.git.merging import MergeConflict, merge_trees
from gitops.mirrors.mirror import Mirror
from gitops.models import Change, ChangeFile, Repository
from gitops.repositories.branches import feature_branch, require_pushable
from quad.core.errors import InvalidInput
from tests.support.remotes import Remote

quick = settings(derandomize=True, deadline=None, max_examples=150)
TEN_LINES = "".join(f"line {number}\n" for number in range(10)).encode()


def store(base, files, renamed=None):
    return store_change(propose(base, base.tree().with_files(files, renamed), Description("Change")), by=None)


def test_a_stack_of_changes_is_rebuilt_on_a_machine_that_never_saw_it(connect, tmp_path):
    remote = Remote(tmp_path / "r", {"run.sh": TEN_LINES, "old.txt": "x\n"}, executable=["run.sh"])
    base = Base.head_of(connect(remote))
    first = store(base, {"run.sh": None, "bin/run": TEN_LINES + b"more\n", "old.txt": None}, {"bin/run": "run.sh"})
    second = store(Base.above(first), {"old.txt/now a folder": b"\0\xff"})
    shutil.rmtree(Mirror(base.repository).folder)

    tree = tree_of(Change.objects.get(pk=second.pk))

    assert dict(tree) == {"bin/run": TEN_LINES + b"more\n", "old.txt/now a folder": b"\0\xff"}
    assert tree.entries["bin/run"].mode == "100755"
    assert [file.action for file in first.files.all()] == ["RENAME", "DELETE"]


def test_replacing_a_change_makes_all_that_stands_on_it_stale(repository):
    first = store(Base.head_of(repository), {"a": b"a"})
    store(Base.above(store(Base.above(first), {"b": b"b"})), {"c": b"c"})
    close_change(first, Change.State.REJECTED)
    assert sorted(Change.objects.values_list("state", flat=True)) == ["rejected", "stale", "stale"]


@pytest.fixture
def merge(connect):
    base = Base.head_of(connect({"a.txt": TEN_LINES, "other.txt": "other\n"})).tree()
    return lambda ours, theirs: merge_trees(base, base.with_files(ours), base.with_files(theirs))


def test_edits_to_different_lines_merge(merge):
    merged = merge(
        {"a.txt": TEN_LINES.replace(b"1", b"one")}, {"a.txt": TEN_LINES.replace(b"8", b"eight"), "other.txt": None}
    )
    assert dict(merged) == {"a.txt": TEN_LINES.replace(b"1", b"one").replace(b"8", b"eight")}


@pytest.mark.parametrize(
    ("ours", "theirs", "words"),
    [
        ({"a.txt": b"ours\n"}, {"a.txt": b"theirs\n"}, "a.txt (the same lines changed"),
        ({"a.txt": None}, {"a.txt": b"theirs\n"}, "a.txt (changed on one side, deleted"),
        ({"a.txt": None, "docs/b.txt": TEN_LINES}, {"a.txt": b"theirs\n"}, "a.txt (moved to docs/b.txt)"),
        ({"new": b"ours\n"}, {"new": b"theirs\n"}, "new (added on both sides)"),
        ({"new": b"file\n"}, {"new/inner": b"folder\n"}, "new (a file on one side, a folder"),
    ],
)
def test_a_conflict_names_the_file_and_why(merge, ours, theirs, words):
    with pytest.raises(MergeConflict) as conflict:
        merge(ours, theirs)
    assert words in conflict.value.message


def modified(old, new):
    return FileDiff(ChangeFile(path="a", old_path="a", mode="100644", old_mode="100644", old_content=old, content=new))


texts = st.lists(st.sampled_from([b"a\n", b"b\r\n", b"c\n", b"same\n" * 8]), max_size=12).map(b"".join)


@quick
@given(texts, texts, st.sampled_from([b"", b"no newline"]))
def test_dropping_hunks_one_by_one_leads_back_to_the_old_bytes(old, new, tail):
    content = new + tail
    for _ in range(50):
        if hunks := (diff := modified(old, content)).hunks:
            content = diff.content_without(hunks[-1])
    assert content == old


def test_the_structured_and_unified_forms_reproduce_the_change():
    new = TEN_LINES.replace(b"line 0\n", b"").replace(b"9", b"nine\nten")
    diff = modified(TEN_LINES, new)
    for reply in (json.dumps({"files": [diff.as_structured()]}), diff.as_unified() + "\n"):
        assert apply_reply({"a": TEN_LINES}, reply) == {"a": new}


@quick
@given(st.text(max_size=80))
def test_any_title_gives_a_plain_branch_name(title):
    name = feature_branch("SHOP-1", title)
    require_pushable(Repository(branch="main"), name)
    assert name.startswith("feature/SHOP-1")
    assert len(name) <= 55


def test_a_branch_name_is_cut_at_a_word():
    title = "Crème brûlée: an order of exactly $50 is charged for shipping"
    assert feature_branch("SHOP-42", title) == "feature/SHOP-42-creme-brulee-an-order-of-exactly-50"


@pytest.mark.parametrize(
    "name", ["main", "MAIN", "trunk", "-f", "a..b", "a b", "a;b", "+a:main", "a.lock", "HEAD", "refs/heads/main", "a\n"]
)
def test_odd_and_default_branch_names_are_refused(name):
    with pytest.raises(InvalidInput) as refused:
        require_pushable(Repository(branch="main", remote_default_branch="trunk"), name)
    assert refused.value.code == ("default_branch" if name in ("main", "MAIN", "trunk") else "invalid_branch")
