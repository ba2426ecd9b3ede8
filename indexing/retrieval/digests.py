"""Everything that search needs to know about one file's content, in a form that is quick to store and to load."""

import json
import logging
import re
import zlib
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from indexing.languages import Import, Outline, Symbol, outline
from indexing.languages.outlines import CALLABLE_KINDS
from indexing.retrieval.chunks import chunk_starts, split_lines
from indexing.retrieval.terms import Field, Hashes, hash_terms, in_field, phrase_hashes, text_hashes, tokens_of

logger = logging.getLogger(__name__)

# Raise it with any change to what a digest holds, grammars and queries included. Every repository is then indexed anew.
VERSION = 2

CHUNK = np.dtype([("start", "<u4"), ("end", "<u4"), ("terms", "<u4"), ("bytes", "<u4"), ("in_function", "?")])
# A posting is one number, so that a plain sort orders them: the term's hash, then the chunk, then the term's count.
POSTING = np.dtype("<u8")
TERM_SHIFT, CHUNK_SHIFT, MAX_REPEATS = 32, 8, 255


@dataclass(frozen=True, slots=True)
class Digest:
    outline: str = ""
    chunks: bytes = b""
    postings: bytes = b""
    content: bytes = b""  # Compressed. Asking git for ten files would take a quarter of a search's time.


def digest(path: str, source: bytes) -> Digest:
    """Only the path's language matters, so files with the same content can share a digest."""
    found = _outline_or_nothing(path, source)
    lines = split_lines(source)
    starts = chunk_starts(lines, found.symbols)
    definitions = [symbol for symbol in found.symbols if symbol.kind != "section"]

    chunks, occurrences = [], []
    for number, (start, stop) in enumerate(zip(starts, [*starts[1:], len(lines) + 1], strict=True)):
        text = b"\n".join(lines[start - 1 : stop - 1])
        tokens = tokens_of(text)
        words = text_hashes(tokens)
        chunks.append((start, stop - 1, len(words), len(text) + 1, False))
        occurrences.append((number, words))
        if definitions:
            occurrences.append((number, phrase_hashes(tokens)))
    table = np.array(chunks, CHUNK)

    defined: dict[int, list[str]] = defaultdict(list)
    within: dict[int, list[str]] = defaultdict(list)
    for symbol in definitions:
        first, stop = bisect_right(starts, symbol.start_line) - 1, bisect_right(starts, symbol.end_line)
        names = dict.fromkeys([symbol.name, ".".join(symbol.qualified_name.split(".")[-2:])])
        defined[first] += names
        for number in range(first, stop):
            within[number] += names
        if symbol.kind in CALLABLE_KINDS:
            table["in_function"][first:stop] = True
    occurrences += [(number, hash_terms(names, Field.WITHIN)) for number, names in within.items()]
    for number, names_here in defined.items():
        words = text_hashes([name.encode() for name in names_here if "." not in name])
        occurrences += [(number, hash_terms(names_here, Field.DEFINES)), (number, in_field(words, Field.NAME_WORD))]
    occurrences.append((0, hash_terms(_imported_names(found), Field.IMPORTS)))
    return Digest(_write_outline(found), table.tobytes(), postings_of(occurrences).tobytes(), zlib.compress(source, 1))


def postings_of(occurrences: list[tuple[int, Hashes]]) -> NDArray[np.uint64]:
    """From pairs of a chunk's number and some terms that occur in it."""
    numbers, terms = zip(*occurrences, strict=True)
    chunks = np.repeat(np.array(numbers, POSTING), [len(hashes) for hashes in terms])
    keys = np.concatenate(terms).astype(POSTING) << TERM_SHIFT | chunks << CHUNK_SHIFT
    distinct, counts = np.unique(keys, return_counts=True)
    return distinct | np.minimum(counts, MAX_REPEATS).astype(POSTING)


def read_outline(text: str) -> Outline:
    symbols, imports = json.loads(text)
    return Outline(
        tuple(Symbol(*fields) for fields in symbols),
        tuple(Import(module, line, tuple(members), deferred) for module, line, members, deferred in imports),
    )


def read_lines(content: bytes) -> list[str]:
    """The same lines as `split_lines` gives, as text and without their endings."""
    text = zlib.decompress(content).decode("utf-8-sig", errors="replace").replace("\0", "\ufffd")
    return (text.replace("\r\n", "\n") if "\r" in text else text).removesuffix("\n").split("\n")


def _write_outline(found: Outline) -> str:
    symbols = [(each.name, each.kind, each.start_line, each.end_line, each.parent) for each in found.symbols]
    imports = [(each.module, each.line, each.members, each.deferred) for each in found.imports]
    return json.dumps([symbols, imports], separators=(",", ":"))


def _outline_or_nothing(path: str, source: bytes) -> Outline:
    try:
        return outline(path, source)
    except Exception:
        logger.exception("%s could not be parsed, so it is searched as plain text", path)
        return Outline()


def _imported_names(found: Outline) -> set[str]:
    return {name for each in found.imports for name in (*re.findall(r"[\w-]+", each.module), *each.members)}
