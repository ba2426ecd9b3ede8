import pytest

from agents.editor.actions.code.bodies import require_empty, with_body
from agents.editor.actions.code.definitions import definition_named
from agents.editor.actions.code.sources import Source
from gitops.edits import EditRefused
from quad.core.errors import InvalidInput


def implemented(path, text, reply):
    empty = definition_named(Source(path, text), "f")
    require_empty(empty)
    return with_body(empty, reply).text


CASES = [
    (
        "a.py",
        '"""Mod."""\n\n\nclass A:\n\tdef f(self, a):\n\t\t"""Doc."""\n\t\traise NotImplementedError\n\n\tx = 1\n',
        'import math\n\ndef f(self, b):\n    """Other."""\n    if a:\n        return """x\n  y"""\n    return math.pi',
        '"""Mod."""\n\nimport math\n\n\nclass A:\n\tdef f(self, a):\n\t\t"""Doc."""\n'
        '\t\tif a:\n\t\t\treturn """x\n  y"""\n'
        "\t\treturn math.pi\n\n\tx = 1\n",
    ),
    ("a.py", "def f(a): ...\n", "return a + 1", "def f(a):\n    return a + 1\n"),
    ("a.py", "def f(a):\n", "    return f(a - 1)", "def f(a):\n    return f(a - 1)\n"),
    ("a.py", "def f(a):  # noqa\n    # TODO\n    pass\n", "def f(a): return a", "def f(a):  # noqa\n    return a\n"),
    (
        "A.java",
        "package a;\n\nclass A {\n  int f() {\n    throw new UnsupportedOperationException();\n  }\n}\n",
        "import java.util.List;\npublic int f() {\n    if (x) {\n        return 1;\n    }\n    return 2;\n}",
        "package a;\n\nimport java.util.List;\n\nclass A {\n  int f() {\n    if (x) {\n      return 1;\n    }\n"
        "    return 2;\n  }\n}\n",
    ),
    (
        "a.kt",
        "fun f(a: Int): Int = TODO()\n",
        "fun f(a: Int): Int {\n  return a\n}",
        "fun f(a: Int): Int {\n    return a\n}\n",
    ),
    (
        "a.ts",
        "export const f = (a: number) => {};\n",
        "return a;",
        "export const f = (a: number) => {\n  return a;\n};\n",
    ),
    ("a.js", "class A {\n  f() {}\n}\n", "f() {\n    return 1;\n}", "class A {\n  f() {\n    return 1;\n  }\n}\n"),
    (
        "a.go",
        'package a\n\nimport "os"\n\nfunc f() string {\n\tpanic("not implemented")\n}\n',
        'package a\n\nimport (\n\t"fmt"\n\t"os"\n)\n\nfunc f() string {\n\treturn fmt.Sprint(os.Args)\n}',
        'package a\n\nimport (\n\t"fmt"\n\t"os"\n)\n\nfunc f() string {\n\treturn fmt.Sprint(os.Args)\n}\n',
    ),
    ("a.rs", "fn f() -> u8 { todo!() }\n", "fn f() -> u8 {\n    1\n}", "fn f() -> u8 {\n    1\n}\n"),
    ("a.rb", "def f(a)\nend\n", "def f(a)\n  a + 1\nend", "def f(a)\n  a + 1\nend\n"),
    ("a.c", "int f(void) {\n}\n", "int f(void) {\n  return 1;\n}", "int f(void) {\n    return 1;\n}\n"),
    (
        "a.php",
        "<?php\nfunction f() {}\n",
        "function f() {\n    return 1;\n}",
        "<?php\nfunction f() {\n    return 1;\n}\n",
    ),
]


@pytest.mark.parametrize(("path", "text", "reply", "expected"), CASES)
def test_only_the_body_and_the_imports_are_taken(path, text, reply, expected):
    assert implemented(path, text, reply) == expected


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        ("a.py", "def f():\n    return None\n", "already has a body"),
        ("a.py", "def f():\n    raise ValueError('no')\n", "already has a body"),
        ("a.py", "class f:\n    pass\n", "not a function"),
        ("A.java", "interface A {\n  int f();\n}\n", "no body to fill"),
    ],
)
def test_a_function_with_code_is_left_alone(path, text, cause):
    with pytest.raises(InvalidInput, match=cause):
        implemented(path, text, "return 1")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("def f():\n    pass", "still empty"),
        ("def f():\n    return (1", "no complete function"),
        ("I cannot help with that.", "no complete function|syntax error"),
        ("def helper():\n    return 1\n\ndef f():\n    return helper()", "helper must go inside"),
        ("def g():\n    return 1", "no complete function"),
    ],
)
def test_a_reply_that_would_not_work_is_refused(reply, cause):
    with pytest.raises(EditRefused, match=cause):
        implemented("a.py", "def f():\n    pass\n", reply)
