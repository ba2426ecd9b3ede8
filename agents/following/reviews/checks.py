"""The findings that need no model: validation's, and the condition simplifier's."""

from collections.abc import Iterator

from agents.following.models import ReviewFinding, Severity
from agents.following.reviews.diff import ReviewedDiff, ReviewedFile, digest_of
from gitops.models import Repository
from gitops.trees import Tree
from quad.masking import mask
from quality.validation.findings import Kind
from quality.validation.services import validate_and_store

Source = ReviewFinding.Source
SEVERITIES = {
    Kind.SECRET: Severity.CRITICAL,
    Kind.SYNTAX_ERROR: Severity.HIGH,
    Kind.STILL_IN_USE: Severity.HIGH,
    Kind.DOUBTFUL_SYNTAX: Severity.LOW,
}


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
    yield from ()


def checked_findings(repository: Repository, base: Tree, head: Tree, diff: ReviewedDiff) -> list[ReviewFinding]:
    simpler = (finding for file in diff.files.values() for finding in _from_the_simplifier(file))
    return [*_from_validation(repository, base, head, diff), *simpler]
