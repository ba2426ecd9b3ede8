"""From a pull request to a stored review."""

from collections.abc import Sequence
from dataclasses import replace

from agents.context.parts import context_parts
from agents.gateway.activities import Activity
from agents.gateway.prompt import Message, Part, Prompt
from agents.prompts import render_prompt
from agents.pull_requests.models import PullRequestReview, ReviewFinding, Severity
from agents.pull_requests.reviews.checks import checked_findings
from agents.pull_requests.reviews.diff import ReviewedDiff, read_diff
from agents.pull_requests.reviews.placement import is_duplicate, place, repeats
from agents.pull_requests.reviews.replies import ModelReview, read_review
from agents.pull_requests.visible_text import visible_text, with_invisibles_named, without_invisibles
from agents.runs.context import RunContext
from agents.runs.retries import ask_for_object
from gitops.changes.services import Base
from gitops.git.trees import Tree
from gitops.mirrors.mirror import Mirror
from gitops.mirrors.pull_commits import fork_point, head_tree
from gitops.models import PullRequest
from quad.core.text import counted, one_line, storable, storable_json
from quad.jobs.running import RunningJob
from quad.security.masking import mask
from quality.review.pull_requests.jobs import ticket_of

MAX_DESCRIPTION_LENGTH = 6000
MAX_SUMMARY_LENGTH = 1500
MAX_PATHS = 100
MAX_NAMED_FILES = 8
MAX_RECALLED = 40
NOTHING_TO_READ = "This pull request changes no file that a model could review."


def review(job: RunningJob, pull_request: PullRequest) -> PullRequestReview:
    ctx = _begin(job, pull_request)
    mirror = Mirror(ctx.repository)
    fork, head = mirror.tree(ctx.run.pins["fork"]), mirror.tree(ctx.run.pins["head"])
    diff = read_diff(fork, head, ctx.may_send)
    findings = checked_findings(ctx.repository, fork, head, diff)
    earlier = list(ReviewFinding.objects.filter(review__in=_told_before(pull_request), is_repeat=False))
    summaries, discarded = [], 0
    for number in range(1, len(diff.parts) + 1):
        answer, seen = _read_part(ctx, pull_request, head, diff, number, findings, earlier)
        summaries.append(mask(answer.summary.strip())[:MAX_SUMMARY_LENGTH])
        for claim in answer.findings:
            if (finding := place(claim, diff.files)) is None:
                discarded += 1
            elif not any(is_duplicate(finding, other) for other in findings):
                finding.is_repeat = any((other.pk, other.path) == (claim.repeats, finding.path) for other in earlier)
                finding.derived_from = seen
                findings.append(finding)
    for finding in findings:
        finding.is_repeat = finding.is_repeat or repeats(finding, earlier, diff.files.get(finding.path))
    summary = "\n\n".join(dict.fromkeys(summaries)) or NOTHING_TO_READ
    skipped = storable_json([{"path": path, "reason": reason} for path, reason in sorted(diff.skipped.items())])
    with job.writing():
        stored = pull_request.quad_reviews.create(
            job=job.row, commit=ctx.run.pins["head"], summary=summary, skipped=skipped, discarded=discarded
        )
        _store_findings(stored, findings)
    return stored


def _begin(job: RunningJob, pull_request: PullRequest) -> RunContext:
    """The base is the branch that it would join, so a pull request cannot rewrite the rules that it is judged by."""
    repository = pull_request.repository

    def choose_base() -> Base:
        head = Mirror(repository).branch_head(pull_request.base_branch)
        return Base(repository, pull_request.base_branch, head) if head else Base.head_of(repository)

    request = f"{without_invisibles(pull_request.title)}\n\n{_description(pull_request)}".strip()
    ctx = RunContext.begin(job, repository, request, ticket=ticket_of(pull_request), choose_base=choose_base)
    if "head" not in ctx.run.pins:
        head_tree(pull_request)
        ctx.pin("fork", fork_point(pull_request))
        ctx.pin("head", pull_request.head_commit)
    return ctx


def _description(pull_request: PullRequest) -> str:
    return mask(visible_text(pull_request.body))[:MAX_DESCRIPTION_LENGTH]


def _told_before(pull_request: PullRequest) -> Sequence[PullRequestReview]:
    """A review that never reached the forge has told nobody anything."""
    return [one for one in pull_request.quad_reviews.all() if one.is_posted or not pull_request.repository.is_hosted]


def _recalled(ctx: RunContext, heading: str, findings: Sequence[ReviewFinding], paths: Sequence[str]) -> list[Part]:
    relevant = [one for one in findings if one.path in paths and all(map(ctx.may_send, one.derived_from))]
    parts = [
        Part(
            f"{f'{one.pk}.' if one.pk else '-'} {one}: {one_line(one.message)[:400]}",
            "review",
            derived_from=(one.path, *one.derived_from),
            is_optional=True,
        )
        for one in relevant[-MAX_RECALLED:]
    ]
    return [Part(heading, "review", is_optional=True), *parts] if parts else []


def _with_invisibles_named(prompt: Prompt) -> Prompt:
    """The code around the diff is the pull request's too."""
    messages = (
        Message(message.role, tuple(replace(part, text=with_invisibles_named(part.text)) for part in message.parts))
        for message in prompt.messages
    )
    return replace(prompt, messages=tuple(messages))


def _read_part(
    ctx: RunContext,
    pull_request: PullRequest,
    head: Tree,
    diff: ReviewedDiff,
    number: int,
    found: Sequence[ReviewFinding],
    earlier: Sequence[ReviewFinding],
) -> tuple[ModelReview, list[str]]:
    """The model's answer, and the local-only files that it rests on."""
    pieces, everything = diff.parts[number - 1], list(diff.files)
    paths = list(dict.fromkeys(piece.path for piece in pieces))
    ctx.job.report(f"Reading part {number} of {len(diff.parts)}: {counted(len(paths), 'file')}")
    introduction = render_prompt(
        "review_task",
        title=without_invisibles(pull_request.title),
        description=_description(pull_request),
        paths=everything[:MAX_PATHS],
        more_paths=max(len(everything) - MAX_PATHS, 0),
        number=number,
        parts=len(diff.parts),
    )
    task = [
        Part(introduction, "ticket"),
        *pieces,
        *_recalled(ctx, "# Already found by the checks", found, paths),
        *_recalled(ctx, "# Findings of earlier reviews", earlier, paths),
    ]
    # The changed lines name what they call, which is how the index finds it.
    changed = (diff.files[path].new_lines[line - 1] for path in paths for line in sorted(diff.files[path].added_lines))
    query = f"{ctx.request[:1000]}\n{''.join(changed)[:3000]}"
    prompt = context_parts(ctx, head, render_prompt("review"), task, named=paths[:MAX_NAMED_FILES], query=query)
    prompt = _with_invisibles_named(prompt)
    answer, _ = ask_for_object(ctx, Activity.REVIEW, prompt, read_review, name=f"review-{number}")
    return answer, list(filter(ctx.repository.path_rules.local_only, prompt.paths))


def _store_findings(stored: PullRequestReview, findings: list[ReviewFinding]) -> None:
    findings.sort(key=lambda one: (Severity.values.index(one.severity), one.path, one.line))
    for finding in findings:
        finding.review, finding.path, finding.message = stored, storable(finding.path), storable(finding.message)
    ReviewFinding.objects.bulk_create(findings)
