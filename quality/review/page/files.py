"""The diff, with its comments and findings, the reviewer's marks, and what has changed since an earlier revision."""

from collections.abc import Sequence
from typing import Any

from django.http import HttpRequest
from django.urls import reverse

from gitops.changes.comments import PlacedComment, placed_comments
from gitops.changes.diff_view import Remark, diff_context
from gitops.changes.revisions import files_since
from gitops.models import Change, ChangeFile, LineComment
from quad.core.errors import QuadError
from quad.models import Membership
from quality.review.viewed_files import viewed_paths
from quality.validation.findings import Finding


def _url(name: str, change: Change, *more: int) -> str:
    return reverse(f"quality:{name}", args=[change.repository.organization.slug, change.pk, *more])


def _labels(placed: PlacedComment, change: Change) -> list[str]:
    comment, written_on = placed.comment, placed.comment.file.change
    labels = [f"From revision {written_on.revision}"] if written_on != change else []
    if placed.file and placed.is_outdated:
        labels.append("Line changed")
    if comment.is_resolved:
        answer = comment.answered_in
        labels.append(f"Sent to the model for revision {answer.revision}" if answer else "Resolved")
    return labels


def _comment_remark(placed: PlacedComment, change: Change, member: Membership) -> Remark:
    comment, can_act = placed.comment, change.is_open and member.is_developer
    return Remark(
        placed.path,
        placed.line,
        str(comment.author or "A former member"),
        comment.body,
        comment.side,
        labels=_labels(placed, change),
        quote=placed.quote if placed.is_outdated else "",
        is_resolved=comment.is_resolved,
        resolve_url=_url("resolve_comment", change, comment.pk) if can_act else "",
        delete_url=_url("delete_comment", change, comment.pk) if can_act and comment.author == member.user else "",
    )


def _finding_remark(found: Finding) -> Remark:
    tone = "bad" if found.is_syntax_error else "warn"
    return Remark(found.path, found.line, found.title, found.message, found.side, tone)


def _comparison(request: HttpRequest, change: Change, earlier: Sequence[Change]) -> dict[str, Any]:
    since = next((one for one in earlier if str(one.revision) == request.GET.get("since")), None)
    try:
        return {"since": since, "files_since": files_since(since, change)} if since else {}
    except QuadError as error:
        return {"comparison_problem": error.message}


def _revised_paths(files: Sequence[ChangeFile], earlier: Sequence[Change]) -> set[str]:
    before = {file.fingerprint for file in earlier[-1].files.all()} if earlier else None
    return {file.path for file in files if before is not None and file.fingerprint not in before}


def files_context(
    request: HttpRequest,
    member: Membership,
    change: Change,
    earlier: Sequence[Change],
    findings: Sequence[Finding],
    *,
    can_edit: bool,
) -> dict[str, Any]:
    files, comments = list(change.files.all()), placed_comments(change)
    remarks = [*map(_finding_remark, findings), *(_comment_remark(one, change, member) for one in comments if one.file)]
    comparison = _comparison(request, change, earlier)
    if since := comparison.get("since"):  # Its old side is that revision, and not the base.
        remarks = [remark for remark in remarks if remark.side == LineComment.Side.NEW]
    shown = diff_context(request, comparison.get("files_since", files), remarks)
    stored, viewed = {one.path: one.pk for one in files}, viewed_paths(change, member)
    revised = set() if since else _revised_paths(files, earlier)
    for view in shown["file_list"]:
        path = view.diff.file.path
        view.stored_id, view.is_viewed, view.is_revised = stored.get(path), path in viewed, path in revised
    return {
        **shown,
        **comparison,
        "previous_revision": earlier[-1] if earlier else None,
        "comments_elsewhere": [_comment_remark(one, change, member) for one in comments if not one.file],
        "comment_count": sum(not one.comment.is_resolved for one in comments),
        "viewed_count": len(viewed),
        "changed_file_count": len(files),
        "viewed_url": _url("mark_viewed", change),
        "comment_url": _url("comment", change) if can_edit else "",
        "drop_url": _url("drop", change) if can_edit and not since else "",
    }
