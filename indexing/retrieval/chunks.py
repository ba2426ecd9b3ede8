"""Cuts a file into chunks at its definitions. Every line belongs to exactly one chunk."""

import math
from collections.abc import Sequence
from itertools import pairwise

from indexing.languages import Symbol

MAX_CHUNK_LENGTH = 50
MIN_CHUNK_LENGTH = 8
_COMMENT_STARTS = (b"#", b"//", b"/*", b"*", b"--", b"@")


def split_lines(source: bytes) -> list[bytes]:
    """Only a line feed ends a line, as in git and tree-sitter. An empty file has one empty line."""
    return source.removesuffix(b"\n").split(b"\n")


def chunk_starts(lines: Sequence[bytes], symbols: Sequence[Symbol]) -> list[int]:
    """The first line of each chunk, counting from 1. A definition that fits in a chunk is never cut."""
    end = len(lines) + 1
    cuts = {1, end}
    whole_until = 0
    for symbol in symbols:
        if symbol.start_line > whole_until:
            cuts.add(_with_comment(lines, symbol.start_line, after=whole_until))
            if symbol.end_line - symbol.start_line < MAX_CHUNK_LENGTH:
                whole_until = symbol.end_line
            cuts.add(_next_written_line(lines, symbol.end_line + 1))

    starts: list[int] = []
    for start, stop in pairwise(sorted(cuts)):
        if starts and start - starts[-1] < MIN_CHUNK_LENGTH and stop - starts[-1] <= MAX_CHUNK_LENGTH:
            continue
        # The allowance is for the comment above a definition and the blank lines below.
        pieces = math.ceil((stop - start) / MAX_CHUNK_LENGTH - 0.2) or 1
        starts += [start + (stop - start) * piece // pieces for piece in range(pieces)]
    return starts


def _with_comment(lines: Sequence[bytes], line: int, *, after: int) -> int:
    while line - 1 > after and lines[line - 2].lstrip().startswith(_COMMENT_STARTS):
        line -= 1
    return line


def _next_written_line(lines: Sequence[bytes], line: int) -> int:
    while line <= len(lines) and not lines[line - 1].strip():
        line += 1
    return min(line, len(lines) + 1)
