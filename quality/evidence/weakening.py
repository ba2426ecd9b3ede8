"""Compares two versions of test code. Adding tests, cases and assertions alters nothing; all else is named."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from quad.masking import mask
from quality.evidence.shapes import Shape
from quality.evidence.units import BLOCKS, Kind, Unit
from quality.evidence.verdicts import Alteration

_LISTS = ("list", "tuple", "array", "literal_value", "element_value_array_initializer")
_ROWS = (*_LISTS, "dictionary", "object", "literal_element", "call")
_ASSERTION = re.compile(r"(await )?(self \. |Assert\w* \. )?(assert|expect\b|require \.)")
_SKIP = re.compile(
    r"\b(skip\w*|Skip\w*|xfail|expectedFailure|todo|failing|fails|x(it|test|describe)|Disabled\w*|Ignore|ignore)\b"
)
_FOCUS = re.compile(r"(\w+ \. (\w+ \. )?only|fit|fdescribe)\b")
_CHANGES_THE_FLOW = re.compile(r"\b(yield|var|global|nonlocal|finally|defer)\b")
_PYTHON_HOOK = re.compile(
    r"pytest_\w+|pytestmark|collect_ignore\w*|__test__|load_tests|__getattr__"
    r"|(async)?(set_?up|tear_?down)(_?(module|class|function|method|TestData))?",
    re.IGNORECASE,
)
_TEST_CASE_HOOK = re.compile(r"run|__\w+__|failureException|assert[A-Z]\w*")
_HOOK_MARK = re.compile(r"\bautouse\b|@ (Before|After|Rule|ClassRule|RegisterExtension)")
_HARMLESS_STATEMENT = re.compile(r"if __name__ ==|sys \. path \. (insert|append)\b|if (typing \. )?TYPE_CHECKING\b")


def _is_subsequence(old: Sequence[Shape], new: Sequence[Shape]) -> bool:
    rest = iter(new)
    return all(item in rest for item in old)


def _keeps_statements(old: Sequence[Shape], new: Sequence[Shape]) -> bool:
    """Assertions may come in anywhere. Other statements may only follow the last of the old ones."""
    pending = list(old)
    for statement in new:
        if pending and _extends(pending[0], statement, is_in_body=True):
            pending.pop(0)
        elif (
            _SKIP.search(statement.code)
            or _CHANGES_THE_FLOW.search(statement.code)
            or statement.type == "function_declaration"
            or (pending and not _ASSERTION.match(statement.code))
        ):
            return False
    return not pending


def _extends(old: Shape, new: Shape, *, is_in_body: bool = False) -> bool:
    if old == new:
        return True
    if (old.type, old.text) != (new.type, new.text) or (is_in_body and _ASSERTION.match(old.code)):
        return False
    if (
        old.type in (*BLOCKS, "statement_list")
        and not is_in_body
        and old.children[:1]
        and old.children[0].type != "statement_list"
    ):
        return _keeps_statements(old.children, new.children)
    if old.type in _LISTS and (not is_in_body or all(row.type == "literal_element" for row in old.children)):
        return _is_subsequence(old.children, new.children)
    pairs = zip(old.children, new.children, strict=False)
    return len(old.children) == len(new.children) and all(_extends(*pair, is_in_body=is_in_body) for pair in pairs)


def _is_kept(old: Unit, new: Unit) -> bool:
    if old.kind in (Kind.TEST, Kind.GROUP):
        return _extends(old.shape, new.shape)
    table = old.shape.find(*_LISTS)
    is_table = table and table.children and all(row.type in _ROWS for row in table.children)
    return _extends(old.shape, new.shape) if is_table and not old.shape.find(*BLOCKS) else old.shape == new.shape


def _title(unit: Unit) -> str:
    return " > ".join(filter(None, [*unit.scope, unit.name])) or "the test class"


def _excerpt(unit: Unit) -> str:
    return unit.name if unit.name.strip("*") else mask(unit.shape.words.replace(" . ", "."))[:60]


def _what_became_of(old: Unit, namesakes: list[Unit]) -> str:
    if old.kind in (Kind.DEFINITION, Kind.STATEMENT):
        return f"Test support code was {'changed' if namesakes and old.name else 'changed or removed'}: {_excerpt(old)}"
    if not namesakes:
        return f"{_title(old)} was removed or renamed"
    if len(_SKIP.findall(namesakes[0].shape.code)) > len(_SKIP.findall(old.shape.code)):
        return f"{_title(old)} is now skipped or expected to fail"
    return f"{_title(old)} was changed"


def _used_names(units: Sequence[Unit]) -> tuple[set[str], set[str]]:
    """Those that are defined or called, and those that are parameters, which a fixture would supply."""
    parts = [part for unit in units for part in unit.shape.walk()]
    called = {part.children[0].text for part in parts if part.type in ("call", "call_expression", "method_invocation")}
    parameters = {word for part in parts if part.type == "parameters" for word in part.code.split()}
    return called | {unit.name for unit in units if unit.kind is not Kind.STATEMENT}, parameters


def _is_hook(unit: Unit, path: str) -> bool:
    if path.endswith(".py") and (
        _PYTHON_HOOK.fullmatch(unit.name) or (unit.scope and _TEST_CASE_HOOK.fullmatch(unit.name))
    ):
        return True
    return bool(_HOOK_MARK.search(unit.shape.code)) or (path.endswith(".go") and unit.name in ("TestMain", "init"))


def _additions(old: Sequence[Unit], new: Sequence[Unit], path: str) -> Iterator[str]:
    """What is new beside existing tests, and could change how they run."""
    scopes, known = (
        {(), *(unit.scope for unit in old if unit.kind is Kind.TEST)},
        {(unit.scope, unit.name) for unit in old},
    )
    scopes |= {scope[:length] for scope in scopes for length in range(len(scope))}
    used, parameters = _used_names(old)
    unclaimed = list(old)
    for unit in new:
        twins = [one for one in unclaimed if (one.kind, one.scope, one.name) == (unit.kind, unit.scope, unit.name)]
        if twin := next((one for one in twins if _is_kept(one, unit)), None):
            unclaimed.remove(twin)
        elif unit.kind is Kind.IMPORT:
            is_rebound = (unit.scope, unit.name) in known and unit not in old and unit.name != "*"
            is_local = path.endswith(".py") or unit.shape.text.startswith(".")
            if is_rebound or (
                is_local and unit not in old and (unit.name in used or re.fullmatch(r"pytest_\w+|\*", unit.name))
            ):
                yield f"An import that existing tests rely on was changed: {_excerpt(unit)}"
        elif unit.scope not in scopes or twins:
            continue
        elif unit.kind in (Kind.TEST, Kind.GROUP):
            if path.endswith(".py") and (unit.scope, unit.name) in known:
                yield f"{_title(unit)} is defined again, which replaces it"
        elif unit.kind is Kind.STATEMENT:
            if not _HARMLESS_STATEMENT.match(unit.shape.code):
                yield f"A new statement runs beside existing tests: {_excerpt(unit)}"
        elif _is_hook(unit, path):
            yield f"A new hook affects existing tests: {unit.name}"
        elif unit.name in used or (unit.name in parameters and "fixture" in unit.shape.code):
            yield f"A new definition replaces one that existing tests use: {unit.name}"


def _is_loaded_unasked(path: str) -> bool:
    return posixpath.basename(path) in ("conftest.py", "__init__.py")


def compare_test_code(
    old: Mapping[str, Sequence[Unit]], new: Mapping[str, Sequence[Unit]], moved_from: Mapping[str, str]
) -> Iterator[Alteration]:
    """Both hold only the files that differ. Code may move between them."""
    moved_to = {source: path for path, source in moved_from.items()}
    pool: dict[tuple[Kind, tuple[str, ...], str], list[tuple[str, Unit]]] = defaultdict(list)
    for path, units in new.items():
        for unit in units:
            pool[unit.kind, unit.scope, unit.name].append((path, unit))
    for old_path, units in old.items():
        path = moved_to.get(old_path, old_path)
        for unit in (unit for unit in units if unit.kind is not Kind.IMPORT):
            candidates = pool[unit.kind, unit.scope, unit.name]
            here = [other for place, other in candidates if place == path]
            # A copy elsewhere does not excuse an edit in place, and support code works only where it is.
            may_move = not here and (unit.kind in (Kind.TEST, Kind.GROUP) or not _is_loaded_unasked(path))
            places = (row for row in candidates if may_move or row[0] == path)
            if kept := next((row for row in places if _is_kept(unit, row[1])), None):
                candidates.remove(kept)
            elif unit.kind is not Kind.GROUP or here:
                yield Alteration(f"{_what_became_of(unit, here)} ({path})", path)
    for path, units in new.items():
        before = old.get(moved_from.get(path, path))
        if before is not None or _is_loaded_unasked(path):
            yield from (Alteration(f"{text} ({path})", path) for text in _additions(before or [], units, path))
        for unit in units:
            if unit.kind in (Kind.TEST, Kind.GROUP) and _FOCUS.match(unit.shape.code) and unit not in (before or []):
                yield Alteration(f"{_title(unit)} is marked to run alone, which skips the others ({path})", path)
            elif unit.name == "pytest_plugins" and before is None and not _is_loaded_unasked(path):
                yield Alteration(f"A new hook affects existing tests: {unit.name} ({path})", path)
