"""Reads a ticket or a question: its words, the names and paths that it mentions, and the phrases that it may quote."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from indexing.retrieval.terms import UNSPACED_SCRIPTS, Hashes, phrase_hashes, stem, terms_of, tokens_of

TITLE_WEIGHT = 2.5
PASTED_WEIGHT = 0.6  # For words that occur only outside sentences: in code, logs and settings.
REPETITION_WEIGHT = 0.3
MAX_CHARACTERS = 30_000

# Code seldom holds these, so their rarity there would pass for importance.
_FILLER = frozenset(
    terms_of(
        "about actually also am an and anyone are as at be because been but by can could did do does doesn for from "
        "had happen has have hello here hi how however if in into is it its just like ll maybe me might my not of on "
        "or our please really seems should so some something than thank that the their them then there these they "
        "think this to ve very was we were what when where which who why will with would you your"
    )
)
_TEMPLATE_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
_WORD = rf"[^\W{UNSPACED_SCRIPTS}]+"
_DOTTED_NAME = re.compile(rf"{_WORD}(?:(?:\.|::|#|->){_WORD})*|[{UNSPACED_SCRIPTS}]+")
_PATH = re.compile(r"([\w./\\@+\[\]-]+)(?:(?:\", line |:line |:|#L)(\d{1,7}))?")
# A line of a stack trace, as Python prints it, or as JavaScript, the JVM, .NET, Rust, Ruby, PHP and Go do.
_FRAME = re.compile(r'\s*(?:File ".*", line \d|(?:at|from|#\d+) .*(?::|:line |\()\d|\S+:\d+ \+0x)')
# An example's imports name much that has no bearing on the fault.
_IMPORT = re.compile(r"\W*(?:(?:from \S+ )?import |(?:use|using) \S+;|#include\b|(?:const|let|var) .*= require\()")
_SENTENCE = re.compile(r"[^\s>].*?\b[a-z]+ [a-z]+ [a-z]+\b")
_LINE_START = 400


@dataclass(frozen=True)
class Mention:
    """Something that may be a path or a module, such as `shop/cart.py:12`, `shop.cart.Cart` or `date-picker`."""

    text: str
    line: int | None
    weight: float


@dataclass(frozen=True)
class Query:
    """A stack trace is kept apart, in `frames`: most of it only passes through, and would drown the rest."""

    text: str
    terms: dict[str, float]
    title_terms: frozenset[str]
    names: dict[str, float]
    mentions: tuple[Mention, ...]
    frames: tuple[Mention, ...]
    phrases: Hashes


def read_query(whole: str) -> Query:
    """The first line is the title. Of a very long text, such as a log, the start and the end are read."""
    if len(whole) > MAX_CHARACTERS:
        whole = f"{whole[: MAX_CHARACTERS // 2]}\n{whole[-MAX_CHARACTERS // 2 :]}"
    title, *body = (_TEMPLATE_COMMENT.sub("", whole).strip() or whole).split("\n")
    trace = dict.fromkeys(line for line in body if _FRAME.match(line[:_LINE_START]))
    body = [line for line in body if line not in trace and not _IMPORT.match(line[:_LINE_START])]
    text = "\n".join([title, *body])
    sentences = [line for line in body if _SENTENCE.match(line[:_LINE_START])]
    title_terms, title_names = frozenset(_terms(title)), _names(title)
    prose_terms = set(_terms("\n".join(sentences)))
    counts = Counter(_terms(text))
    filler = frozenset() if _FILLER.issuperset(terms_of(text[:_LINE_START])) else _FILLER

    def weight(term: str) -> float:
        place = TITLE_WEIGHT if term in title_terms else 1 if term in prose_terms else PASTED_WEIGHT
        return place * (1 + REPETITION_WEIGHT * math.log(counts[term]))

    return Query(
        text=text,
        terms={term: weight(term) for term in sorted(counts.keys() - filler)},
        title_terms=title_terms,
        names={name: TITLE_WEIGHT if name in title_names else 1 for name in sorted(_names(text))},
        mentions=(*_mentions(title, TITLE_WEIGHT), *_mentions(text[len(title) :], 1)),
        frames=_frames(list(trace)),
        phrases=np.unique(phrase_hashes(tokens_of(text.encode(errors="replace")))),
    )


def _terms(text: str) -> list[str]:
    """Neighbouring words are also joined, so that "password reset" finds `PasswordReset`."""
    words = re.findall(r"[A-Za-z]+", text.lower())
    return [*terms_of(text), *(stem(first + second) for first, second in pairwise(words))]


def _names(text: str) -> set[str]:
    names = set()
    for dotted in _DOTTED_NAME.findall(text):
        parts = re.findall(r"\w+", dotted)
        names |= {*parts, *map(".".join, pairwise(parts))}
    return names


def _mentions(text: str, weight: float) -> list[Mention]:
    """In Chinese or Japanese, the words around a path touch it. They may also be a part of it, so both are tried."""
    spaced = re.sub(f"[{UNSPACED_SCRIPTS}]+", " ", text)
    found = (
        Mention(path.replace("\\", "/").rstrip(".").strip("[]").removeprefix("@"), int(line) if line else None, weight)
        for path, line in _PATH.findall(text if spaced == text else f"{text} {spaced}")
    )
    return list(dict.fromkeys(mention for mention in found if 1 < len(mention.text) < 300))


def _frames(lines: list[str]) -> tuple[Mention, ...]:
    """Innermost first, which is the order of every language but Python."""
    if lines and lines[0].lstrip().startswith("File"):
        lines = lines[::-1]
    return tuple(mention for line in lines for mention in _mentions(line, 1) if "." in mention.text)
