"""Whether a new version of a test's data only adds to the old one."""

import json
import posixpath
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

Item = TypeVar("Item")

_SNAPSHOT_START = re.compile(r"^(?=exports\[|# name: )", re.MULTILINE)
# A longer list of these checks less.
_LIST_OF_EXCEPTIONS = re.compile(r"skip|ignore|xfail|exclu|known|flaky|(?:allow|white|black|deny)_?list|baseline", re.I)
_STOPS_A_SCRIPT = re.compile(
    r"\s*(?:return|exit|skip|pending|xit|xdescribe|GTEST_SKIP|#if|=begin|/\*)\b|.*markTestSkipped"
)


def is_subsequence(old: Sequence[Item], new: Sequence[Item], keeps: Callable[[Item, Item], bool]) -> bool:
    rest = iter(new)
    return all(any(keeps(item, other) for other in rest) for item in old)


def _extends(old: Any, new: Any) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return all(key in new and _extends(value, new[key]) for key, value in old.items())
    if isinstance(old, list) and isinstance(new, list):
        return is_subsequence(old, new, lambda row, other: row == other)
    return bool(old == new)


def only_gains_rows(path: str, old: bytes, new: bytes) -> bool:
    before, after = (side.decode("utf-8-sig", errors="surrogateescape") for side in (old, new))
    if path.endswith((".snap", ".ambr")):
        return set(map(str.strip, _SNAPSHOT_START.split(before))) <= set(map(str.strip, _SNAPSHOT_START.split(after)))
    if _LIST_OF_EXCEPTIONS.search(posixpath.basename(path)) or b"\0" in old:
        return False
    with suppress(ValueError, RecursionError):
        if path.endswith(".json"):
            return _extends(json.loads(before), json.loads(after))
    old_rows, new_rows = ([line.rstrip().rstrip(",") for line in text.splitlines()] for text in (before, after))
    is_script = before.startswith("#!") or path.endswith((".sh", ".bats", ".rb", ".php", ".cs", ".c", ".cc", ".cpp"))
    if is_script and sum(map(bool, map(_STOPS_A_SCRIPT.match, new_rows))) > sum(
        map(bool, map(_STOPS_A_SCRIPT.match, old_rows))
    ):
        return False
    return is_subsequence(old_rows, new_rows, str.__eq__)
