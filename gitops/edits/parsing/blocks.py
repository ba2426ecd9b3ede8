"""Reads SEARCH/REPLACE blocks."""

import re

from gitops.edits.diff import DIVIDER, Hunk
from gitops.edits.errors import EditRefused, cut_off
from gitops.edits.parsing.cursor import Cursor

_OPENER = re.compile(r"([ \t]*+)(?:<{5,9}|-{7}) ?SEARCH>?\s*", re.IGNORECASE)
_CLOSER = re.compile(r"[ \t]*+(?:>{5,9}|\+{7}) ?REPLACE\s*", re.IGNORECASE)
_ROUGH_DIVIDER = re.compile(r"={5,9}")


def starts_block(line: str) -> bool:
    return bool(_OPENER.fullmatch(line))


def read_block(cursor: Cursor, path: str) -> Hunk:
    opener = cursor.take()
    margin = opener[: len(opener) - len(opener.lstrip())]
    lines: list[str] = []
    while not _CLOSER.fullmatch(line := cursor.take()):
        if cursor.at_end:
            raise cut_off(f"in a block for {path}, before >>>>>>> REPLACE")
        if starts_block(line):
            raise EditRefused(f"{path}: a block starts before the last one is closed with >>>>>>> REPLACE.")
        lines.append(line)
    if all(line.startswith(margin) or not line.strip() for line in lines):
        lines = [line.removeprefix(margin) for line in lines]

    dividers = [index for index, line in enumerate(lines) if line.rstrip() == DIVIDER]
    if not dividers:
        dividers = [index for index, line in enumerate(lines) if _ROUGH_DIVIDER.fullmatch(line.strip())]
        if len(dividers) != 1:
            raise EditRefused(f"{path}: a block needs one line of {DIVIDER} between the old lines and the new.")
    return Hunk(
        old="".join(f"{line}\n" for line in lines[: dividers[0]]),
        new="".join(f"{line}\n" for line in lines[dividers[0] + 1 :]),
        divider_in_doubt=len(dividers) > 1,
    )
