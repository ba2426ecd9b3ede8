"""Checks each finding against the diff, and against what earlier reviews have said."""

import re
from collections.abc import Mapping, Sequence

from agents.pull_requests.models import ReviewFinding
from agents.pull_requests.reviews.diff import ReviewedFile, collapse_whitespace, digest_of
from agents.pull_requests.reviews.replies import Claim
from agents.pull_requests.visible_text import with_invisibles_named
from quad.security.masking import mask
from quality.lessons.similarity import Similarity, keywords_of

MAX_MESSAGE_LENGTH = 2000
MAX_QUOTED_LINES = 10
SAME_POINT, SAME_WORDS = 0.3, 0.8


def _file_named(path: str, files: Mapping[str, ReviewedFile]) -> ReviewedFile | None:
    names = (path, path.strip().removeprefix("./"), path.removeprefix("b/"), path.removeprefix("a/"))
    renamed = {file.file.old_path: file for file in files.values()}
    return next((found for name in names if (found := files.get(name) or renamed.get(name))), None)


def _quoted_lines(claim: Claim) -> list[str]:
    """Without the number and the sign that the diff put before each, if the model copied those too."""
    lines = [collapse_whitespace(line) for line in claim.quote.splitlines()]
    is_numbered = next(filter(None, lines), "").startswith(f"{claim.line} ")
    bare = (collapse_whitespace(re.sub(r"^\d+ ?" if is_numbered else "^", "", line).lstrip("+-")) for line in lines)
    return [line for line in bare if line.strip(".…")]


def _locate(claim: Claim, file: ReviewedFile) -> tuple[str, int] | None:
    """Models copy better than they count, so the quotation decides, and the number only chooses among its matches.

    A quotation that is only nearly in the file is about code that is not there.
    """
    side, quoted = claim.side if file.new_lines else "old", _quoted_lines(claim)
    if not quoted:
        return (side, claim.line) if claim.line and file.text_at(side, claim.line) is not None else None
    forms = {
        (one, number): (collapse_whitespace(line), collapse_whitespace(with_invisibles_named(line)))
        for one in ("new", "old")
        for number, line in enumerate(file.lines_on(one), 1)
    }
    if (claimed := file.text_at(side, claim.line or 0)) is not None:
        forms[side, claim.line or 0] = (
            collapse_whitespace(claimed),
            collapse_whitespace(with_invisibles_named(mask(claimed))),
        )
    matches = [
        [place for place, texts in forms.items() if any(line in text for text in texts)]
        for line in quoted[:MAX_QUOTED_LINES]
    ]
    if not all(matches):
        return None

    def distance(place: tuple[str, int]) -> tuple[bool, bool, bool, int]:
        one, number = place
        return (
            place != (side, claim.line),
            number not in file.commentable[one],
            one != side,
            abs(number - (claim.line or 0)),
        )

    return min(matches[0], key=distance)


def place(claim: Claim, files: Mapping[str, ReviewedFile]) -> ReviewFinding | None:
    """None if the pull request has no such file, or the file no such line."""
    file = _file_named(claim.path, files)
    if file is None or (found := _locate(claim, file)) is None:
        return None
    side, line = found
    return ReviewFinding(
        path=file.path,
        line=line,
        side=side,
        severity=claim.severity,
        message=mask(claim.message.strip())[:MAX_MESSAGE_LENGTH],
        line_digest=digest_of(file.text_at(side, line) or ""),
        is_in_diff=line in file.commentable[side],
    )


def _overlap(one: ReviewFinding, other: ReviewFinding) -> float:
    if one.message == other.message:
        return 1
    return Similarity.between(keywords_of(one.message), keywords_of(other.message)).overlap


def is_duplicate(finding: ReviewFinding, other: ReviewFinding) -> bool:
    """Within one review."""
    is_same_place = (finding.path, finding.side, finding.line) == (other.path, other.side, other.line)
    return is_same_place and _overlap(finding, other) >= SAME_POINT


def repeats(finding: ReviewFinding, earlier: Sequence[ReviewFinding], file: ReviewedFile | None) -> bool:
    """Lines move between reviews and a model never uses the same words twice, so neither is compared exactly."""
    present = {digest_of(line) for line in file.lines_on(finding.side)} if file else set()
    for other in earlier:
        if other.path == finding.path:
            if other.line_digest == finding.line_digest and _overlap(finding, other) >= SAME_POINT:
                return True
            if other.line_digest not in present and _overlap(finding, other) >= SAME_WORDS:  # The line was edited.
                return True
    return False
