"""How alike two texts are, by their keywords and, where there is one, by the cosine of their vectors."""

import functools
import math
from dataclasses import dataclass

from indexing.retrieval.terms import terms_of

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
    def is_same_lesson(self) -> bool:
        """Strict, since a wrong merge hides a lesson and a missed one only leaves two."""
        # Two short notes overlap by much as soon as they share one word.
        by_keywords = self.overlap >= (0.4 if self.shared >= 3 else 0.7)
        return by_keywords or (self.meaning >= 0.6 and self.overlap >= 0.25 and self.shared >= 3)

    @property
    def is_relevant(self) -> bool:
        """Generous, since the token budget keeps only the best."""
        return (self.shared >= 2 and self.overlap >= 0.08) or self.overlap >= 0.2 or self.meaning >= 0.35
