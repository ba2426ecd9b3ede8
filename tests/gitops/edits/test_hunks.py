"""Placing a hunk and keeping every other byte, whichever form the reply takes."""

import pytest

from tests.gitops.edits.replies import applied, as_blocks, as_diff, as_json, create, entries, in_every_form, refusal

# name: (before, old, new, after)
APPLIES = {
    "crlf": ("a\r\nb\r\n", "a", "a\nx", "a\r\nx\r\nb\r\n"),
    "cr only": ("a\rb\rc\r", "a\nb", "a\nx\nb", "a\rx\rb\rc\r"),
    "crlf reply, lf file": ("a\nb\n", "a\r\nb\r\n", "a\r\nx\r\n", "a\nx\n"),
    "mixed endings": ("a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "A\nb\nC\nd", "A\r\nb\nC\r\nd\n"),
    "insertion among mixed endings": ("a\nb\r\nc\r\n", "b", "x\nb\ny", "a\nx\r\nb\r\ny\r\nc\r\n"),
    "lone cr in a line": ('s = "a\rb"\nn = 1\n', "n = 1", "n = 2", 's = "a\rb"\nn = 2\n'),
    "odd separators": ("a\x0bb\x85c\u2028d\ne\n", "a\x0bb\x85c\u2028d", "f\u2029g", "f\u2029g\ne\n"),
    "append without final newline": ("a\r\nb", "b", "b\nc", "a\r\nb\r\nc"),
    "remove the unended last line": ("a\nb", "b", "", "a"),
    "remove everything": ("a\n", "a", "", ""),
    "replace with a blank line": ("a\nb\n", "a", "\n", "\nb\n"),
    "mark and insertion above": ("\ufeffa\n", "a", "x\na", "\ufeffx\na\n"),
    "mark copied": ("\ufeffa\nb\n", "\ufeffa", "\ufeffx", "\ufeffx\nb\n"),
    "mark and first line removed": ("\ufeffa\nb\n", "a", "", "\ufeffb\n"),
    "trailing space kept": ("a  \nb\n", "a\nb", "a\nc", "a  \nc\n"),
    "trailing space removed": ("a  \nb\n", "a  ", "a", "a\nb\n"),
    "indent lost": ("if a:\n    b\n\n    c\n", "b\n\nc", "b\n\nif d:\n    c", "if a:\n    b\n\n    if d:\n        c\n"),
    "indent gained": ("a:\n  b\n", "    a:\n      b", "    a:\n      c", "a:\n  c\n"),
    "one line wrapped": ("def f():\n    go()\n", "go()", "if a:\n    go()", "def f():\n    if a:\n        go()\n"),
    "one line followed": ("def f():\n    go()\n", "go()", "go()\nstop()", "def f():\n    go()\n    stop()\n"),
    "first line trimmed": ("  if a:\n    b\n", "if a:\n    b", "if c:\n    b\n  d", "  if c:\n    b\n  d\n"),
    "spaces are the edit": ("a\n\tb\n", "\tb", "    b", "a\n    b\n"),
    "indent is the edit": ("a\n  b\n", "  b", "    b", "a\n    b\n"),
    "dedent is the edit": ("a\n    b\nc\n", "    b", "b", "a\nb\nc\n"),
    "tabs are the edit": ("a\n    b\n", "    b", "\tb", "a\n\tb\n"),
    "spaces for tabs": ("{\n\t\ta\n}\n", "    a", "    if {\n        a\n    }", "{\n\t\tif {\n\t\t\ta\n\t\t}\n}\n"),
    "two spaces for tabs": ("{\n\ta\n}\n", "{\n  a", "{\n  a {\n    b\n  }", "{\n\ta {\n\t\tb\n\t}\n}\n"),
    "tabs lost": ("{\n\ta {\n\t\tb\n", "a {\n\tb", "a {\n\tc", "{\n\ta {\n\t\tc\n"),
    "tabs for spaces": ("a:\n    b\n", "a:\n\tb", "a:\n\tb\n\tc", "a:\n    b\n    c\n"),
    "exact beats shifted": ("x\n  x\n", "x", "y", "y\n  x\n"),
    "one shift fits": ("a\nb\n  a\n    b\n", "a\n  b", "a\n  c", "a\nb\n  a\n    c\n"),
    "blank edges": ("a\nb\n", "\na\nb\n\n", "\na\nc\n\n", "a\nc\n"),
    "curly context": ("“a”\nb\n", '"a"\nb', '"a"\nc', "“a”\nc\n"),
    "straightening is the edit": ("“a”\n", "“a”", '"a"', '"a"\n'),
    "decomposed context": ("e\u0301\nb\n", "é\nb", "é\nc", "e\u0301\nc\n"),
    "bar gutter": ("a\n  b\n", " 1 | a\n 2 |   b", " 1 | a\n 2 |   c", "a\n  c\n"),
    "colon gutter": ("a\nb\nb\n", "3: b", "3: c\n4: d", "a\nb\nc\nd\n"),
    "tab gutter": ("a\nb\n", "     2\tb", "c", "a\nc\n"),
    "numbers as data": ("1 | a\n2 | b\n", "2 | b", "2 | c", "1 | a\n2 | c\n"),
    "escaped twice": ('a\nb("x")\n', 'a\\nb(\\"x\\")', 'a\\nb(\\"\\\\n\\")', 'a\nb("\\n")\n'),
    "newline in a string": ("x = 1\n", "x = 1", "x = 'a\\n    b'", "x = 'a\\n    b'\n"),
    "newline in a pattern": ("x = 1\n", "x = 1", "x = s.split(/\\n/)", "x = s.split(/\\n/)\n"),
    "already extended": ("a\nb\nc\n", "b", "a\nb\nc", "a\nb\nc\n"),
    "already extended, shifted": ("  a\n  b\n", "a", "a\nb", "  a\n  b\n"),
    "already inserted": ("a\nx\nb\n", "a\nb", "a\nx\nb", "a\nx\nb\n"),
    "already removed": ("a\nb\n", "a\nx\nb", "a\nb", "a\nb\n"),
    "already replaced": ("RETRIES = 5\n", "RETRIES = 3", "RETRIES = 5", "RETRIES = 5\n"),
    "one more blank line": ("a\n\nb\n", "a", "a\n\n", "a\n\n\nb\n"),
    "new text is elsewhere too": ("n = 1\nn = 2\n", "n = 1", "n = 2", "n = 2\nn = 2\n"),
    "think tags as content": ("a\n", "a", "<think>\nb\n</think>", "<think>\nb\n</think>\n"),
    "unclosed think tag as content": ("a\n", "a", "<think>", "<think>\n"),
    "json as content": ("a\n", "a", '{"files": []}', '{"files": []}\n'),
    "diff as content": ("a\n", "a", "--- a/x\n+++ b/x\n@@ -1 +1 @@", "--- a/x\n+++ b/x\n@@ -1 +1 @@\n"),
    "fences as content": ("```\na\n```\n", "```\na", "````sh\na", "````sh\na\n```\n"),
    "sql comments": ("-- a\nb\n", "-- a", "++ a", "++ a\nb\n"),
    "longer underline": ("Title\n=====\n", "Title\n=====", "Heading 1\n=========", "Heading 1\n=========\n"),
}

# name: (before, old, new, what the refusal says)
REFUSES = {
    "twice": ("a\nb\na\n", "a", "c", "lines 1, 3"),
    "overlapping matches": ("a\na\na\n", "a\na", "c", "lines 1, 2"),
    "twice when shifted": ("  a\n    a\n", "a", "c", "lines 1, 2"),
    "part of a line": ("total = 1 + 2\n", "1 + 2", "3", "1 | total = 1 + 2"),
    "inner space": ('s = "a  b"\n', 's = "a b"', "s = 1", "not in the file"),
    "uneven indent": ("a:\n    b\nc\n", "a:\nb\nc", "a:\nx\nc", "indentation"),
    "only old lost its indent": ("def f():\n    a\n", "a", "    b", "indentation"),
    "only first lines lost theirs": ("def f():\n    a\n", "a", "b\n    a", "indentation"),
    "shifted past the margin": ("a\nb\n", "  a\n  b", "  a\nc", "indentation"),
    "curly quotes on a changed line": ("“a” 1\n", '"a" 1', '"a" 2', "non-ASCII"),
    "gutter in new only": ("a\nb\n", "b", "2 | c", "line numbers"),
    "gutter in part of new": ("a\nb\n", "a\nb", "1 | a\nx\n2 | b", "line numbers"),
    "gutter with wrong numbers": ("a\nb\n", "a\nb", "11 | a\n12 | c", "line numbers"),
    "escaped twice in new only": ("x = 1\n", "x = 1", "x = 2\\ny = 3", "backslash-n"),
    "quotes escaped twice in new only": ("x = 1\n", "x = 1", 'x = \\"a\\"', "Escape"),
    "escaped twice, but not the string": ("a\nb\n", "a\\nb", 'a\\nb("\\n")', "not in the file"),
    "fenced": ("a\n", "a", "```python\nb\n```", "Markdown fence"),
    "spaces among tabs": ("if a:\n\tb\n", "\tb", "\tb\n    c", "Use tabs"),
    "a copy of the next lines": ("a\nb\nx\nb\n", "a\nb", "a\nb\nx\nb", "repeated lines"),
    "tab escaped twice in new only": ("\ta\n", "\ta", "\\tb", "backslash-t"),
    "empty old": ("a\n", "", "b", "no place"),
    "stale, new text elsewhere": ("return 1\nreturn None\n", "return total", "return None", "not in the file"),
    "stale removal": ("a\nb2\n", "a\nb", "a", "not in the file"),
    "repeat already there": ("x\ngo()\ngo()\n", "x\ngo()", "x\ngo()\ngo()", "repeated lines"),
    "backspace": ("a\n", "a", "\bword\b", "control character"),
}


@in_every_form
@pytest.mark.parametrize(("before", "old", "new", "after"), APPLIES.values(), ids=APPLIES)
def test_applies(form, before, old, new, after):
    assert applied({"f.py": before}, form("f.py", (old, new))) == {"f.py": after}


@in_every_form
@pytest.mark.parametrize(("before", "old", "new", "reason"), REFUSES.values(), ids=REFUSES)
def test_refuses(form, before, old, new, reason):
    message = str(refusal({"f.py": before}, form("f.py", (old, new))))
    assert message.startswith("f.py, hunk 1: ")
    assert reason in message


@pytest.mark.parametrize("form", [as_json, as_diff])
class TestLineNumbers:
    def test_exact_numbers_settle_a_duplicate(self, form):
        reply = form("f", ("a", "a\nx", 1), ("b", "c", 3))
        assert applied({"f": "a\nb\nb\nb\n"}, reply) == {"f": "a\nx\nb\nc\nb\n"}

    def test_exact_numbers_settle_a_shifted_duplicate(self, form):
        assert applied({"f": " a\n  a\n"}, form("f", ("a", "b", 2))) == {"f": " a\n  b\n"}

    def test_near_numbers_do_not(self, form):
        assert "lines 1, 5" in str(refusal({"f": "a\n1\n2\n3\na\n"}, form("f", ("a", "b", 4))))

    def test_numbers_and_text_that_point_at_different_copies_are_refused(self, form):
        assert "lines 1, 2" in str(refusal({"f": "a\n  a\n"}, form("f", ("a", "b", 2))))

    def test_an_edit_already_at_its_line_leaves_a_twin_alone(self, form):
        before = "build:\n  timeout: 30\ntest:\n  timeout: 10\n"
        reply = form("f", ("  timeout: 10", "  timeout: 30", 2))
        assert "line 2" in str(refusal({"f": before}, reply))

    def test_numbered_hunks_do_not_build_on_each_other(self, form):
        assert "hunk 2" in str(refusal({"f": "a\n"}, form("f", ("a", "b", 1), ("b", "c", 1))))


@in_every_form
class TestSeveralHunks:
    def test_a_swap(self, form):
        assert applied({"f": "a\nb\n"}, form("f", ("a", "b", 1), ("b", "a", 2))) == {"f": "b\na\n"}

    def test_shared_context(self, form):
        reply = form("f", ("b\nc", "b\nC", 2), ("a\nb", "A\nb", 1))
        assert applied({"f": "a\nb\nc\n"}, reply) == {"f": "A\nb\nC\n"}

    def test_insertions_on_both_sides_of_a_gap(self, form):
        reply = form("f", ("b", "y\nb", 2), ("a", "a\nx", 1))
        assert applied({"f": "a\nb\n"}, reply) == {"f": "a\nx\ny\nb\n"}

    def test_a_repeated_hunk_lands_once(self, form):
        assert applied({"f": "a\n"}, form("f", ("a", "a\nb", 1), ("a", "a\nb", 1))) == {"f": "a\nb\n"}

    def test_two_values_for_one_line(self, form):
        assert "overlaps hunk 1" in str(refusal({"f": "a\n"}, form("f", ("a", "b", 1), ("a", "c", 1))))

    def test_a_hunk_inside_another(self, form):
        reply = form("f", ("a\nb\nc", "x", 1), ("b", "y", 2))
        assert "overlaps hunk 1" in str(refusal({"f": "a\nb\nc\n  b\n"}, reply))


@pytest.mark.parametrize(
    ("before", "hunks", "after"),
    [
        ("a\n", [("a", "b"), ("b", "c"), ("c", "d\ne")], "d\ne\n"),
        ("a\nx\nb\nx\n", [("a\nx", "a\ny"), ("x", "z")], "a\ny\nb\nz\n"),
        ("a\nb\nc\n", [("b", ""), ("a\nc", "d")], "d\n"),
        ("a\n  b\n", [("a", "b"), ("b", "c")], "c\n  b\n"),
        ("a\nb\n", [("a\nb", "x\nb"), ("b", "y")], "x\ny\n"),
        ("a\nb\n", [("b", ""), ("a", "a\nb\nc")], "a\nb\nc\n"),
        ("a\nb\n", [("b", "x"), ("a", "a\nb")], "a\nb\nx\n"),
        ("a\nx\nb\n a\n b\n", [("x", ""), ("a\nb", "c")], "c\n a\n b\n"),
        ("a\n", [("a", "a\nb"), ("b", "b\nc")], "a\nb\nc\n"),
    ],
)
def test_blocks_may_build_on_the_ones_before(before, hunks, after):
    assert applied({"f": before}, as_blocks("f", *hunks)) == {"f": after}


def test_whole_content_keeps_the_files_conventions():
    reply = entries({"path": "f", "action": "MODIFY", "content": "a\nc\n"})
    assert applied({"f": "\ufeffa\r\nb"}, reply) == {"f": "\ufeffa\r\nc"}


@pytest.mark.parametrize("content", ["1 | a = 1\n2 | b = 2\n", "a = 1\\nb = 2\\n", "a = 1\n# ... existing code ...\n"])
def test_a_new_file_is_checked_too(content):
    assert str(refusal({}, entries(create("f.py", content)))).startswith("f.py: the new text")


def test_a_refusal_shows_the_nearest_lines_and_names_their_file():
    before = "".join(f"line {number}\n" for number in range(100)) + "def total(items):\n    return sum(items)\n"
    error = refusal({"f": before}, as_json("f", ("line 1", "x"), ("def total(items):\n    return add(items)", "y")))
    assert str(error).startswith("f, hunk 2: ")
    assert "102 |     return sum(items)" in str(error)
    assert "line 50" not in str(error)
    assert error.paths == ("f",)
