from collections import UserDict

import pytest

from gitops.edits import Applied, EditRefused, apply_diff, parse_reply
from tests.gitops.edits.replies import applied, as_json, block, create, delete, entries, hunk, modify, refusal, rename

FILES = {"a": "1\n", "b": "2\n", "docs/Guide.md": "3\n"}
EDIT = hunk("1", "9", 1)


@pytest.mark.parametrize(
    "path",
    [
        *[
            "",
            ".",
            "new/",
            "/tmp/x",
            "../x",
            "docs/../../x",
            "..\\x",
            "C:\\x",
            "./C:x",
            "\\\\host\\x",
            "~/x",
            "file:///x",
            ".. /x",
        ],
        *[
            ".git",
            ".GIT/config",
            "x/.Git/y",
            ".git./x",
            ".git /x",
            "GIT~1/x",
            ".git::$INDEX_ALLOCATION/x",
            ".g\u200cit/x",
        ],
        *["a\nb", "a\tb", "a\x7f", "a\u202eb", "x" * 300],
    ],
)
def test_unsafe_paths(path):
    assert "The path" in str(refusal(FILES, entries(create(path))))
    assert "The path" in str(refusal(FILES, entries(rename("a", path))))


@pytest.mark.parametrize(
    "path", [".gitignore", ".github/x", "x.git/y", "a..b", "..a", "my notes/año.md", "[id]/$x.tsx"]
)
def test_unusual_but_safe_paths(path):
    assert applied({}, entries(create(path))) == {path: "x\n"}


def test_a_diffs_prefix_is_dropped_unless_it_is_a_real_folder():
    reply = as_json("b/f", ("1", "2"))
    assert applied({"f": "1\n"}, reply) == {"f": "2\n"}
    assert "no such file" in str(refusal({"f": "1\n", "b/g": ""}, reply))


def test_a_decomposed_name_is_found_by_its_composed_spelling():
    assert applied({"e\u0301": "1\n"}, as_json("é", ("1", "2"))) == {"e\u0301": "2\n"}


@pytest.mark.parametrize(
    ("edits", "changed"),
    [
        ([], {}),
        ([modify("./a", EDIT), rename("a", "c")], {"a": None, "c": "9\n"}),
        ([rename("a", "c"), modify("c", EDIT)], {"a": None, "c": "9\n"}),
        ([rename("a", "A")], {"a": None, "A": "1\n"}),
        ([rename("a", "a/b")], {"a": None, "a/b": "1\n"}),
        ([rename("b", "c"), rename("a", "b")], {"a": None, "b": "1\n", "c": "2\n"}),
        ([rename("a", "c"), create("a")], {"a": "x\n", "c": "1\n"}),
        ([rename("docs/Guide.md", "Docs/Guide.md")], {"docs/Guide.md": None, "Docs/Guide.md": "3\n"}),
        ([delete("a"), create("a")], {"a": "x\n"}),
        ([delete("a"), delete("a")], {"a": None}),
        ([create("c", "1\n"), modify("c", EDIT)], {"c": "9\n"}),
        ([create("c"), create("c")], {"c": "x\n"}),
    ],
)
def test_entries_combine(edits, changed):
    expected = {path: text for path, text in (FILES | changed).items() if text is not None}
    assert applied(FILES, entries(*edits)) == expected


@pytest.mark.parametrize(
    ("edits", "reason"),
    [
        ([create("a/x")], "collides with a"),
        ([create("docs")], "collides with docs/Guide.md"),
        ([create("docs/guide.md")], "collides with docs/Guide.md"),
        ([create("Docs/new.md")], "collides with docs/"),
        ([create("c"), create("C")], "collides"),
        ([create("c/d"), create("c")], "collides"),
        ([create("c"), create("c", "y")], "already exists"),
        ([rename("a", "c"), rename("b", "c")], "already exists"),
        ([rename("a", "b"), rename("b", "a")], "already exists"),
        ([rename("a", "c"), rename("a", "d")], "earlier entry"),
        ([delete("a"), modify("a", EDIT)], "earlier entry"),
        ([delete("docs")], "no such file"),
        ([modify("guide.md", EDIT)], "Did you mean docs/Guide.md?"),
        ([modify("c", hunk("", "x", 1))], "no such file"),
        ([modify("a") | {"content": ""}], 'needs "hunks"'),
        ([modify("a", EDIT) | {"content": "5"}], "not both"),
        ([modify("a", EDIT), modify("a") | {"content": "5"}], "one entry"),
        ([modify("a", {"oldContent": "1"})], '"newContent"'),
        ([{"path": "c", "action": "CREATE"}], '"content"'),
    ],
)
def test_entries_are_refused(edits, reason):
    assert reason in str(refusal(FILES, entries(*edits)))


def test_an_empty_search_creates_a_file_or_fills_an_empty_one():
    reply = f"new.py\n{block('', 'a')}{block('a', 'b')}\nempty.py\n{block('', 'c')}"
    assert applied({"empty.py": ""}, reply) == {"new.py": "b\n", "empty.py": "c\n"}


@pytest.mark.parametrize(
    "edit", [create("lib"), create("LIB/x"), delete("lib"), rename("a", "lib/a"), modify("lib/a", EDIT)]
)
def test_nothing_goes_through_a_link(edit):
    with pytest.raises(EditRefused, match="symbolic link or submodule"):
        apply_diff({"a": b""}, parse_reply(entries(edit)), links=["lib"])


def test_a_file_cannot_replace_a_folder_of_links():
    with pytest.raises(EditRefused, match="collides"):
        apply_diff({}, parse_reply(entries(create("vendor"))), links=["vendor/lib"])


def test_only_named_files_are_read_and_only_differences_reported():
    read, walks = set(), []

    class Tree(UserDict):
        def __getitem__(self, path):
            data = self.data[path]
            read.add(path)
            return data

        def __iter__(self):
            walks.append(1)
            return iter(self.data)

    tree = Tree(dict.fromkeys(["same", "moved", "gone", "other"], b"1\n"))
    reply = entries(modify("same", hunk("1", "1")), rename("moved", "to"), delete("gone"), create("new"))
    assert apply_diff(tree, parse_reply(reply)) == Applied(
        changed={"moved": None, "to": b"1\n", "gone": None, "new": b"x\n"}, renamed={"to": "moved"}
    )
    assert read == {"same", "moved"}
    assert len(walks) == 1
