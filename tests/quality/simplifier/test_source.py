import codecs
from textwrap import dedent

import pytest

from quality.simplifier.source import Refused, simplify_source

TWICE = "if a and a:\n    x()\n"


def simplified(path, text):
    content = simplify_source(path, dedent(text).encode(), keep_original=False).content.decode()
    return "".join(line for line in content.splitlines(keepends=True) if "QM-AGENT" not in line)


def findings_of(path, text, **options):
    return [(it.kind, it.line) for it in simplify_source(path, dedent(text).encode(), **options).findings]


def test_the_original_stays_above_the_new_code():
    old = "def f(flag):\n    if flag:\n        return 1\n    elif not flag:\n        return 1\n    return 0\n"
    result = simplify_source("f.py", old.encode())
    assert result.content.decode() == dedent("""\
        def f(flag):
            # QM-AGENT-ORIGINAL:
            # if flag:
            #     return 1
            # elif not flag:
            #     return 1
            # return 0
            # QM-AGENT-SIMPLIFIED
            return 1
        """)
    assert [(it.line, it.end_line, it.complexity_reduction) for it in result.rewrites] == [(2, 6, 50)]
    bare = simplify_source("f.py", old.encode(), keep_original=False)
    assert bare.content == b"def f(flag):\n    # QM-AGENT-SIMPLIFIED\n    return 1\n"


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("f.py", "if x is None: a\nelif x is not None and x.ready: b\n", "if x is None: a\nelif x.ready: b\n"),
        ("f.py", "if x is not None and x.ready and x is not None: a\n", "if x is not None and x.ready: a\n"),
        ("f.py", "if x and x.a or x and x.b: a\n", "if x and (x.a or x.b): a\n"),
        ("f.py", "if x > 3 and x > 5: a\n", "if x > 5: a\n"),
        ("f.py", "if f(): a\nelif g(): a\n", "if f() or g(): a\n"),
        ("f.py", "if x := f(): a\nelif p if q else r: a\n", "if (x := f()) or (p if q else r): a\n"),
        ("f.py", "if(a and a):\n\tb\n", "if a:\n\tb\n"),
        ("f.py", "if a and not a: x\nelif b: y\n", "if b: y\n"),
        ("f.py", "def f():\n  if a and not a:\n    x\n", "def f():\n  pass\n"),
        ("f.py", "def f(n: int):\n  if n > 3: a\n  elif n <= 3: b\n", "def f(n: int):\n  if n > 3: a\n  else: b\n"),
        ("f.py", "def f():\n  if a: return 1\n  if not a: return 1\n", "def f():\n  return 1\n"),
        ("f.py", "if a or not a:  # Why.\n  # How.\n  x\n  y\n", "# Why.\n# How.\nx\ny\n"),
        ("f.js", "if (a ?? b) x();\nelse if (c) x();\n", "if ((a ?? b) || c) x();\n"),
        ("f.js", "if (a || !a) {\n  let x = 1\n}\n", "{\n  let x = 1\n}\n"),
        ("f.js", "y = z\nif (a || !a) {\n  [x] = w\n}\n", "y = z\n{\n  [x] = w\n}\n"),
        ("f.js", "y = z\nif (a && !a) {}\n(f)()\n", "y = z\n{}\n(f)()\n"),
        ("f.tsx", "if (a !== b) x(<A />);\nelse if (a === b) y();\n", "if (a !== b) x(<A />);\nelse y();\n"),
        ("f.go", "if a && a { b() }\n", "if a { b() }\n"),
        ("f.rs", "fn f() {\n  if a { 1 } else if !a { 1 } else { 0 }\n}\n", "fn f() {\n  1\n}\n"),
        ("f.c", "void f() {\n  if (p && p->x && p)\n    g();\n}\n", "void f() {\n  if (p && p->x)\n    g();\n}\n"),
    ],
)
def test_a_chain_is_rewritten(path, old, new):
    assert simplified(path, old) == new


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("f.py", "if x is not None and x.ready: a\n"),
        ("f.py", "if f() and f(): a\n"),
        ("f.py", "if f() or not f(): a\n"),
        ("f.py", "if f(): a\nelse: a\n"),
        ("f.py", "if x.a and f() and x.a: a\n"),
        ("f.py", "if x > 3: a\nelif x <= 3: b\n"),
        ("f.py", "if x >= 4: a\nelif x > 3: b\n"),
        ("f.py", "def f(n: int):\n  n = g()\n  if n > 3: a\n  elif n <= 3: b\n"),
        ("f.py", "if a: x  # One case.\nelif b: x  # Another.\n"),
        ("f.py", "if a: x('a\\n b')\nelif b: x('c\\n d')\n"),
        ("f.py", "def f():\n  if a: return\n  if b: return\n  g()\n"),
        ("f.js", "if (x >= 0 && x <= 0) a();\nelse if (x == 0) b();\n"),
        ("f.js", "if (i++ > 3 && i++ > 3) a();\n"),
        ("f.c", "volatile int ready;\nvoid f() { if (ready && ready) g(); }\n"),
        ("f.c", "void f(unsigned n) { if (n > -1) g(); else if (n > 3) h(); }\n"),
        ("f.cpp", "void f() { if (in >> x && in >> x) g(); }\n"),
        ("f.go", "package p\nfunc f() { if <-c && <-c { g() } }\n"),
        ("f.go", "package p\nfunc f() { if a { g() } else if a := h(); a { g() } }\n"),
        ("f.rs", "fn f() { #[cfg(unix)] if a { return; } if a { g() } }\n"),
        ("f.rs", "fn f() { if let Some(x) = a { g(x) } else if let Some(x) = b { g(x) } }\n"),
        ("F.java", "class F { void f() { if (o instanceof A x) g(x); else if (o instanceof B x) g(x); } }\n"),
    ],
)
def test_what_only_looks_redundant_is_left(path, text):
    result = simplify_source(path, text.encode())
    assert (result.content, result.findings) == (text.encode(), ())


@pytest.mark.parametrize(
    ("path", "text", "reason"),
    [
        ("f.py", "def f():\n  if False:\n    yield\n", "a yield"),
        ("f.py", "if (a  # Why.\n    and a): x\n", "a comment would be lost"),
        ("f.py", 'if a or not a:\n  x = """\n  text"""\n', "would change a string"),
        ("f.js", "if (false && a) { x(); }\n", "switched on or off on purpose"),
        ("f.js", "if (a && !a) { var x = 1; }\n", "a declaration"),
        ("f.js", "if (p) if (a) x(); else if (a) y(); else x(); else z();\n", "a part of another statement"),
        ("f.c", "void f() { if (a && a) {\n#ifdef X\ng();\n#endif\n} }\n", "preprocessor"),
        ("F.java", "class F { int f() { if (a) return 1; else if (!a) return 2; g(); return 0; } }\n", "unreachable"),
        ("f.go", "package p\nfunc f() { a := g(); if a { h() } else { h() } }\n", "unused name a"),
        ("f.go", 'package p\nimport "os"\nfunc f(a bool) { if a && !a { os.Exit(1) } }\n', "unused name os"),
    ],
)
def test_a_rewrite_that_would_do_harm_is_only_reported(path, text, reason):
    result = simplify_source(path, text.encode())
    assert result.content == text.encode()
    assert any(reason in finding.message for finding in result.findings)


def test_only_the_guards_that_change_are_rewritten():
    old = "def f():\n  if a: return 1\n  if not a and b: return 2\n  if c: return 3\n  return 0\n"
    assert [(it.line, it.end_line) for it in simplify_source("f.py", old.encode()).rewrites] == [(3, 3)]


def test_a_dead_call_is_reported_and_stays():
    text = "if n > 3:\n    a\nelif n > 5 and f():\n    b\n"
    assert (findings_of("f.py", text), simplified("f.py", text)) == ([("dead_code", 3)], text)


def test_a_long_condition_is_wrapped():
    one, other = "first_" * 8, "second_" * 8
    assert simplified("f.py", f"if {one}: x\nelif {other}: x\n") == f"if (\n    {one}\n    or {other}\n): x\n"


def test_lines_choose_the_chains():
    assert findings_of("f.py", TWICE * 3, lines=(4, 4)) == [("simplification", 3)]


def test_a_marker_skips_the_file_but_not_lines_elsewhere():
    text = "# QM-AGENT-SIMPLIFIED\n" + TWICE * 2
    assert findings_of("f.py", text) == [("already_analyzed", 1)]
    assert findings_of("f.py", text, lines=(2, 5)) == [("already_analyzed", 2), ("simplification", 4)]
    assert findings_of("f.py", "x = 'QM-AGENT-SIMPLIFIED'\n" + TWICE) == [("simplification", 2)]


@pytest.mark.parametrize(
    ("mark", "encoding", "ending"),
    [(b"", "cp1252", "\r\n"), (codecs.BOM_UTF8, "utf-8", "\r"), (codecs.BOM_UTF16_LE, "utf-16-le", "\n")],
)
def test_the_encoding_and_line_ends_stay(mark, encoding, ending):
    def saved(text):
        return mark + text.replace("\n", ending).encode(encoding)

    result = simplify_source("f.py", saved("é = 1\nif é and é:\n    x('é')"), keep_original=False)
    assert result.content == saved("é = 1\n# QM-AGENT-SIMPLIFIED\nif é:\n    x('é')")


def test_what_cannot_be_analysed_is_named_and_the_rest_is_done():
    too_many = "if " + " or ".join(f"v{number}" for number in range(17)) + ": x\n"
    too_deep = "if " + "not " * 150 + "a: x\n"
    kinds = findings_of("f.py", too_many + too_deep + TWICE + "def broken(:\n    pass\n")
    assert kinds == [("skipped", 1), ("skipped", 2), ("simplification", 3), ("skipped", 5)]


@pytest.mark.parametrize(
    ("path", "content", "message"),
    [("f.rb", b"", "is not Python, Go"), ("f.py", b"\0", "not a text file"), ("f.py", b"\n" * 2_000_001, "too large")],
    ids=["language", "binary", "huge"],
)
def test_a_file_that_cannot_be_read_is_refused(path, content, message):
    with pytest.raises(Refused, match=message):
        simplify_source(path, content)
