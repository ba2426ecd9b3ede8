"""Compares two versions of test code. Adding tests, cases and assertions alters nothing; all else is named."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from quad.security.masking import mask
from quality.evidence.alterations.additions import SKIPS, Comparison, Edit, called_in
from quality.evidence.alterations.units import Kind, Unit
from quality.evidence.verdicts import Alteration

_LISTS = ("list", "tuple", "array", "literal_value", "element_value_array_initializer")
_ROWS = (*_LISTS, "dictionary", "object", "literal_element", "call")
_EXCEPTIONS = re.compile(r"skip|ignore|xfail|exclu|known|allow|pytest", re.IGNORECASE)
_SKIP = re.compile(
    r"\b(skip\w*|Skip\w*|xfail|expectedFailure|todo|failing|fails|x(it|test|describe)|Disabled\w*|Ignore|ignore)\b"
)
_FOCUS = re.compile(r"(\w+ \. (\w+ \. )?only|fit|fdescribe)\b")
_SETUP_HOOK = re.compile(r"(async)?(set_?up|tear_?down)(_?(module|class|function|method|TestData))?", re.IGNORECASE)
_PYTHON_HOOK = re.compile(r"pytest_\w+|pytestmark|collect_ignore\w*|__test__|load_tests|__getattr__")
_TEST_CASE_HOOK = re.compile(r"run|__\w+__|failureException|assert[A-Z]\w*")
_HOOK_MARK = re.compile(r"\bautouse\b|@ (Before|After|Rule|ClassRule|RegisterExtension)")
_HARMLESS_STATEMENT = re.compile(r"if __name__ ==|sys \. path \. (insert|append)\b|if (typing \. )?TYPE_CHECKING\b")


def _edit(old: Unit, new: Unit, file: Sequence[Unit]) -> Edit:
    edit = Comparison(called_in([unit.shape for unit in file])).edit(old.shape, new.shape) if old != new else Edit.NONE
    if old.kind in (Kind.TEST, Kind.GROUP) or edit is not Edit.CHECKS_MORE:
        return edit
    table = old.shape.find(*_LISTS)
    if table and table.children and all(row.type in _ROWS for row in table.children):
        return edit
    # A longer list of plain values may be more cases, or more answers that count as right.
    accepts = re.compile(
        rf"assert[^:]* in {old.name}\b|assertIn .*\b{old.name}\b|\b{old.name} \. (includes|has|toContain)"
    )
    statements = (part for unit in file for part in unit.shape.walk() if part.type.endswith("_statement"))
    is_answers = _EXCEPTIONS.search(old.name) or any(accepts.match(part.code) for part in statements)
    return Edit.ALTERS if is_answers else Edit.ADDS_SETUP


def _title(unit: Unit) -> str:
    return " > ".join(filter(None, [*unit.scope, unit.name])) or "the test class"


def _excerpt(unit: Unit) -> str:
    return unit.name if unit.name.strip("*") else mask(unit.shape.words.replace(" . ", "."))[:60]


def _subject(unit: Unit) -> str:
    return _title(unit) if unit.kind in (Kind.TEST, Kind.GROUP) else _excerpt(unit)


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
    if path.endswith(".py"):
        return bool(_PYTHON_HOOK.fullmatch(unit.name) or (unit.scope and _TEST_CASE_HOOK.fullmatch(unit.name)))
    return path.endswith(".go") and unit.name in ("TestMain", "init")


def _is_setup(unit: Unit, old: Sequence[Unit]) -> bool:
    """It neither skips tests nor replaces what they call."""
    comparison, parts = Comparison(called_in([one.shape for one in old])), list(unit.shape.walk())
    statements = (part for part in parts if part.type == "expression_statement")
    is_removal = any(part.type == "delete_statement" or "comment" in part.type for part in parts)
    return not (SKIPS.search(unit.shape.code) or is_removal or any(map(comparison.is_stand_in, statements)))


def _additions(old: Sequence[Unit], new: Sequence[Unit], path: str) -> Iterator[Alteration]:
    """What is new beside existing tests, and could change how they run."""
    scopes, known = (
        {(), *(unit.scope for unit in old if unit.kind is Kind.TEST)},
        {(unit.scope, unit.name) for unit in old},
    )
    scopes |= {scope[:length] for scope in scopes for length in range(len(scope))}
    used, parameters = _used_names(old)
    unclaimed = list(old)

    def found(text: str, *, is_setup: bool = False) -> Alteration:
        return Alteration(f"{text} ({path})", path, _subject(unit), is_setup)

    for unit in new:
        twins = [one for one in unclaimed if (one.kind, one.scope, one.name) == (unit.kind, unit.scope, unit.name)]
        if twin := next((one for one in twins if _edit(one, unit, old) < Edit.ALTERS), None):
            unclaimed.remove(twin)
        elif unit.kind is Kind.IMPORT:
            is_rebound = (unit.scope, unit.name) in known and unit not in old and unit.name != "*"
            is_local = path.endswith(".py") or unit.shape.text.startswith(".")
            if is_rebound or (
                is_local and unit not in old and (unit.name in used or re.fullmatch(r"pytest_\w+|\*", unit.name))
            ):
                yield found(f"An import that existing tests rely on was changed: {_excerpt(unit)}")
        elif unit.scope not in scopes or twins:
            continue
        elif unit.kind in (Kind.TEST, Kind.GROUP):
            if path.endswith(".py") and (unit.scope, unit.name) in known:
                yield found(f"{_title(unit)} is defined again, which replaces it")
        elif unit.kind is Kind.STATEMENT:
            if not _HARMLESS_STATEMENT.match(unit.shape.code):
                yield found(
                    f"A new statement runs beside existing tests: {_excerpt(unit)}", is_setup=_is_setup(unit, old)
                )
        elif _is_hook(unit, path):
            yield found(f"A new hook affects existing tests: {unit.name}")
        elif _SETUP_HOOK.fullmatch(unit.name) or _HOOK_MARK.search(unit.shape.code):
            yield found(f"A new hook affects existing tests: {unit.name}", is_setup=_is_setup(unit, old))
        elif unit.name in used or (unit.name in parameters and "fixture" in unit.shape.code):
            yield found(f"A new definition replaces one that existing tests use: {unit.name}")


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
            edits = ((_edit(unit, row[1], units), row) for row in places)
            edit, kept = min(edits, key=lambda pair: pair[0], default=(Edit.ALTERS, None))
            if kept and edit < Edit.ALTERS:
                candidates.remove(kept)
            if edit is Edit.ADDS_SETUP:
                yield Alteration(f"{_subject(unit)} has new set-up ({path})", path, _subject(unit), is_added_setup=True)
            elif edit is Edit.ALTERS and (unit.kind is not Kind.GROUP or here):
                yield Alteration(f"{_what_became_of(unit, here)} ({path})", path, _subject(unit))
    for path, units in new.items():
        before = old.get(moved_from.get(path, path))
        if before is not None or _is_loaded_unasked(path):
            yield from _additions(before or [], units, path)
        for unit in units:
            if unit.kind in (Kind.TEST, Kind.GROUP) and _FOCUS.match(unit.shape.code) and unit not in (before or []):
                yield Alteration(f"{_title(unit)} is marked to run alone, which skips the others ({path})", path)
            elif unit.name == "pytest_plugins" and before is None and not _is_loaded_unasked(path):
                yield Alteration(f"A new hook affects existing tests: {unit.name} ({path})", path)
