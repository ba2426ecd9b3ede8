"""Applies one file's hunks, or its whole new content, to its bytes."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from gitops.edits.applying.document import Document, Splice
from gitops.edits.applying.matching import Match, locate
from gitops.edits.applying.quotes import Quote, quote_of
from gitops.edits.applying.splicing import splice_for
from gitops.edits.diff import Hunk
from gitops.edits.errors import EditRefused
from gitops.edits.text import DecodedText, decode_text, refuse_unknown_letters

_MARK = "\ufeff"
# Both bound the passes over a file that one reply can cause.
_MAX_HUNKS = 5000
_MAX_ROUNDS = 300


class _Overlap(EditRefused):
    pass


def apply_hunks(path: str, data: bytes, hunks: Sequence[Hunk]) -> bytes:
    if len(hunks) > _MAX_HUNKS:
        raise EditRefused(f"{path} has more than {_MAX_HUNKS} hunks. Merge neighbouring ones.")
    decoded = _decoded(path, data)
    # Line numbers refer to the original file. Hunks without any may also build on one another.
    in_turn = all(hunk.start_line is None and hunk.insert_after is None for hunk in hunks)
    draft = _Draft(Document.from_text(path, decoded.text), garbled=decoded.guessed)
    for number, hunk in enumerate(hunks, 1):
        if decoded.mark:
            hunk = replace(hunk, old=hunk.old.removeprefix(_MARK), new=hunk.new.removeprefix(_MARK))
        with _blaming(f"{path}, hunk {number}"):
            if in_turn:
                draft.add_in_turn(hunk, number)
            else:
                draft.add(hunk, number)
    with _blaming(path):
        return decoded.encode(draft.settle().text)


def apply_content(path: str, data: bytes, content: str) -> bytes:
    """Replaces the whole text. A file that had any keeps its encoding, line endings and final newline."""
    decoded = _decoded(path, data)
    document = Document.from_text(path, decoded.text)
    content = content.removeprefix(_MARK) if decoded.mark else content
    new = document.lines_of(content)
    with _blaming(path):
        splice = splice_for(document, Match(0, Quote(document.lines, new, hint=0), new))
        return decoded.encode(document.spliced([splice]).text if document.lines else content)


class _Draft:
    """A document, and the splices that have been placed in it but not yet made."""

    def __init__(self, document: Document, *, garbled: bool) -> None:
        self.document = document
        self.garbled = garbled
        self.placed: list[tuple[Splice, int]] = []
        self.fresh_lines: set[str] = set()  # Added by a pending splice, or given a new neighbour by its removal.
        self.rounds = 0

    def add(self, hunk: Hunk, number: int, *, exactly: bool = False) -> bool:
        """Places the hunk. False means that the edit is there already."""
        quote = quote_of(hunk, self.document)
        if not self.document.lines and not any(quote.old):
            splice = self._first_lines(hunk, quote)
        elif not quote.old:
            splice = self._insertion(hunk, quote)
        elif match := locate(self.document, quote, garbled=self.garbled, exactly=exactly):
            splice = splice_for(self.document, match, hunk.final_newline)
        else:
            return False
        self._place(splice, number)
        return True

    def add_in_turn(self, hunk: Hunk, number: int) -> None:
        """Reads the hunk against the text before the pending hunks if it fits there, and after them if not."""
        old = self.document.lines_of(hunk.old)
        if not self.fresh_lines.isdisjoint(map(str.strip, old)) and not self.document.find(old):
            self.settle()
        try:
            if self.add(hunk, number) or not self.placed:
                return
        except EditRefused as refusal:
            if not self.placed or not old or self._rewrites_again(old):
                raise
            self.settle()
            try:
                self.add(hunk, number, exactly=isinstance(refusal, _Overlap))
            except EditRefused:
                raise refusal from None
        else:
            # What seemed to be there already may be what a pending hunk removes.
            self.settle()
            self.add(hunk, number)

    def settle(self) -> Document:
        self.rounds += 1
        if self.rounds > _MAX_ROUNDS:
            raise EditRefused("too many hunks build on one another. Quote the original file in each.")
        self.document = self.document.spliced([splice for splice, _ in self.placed])
        self.placed, self.fresh_lines = [], set()
        return self.document

    def _rewrites_again(self, old: list[str]) -> bool:
        """Two hunks for the very same lines are alternatives, not steps."""
        quoted = (splice.quoted for splice, _ in self.placed)
        return any(self.document.lines[lines.start : lines.stop] == old for lines in quoted)

    def _first_lines(self, hunk: Hunk, quote: Quote) -> Splice:
        splice = splice_for(self.document, Match(0, replace(quote, old=[]), quote.new))
        ending = "\r\n" if "\r\n" in hunk.new else "\n"
        final_newline = hunk.new.endswith("\n") and hunk.final_newline is not False
        return replace(splice, endings=(ending,) * len(splice.lines), final_newline=final_newline)

    def _insertion(self, hunk: Hunk, quote: Quote) -> Splice:
        after = hunk.insert_after
        if after is None or after > len(self.document.lines):
            raise EditRefused(
                "the old text is empty but the file is not, so the new lines have no place. "
                "Quote a neighbouring line as the old text, and repeat it in the new."
            )
        new = [] if self.document.has_at(after, quote.new) and any(map(str.strip, quote.new)) else quote.new
        return splice_for(self.document, Match(after, replace(quote, new=new), new), hunk.final_newline)

    def _refuse_new_letters(self, splice: Splice) -> None:
        """In a guessed encoding, only letters that are carried over from the quoted lines have known bytes."""
        quoted = "".join(self.document.lines[splice.quoted.start : splice.quoted.stop])
        refuse_unknown_letters("".join(splice.lines), known=quoted)

    def _place(self, splice: Splice, number: int) -> None:
        if splice.start == splice.end and not splice.lines and splice.final_newline is None:
            return
        if self.garbled:
            self._refuse_new_letters(splice)
        index = bisect_left(self.placed, _order(splice), key=lambda placed: _order(placed[0]))
        for other, other_number in self.placed[max(index - 1, 0) : index + 1]:
            if other == splice and _share_lines(other, splice):
                return
            if _collide(*sorted([other, splice], key=_order)):
                raise _Overlap(
                    f"it overlaps hunk {other_number} at line {max(other.quoted.start, splice.quoted.start) + 1}. "
                    "Merge the two into one hunk."
                )
        self.placed.insert(index, (splice, number))
        fresh = splice.lines or self.document.lines[splice.end : splice.end + 1]
        self.fresh_lines.update(filter(None, map(str.strip, fresh)))


def _order(splice: Splice) -> tuple[int, int, int]:
    return splice.start, splice.end, splice.quoted.start + splice.quoted.stop


def _share_lines(one: Splice, other: Splice) -> bool:
    return one.quoted == other.quoted or (one.quoted.start < other.quoted.stop and other.quoted.start < one.quoted.stop)


def _collide(first: Splice, second: Splice) -> bool:
    """Hunks may share lines only where both leave them alone."""
    apart = first.end <= second.quoted.start and first.quoted.stop <= second.start and first.end < second.start
    return _share_lines(first, second) and not apart


def _decoded(path: str, data: bytes) -> DecodedText:
    decoded = decode_text(data)
    if decoded is None:
        raise EditRefused(f"{path} is a binary file. It can be renamed or deleted, but not edited.")
    return decoded


@contextmanager
def _blaming(where: str) -> Iterator[None]:
    try:
        yield
    except EditRefused as refusal:
        raise EditRefused(f"{where}: {refusal}", refusal.paths) from None
