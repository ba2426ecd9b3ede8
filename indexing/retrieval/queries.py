"""Reads a ticket or a question: its words, the names and paths that it mentions, and the phrases that it may quote."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from indexing.retrieval.terms import Hashes, phrase_hashes, terms_of, tokens_of

TITLE_WEIGHT = 2.5
REPETITION_WEIGHT = 0.3
MOST_CHARACTERS = 30_000

_TEMPLATE_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
_DOTTED_NAME = re.compile(r"\w+(?:(?:\.|::|#|->)\w+)*")
_PATH = re.compile(r"([\w./\\@+\[\]-]+)(?:(?:\", line |:|#L)(\d{1,7}))?")


@dataclass(frozen=True)
class Mention:
    """Something that may be a path or a module, such as `shop/cart.py:12`, `shop.cart.Cart` or `date-picker`."""

    text: str
    line: int | None
    weight: float


@dataclass(frozen=True)
class Query:
    text: str
    terms: dict[str, float]
    title_terms: frozenset[str]
    names: dict[str, float]
    mentions: tuple[Mention, ...]
    phrases: Hashes


def read_query(text: str) -> Query:
    """The first line is the title. Of a very long text, such as a log, the start and the end are read."""
    if len(text) > MOST_CHARACTERS:
        text = f"{text[: MOST_CHARACTERS // 2]}\n{text[-MOST_CHARACTERS // 2 :]}"
    text = _TEMPLATE_COMMENT.sub("", text).strip() or text
    title = text.partition("\n")[0]
    title_terms, title_names = frozenset(terms_of(title)), _names(title)
    return Query(
        text=text,
        terms={
            term: (1 + REPETITION_WEIGHT * math.log(count)) * (TITLE_WEIGHT if term in title_terms else 1)
            for term, count in Counter(terms_of(text)).items()
        },
        title_terms=title_terms,
        names={name: TITLE_WEIGHT if name in title_names else 1 for name in sorted(_names(text))},
        mentions=_mentions(text, len(title)),
        phrases=np.unique(phrase_hashes(tokens_of(text.encode(errors="replace")))),
    )


def _names(text: str) -> set[str]:
    names = set()
    for dotted in _DOTTED_NAME.findall(text):
        parts = re.findall(r"\w+", dotted)
        names |= {*parts, *map(".".join, pairwise(parts))}
    return names


def _mentions(text: str, title_length: int) -> tuple[Mention, ...]:
    found = (
        Mention(
            match[1].replace("\\", "/").rstrip(".").strip("[]"),
            int(match[2]) if match[2] else None,
            TITLE_WEIGHT if match.start() < title_length else 1,
        )
        for match in _PATH.finditer(text)
    )
    return tuple(dict.fromkeys(mention for mention in found if 1 < len(mention.text) < 300))
