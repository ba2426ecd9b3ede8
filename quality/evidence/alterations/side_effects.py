"""Whether the tests that a change adds could affect other tests, so that the old ones must also run without them."""

import re
from collections import Counter

from quality.evidence.alterations.units import Kind, Unit, units_of
from quality.evidence.harness import Harness, Part
from quality.evidence.syntax import Shape

_REACHES_OUT = re.compile(
    r"(?<!monkeypatch \. )\b(?:setattr|delattr|setitem|globals?|globalThis|builtins|sys \. (?:modules|path|set\w+)"
    r"|environ|process \. env|os \. Setenv|exec|eval|vars|__dict__|__code__|__defaults__|reload|MonkeyPatch|prototype"
    r"|defineProperty|Object \. assign|Reflect|require \. cache|patch\b.* start|sinon \. stub|static)\b"
)
_WRITES = re.compile(r"\b(?:open|write_(?:text|bytes)|[wW]riteFile\w*|subprocess|shutil|system|child_process)\b")
_TEMPORARY = re.compile(r"(?i)tmp|temp|isolated")
_ASSIGNMENTS = ("assignment", "augmented_assignment", "assignment_expression", "assignment_statement")
_CALLS = ("call", "call_expression")


def _first_name(shape: Shape) -> str:
    return shape.code.partition(" ")[0]


def _is_contained(unit: Unit) -> bool:
    """It runs nothing as its file loads, and alters nothing but what it made itself."""
    parts = list(unit.shape.walk())
    if unit.kind is Kind.IMPORT:
        return unit.name != "*" and not re.search(r"\b(?:builtins|_pytest|pluggy)\b", unit.shape.text)
    is_function = any("function" in part.type or "method" in part.type for part in parts[:2])
    runs_on_load = unit.kind is Kind.DEFINITION and not is_function and any(part.type in _CALLS for part in parts)
    code, is_loose = unit.shape.code, (unit.kind is Kind.STATEMENT or runs_on_load) and not unit.scope
    if is_loose or _REACHES_OUT.search(code) or (_WRITES.search(code) and not _TEMPORARY.search(code)):
        return False
    targets = [part.children[0] for part in parts if part.type in _ASSIGNMENTS and part.children]
    own = {"self", "this", *(part.code for part in targets if " " not in part.code)}
    own |= {_first_name(part) for part in parts if part.type == "variable_declarator"}
    is_script = any(part.type == "assignment_expression" and _first_name(part) not in own for part in parts)
    return not is_script and all(_first_name(target) in own for target in targets if target.type != "pattern_list")


def has_only_contained_additions(harness: Harness) -> bool:
    """Call it for a change with no alteration. In doubt, the answer is no."""
    if harness.changed(Part.CONFIGURATION) or any(path.endswith(".rs") for path in harness.parts):
        return False
    for path in harness.changed(Part.TESTS):
        is_helper = path not in harness.reported_files and (path in harness.base or "conftest" in path)
        if not harness.is_own_code(path) or path not in harness.tree or (is_helper and harness.reported_files):
            return False
        old, new = (units_of(path, tree.get(path, b""), harness.renamed) for tree in (harness.base, harness.tree))
        if not all(map(_is_contained, Counter(new) - Counter(old))):
            return False
    return True
