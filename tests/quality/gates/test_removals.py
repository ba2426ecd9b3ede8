import pytest

from gitops.models import ChangeFile
from quality.gates.removals import Kind, Removal, removal_of

CODE = b"def rate():\n    return 2\n"


def edit(path, old, new, old_path=""):
    modes = {"mode": "" if new is None else "100644", "old_mode": "" if old is None else "100644"}
    return ChangeFile(path=path, old_path=old_path or path, content=new or b"", old_content=old or b"", **modes)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", CODE, b""),
        ("a.py", CODE, b" \r\n\t\n"),
        ("a.py", CODE, "\ufeff\u200b\n".encode()),
        ("a.py", CODE, b"#!/usr/bin/env python\n# Gone.\n"),
        ("a.py", CODE, b'"""Gone."""\n'),
        ("a.py", CODE, b"pass\n"),
        ("a.py", CODE, b"# def rate():\n#     return 2\n" * 100),
        ("a.py", b"# Only a note.\n", b"\n"),
        ("a.ts", b"export const a = 1;\n", b"/* Gone,\n   for good. */\nexport {};\n"),
        ("a.go", b"package a\n\nvar A = 1\n", b"// Gone.\npackage a\n"),
        ("A.java", b"package a.b;\nclass A {}\n", b"package a.b;\n"),
        ("a.php", b"<?php\necho 1;\n", b"<?php\n// Gone.\n"),
        ("a.h", b"#define RATE 2\n", b"/* Gone. */\n"),
        ("a.sql", b"select 1;\n", b"-- Gone.\n"),
        ("a.yml", b"rate: 2\n", b"---\n# Gone.\n"),
        ("a.json", b'{"rate": 2}\n', b"{}\n"),
        ("a.html", b"<p>Hello</p>\n", b"<!-- Gone. -->\n"),
        ("a.md", b"# Title\n", b"<!-- Gone. -->\n"),
        ("requirements.txt", b"django\n", b"# Gone.\n"),
        (".gitignore", b".env\n", b"# Gone.\n"),
        ("a.png", b"\x89PNG\0\1\2", b""),
    ],
)
def test_a_file_with_nothing_left_is_emptied(path, old, new):
    assert removal_of(edit(path, old, new)) == Removal(path, Kind.EMPTIED)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", CODE, b"RATE = 2\n"),
        ("a.py", CODE, b"from b import rate\n"),
        ("a.py", None, b""),
        ("a.py", b'"""A package."""\n', b'"""The package."""\n'),
        ("a.py", b"", b"# A note.\n"),
        ("a.h", b"int rate(void);\n", b"#include <b.h>\n"),
        ("a.md", b"# Title\n\nText.\n", b"# Title\n"),
        ("a.txt", b"Hello\n", "こんにちは\n".encode()),
    ],
)
def test_any_other_is_not(path, old, new):
    assert removal_of(edit(path, old, new)) is None


def test_a_deletion_and_a_rename_go_by_the_old_path():
    assert removal_of(edit("a.py", b"", None)) == Removal("a.py", Kind.DELETED)
    assert removal_of(edit("b.py", CODE, CODE, "a.py")) is None
    assert removal_of(edit("b.py", b"# Licence\n" + CODE, b"# Licence\n", "a.py")) == Removal("a.py", Kind.EMPTIED)
