"""Scores merging and recall on cases.yaml and pairs.yaml: `python -m tests.quality.lessons.measure [MODEL FOLDER]`."""

import re
import sys
from itertools import combinations
from pathlib import Path

import yaml

from indexing.store.embedding import Embedder
from quality.lessons.similarity import Similarity, Telling, is_same_lesson, keywords_of

CASES, PAIRS = (
    yaml.safe_load((Path(__file__).parent / name).read_text(encoding="utf-8")) for name in ("cases.yaml", "pairs.yaml")
)


def is_merged(one, other):
    """The three fields are separated by bars, or are three sentences."""
    return is_same_lesson(*(Telling(*re.split(r" ?\| ?|(?<=\.) ", text, maxsplit=2)) for text in (one, other)))


def measure_pairs():
    return {
        f"{part}, {kind}": (sum(is_merged(*pair) for pair in pairs), len(pairs))
        for part, kinds in PAIRS.items()
        for kind, pairs in kinds.items()
    }


def measure(meaning=lambda one, other: 0):
    """For each question, how often the answer was yes, and how often it was asked."""

    def likeness(one, other):
        return Similarity.between(keywords_of(one), keywords_of(other), meaning(one, other))

    told = [(case, telling) for case in CASES for telling in case["tellings"]]
    merges = [(a is b, is_merged(one, other)) for (a, one), (b, other) in combinations(told, 2)]
    recalls = [
        (asking is case, likeness(asking["ticket"], telling).is_relevant)
        for asking in CASES
        for case, telling in told
        if asking is case or asking["subject"] != case["subject"]
    ]
    answers = {
        "same problem merged": [said for is_right, said in merges if is_right],
        "different problems merged": [said for is_right, said in merges if not is_right],
        "relevant lessons found": [said for is_right, said in recalls if is_right],
        "unrelated lessons found": [said for is_right, said in recalls if not is_right],
    }
    return {question: (sum(said), len(said)) for question, said in answers.items()}


if __name__ == "__main__":
    print("pairs merged:", measure_pairs())
    print("keywords:", measure())
    for folder in map(Path, sys.argv[1:]):
        texts = [text for case in CASES for text in (*case["tellings"], case["ticket"])]
        embedder = Embedder(folder / "tokenizer.json", next(folder.rglob("*.onnx")))
        vectors = dict(zip(texts, embedder.embed(texts), strict=True))
        print("with vectors:", measure(lambda one, other, known=vectors: float(known[one] @ known[other])))
