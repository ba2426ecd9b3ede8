"""Fills a token budget with the excerpts that a model most needs to see."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import fmean

from indexing.languages import Symbol
from indexing.languages.paths import PathKind
from indexing.languages.tokens import count_tokens
from indexing.retrieval.ranking import Ranking

CANDIDATE_FILES = 20
# A chunk's worth is its file's score and its own, less this times the logarithm of its size.
SIZE_PENALTY = 0.4
# Shares of the budget.
NAMED_FILES_SHARE = 0.5
SMALL_FILE_SHARE = 0.15
EXAMPLE_TEST_SHARE = 0.1
# The budget counts as full when this many chunks have not fitted.
MAX_MISFITS = 8
EXAMPLE_WORTH = -10.0  # Below any chunk that earned its place.

Lines = Sequence[str]


@dataclass(frozen=True)
class Excerpt:
    """Lines count from 1 and are inclusive. `text` is those lines, with a line feed after each."""

    path: str
    start_line: int
    end_line: int
    text: str

    @classmethod
    def of(cls, path: str, lines: Lines, span: range) -> "Excerpt":
        return cls(path, span.start, span[-1], _text(lines, span))


@dataclass(frozen=True)
class Context:
    excerpts: list[Excerpt]
    tokens: int
    baseline_tokens: int  # The ten best files, sent whole.


def choose_excerpts(ranking: Ranking, *, budget: int, named: Sequence[int], may_send: Callable[[str], bool]) -> Context:
    files = ranking.corpus.files
    order = ranking.best_files()
    order = order[ranking.corpus.file_lengths[order] > 0]
    named = [number for number in named if may_send(files[number].path)]
    best = list(islice((number for number in order if may_send(files[number].path)), CANDIDATE_FILES))
    tests = (number for number in order if files[number].kind is PathKind.TEST and may_send(files[number].path))
    example = list(islice(tests, 1))
    texts = {number: files[number].lines for number in {*named, *best, *example}}

    selected = _SelectedLines(ranking, texts, budget)
    for number in named:
        selected.represent(number, max(int(budget * NAMED_FILES_SHARE), 1) // len(named))
    for number in example:
        selected.add_example(number, int(budget * EXAMPLE_TEST_SHARE))
    relevant = [number for number in best if ranking.file_scores[number] or ranking.corpus.is_source[number]]
    selected.fill(dict.fromkeys([*named, *relevant, *example]))
    if best and not selected.taken:
        selected.represent(best[0], budget)

    excerpts, tokens = selected.excerpts()
    baseline = sum(count_tokens(_text(texts[number], range(1, len(texts[number]) + 1))) for number in best[:10])
    return Context(excerpts, tokens, baseline)


class _SelectedLines:
    """The lines taken so far, each with the score of the chunk that brought it in."""

    def __init__(self, ranking: Ranking, texts: Mapping[int, Lines], budget: int) -> None:
        self.ranking = ranking
        self.corpus = ranking.corpus
        self.texts = texts
        self.budget = budget
        self.tokens_left = budget
        self.taken: dict[tuple[int, int], float] = {}
        self._symbols: dict[int, tuple[Symbol, ...]] = {}

    def worth(self, chunk: int) -> float:
        size = max(self.corpus.chunks["bytes"][chunk], 200)
        file_score = self.ranking.file_scores[self.corpus.file_of[chunk]]
        return float(file_score + self.ranking.chunk_scores[chunk] - SIZE_PENALTY * math.log(size))

    def take(self, file: int, lines: Iterable[int], worth: float, *, limit: int | None = None) -> bool:
        new = [line for line in dict.fromkeys(lines) if (file, line) not in self.taken]
        cost = count_tokens(_text(self.texts[file], new))
        if cost > (self.tokens_left if limit is None else min(limit, self.tokens_left)):
            return False
        self.tokens_left -= cost
        self.taken |= {(file, line): worth for line in new}
        return True

    def represent(self, file: int, allowance: int) -> None:
        """Take the whole file if it is small, and otherwise as much of its best chunk as is allowed."""
        chunk = self.ranking.best_chunks(file)[0]
        whole = range(1, len(self.texts[file]) + 1)
        if self.take(file, whole, self.worth(chunk), limit=min(allowance, int(self.budget * SMALL_FILE_SHARE))):
            return
        span = self.corpus.lines_of(chunk)
        while (
            not self.take(file, span, self.worth(chunk), limit=allowance if len(span) > 1 else None) and len(span) > 1
        ):
            span = span[: len(span) // 2]

    def add_example(self, file: int, allowance: int) -> None:
        """A test near the subject, with its file's imports, shows how this team writes tests."""
        floor = self.tokens_left - allowance
        in_function = self.corpus.chunks["in_function"]
        for chunk in sorted(self.ranking.best_chunks(file), key=lambda chunk: not in_function[chunk])[:MAX_MISFITS]:
            if self.take(file, self._with_headings(file, chunk), EXAMPLE_WORTH, limit=allowance):
                self.take(
                    file,
                    self.corpus.lines_of(self.corpus.chunks_of(file)[0]),
                    EXAMPLE_WORTH,
                    limit=self.tokens_left - floor,
                )
                return

    def fill(self, files: Iterable[int]) -> None:
        candidates = [(self.worth(chunk), file, chunk) for file in files for chunk in self.corpus.chunks_of(file)]
        misfits = 0
        for worth, file, chunk in sorted(candidates, key=lambda candidate: -candidate[0]):
            if self.take(file, self._with_headings(file, chunk), worth):
                self.taken |= {(file, line): worth for line in self.corpus.lines_of(chunk)}
            elif (misfits := misfits + 1) == MAX_MISFITS:
                return

    def excerpts(self) -> tuple[list[Excerpt], int]:
        """Lines that touch become one excerpt. The one with the best chunk leads, and the rest go by their average."""
        runs: list[tuple[int, range]] = []
        for file, line in sorted(self.taken):
            continues = runs and runs[-1][0] == file and runs[-1][1].stop == line
            runs.append((file, range(runs.pop()[1].start if continues else line, line + 1)))
        worths = {run: [self.taken[run[0], line] for line in run[1]] for run in runs}
        best = max(self.taken.values(), default=0)
        runs.sort(key=lambda run: (best not in worths[run], -fmean(worths[run])))
        excerpts = [Excerpt.of(self.corpus.files[file].path, self.texts[file], span) for file, span in runs]
        costs = [count_tokens(excerpt.text) for excerpt in excerpts]
        while sum(costs) > self.budget:  # Text can take a token more or less when it is joined differently.
            last = excerpts.pop()
            costs.pop()
            if shorter := last.text[: last.text.rfind("\n", 0, -1) + 1]:
                excerpts.append(Excerpt(last.path, last.start_line, last.end_line - 1, shorter))
                costs.append(count_tokens(shorter))
        return excerpts, sum(costs)

    def _with_headings(self, file: int, chunk: int) -> list[int]:
        """A chunk's lines, after the line that names each class or function around it."""
        if file not in self._symbols:
            self._symbols[file] = self.corpus.files[file].outline.symbols
        span, text = self.corpus.lines_of(chunk), self.texts[file]
        headings = [
            next((line for line in range(symbol.start_line, span.start) if symbol.name in text[line - 1]), span.start)
            for symbol in self._symbols[file]
            if symbol.start_line < span.start <= symbol.end_line
        ]
        return [*headings, *span]


def _text(lines: Lines, numbers: Iterable[int]) -> str:
    return "".join(f"{lines[number - 1]}\n" for number in numbers)
