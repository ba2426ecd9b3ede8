"""How alike two texts are, by their keywords and any vectors, and whether two lessons are one."""

import functools
import math
import re
from dataclasses import dataclass

from indexing.retrieval.terms import stem, terms_of

# Words that any two reports of a failure share.
_FILLER = """
a about after again all also always an and any are as at be because been before being but by can cannot could did do
does each every for from get got had has have how if in instead into is it its just like made make more must never no
not now of on once one only or other our out rather same should so some still such than that the their them then there
these they this those to too two up use used using was we were what when where whether which while who why will with
without would you your
actual add assert assertion assertionerror call case change code error expect fail failure file fix function give line
method need new pass py result return test value work wrong
"""
FILLER = frozenset(terms_of(_FILLER))


@functools.lru_cache(maxsize=4096)
def keywords_of(text: str) -> frozenset[str]:
    return frozenset(term for term in terms_of(text) if not term.isdecimal()) - FILLER


@dataclass(frozen=True)
class Similarity:
    shared: int
    overlap: float  # The cosine of the two sets of keywords.
    meaning: float  # The cosine of the two vectors; 0 without them.

    @classmethod
    def between(cls, one: frozenset[str], other: frozenset[str], meaning: float = 0) -> "Similarity":
        shared = len(one & other)
        return cls(shared, shared / math.sqrt(len(one) * len(other)) if shared else 0, meaning)

    @property
    def score(self) -> float:
        return self.overlap + self.meaning

    @property
    def is_relevant(self) -> bool:
        """Generous, since the token budget keeps only the best."""
        return (self.shared >= 2 and self.overlap >= 0.08) or self.overlap >= 0.2 or self.meaning >= 0.35


@dataclass(frozen=True)
class Telling:
    """One account of a problem. Its cause and its fix may be empty."""

    problem: str
    cause: str = ""
    fix: str = ""


def _words(text: str) -> list[str]:
    """All that can change the meaning, such as "not", a number or the order."""
    return [stem(word) for word in re.findall(r"\w+", text.casefold()) if word not in ("a", "an", "the")]


def _overlap(one: str, other: str, apart_from: frozenset[str] = frozenset()) -> float:
    if _words(one) == _words(other):
        return 1
    return Similarity.between(keywords_of(one) - apart_from, keywords_of(other) - apart_from).overlap


def is_same_lesson(one: Telling, other: Telling) -> bool:
    """Strict, since a wrong merge hides a lesson and a missed one only leaves two.

    Two problems with one subject share many words, and have close vectors. So the causes must agree in more than the
    subject, and the fixes in more than either.
    """
    subject = keywords_of(one.problem) & keywords_of(other.problem)
    said_before = subject | (keywords_of(one.cause) & keywords_of(other.cause))
    causes = [_overlap(one.cause, other.cause, subject)] if one.cause and other.cause else []
    fixes = [_overlap(one.fix, other.fix, said_before)] if one.fix and other.fix else []
    match causes + fixes:
        case [cause, fix]:
            # A few words, such as "missing validation", fit any problem.
            alike = keywords_of(f"{one.cause} {one.fix}") & keywords_of(f"{other.cause} {other.fix}")
            is_specific = len(alike - subject) >= 4 or _overlap(one.problem, other.problem) >= 0.6
            return min(cause, fix) >= 0.4 and is_specific
        case [either]:
            return either >= 0.6 and _overlap(one.problem, other.problem) >= 0.9
    return _words(one.problem) == _words(other.problem)
