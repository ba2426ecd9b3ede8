"""Turns a located hunk into the smallest change, in which every repeated line keeps its own bytes."""

from collections import defaultdict, deque

from gitops.edits.applying import hints
from gitops.edits.applying.artifacts import refuse_artifacts
from gitops.edits.applying.document import Document, Splice
from gitops.edits.applying.matching import Match, without_outer_space
from gitops.edits.applying.placeholders import refuse_placeholders
from gitops.edits.applying.quotes import common_edges


def splice_for(document: Document, match: Match, final_newline: bool | None = None) -> Splice:
    old, new = match.quote.old, match.quote.new
    quoted = range(match.start, match.start + len(old))
    around = document.lines[max(quoted.start - 1, 0) : quoted.stop + 1]
    refuse_artifacts(document.path, old, match.shifted, start=match.start, around=around)
    refuse_placeholders(document.path, old, new)

    head, tail = common_edges(old, new)
    start, end = quoted.start + head, quoted.stop - tail
    unclaimed: dict[str, deque[int]] = defaultdict(deque)
    for index in range(start, end):
        unclaimed[old[index - match.start]].append(index)

    lines, endings = [], []
    replacing = start
    for offset in range(head, len(new) - tail):
        if same := unclaimed.get(new[offset]):
            replacing = same.popleft()
            lines.append(document.lines[replacing])
        else:
            lines.append(match.shifted[offset])
        # Past the replaced lines, a new line ends like the one before it, unless the hunk quoted none before it.
        endings.append(document.ending_near(min(replacing, max(end - 1, quoted.start if old else -1))))
        replacing += 1

    _refuse_misquoted_changes(document, unclaimed)
    at_end = quoted.stop == len(document.lines)
    return Splice(start, end, tuple(lines), tuple(endings), quoted, final_newline if at_end else None)


def _refuse_misquoted_changes(document: Document, changed: dict[str, deque[int]]) -> None:
    """Rewriting a line whose curly quotes or accents the model did not see would drop them."""
    for written, places in changed.items():
        for index in places:
            if without_outer_space(written) != without_outer_space(document.lines[index]):
                reason = f"line {index + 1} has non-ASCII characters that the old text lacks. Copy them exactly."
                raise hints.showing(document, reason, index, 1)
