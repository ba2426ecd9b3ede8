"""A test that checks nothing passes whatever the code does, so it is refused."""

import re
from collections import Counter

from agents.editor.actions.code.sources import Source
from gitops.edits import EditRefused
from indexing.languages import SCRIPTS
from quality.evidence.alterations.units import Kind, Unit, units_of

# These match a test's tokens with a space between them, and with no brackets, comments or strings.
_ASSERTION = re.compile(
    r"(?<!\S)(?:_?(?:debug_)?[aA]ssert\w*|expect(?:TypeOf)? .*\. (?:to[A-Z]\w*|to|resolves|rejects)"
    r"|pytest \. (?:fail|deprecated_call)|raises|warns|should[A-Z_]\w*|\. should|verify|andExpect|Test expected ="
    r"|(?:t\w?|b) \. (?:Errorf?|Fatalf?|Fail|FailNow)|require \. \w+|panic !|fail)(?!\S)"
)
_ALWAYS_TRUE = re.compile(
    r"\b(?:assert(?:True)?(?: !| \. ok)? (?:[tT]rue|1 == 1)(?! (?:==|is|in)\b)"
    r"|expect true \. toBe(?: true|Truthy))(?!\S)"
)


def _tokens(unit: Unit) -> str:
    """Without the test's own name, which may well start with "should"."""
    shapes = (shape for shape in unit.shape.walk() if shape.text and "string" not in shape.type)
    return _ALWAYS_TRUE.sub("", " ".join(shape.text for shape in shapes if shape.text != unit.name))


def _units(source: Source | None) -> list[Unit]:
    return units_of(source.path, source.data, {}) if source else []


def _checks_something(unit: Unit, helpers: dict[str, Unit]) -> bool:
    tokens = _tokens(unit)
    called = [name for name in helpers if name in tokens.split()]
    others = {name: helper for name, helper in helpers.items() if name not in called}
    return bool(_ASSERTION.search(tokens)) or any(_checks_something(helpers[name], others) for name in called)


def new_tests(before: Source | None, after: Source) -> list[str]:
    """Their names. Raises EditRefused unless there is one, each asserts, and the old ones are as they were."""
    old, units = _units(before), _units(after)
    tests = [unit for unit in units if unit.kind is Kind.TEST]
    if lost := [unit.name for unit in old if unit.kind is Kind.TEST and unit not in tests]:
        raise EditRefused(f"The existing test {lost[0]} must stay as it is.")
    added = [unit for unit in tests if unit not in old]
    if not added:
        raise EditRefused("The reply has no new test in it.")
    counts = Counter((unit.scope, unit.name) for unit in units if unit.kind in (Kind.TEST, Kind.GROUP))
    known = Counter((unit.scope, unit.name) for unit in old)
    repeated = [name for (scope, name), count in counts.items() if count > max(known[scope, name], 1)]
    if repeated and after.language not in SCRIPTS:
        raise EditRefused(f"{repeated[0]} would be defined twice. Give the new one another name.")
    # In Rust the code under test is in the same file, and its own assertions do not count.
    is_helper = (lambda unit: unit.scope) if after.language == "rust" else (lambda unit: True)
    helpers = {unit.name: unit for unit in units if unit.kind is Kind.DEFINITION and is_helper(unit)}
    if idle := [unit.name for unit in added if not _checks_something(unit, helpers)]:
        raise EditRefused(f"{', '.join(idle[:5])}: a test with no assertion is refused. Check a result in each test.")
    return [unit.name for unit in added]
