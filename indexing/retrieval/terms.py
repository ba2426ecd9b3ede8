"""Turns code and prose into the hashed terms that the index stores.

`getUserById` gives `get`, `user`, `by`, `id` and `getuserbyid`, so it matches plain words and `get_user_by_id` too.
"""

import functools
import re
import zlib
from array import array
from collections.abc import Iterable
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint32]

_ASCII_PUNCTUATION = bytes(code for code in range(128) if not chr(code).isalnum() and chr(code) != "_")
_PUNCTUATION_TO_SPACES = bytes.maketrans(_ASCII_PUNCTUATION, b" " * len(_ASCII_PUNCTUATION))
UNSPACED_SCRIPTS = r"\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_UNSPACED = re.compile(f"[{UNSPACED_SCRIPTS}]+")
_IDENTIFIER = re.compile(rf"[^\W{UNSPACED_SCRIPTS}]+")
WORD = re.compile(r"[A-Z]+(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+|\d+")
_ENDINGS = ("ies", "ied", "ing", "ed", "es", "s", "e", "y")
_MIN_STEM_LENGTH = 3
_MAX_IDENTIFIER_LENGTH = 80


class Field(IntEnum):
    """One table holds every kind of term: the field is mixed into the hash."""

    TEXT = 0
    NAME_WORD = 0x1B873593  # A word of a name that the chunk defines.
    DEFINES = 0x2C1B3C6D  # A name that it defines, exactly as written.
    WITHIN = 0x5BD1E995  # The name of a definition that it is a part of.
    IMPORTS = 0x7FEB352D
    PATH_WORD = 0xCC9E2D51


def hash_terms(terms: Iterable[str], field: Field = Field.TEXT) -> Hashes:
    return np.array([zlib.crc32(term.encode(errors="replace")) ^ field for term in terms], np.uint32)


def in_field(hashes: Hashes, field: Field) -> Hashes:
    return hashes ^ np.uint32(field)


def terms_of(text: str) -> list[str]:
    """With repeats, in order."""
    terms = [term for identifier in _IDENTIFIER.findall(text) for term in _identifier_terms(identifier)]
    if text.isascii():
        return terms
    # Chinese, Japanese and Korean do not mark their words, so every pair of characters stands for one.
    for run in _UNSPACED.findall(text):
        terms += [run[start : start + 2] for start in range(max(1, len(run) - 1))]
    return terms


def tokens_of(source: bytes) -> list[bytes]:
    return source.translate(_PUNCTUATION_TO_SPACES).split()


def text_hashes(tokens: list[bytes]) -> Hashes:
    return np.frombuffer(b"".join(map(_packed_hashes, tokens)), np.uint32)


def phrase_hashes(tokens: list[bytes]) -> Hashes:
    """One for every three tokens in a row. They find a quoted error message or a pasted line of code."""
    single = np.fromiter(map(zlib.crc32, tokens), np.uint32, len(tokens))
    return single[:-2] * np.uint32(0x9E3779B1) + single[1:-1] * np.uint32(0x85EBCA6B) + single[2:]


@functools.lru_cache(maxsize=100_000)
def _packed_hashes(token: bytes) -> bytes:
    """Indexing passes here for every word of a repository. Joining cached bytes is the quickest way to an array."""
    return array("I", [zlib.crc32(term.encode()) for term in terms_of(token.decode(errors="replace"))]).tobytes()


def _identifier_terms(identifier: str) -> list[str]:
    if not 1 < len(identifier) <= _MAX_IDENTIFIER_LENGTH:
        return []
    if identifier.isalpha() and identifier.islower():
        return [stem(identifier.casefold())]
    words = [word.casefold() for word in WORD.findall(identifier)]
    whole = ["".join(words)] if len(words) > 1 else []
    return [stem(word) for word in words + whole if len(word) > 1]


def stem(word: str) -> str:
    """Only inflections go: a full stemmer would also merge words that mean different things in code."""
    if word.endswith(_ENDINGS) and not word.endswith(("ss", "us")):
        for ending in _ENDINGS:
            if word.endswith(ending) and len(word) - len(ending) >= _MIN_STEM_LENGTH:
                return word.removesuffix(ending)
    return word
