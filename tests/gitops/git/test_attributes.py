import pytest

from gitops.changes.services import Base, Description, propose, rebased_tree, store_change
from gitops.git.commands import PathRefused
from gitops.git.merging import MergeConflict, merge_trees
from gitops.repositories.services import sync_repository
from tests.support.remotes import Remote

ATTRIBUTES = """\
[attr]script text eol=crlf
* text=auto
*.bat script
*.c ident
*.ps1 working-tree-encoding=UTF-16LE eol=crlf
*.raw binary
"""
CRLF = b"one\r\ntwo\r\n"


def test_files_are_stored_as_git_add_stores_them(connect, tmp_path):
    remote = Remote(tmp_path / "r", {"legacy.txt": CRLF, "old.bat": CRLF})
    remote.commit({".gitattributes": ATTRIBUTES})
    base = Base.head_of(connect(remote)).tree()
    files = {
        **dict.fromkeys(["new.bat", "new.txt", "a.raw", "kept/a.bat", 'odd "name" *.bat'], CRLF),
        **dict.fromkeys(["legacy.txt", "old.bat"], CRLF + b"three\r\n"),
        "a.c": b"/* $Id: 1234 $ */\n",
        "a.ps1": "é\r\n".encode("utf-16-le"),
        "picture.png": b"\0\r\n",
        "kept/.gitattributes": b"*.bat -text\r\n",
    }

    tree = base.with_files(files)

    remote.commit(files)
    assert tree.sha == remote.git("rev-parse", "main^{tree}")
    assert (tree["new.bat"], tree["kept/a.bat"]) == (b"one\ntwo\n", CRLF)


def test_an_edit_of_a_file_with_a_working_tree_encoding_is_not_decoded_twice(connect, checked_out):
    repository = connect({".gitattributes": ATTRIBUTES, "a.ps1": "é\r\n".encode("utf-16-le")})
    base = Base.head_of(repository).tree()
    folder, _ = checked_out(repository, {"a.ps1": base["a.ps1"] + b"more\n"})
    assert (folder / "a.ps1").read_bytes().decode("utf-16-le") == "é\r\nmore\r\n"
    with pytest.raises(PathRefused, match=r"a\.ps1 is not in UTF-16LE"):
        base.with_files({"a.ps1": b"\xff"})


def test_a_rebase_follows_the_new_bases_attributes(repository, remote):
    base = Base.head_of(repository)
    change = store_change(propose(base, base.tree().with_files({"a.bat": CRLF}), Description("Add")), by=None)
    remote.commit({".gitattributes": ATTRIBUTES})
    sync_repository(repository)
    assert rebased_tree(change, Base.head_of(repository))["a.bat"] == b"one\ntwo\n"


def test_a_merge_follows_the_merge_attribute(connect):
    lines = b"1\n2\n3\n4\n5\n"
    base = Base.head_of(
        connect({".gitattributes": "NEWS merge=union\nlock -merge\n", "NEWS": "", "lock": lines})
    ).tree()

    def merged(path, ours, theirs):
        return merge_trees(base, base.with_files({path: ours}), base.with_files({path: theirs}))[path]

    assert merged("NEWS", b"ours\n", b"theirs\n") == b"ours\ntheirs\n"
    with pytest.raises(MergeConflict):
        merged("lock", b"0\n" + lines, lines + b"6\n")
