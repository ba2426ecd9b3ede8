"""The findings that need no model: validation's, and the condition simplifier's."""

import textwrap
from collections.abc import Iterator

from agents.pull_requests.models import ReviewFinding, Severity
from agents.pull_requests.reviews.diff import ReviewedDiff, ReviewedFile, digest_of
from gitops.git.trees import Tree
from gitops.models import Repository
from quad.core.markdown import fenced
from quad.security.masking import mask
from quality.simplifier.markers import has_marker
from quality.simplifier.source import Finding, Refused, SimplifiedSource, is_supported, simplify_source
from quality.validation.findings import Kind
from quality.validation.services import validate_and_store

Source = ReviewFinding.Source
SEVERITIES = {
    Kind.SECRET: Severity.CRITICAL,
    Kind.SYNTAX_ERROR: Severity.HIGH,
    Kind.STILL_IN_USE: Severity.HIGH,
    Kind.DOUBTFUL_SYNTAX: Severity.LOW,
}
SIMPLIFIER_SEVERITIES = {"dead_code": Severity.MEDIUM, "simplification": Severity.LOW}
MAX_HUNKS = 30
MAX_CODE_LENGTH = 1200


def _from_validation(repository: Repository, base: Tree, head: Tree, diff: ReviewedDiff) -> Iterator[ReviewFinding]:
    """Also for the files that the model does not get: a committed .env is just what a review should catch."""
    for found in validate_and_store(repository, base, head):
        file = diff.files.get(found.path)
        yield ReviewFinding(
            path=found.path,
            line=found.line,
            side=found.side,
            severity=SEVERITIES.get(found.kind, Severity.MEDIUM),
            message=f"{found.title}. {mask(found.message)}",
            source=Source.VALIDATION,
            line_digest=digest_of((file.text_at(found.side, found.line) if file else None) or ""),
            is_in_diff=found.line in file.commentable[found.side] if file else found.path in diff.skipped,
        )


def _from_the_simplifier(file: ReviewedFile) -> Iterator[ReviewFinding]:
    """Only for chains that the pull request writes or edits."""
    if not is_supported(file.path):
        return
    seen = set()
    for hunk in [hunk for hunk in file.hunks if hunk.new][:MAX_HUNKS]:
        try:
            lines = (hunk.new.start + 1, hunk.new.stop)
            result = simplify_source(file.path, bytes(file.file.content), keep_original=False, lines=lines)
        except Refused:
            return
        for found in result.findings:
            written = sorted(file.added_lines.intersection(range(found.line, found.end_line + 1)))
            if written and found.kind in SIMPLIFIER_SEVERITIES and found not in seen:
                seen.add(found)
                yield ReviewFinding(
                    path=file.path,
                    line=written[0],
                    severity=SIMPLIFIER_SEVERITIES[found.kind],
                    message=mask(found.message + _shorter_form(found, result)),
                    source=Source.SIMPLIFIER,
                    line_digest=digest_of(file.new_lines[written[0] - 1]),
                )


def _shorter_form(found: Finding, result: SimplifiedSource) -> str:
    rewrite = next((one for one in result.rewrites if (one.line, one.end_line) == (found.line, found.end_line)), None)
    if rewrite is None or found.kind != "simplification" or len(rewrite.code) > MAX_CODE_LENGTH:
        return ""
    code = "\n".join(line for line in rewrite.code.splitlines() if not has_marker(line))
    return f"\n\nLines {found.line} to {found.end_line} do the same as:\n\n{fenced(textwrap.dedent(code))}"


def checked_findings(repository: Repository, base: Tree, head: Tree, diff: ReviewedDiff) -> list[ReviewFinding]:
    simpler = (finding for file in diff.files.values() for finding in _from_the_simplifier(file))
    return [*_from_validation(repository, base, head, diff), *simpler]
