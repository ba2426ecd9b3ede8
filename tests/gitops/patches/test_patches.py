"""Patches that real git wrote must give the tree that git has. Anything doubtful is refused."""

import pytest

from gitops.git.lfs import Pointer
from gitops.git.trees import Tree
from gitops.patches.applying import apply_patch
from gitops.patches.parsing import PatchRefused, read_patch
from tests.support.remotes import Remote, git

LONG = "".join(f"line {number}\n" for number in range(40))
PICTURE = b"\x89PNG\0" + bytes(range(256)) * 8
BEFORE = {
    "edited.txt": LONG,
    "moved.txt": LONG.replace("line", "row"),
    "gone.txt": "gone\n",
    "gone.png": PICTURE[::-1],
    "picture.png": PICTURE,
    "script.sh": "echo hello\n",
    "windows.txt": "one\r\ntwo\r\nthree\r\n",
    "unended.txt": "one\ntwo",
    "naïve name.txt": "é\n",
    "notes.md": "```\n-- \ndiff --git a/x b/x\n```\n",
    "becomes_a_folder": "file\n",
    "zebra.py": "a = 1\nb = 2\n\n\nc = 3\n",
}
AFTER = {
    "edited.txt": LONG.replace("line 3\n", "line 3 \n\tadded\n").replace("line 30\n", ""),
    "moved.txt": None,
    "new folder/moved.txt": LONG.replace("line", "row") + "more\n",
    "gone.txt": None,
    "gone.png": None,
    "picture.png": PICTURE + b"\0more",
    "new.bin": b"\0\1\2",
    "empty.txt": "",
    "script.sh": "echo hello\n",
    "windows.txt": "one\r\n2\r\nthree\r\n",
    "unended.txt": "one\ntwo\nthree",
    "naïve name.txt": "è\u2028\x0c\n",
    'a "quoted"\tname.txt': "new\n",
    "notes.md": "```\n++ b/x\n@@ -1 +1 @@\n```\n",
    "becomes_a_folder": None,
    "becomes_a_folder/file": "inside\n",
}
MESSAGE = "Rework the café's files, with a subject that is long enough for git to fold it\n\nWhy:\n- it was time"


class Project:
    def __init__(self, folder):
        self.remote = Remote(folder, BEFORE)
        (self.remote.clone / "link").symlink_to("edited.txt")
        self.remote.commit(AFTER, MESSAGE, executable=["script.sh"])
        self.remote.commit({"edited.txt": LONG, "zebra.py": "a = 0\nb = 2\n\n\nc = 3\n"}, "Go on")

    def tree(self, name):
        return Tree(self.remote.bare, self.remote.git("rev-parse", f"{name}^{{tree}}"))

    def output(self, command):
        return git(self.remote.bare, *command.split()).decode()

    def apply(self, text, onto="main~2"):
        return apply_patch(self.tree(onto), read_patch(text))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("patches"))


@pytest.mark.parametrize(
    "command",
    [
        "diff --binary main~2 main",
        "diff --binary --no-prefix main~2 main",
        "diff --binary --find-copies-harder --unified=0 main~2 main",
        "-c core.quotePath=false diff --binary --no-renames --irreversible-delete main~2 main",
        "format-patch --stdout --cover-letter main~2..main",
        "log --patch --binary --reverse main~2..main",
    ],
)
def test_every_kind_of_change_gives_the_tree_that_git_has(project, command):
    assert project.apply(project.output(command)) == project.tree("main")


@pytest.mark.parametrize(
    "carry",
    [
        lambda patch: f"Here it is:\n\n```diff\n{patch}```\n\n- It mends a.\n",
        lambda patch: f"````\n{patch.strip()}\n````",
        lambda patch: patch.strip(),
        lambda patch: patch.replace("\n \n", "\n\n"),
        lambda patch: "\ufeff" + patch.replace("\n", "\r\n"),
        lambda patch: "".join(line for line in patch.splitlines(True) if not line.startswith(("diff ", "index "))),
    ],
)
def test_a_patch_survives_the_ways_in_which_text_is_passed_on(project, carry):
    patch = project.output("diff main~1 main")
    assert patch.endswith("\n \n \n")
    assert project.apply(carry(patch), "main~1") == project.tree("main")


def test_a_mail_gives_its_message_and_its_base(project):
    patch = read_patch(project.output("format-patch --stdout --base=main~2 main~2..main"))
    first, second = patch.commits
    assert (f"{first.subject}\n\n{first.body}", second.subject) == (MESSAGE, "Go on")
    assert patch.base_commit == project.remote.git("rev-parse", "main~2")


def test_a_deleted_binary_file_needs_no_content_but_must_be_the_same_file(project):
    patch = project.output("diff main~2 main -- gone.png")
    assert set(project.tree("main~2")) - set(project.apply(patch)) == {"gone.png"}
    with pytest.raises(PatchRefused, match="is not the file that the patch deletes"):
        apply_patch(project.tree("main~2").with_files({"gone.png": b"\0newer"}), read_patch(patch))


def edit(path, *lines):
    return "\n".join([f"--- a/{path}", f"+++ b/{path}", *lines, ""])


def create(path, *lines, mode="100644"):
    header = [f"diff --git a/{path} b/{path}", f"new file mode {mode}", "--- /dev/null", f"+++ b/{path}"]
    return "\n".join([*header, f"@@ -0,0 +1,{len(lines)} @@", *(f"+{line}" for line in lines), ""])


def test_a_hunk_may_have_moved_only_if_it_fits_in_one_place(project):
    patch = read_patch(edit("a", "@@ -9,3 +9,3 @@", " x", "-y", "+Y", " z"))
    empty = project.tree("main")
    assert apply_patch(empty.with_files({"a": b"0\nx\ny\nz\n"}), patch)["a"] == b"0\nx\nY\nz\n"
    with pytest.raises(PatchRefused, match="fits in more than one place"):
        apply_patch(empty.with_files({"a": b"0\nx\ny\nz\nx\ny\nz\n"}), patch)


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        ("Looks good to me.", "holds no diff"),
        (create("a.txt", "one") + "+two\n", "At line 7, the patch has more lines than `@@ -0,0 \\+1,1 @@` counts"),
        (create("a.txt", "one", "two").removesuffix("+two\n"), "is cut off"),
        ("diff --git a/a b/a\nnew file mode 100644\nindex 0000000..1234567\n", "should go on with a hunk"),
        (edit("gone.txt", "@@", "-gone", "+here"), "should go on with a hunk"),
        (edit("gone.txt", "@@ -1 +1 @@", "-went", "+here"), "gone.txt: the hunk at line 1 does not match"),
        (edit("gone.txt", "@@ -1 +1 @@", "-here", "+gone"), "applied already"),
        (edit("windows.txt", "@@ -1,3 +1,3 @@", " one", "-two", "+2", " three"), "other line endings"),
        (edit("edited.txt", "@@ -5,0 +6 @@", "+where?"), "fits in more than one place"),
        (edit("missing.txt", "@@ -1 +1 @@", "-a", "+b"), "There is no file missing.txt"),
        (edit("gone.txt", "@@ -1 +1 @@", "-gone", "+gone"), "changes nothing"),
        (create("gone.txt", "again"), "gone.txt exists already"),
        (create("gone.txt/inside", "a"), "Git says"),
        (create("../outside.txt", "a"), "goes through '..'"),
        (create(".git/hooks/pre-push", "a"), "enters .git"),
        (create("vendor", f"Subproject commit {'1' * 40}", mode="160000"), "is a submodule"),
        (create("film.mp4", *bytes(Pointer.to(b"film")).decode().splitlines()), "Git LFS"),
        ("diff --cc edited.txt\n", "combined diff"),
    ],
)
def test_a_doubtful_patch_is_refused_with_its_cause(project, patch, cause):
    with pytest.raises(PatchRefused, match=cause):
        project.apply(patch)


@pytest.mark.parametrize(("options", "cause"), [("", "--binary"), ("--binary --color", "--no-color")])
def test_a_diff_that_was_made_the_wrong_way_names_the_right_one(project, options, cause):
    with pytest.raises(PatchRefused, match=cause):
        project.apply(project.output(f"diff {options} main~2 main"))


def test_the_source_of_a_copy_is_checked_like_any_file_that_is_read(project):
    seen = []
    copy = "diff --git a/gone.txt b/copy.txt\nsimilarity index 100%\ncopy from gone.txt\ncopy to copy.txt\n"
    assert apply_patch(project.tree("main~2"), read_patch(copy), seen.append)["copy.txt"] == b"gone\n"
    assert seen == ["gone.txt"]
