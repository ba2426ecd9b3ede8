"""Before 3.11.5, Python keeps what a failed last turn of `(?:...)*+` consumed, and Debian 12 ships 3.11.2.

`(?>...)*+` means the same, and is right there too. A newer Python cannot show the fault, so this reads the source.
"""

import ast
import re
import tomllib
from pathlib import Path
from re import _parser

import pytest

ROOT = Path(__file__).parent.parent
PACKAGES = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["root_packages"]
POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+")


def is_unsafe(node):
    match node:
        case (_parser.POSSESSIVE_REPEAT, (_, _, repeated)) if not is_one_step(repeated):
            return True
        case _:
            return isinstance(node, (tuple, list, _parser.SubPattern)) and any(map(is_unsafe, node))


def is_one_step(repeated):
    steps = (_parser.ATOMIC_GROUP, _parser.IN, _parser.ANY, _parser.LITERAL, _parser.NOT_LITERAL)
    return len(repeated) == 1 and repeated[0][0] in steps


@pytest.mark.parametrize(
    ("pattern", "unsafe"),
    [("(?:ab?c)*+", True), ("x|((ab){1,3}+)", True), ("(?>(?:ab)++c)*+", True), ("(?>ab?c)*+[ab]++", False)],
)
def test_the_construct_is_recognised(pattern, unsafe):
    assert is_unsafe(_parser.parse(pattern)) == unsafe


def test_a_group_repeated_possessively_is_atomic():
    unsafe = [
        f"{path.relative_to(ROOT)}:{node.lineno}"
        for package in PACKAGES
        for path in (ROOT / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and POSSESSIVE_GROUP.search(node.value)
        if is_unsafe(_parser.parse(node.value))
    ]
    assert unsafe == []
