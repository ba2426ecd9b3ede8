"""A text file as lines, each with the ending that it came with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Self

from gitops.edits.applying.search import LineSearch
from gitops.edits.text import split_lines

Fold = Callable[[str], str]


@dataclass(frozen=True)
class Splice:
    """Replaces lines `start` to `end` (from 0, end excluded), within the wider range that its hunk quoted."""

    start: int
    end: int
    lines: tuple[str, ...]
    endings: tuple[str, ...]
    quoted: range = field(compare=False)
    final_newline: bool | None = None


@dataclass
class Document:
    path: str
    lines: list[str]
    # Every line has an ending here, so that any can move; `final_newline` says whether the last one is written.
    endings: list[str]
    final_newline: bool
    _searches: dict[Fold | None, LineSearch] = field(default_factory=dict)

    @classmethod
    def from_text(cls, path: str, text: str) -> Self:
        whole = split_lines(text)
        if "\n" in text:
            lines = [line[:-2] if line.endswith("\r\n") else line.removesuffix("\n") for line in whole]
        else:
            lines = [line.removesuffix("\r") for line in whole]
        endings = [ended[len(line) :] for ended, line in zip(whole, lines, strict=True)]
        final_newline = not endings or bool(endings[-1])
        if not final_newline:
            endings[-1] = endings[-2] if len(endings) > 1 else "\n"
        return cls(path, lines, endings, final_newline)

    @property
    def text(self) -> str:
        text = "".join(map(str.__add__, self.lines, self.endings))
        return text if self.final_newline or not self.lines else text.removesuffix(self.endings[-1])

    def lines_of(self, content: str) -> list[str]:
        """A hunk's old or new content as lines. One trailing newline is a terminator."""
        content = content.replace("\r\n", "\n")
        if self.ending_near(0) == "\r":
            content = content.replace("\r", "\n")
        elif self.ending_near(0) == "\r\n" and content.endswith("\r"):
            content = f"{content[:-1]}\n"
        return content.removesuffix("\n").split("\n") if content else []

    def ending_near(self, index: int) -> str:
        return self.endings[min(max(index, 0), len(self.endings) - 1)] if self.endings else "\n"

    def has_at(self, index: int | None, lines: Sequence[str], fold: Fold = str) -> bool:
        if index is None or index < 0:
            return False
        return list(map(fold, self.lines[index : index + len(lines)])) == list(map(fold, lines))

    def find(self, lines: Sequence[str], fold: Fold | None = None) -> list[int]:
        """The first few places where these lines stand, comparing what `fold` leaves of each."""
        if fold not in self._searches:
            self._searches[fold] = LineSearch(list(map(fold, self.lines)) if fold else self.lines)
        return self._searches[fold].find(list(map(fold, lines) if fold else lines))

    def spliced(self, splices: Sequence[Splice]) -> "Document":
        """The document after splices that are in order and do not overlap."""
        result = Document(self.path, [], [], self.final_newline)
        done = 0
        for splice in splices:
            result.lines += [*self.lines[done : splice.start], *splice.lines]
            result.endings += [*self.endings[done : splice.start], *splice.endings]
            done = splice.end
            if splice.final_newline is not None:
                result.final_newline = splice.final_newline
        result.lines += self.lines[done:]
        result.endings += self.endings[done:]
        return result
