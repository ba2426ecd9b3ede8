import random
import re
import textwrap

import pytest

from quality.simplifier import simplify
from tests.quality.simplifier.programs import TOOLCHAINS
from tests.quality.simplifier.requests import outcome, random_request, request, suggested_code


def nth_input(i):
    return {"a": i & 1, "b": i & 2, "c": i & 4, "d": i & 8, "n": i // 16 % 6, "m": i // 96 - 2}


@pytest.mark.parametrize("language", TOOLCHAINS)
def test_the_generated_code_does_what_the_request_says(language, tmp_path):
    requests = [random_request(random.Random(seed), language=language, effects=0.1) for seed in range(60)]
    for asked in requests:
        asked["default"] = "return 0"
        asked["context"]["original_code"] = 'old /* code */ "\\\r\nmore\u2028old code \\'
    solved = [(asked, code) for asked in requests if (code := suggested_code(simplify(asked)))]
    toolchain = TOOLCHAINS[language]
    lines = toolchain.run(toolchain.text([textwrap.indent(code, "    ") for _, code in solved]), tmp_path)
    assert len(solved) > 30
    for (asked, code), line in zip(solved, lines, strict=True):
        results = [f"return {result}" for result in re.findall(r"\d+", line)[::2]]
        assert results == [outcome(asked["branches"], "return 0", nth_input(i)) for i in range(480)], code


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("Python", "if not a:\n    x()\nelif n == 3:\n    y()\nelse:\n    z()"),
        ("go", "if !a {\n\tx()\n} else if n == 3 {\n\ty()\n} else {\n\tz()\n}"),
        ("c++", "if (!a) {\n    x();\n} else if (n == 3) {\n    y();\n} else {\n    z();\n}"),
        ("ts", "if (!a) {\n  x();\n} else if (n === 3) {\n  y();\n} else {\n  z();\n}"),
        ("cobol", "if !a then\n    x()\nelse if n == 3 then\n    y()\nelse\n    z()\nend if"),
    ],
)
def test_each_language_has_its_own_form(language, code):
    asked = request(("!a", "x()"), ("a && n == 3", "y()"), default="z()", language=language)
    assert suggested_code(simplify(asked)) == code


@pytest.mark.parametrize(("language", "comment", "end"), [("python", "#", ""), ("rust", "//", ";")])
def test_the_original_is_kept_as_a_comment(language, comment, end):
    asked = request(("a || !a", "return 1"), language=language, original_code="if a:\n\n  one\n")
    lines = ["QM-AGENT-ORIGINAL:", "if a:", "", "  one", "QM-AGENT-SIMPLIFIED"]
    expected = [f"{comment} {line}".rstrip() for line in lines] + [f"return 1{end}"]
    assert suggested_code(simplify(asked)).split("\n") == expected


@pytest.mark.parametrize(
    ("output", "statement"),
    [
        ("return 1;", "return 1;"),
        ("return {a: 1}", "return {a: 1};"),
        ('open("http://x") // Why.', 'open("http://x"); // Why.'),
        ("while (x) {\n  y();\n}", "while (x) {\n  y();\n}"),
    ],
)
def test_a_statement_gets_one_semicolon(output, statement):
    assert suggested_code(simplify(request(("a || !a", output), language="java"))) == statement
