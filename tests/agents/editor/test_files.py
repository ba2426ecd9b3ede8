import codecs
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from agents.editor.tasks import remove_old_drafts
from gitops.drafts.services import tree_of_draft
from gitops.drafts.text import encode_like
from gitops.models import EditorDraft, Repository
from tests.support.lfs import LFS_ATTRIBUTES, pointer_to
from tests.support.remotes import SHOP, Remote


def test_a_folder_lists_its_own_children_with_the_drafts_files(desk):
    desk.post("create", path="docs/deep/guide.md")
    desk.post("delete", path="shop/tax.py")

    assert desk.get("folder")["children"] == [["docs", True], ["shop", True], ["README.md", False]]
    assert desk.get("folder", path="shop")["children"] == [["__init__.py", False], ["shipping.py", False]]
    assert desk.statuses == {"docs/deep/guide.md": "new", "shop/tax.py": "deleted"}


def test_a_binary_or_huge_file_says_so(connect, desk_at, settings):
    settings.MAX_INDEXED_FILE_BYTES = 1024
    desk = desk_at(connect({"logo.png": b"\x89PNG\0\0", "data.csv": "1,2\n" * 600, "a.txt": "a"}))

    assert "binary file" in desk.get("file", path="logo.png")["not_shown"]
    assert "too large" in desk.get("file", path="data.csv")["not_shown"]
    assert desk.get("file", path="missing")["is_gone"]
    assert "over the editor's limit" in desk.post("write", 413, path="a.txt", text="a" * 2000)["message"]


@pytest.mark.parametrize(
    ("original", "text", "written"),
    [
        (b"a\r\nb\r\n", "a\nnew\nb\n", b"a\r\nnew\r\nb\r\n"),
        (b"a\r\nb\nc", "a\nb\nC", b"a\r\nb\nC"),
        (b"a\rb\r", "a\nb\nc\n", b"a\rb\rc\r"),
        (b"a\r\nb", "a\nb\nc\n", b"a\r\nb\r\nc\r\n"),
        (b"a\rb\nc\n", "a\u240db!\nc\n", b"a\rb!\nc\n"),
        (codecs.BOM_UTF8 + b"a\n", "é\n", codecs.BOM_UTF8 + "é\n".encode()),
        (b"a\n", "", b""),
        (b"", "\n", b"\n"),
    ],
)
def test_an_edit_keeps_line_ends_and_marks(original, text, written):
    assert encode_like(original, text) == written


def test_a_commit_keeps_encoding_line_ends_and_mode(connect, desk_at, tmp_path):
    files = {
        "wide.txt": codecs.BOM_UTF16_LE + "één\r\ntwee\r\n".encode("utf-16-le"),
        "old.py": "# coding: latin-1\nNAME = 'één'\n".encode("latin-1"),
        "run.sh": "echo twee\n",
    }
    remote = Remote(tmp_path / "old", files, executable=["run.sh"])
    desk = desk_at(connect(remote))
    assert desk.get("file", path="wide.txt")["form"] == "UTF-16-LE with BOM · CRLF"

    desk.edit("wide.txt", "twee", "drie\nvier")
    desk.edit("old.py", "één", "zéro")
    desk.edit("run.sh", "twee", "drie")
    assert "has no '€'" in desk.post("write", 400, path="old.py", text="€")["message"]
    desk.result("commit", message="Count", new_branch="count")

    assert remote.read("wide.txt", "count") == codecs.BOM_UTF16_LE + "één\r\ndrie\r\nvier\r\n".encode("utf-16-le")
    assert remote.read("old.py", "count") == "# coding: latin-1\nNAME = 'zéro'\n".encode("latin-1")
    assert remote.git("ls-tree", "count", "run.sh").startswith("100755")


def test_an_edit_that_is_undone_leaves_the_draft(desk):
    desk.edit("shop/tax.py", "0.2", "0.3")
    assert desk.get("file", path="shop/tax.py")["original"] == SHOP["shop/tax.py"]

    assert desk.edit("shop/tax.py", "0.3", "0.2")["state"]["files"] == []


def test_a_second_window_cannot_overwrite_the_first(desk):
    version = desk.get("file", path="README.md")["version"]
    desk.edit("README.md", "Shop", "First")

    assert desk.post("write", 409, path="README.md", text="Second", version=version)["code"] == "file_changed"
    assert desk.text("README.md") == "# First\n"


def test_renaming_a_folder_moves_its_files_with_their_edits(desk):
    desk.edit("shop/tax.py", "0.2", "0.3")

    moves = desk.post("rename", path="shop", new_path="src/Shop/")["moves"]

    assert moves["shop/tax.py"] == "src/Shop/tax.py"
    assert "0.3" in desk.text("src/Shop/tax.py")
    assert desk.get("folder", path="shop")["children"] == []
    desk.post("rename", path="README.md", new_path="readme.md")
    assert desk.text("readme.md") == "# Shop\n"
    desk.post("discard", all="")
    assert desk.statuses == {}


@pytest.mark.parametrize("name", ["shop/tax.py", "shop/TAX.py"])
def test_discarding_either_name_of_a_renamed_file_brings_it_back(desk, name):
    before = desk.text("shop/tax.py")
    desk.post("rename", path="shop/tax.py", new_path="vat.py")
    desk.post("write", path="vat.py", text="Nothing that git would know again\n")
    desk.post("rename", path="vat.py", new_path="shop/TAX.py")
    assert [(file["old_path"], file["status"]) for file in desk.state["files"]] == [("shop/tax.py", "renamed")]
    assert desk.get("file", path="shop/TAX.py")["original"] == before

    assert desk.post("discard", path=name)["moves"] == {"shop/TAX.py": "shop/tax.py"}

    assert (desk.statuses, desk.text("shop/tax.py")) == ({}, before)


def test_undoing_a_rename_never_takes_the_file_that_has_the_old_name_now(desk):
    desk.post("rename", path="README.md", new_path="OLD.md")
    desk.post("create", path="README.md", text="New\n")
    assert desk.statuses == {"OLD.md": "new", "README.md": "modified"}
    desk.post("rename", path="README.md", new_path="NEW.md")

    desk.post("discard", path="OLD.md")

    assert (desk.statuses, desk.text("README.md"), desk.text("NEW.md")) == ({"NEW.md": "new"}, "# Shop\n", "New\n")


def test_a_path_that_git_could_not_hold_is_refused(desk):
    for path in ("../out", "/etc/x", ".git/config", "shop", "shop/tax.py/x", "readme.md", "a\nb", "", "docs/"):
        assert desk.post("create", 400, path=path)["code"] == "invalid_path", path
    assert desk.post("create", 409, path="./shop//tax.py")["code"] == "file_exists"
    assert desk.post("rename", 409, path="shop/tax.py", new_path="README.md")["code"] == "file_exists"
    desk.post("delete", 404, path="sho")
    assert desk.statuses == {}


def test_a_folder_with_more_files_than_a_change_holds_is_refused_whole(desk, settings):
    settings.MAX_CHANGE_FILES = 2

    assert "holds 3 files" in desk.post("delete", 413, path="shop")["message"]
    assert desk.statuses == {}


def test_a_draft_is_its_owners_alone(desk, desk_at, maintainer, client_as, repository):
    desk.edit("README.md", "Shop", "Mine")

    assert client_as(maintainer).get(f"{desk.url}/file", {"path": "README.md"}).status_code == 404
    assert desk_at(repository, member=maintainer).text("README.md") == "# Shop\n"


def test_the_state_of_twenty_files_costs_as_many_queries_as_of_one(desk):
    def count():
        with CaptureQueriesContext(connection) as queries:
            assert desk.state["files"]
        return len(queries)

    desk.post("create", path="0.txt")
    few = count()
    for number in range(1, 20):
        desk.post("create", path=f"{number}.txt")

    assert count() == few


def test_only_drafts_that_are_empty_or_long_forgotten_are_pruned(desk, desk_at, repository, owner, maintainer):
    desk.edit("README.md", "Shop", "Mine")
    forgotten = desk_at(repository, member=owner)
    forgotten.edit("README.md", "Shop", "Theirs")
    desk_at(repository, member=maintainer)
    EditorDraft.objects.update(used_at=timezone.now() - timedelta(days=40))
    EditorDraft.objects.filter(user=owner.user).update(used_at=timezone.now() - timedelta(days=400))

    remove_old_drafts()

    assert list(EditorDraft.objects.all()) == [desk.draft]


def test_a_draft_follows_gitattributes_and_keeps_lfs_pointers_whole(connect, desk_at):
    pointer = pointer_to(b"de,19\n")
    desk = desk_at(connect({".gitattributes": f"{LFS_ATTRIBUTES}*.c ident\n", "rates.csv": pointer}))

    assert "Git LFS" in desk.get("file", path="rates.csv")["not_shown"]
    assert desk.post("write", 400, path="rates.csv", text=f"{pointer.decode()}fr,20\n")["code"] == "lfs_pointer"
    assert desk.post("rename", 400, path="rates.csv", new_path="rates.txt")["code"] == "lfs_pointer"
    desk.post("rename", path="rates.csv", new_path="tax.csv")
    desk.post("write", path="new.csv", text="a,b\n")
    desk.post("write", path="a.c", text="$Id: 1234 $\n")

    tree = tree_of_draft(desk.draft)
    stored = [tree.read_blob(tree.entries[path].sha) for path in ("tax.csv", "new.csv", "a.c")]
    assert stored == [pointer, pointer_to(b"a,b\n"), b"$Id$\n"]


def test_in_an_archived_repository_a_draft_opens_and_starts_no_work(desk, model):
    desk.edit("README.md", "Shop", "Store")
    Repository.objects.update(archived_at=timezone.now())

    assert desk.text("README.md") == "# Store\n"
    calls = {
        "commit": {"message": "Rename", "new_branch": "store"},
        "run": {"command": "true"},
        "actions/start": {"action": "explain", "path": "README.md", "line": 1},
    }
    assert {desk.post(call, 409, **fields)["code"] for call, fields in calls.items()} == {"repository_archived"}
    assert desk.client.post(f"{desk.url}/chat", {"message": "Why?"}, headers={"HX-Request": "true"}).status_code == 409
