import os
import subprocess

import pytest

from gitops.edits import NoEditFound, apply_reply
from tests.gitops.edits.replies import applied, refusal

HEAD = "--- a/f\n+++ b/f\n"
CHANGE = "@@ -1 +1 @@\n-a\n+b\n"


def fenced(diff):
    return f"```diff\n{diff}```\n"


@pytest.mark.parametrize("frame", [fenced, str, "Fix:\n{}\nDone.".format])
@pytest.mark.parametrize(
    ("before", "hunks", "after"),
    [
        ("a\nb\n", "@@\n-a\n+x\n@@ ... @@\n-b\n+y\n", "x\ny\n"),
        ("a\n\nb\n", "@@ -1,3 +1,3 @@ def f():\n a\n\n-b\n+c\n", "a\n\nc\n"),
        ("a\nb\n", "@@ -1 +1 @@\n-a\n+x\n\n@@ -2 +2 @@\n-b\n+y\n\n", "x\ny\n"),
        ("a\nb\nc\n", "@@ -1 +1 @@\n-a\n+x\n b\n-c\n+y\n", "x\nb\ny\n"),
        ("a\nb\nc\n", "@@ -1,3 +1,3 @@\n-a\n+x\nb\n-c\n+y\n", "x\nb\ny\n"),
        ("a\nb\n", "@@ -1,0 +2 @@\n+x\n@@ -2,0 +4 @@\n+y\n", "a\nx\nb\ny\n"),
        ("a\nb\n", "@@ -1,2 +1,2 @@\n-a\n+x\n b\n\\ No newline at end of file\n", "x\nb\n"),
        ("", "@@ -0,0 +1 @@\n+x\n", "x\n"),
        ("a\n", "@@ -1 +1 @@\n-a\n+a\n\\ No newline at end of file\n", "a"),
        ("a", "@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+a\n", "a\n"),
        ("a\nb", "@@ -1,2 +1,2 @@\n-a\n+x\n b\n\\ No newline at end of file\n", "x\nb"),
        ("a\nb", "@@ -1,2 +1 @@\n a\n-b\n\\ No newline at end of file\n", "a\n"),
        ("-- a\nb\n", "@@ -1 +1 @@\n--- a\n+++ x\n@@ -2 +2 @@\n-b\n+y\n", "++ x\ny\n"),
        ("---\n- a\n", "@@ -1,2 +1 @@\n----\n-- a\n++ b\n", "+ b\n"),
        ("```\na\n```\n", "@@ -1,3 +1,3 @@\n ```\n-a\n+b\n ```\n", "```\nb\n```\n"),
        ("a\r\n\r\nb\r\n", "@@ -1,3 +1,3 @@\n a\r\n \r\n-b\r\n+c\r\n", "a\r\n\r\nc\r\n"),
    ],
)
def test_hunks(frame, before, hunks, after):
    assert applied({"f": before}, frame(HEAD + hunks)) == {"f": after}


@pytest.mark.parametrize(
    "reply",
    [
        f"{HEAD}{CHANGE}\n- Changed a.\n- Kept the rest.\n",
        f"{HEAD}{CHANGE}-- \n2.43.0\n",
        f"{HEAD}{CHANGE}\n---\n\nDone.",
        f"{HEAD}{CHANGE}That is all.",
        f"Index: f\n=========\n--- f\t2024-01-01 10:00:00 +0000\n+++ f 2024-01-02 10:00:00\n{CHANGE}",
        f"diff -u f.orig f\n--- f.orig\n+++ f\n{CHANGE}",
        f"--- ./f\n+++ b/f\n{CHANGE}",
        f"--- old/f\n+++ new/f\n{CHANGE}",
        f"diff --git a/f b/f\n{CHANGE}",
        f"--- a/f\n+++ a/f\n{CHANGE}",
        fenced(f"{HEAD}@@ -1,7 +1,9 @@\n-a\n+b\n"),
    ],
)
def test_headers_and_afterwords(reply):
    assert applied({"f": "a\n"}, reply) == {"f": "b\n"}


def test_a_real_folder_named_a_is_kept():
    assert applied({"a/f": "a\n", "f": "a\n"}, f"--- a/f\n+++ a/f\n{CHANGE}") == {"a/f": "b\n", "f": "a\n"}


@pytest.mark.parametrize(
    "reply",
    [
        f"{HEAD}@@ -1,2 +1,2 @@\n-a\n+b\n",
        f"{HEAD}@@ -1,2 +1,2 @@\n-a\n+b\n\n\n\n",
        f"{HEAD}@@ -1 +1 @@\n-a\n+b",
        f"{HEAD}{CHANGE}@@ -2",
        f"{HEAD}{CHANGE}--- a/g",
        f"{HEAD}{CHANGE}--- a/g\n+++ b/g\n",
        f"{HEAD}{CHANGE}diff --git a/g b/g\n",
        f"```diff\n{HEAD}{CHANGE}",
        f"{HEAD}{CHANGE}c\n-d\n",
        fenced(f"{HEAD}@@ -1 +1 @@\n-a\n"),
        fenced(f"{HEAD}@@ -1,2 +1,9 @@\n-a\n-c\n+b(\n"),
        fenced(f"{HEAD}{CHANGE}") + fenced("@@ -2 +2 @@\n-c\n+d\n"),
        fenced(f"{HEAD}@@ -1,0 +1 @@\n+x\n"),
        fenced(f"{HEAD}@@ -9,0 +10 @@\n+x\n"),
        fenced(f"{HEAD}@@ -0,0 +1 @@\n+x\n"),
        fenced("--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n"),
        fenced("--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-stale\n"),
        fenced("--- /dev/null\n+++ b/g\n@@ -0,0 +1,2 @@\n+a\nb\n"),
        fenced("--- /dev/null\n+++ b/../g\n@@ -0,0 +1 @@\n+a\n"),
        fenced("diff --git a/g b/g\nnew file mode 120000\n--- /dev/null\n+++ b/g\n@@ -0,0 +1 @@\n+f\n"),
        fenced("diff --git a/f b/f\nold mode 100644\nnew mode 100755\n"),
        fenced("diff --git a/f b/g\ncopy from f\ncopy to g\n"),
        fenced("diff --git a/f b/f\nBinary files a/f and b/f differ\n"),
        fenced(f"{HEAD}{CHANGE}Binary files a/g and b/g differ\n"),
        fenced(CHANGE),
    ],
)
def test_cut_off_doubtful_or_unsupported(reply):
    assert not isinstance(refusal({"f": "a\nc\n"}, reply), NoEditFound)


def test_what_git_itself_writes(tmp_path):
    long = "".join(f"line {number}\n" for number in range(30)).encode()
    before = {
        "año.txt": b"a\n",
        "my file": b"a\r\nb",
        "moved": long,
        "old name": b"same\n",
        "gone": b"x\n",
        "gone.png": b"\0",
        "a/b": b"1\n",
    }
    after = {
        "año.txt": b"b\n",
        "my file": b"a\r\nc\r\n",
        "b/moved": long.replace(b"line 2\n", b"").replace(b"line 27\n", b"--\n"),
        'new "name"': b"same\n",
        "empty file": b"",
        "crlf": b"p\r\nq",
        "a/b": b"2\n",
    }

    def git(*arguments):
        environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        return subprocess.run(
            ["git", *arguments], cwd=tmp_path, env=environment, capture_output=True, check=True
        ).stdout

    def stage(files):
        git("read-tree", "--empty")
        for path, data in files.items():
            (tmp_path / path).parent.mkdir(exist_ok=True)
            (tmp_path / path).write_bytes(data)
        git("add", *files)
        return git("write-tree").decode().strip()

    git("init")
    assert apply_reply(before, git("diff", "-M", stage(before), stage(after)).decode()) == after
