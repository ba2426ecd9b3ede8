"""Shortens long text to what a model needs of it. The whole is kept in a file that it can page through."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import groupby

from agents.gateway.prompt import Part
from quad.security.masking import mask
from quality.shell.shell import NOTES

MAX_LINE_LENGTH = 400
MAX_BLOCK_LENGTH = 3000
MAX_WRITTEN_LENGTH = 24_000

_TROUBLE = re.compile(r"(?i)\b(?:\w*error|\w*exception|fail\w*|fatal|panic\w*|traceback|not ok)\b|^E  |[✕✗\u00d7●]")
_BLOCK = re.compile(r"(?ms)^```.*?(?:^```|\Z)|(?:^[^\n]+\n?)+")
_WRITTEN_BY_PEOPLE = ("ticket", "task", "message", "review", "answers")


def _without_repeats(lines: list[str]) -> list[tuple[int, str]]:
    """Numbered. Of a run of lines that differ only in their figures, as in a log, the first and the last stay."""
    kept: list[tuple[int, str]] = []
    for _, group in groupby(enumerate(lines, 1), key=lambda row: re.sub(r"\d+", "0", row[1])):
        run = list(group)
        kept += run if len(run) < 5 else [run[0], run[-1]]
    return kept


def trim(text: str, most: int, *, is_log: bool = True) -> str:
    """Of a log: its start, its end, and the first errors in between. Of anything else: its start."""
    if len(text) <= most:
        return text
    lines = [line if len(line) <= MAX_LINE_LENGTH else f"{line[:MAX_LINE_LENGTH]}…" for line in text.split("\n")]
    rows, kept = _without_repeats(lines) if is_log else list(enumerate(lines, 1)), dict[int, str]()

    def take(candidates: list[tuple[int, str]], room: int) -> int:
        for number, line in (row for row in candidates if row[0] not in kept):
            if len(line) + 1 > room:
                break
            kept[number], room = line, room - len(line) - 1
        return room

    if is_log:
        near = {index + step for index, row in enumerate(rows) if _TROUBLE.search(row[1]) for step in (-1, 0, 1)}
        shapes = {re.sub(r"\d+", "0", row[1]): row for index, row in reversed(list(enumerate(rows))) if index in near}
        spare = take(sorted(shapes.values()), most * 2 // 5) + take(rows, most // 6)
        take(rows[::-1], most * 2 // 5 + spare)
    else:
        take(rows, most)
    shown, last = [], 0
    for number in [*sorted(kept), len(lines) + 1]:
        shown += [f"[… lines {last + 1}-{number - 1} of this text]"] * (number > last + 1) + [kept.get(number, "")]
        last = number
    return "\n".join(shown).rstrip()


def pointer_to(name: str) -> str:
    return f"(Shortened. The whole is in {NOTES}/{name})"


def with_logs_trimmed(part: Part, name: str) -> tuple[Part, dict[str, str]]:
    """A log that someone pasted is one long block. Prose has paragraphs, and is left alone far longer."""
    if part.source not in _WRITTEN_BY_PEOPLE or len(part.text) <= 2 * MAX_BLOCK_LENGTH:
        return part, {}
    whole = mask(part.text).replace("\r\n", "\n")

    def shortened(block: re.Match[str]) -> str:
        is_log = block[0].count("\n") > 60 or len(block[0]) > MAX_WRITTEN_LENGTH // 2
        return trim(block[0], MAX_BLOCK_LENGTH) + "\n" if is_log and len(block[0]) > MAX_BLOCK_LENGTH else block[0]

    text = _BLOCK.sub(shortened, whole)
    text = text if len(text) <= MAX_WRITTEN_LENGTH else trim(whole, MAX_WRITTEN_LENGTH // 3)
    return (part, {}) if text == whole else (replace(part, text=f"{text}\n{pointer_to(name)}"), {name: whole})


def all_with_logs_trimmed(parts: Iterable[Part], known: Mapping[str, str]) -> tuple[tuple[Part, ...], dict[str, str]]:
    """With the notes that this adds to the known ones."""
    trimmed, notes = [], dict[str, str]()
    for part in parts:
        short, note = with_logs_trimmed(part, f"{len(known) + len(notes) + 1}.txt")
        trimmed.append(short)
        notes |= note
    return tuple(trimmed), notes
