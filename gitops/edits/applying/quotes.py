"""What a hunk quotes and offers, as lines, and the other ways in which it may have been meant."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from gitops.edits.applying.artifacts import has_gutter, unescaped, without_gutter
from gitops.edits.applying.document import Document
from gitops.edits.diff import DIVIDER, Hunk
from gitops.edits.errors import EditRefused
from gitops.edits.paths import is_prose

_MAX_DIVIDERS = 20


@dataclass(frozen=True)
class Quote:
    old: list[str]
    new: list[str]
    hint: int | None  # Where the hunk says that it starts, counting from 0.


def quote_of(hunk: Hunk, document: Document) -> Quote:
    hint = None if hunk.start_line is None else hunk.start_line - 1
    quote = Quote(document.lines_of(hunk.old), document.lines_of(hunk.new), hint)
    return _at_true_divider(quote, document) if hunk.divider_in_doubt else quote


def readings(quote: Quote) -> Iterator[Quote]:
    """The quote as written, then with each common slip undone. A later one counts only if the earlier fit nowhere."""
    yield quote
    for repair in (_without_blank_edges, _without_gutters, _unescaped):
        if (repaired := repair(quote)) and repaired.old and repaired.old != quote.old:
            yield repaired


def common_edges(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """How many items the two share at the start, and how many more at the end."""
    most = min(len(old), len(new))
    head = next((index for index in range(most) if old[index] != new[index]), most)
    tail = next((index for index in range(most - head) if old[~index] != new[~index]), most - head)
    return head, tail


def _without_blank_edges(quote: Quote) -> Quote:
    head, tail = common_edges(quote.old, quote.new)
    head = next((index for index in range(head) if quote.old[index].strip()), head)
    tail = next((index for index in range(tail) if quote.old[~index].strip()), tail)
    old, new = (lines[head : len(lines) - tail] for lines in (quote.old, quote.new))
    return Quote(old, new, None if quote.hint is None else quote.hint + head)


def _without_gutters(quote: Quote) -> Quote | None:
    stripped = without_gutter(quote.old)
    if not stripped:
        return None
    old, numbers = stripped
    if numbers != list(range(numbers[0], numbers[0] + len(old))) or any(map(has_gutter, old)):
        return None
    if new := without_gutter(quote.new):
        return Quote(old, new[0], numbers[0] - 1)
    return None if any(map(has_gutter, quote.new)) else Quote(old, quote.new, numbers[0] - 1)


def _unescaped(quote: Quote) -> Quote | None:
    old, new = unescaped(quote.old), unescaped(quote.new)
    return None if old is None or new is None else replace(quote, old=old, new=new)


def _at_true_divider(quote: Quote, document: Document) -> Quote:
    """A divider that the file has at that point is content; the first that it lacks is the block's own."""
    lines = [*quote.old, DIVIDER, *quote.new]
    dividers = [index for index, line in enumerate(lines) if line.rstrip() == DIVIDER]
    for index in dividers[:_MAX_DIVIDERS]:
        if index and document.find(lines[: index + 1], str.rstrip):
            continue
        old, new = lines[:index], lines[index + 1 :]
        if DIVIDER not in map(str.rstrip, new) or (is_prose(document.path) and _only_underlines(old, new)):
            return replace(quote, old=old, new=new)
        break
    raise EditRefused(f"the block has several {DIVIDER} lines, and it is unclear which divides it. Use the JSON form.")


def _only_underlines(old: list[str], new: list[str]) -> bool:
    """Whether each divider in the new text stands under a title: after a blank line, or where the old text has one."""
    for index, line in enumerate(new):
        if line.rstrip() != DIVIDER:
            continue
        set_apart = not new[index - 2].strip() if index > 1 else old[1:2] == [DIVIDER] or not old
        if not (index and new[index - 1].strip() and set_apart):
            return False
    return True
