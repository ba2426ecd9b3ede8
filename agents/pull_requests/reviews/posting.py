"""Posts a review on the forge: once, and with nothing that it has been told before."""

import re

from django.template.loader import render_to_string

from agents.pull_requests.models import PullRequestReview, ReviewFinding
from gitops.forges import LineNote, forge_for
from gitops.models import LineComment
from quad.core.absolute_urls import absolute_url
from quad.core.markdown import as_code
from quad.core.text import counted, one_line
from quad.jobs.running import RunningJob
from quality.review.descriptions import neutralize_markdown
from quality.review.forge_text import safe_for_forge

MAX_NOTES = 30
MAX_LISTED = 30


def _note(finding: ReviewFinding) -> LineNote:
    body = safe_for_forge(f"**{finding.get_severity_display()}.** {finding.message}")
    return LineNote(finding.path, finding.line, body, LineComment.Side(finding.side))


def _listed(finding: ReviewFinding) -> str:
    message = neutralize_markdown(one_line(finding.message))[:600]
    return f"**{finding.get_severity_display()}**, {as_code(str(finding))}: {message}"


def _body(review: PullRequestReview, new: list[ReviewFinding], elsewhere: list[ReviewFinding]) -> str:
    context = {
        "review": review,
        "summary": safe_for_forge(review.summary),
        "new": len(new),
        "repeats": review.findings.filter(is_repeat=True).count(),
        "elsewhere": [_listed(finding) for finding in elsewhere[:MAX_LISTED]],
        "more_elsewhere": max(len(elsewhere) - MAX_LISTED, 0),
        "skipped": [f"{as_code(row['path'])}: {row['reason']}" for row in review.skipped[:MAX_LISTED]],
        "more_skipped": max(len(review.skipped) - MAX_LISTED, 0),
        "url": absolute_url(review.get_absolute_url()),
    }
    return re.sub(r"\n{3,}", "\n\n", render_to_string("agents/pull_requests/review.md", context)).strip()


def post(job: RunningJob, review: PullRequestReview) -> None:
    pull_request, new = review.pull_request, list(review.findings.filter(is_repeat=False))
    if review.is_posted or not pull_request.repository.is_hosted:
        return
    if not new and pull_request.quad_reviews.filter(commit=review.commit, is_posted=True).exists():
        job.report("Nothing new to say about this commit, so nothing was posted")
        return
    forge, link = forge_for(pull_request.repository), f"{review.get_absolute_url()})"
    # An earlier attempt's review can have arrived without its answer doing so.
    written = forge.list_feedback(pull_request.number) if job.row.attempt > 1 else []
    if not any(one.is_own and link in one.body for one in written):
        on_lines = [finding for finding in new if finding.is_in_diff][:MAX_NOTES]
        body = _body(review, new, [finding for finding in new if finding not in on_lines])
        job.checkpoint()
        forge.post_review(pull_request.number, review.commit, body, [_note(finding) for finding in on_lines])
    review.is_posted = True
    review.save(update_fields=["is_posted"])  # Even for a job that has just been cancelled, since it is true.
    job.report(f"Posted the review, with {counted(len(new), 'new finding')}")
