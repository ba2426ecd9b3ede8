import ast

import pytest

from agents.editor.actions.code.comments import old_comment, require_only_comments_changed, with_comment, words_in
from agents.editor.actions.code.definitions import definition_at, definition_named
from agents.editor.actions.code.sources import Source
from gitops.edits import EditRefused


def documented(path, text, reply="Adds.", name="f"):
    source = Source(path, text)
    definition = definition_named(source, name)
    result = with_comment(definition, words_in(reply, definition))
    require_only_comments_changed(source, result)
    return result.text


# Each text is the expected result. Lines marked + are new, and those marked - were there before.
PLACES = {
    "a.py": [
        'class A:\n\t@cached\n\tdef f(\n\t\tself,\n\t):  # noqa\n+\t\t"""Adds."""\n\t\t# Why\n\t\treturn 1\n',
        "async def f():\n-  '''Old,\n-  and long.'''\n+  \"\"\"Adds.\"\"\"\n  return 1\n",
        '-def f(): return 1\n+def f():\n+    """Adds."""\n+    return 1\n',
        'class f:\n+    """Adds."""\n+\n    x = 1\n',
        "#!/bin/python\n+# Adds.\nf = 1\n",
    ],
    "A.java": [
        "class A {\n+    /**\n+     * Adds.\n+     */\n    @Override\n    @Tag(\n      1)\n    void f() {}\n}\n",
        "class A {\n  // TODO\n-  /** Old. */\n+  /**\n+   * Adds.\n+   */\n  int f() { return 1; }\n}\n",
        "class A {\n  int x; /** About x. */\n+  /**\n+   * Adds.\n+   */\n  int f() { return 1; }\n}\n",
    ],
    "a.kt": ["import a.B\n\n-/** Old. */\n+/**\n+ * Adds.\n+ */\n@Throws\nfun f() = 1\n"],
    "a.ts": [
        "class A {\n+  /**\n+   * Adds.\n+   */\n  @Input()\n  f() {}\n}\n",
        "/** The file. */\n\n+/**\n+ * Adds.\n+ */\n// eslint-disable-next-line\nexport const f = () => 1;\n",
    ],
    "a.go": ["package a\n\n-// Old\n-// words.\n+// Adds.\n//go:noinline\nfunc (a *A) f() {}\n"],
    "a.rs": [
        "//! The crate.\n+/// Adds.\n#[inline]\nfn f() {}\n",
        "impl A {\n-    /// Old\n-    /// words.\n+    /// Adds.\n    #[inline]\n    pub fn f() {}\n}\n",
    ],
    "a.cpp": ["+/**\n+ * Adds.\n+ */\ntemplate <class T>\nint f(T a) { return 1; }\n"],
    "a.cs": ["class A {\n-  /// Old.\n+  /// Adds.\n  [Pure]\n  int f() { return 1; }\n}\n"],
    "a.rb": [
        "# frozen_string_literal: true\n+# Adds.\ndef f\nend\n",
        "class A\n-  # Old.\n+  # Adds.\n  def f\n  end\nend\n",
    ],
    "a.php": ["<?php\n+/**\n+ * Adds.\n+ */\n#[Pure]\nfunction f() {}\n"],
}


def sides(marked):
    lines = marked.splitlines(keepends=True)
    return ("".join(line.removeprefix(own) for line in lines if line[0] != other) for own, other in ("-+", "+-"))


@pytest.mark.parametrize(("path", "marked"), [(path, marked) for path in PLACES for marked in PLACES[path]])
def test_a_comment_takes_its_languages_form_and_place(path, marked):
    before, after = sides(marked)
    assert documented(path, before) == after


@pytest.mark.parametrize(
    "reply",
    [
        "Adds.\n\nArgs:\n    a: One.",
        '"""Adds.\n\nArgs:\n    a: One.\n"""',
        'Sure:\n```python\ndef f(a):\n    """\n    Adds.\n\n    Args:\n        a: One.\n    """\n    return 666\n```',
        "```\r\nAdds.\r\n\r\nArgs:\r\n    a: One.\r\n```",
    ],
)
def test_only_the_words_of_a_reply_are_taken(reply):
    expected = 'def f(a):\n    """Adds.\n\n    Args:\n        a: One.\n    """\n    return a\n'
    assert documented("a.py", "def f(a):\n    return a\n", reply) == expected


@pytest.mark.parametrize("words", ['Ends with "quotes"', "Matches \\d and \\N", "Ends with \\", 'Has """ and more'])
def test_no_words_break_out_of_a_docstring(words):
    function = ast.parse(documented("a.py", "def f():\n    return 1\n", words)).body[0]
    assert ast.get_docstring(function).strip() == words.replace('"""', "'''")
    assert len(function.body) == 2


@pytest.mark.parametrize(("path", "text"), [("A.java", "class A {\n  void f() {}\n}\n"), ("a.kt", "fun f() {}\n")])
def test_no_words_break_out_of_a_block_comment(path, text):
    result = documented(path, text, "Globs such as a/*/b, and \\u002a\\u002f too")
    assert (result.count("*/"), result.count("/*"), result.count("\\u")) == (1, 1, 0)


@pytest.mark.parametrize("reply", ["", "```\n```", '""" """', "def f(a):\n    return 2"])
def test_a_reply_with_no_comment_is_refused(reply):
    with pytest.raises(EditRefused, match="comment"):
        documented("a.py", "def f(a):\n    return a\n", reply)


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", "def f():\n    return 1\n", 'def f():\n    """Doc."""\n    return 2\n'),
        ("a.py", "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n"),
        ("a.py", 'x = "a\\n b"\n', 'x = "a\\n c"\n'),
        ("a.go", "package a\n//go:noinline\nfunc f() {}\n", "package a\nfunc f() {}\n"),
    ],
)
def test_the_check_notices_any_change_to_code(path, before, after):
    with pytest.raises(EditRefused, match="more than comments"):
        require_only_comments_changed(Source(path, before), Source(path, after))


def test_a_cursor_on_an_indented_empty_line_is_still_in_the_function():
    source = Source("a.py", "def f():\n    \n\nx = 1\n")
    assert (str(definition_at(source, 2)), definition_at(source, 3)) == ("f", None)


def test_a_cursor_in_a_comment_means_the_definition_below_it():
    source = Source("A.java", "class A {\n  /**\n   * Old.\n   */\n  int f() {\n    return 1;\n  }\n\n}\n")
    assert [str(definition_at(source, line)) for line in (1, 3, 6, 8)] == ["A", "A.f", "A.f", "A"]
    assert "Old." in old_comment(definition_at(source, 3))
