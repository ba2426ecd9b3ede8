"""From a pull request to a stored review."""

from collections.abc import Sequence
from dataclasses import replace

from agents.following.hidden import visible_text, with_invisibles_named, without_invisibles
from agents.following.models import PullRequestReview, ReviewFinding, Severity
from agents.following.reviews.checks import checked_findings
from agents.following.reviews.diff import ReviewedDiff, read_diff
from agents.following.reviews.placing import place, repeats, says_the_same
from agents.following.reviews.replies import ModelReview, read_review
from agents.following.subjects import ticket_of
from agents.gateway.activities import Activity
from agents.gateway.prompt import Message, Part, Prompt
from agents.pipelines.briefing import briefing
from agents.pipelines.structured import ask_for_object
from agents.pipelines.work import Work
from agents.prompts import render_prompt
from gitops.changes import Base
from gitops.mirror import Mirror
from gitops.models import PullRequest
from gitops.pull_heads import fork_point, head_tree
from gitops.trees import Tree
from quad.jobs.running import RunningJob
from quad.masking import mask
from quad.text import counted, one_line, storable, storable_json

LONGEST_DESCRIPTION = 6000
LONGEST_SUMMARY = 1500
MOST_PATHS = 100
MOST_NAMED_FILES = 8
MOST_RECALLED = 40
NOTHING_TO_READ = "This pull request changes no file that a model could review."


def review(job: RunningJob, pull_request: PullRequest) -> PullRequestReview:
    work = _begin(job, pull_request)
    mirror = Mirror(work.repository)
    fork, head = mirror.tree(work.run.pins["fork"]), mirror.tree(work.run.pins["head"])
    diff = read_diff(fork, head, work.may_send)
    findings = checked_findings(work.repository, fork, head, diff)
    earlier = list(ReviewFinding.objects.filter(review__in=_told_before(pull_request), is_repeat=False))
    summaries, discarded = [], 0
    for number in range(1, len(diff.parts) + 1):
        answer, seen = _read_part(work, pull_request, head, diff, number, findings, earlier)
        summaries.append(mask(answer.summary.strip())[:LONGEST_SUMMARY])
        for claim in answer.findings:
            if (finding := place(claim, diff.files)) is None:
                discarded += 1
            elif not any(says_the_same(finding, other) for other in findings):
                finding.is_repeat = any((other.pk, other.path) == (claim.repeats, finding.path) for other in earlier)
                finding.derived_from = seen
                findings.append(finding)
    for finding in findings:
        finding.is_repeat = finding.is_repeat or repeats(finding, earlier, diff.files.get(finding.path))
    summary = "\n\n".join(dict.fromkeys(summaries)) or NOTHING_TO_READ
    skipped = storable_json([{"path": path, "reason": reason} for path, reason in sorted(diff.skipped.items())])
    with job.writing():
        stored = pull_request.quad_reviews.create(
            job=job.row, commit=work.run.pins["head"], summary=summary, skipped=skipped, discarded=discarded
        )
        _store_findings(stored, findings)
    return stored


def _begin(job: RunningJob, pull_request: PullRequest) -> Work:
    """The base is the branch that it would join, so a pull request cannot rewrite the rules that it is judged by."""
    repository = pull_request.repository

    def choose_base() -> Base:
        head = Mirror(repository).branch_head(pull_request.base_branch)
        return Base(repository, pull_request.base_branch, head) if head else Base.head_of(repository)

    request = f"{without_invisibles(pull_request.title)}\n\n{_description(pull_request)}".strip()
    work = Work.begin(job, repository, request, ticket=ticket_of(pull_request), choose_base=choose_base)
    if "head" not in work.run.pins:
        head_tree(pull_request)
        work.pin("fork", fork_point(pull_request))
        work.pin("head", pull_request.head_commit)
    return work


def _description(pull_request: PullRequest) -> str:
    return mask(visible_text(pull_request.body))[:LONGEST_DESCRIPTION]


def _told_before(pull_request: PullRequest) -> Sequence[PullRequestReview]:
    """A review that never reached the forge has told nobody anything."""
    return [one for one in pull_request.quad_reviews.all() if one.is_posted or not pull_request.repository.is_hosted]


def _recalled(work: Work, heading: str, findings: Sequence[ReviewFinding], paths: Sequence[str]) -> list[Part]:
    relevant = [one for one in findings if one.path in paths and all(map(work.may_send, one.derived_from))]
    parts = [
        Part(
            f"{f'{one.pk}.' if one.pk else '-'} {one}: {one_line(one.message)[:400]}",
            "review",
            derived_from=(one.path, *one.derived_from),
            is_optional=True,
        )
        for one in relevant[-MOST_RECALLED:]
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
    work: Work,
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
    work.job.report(f"Reading part {number} of {len(diff.parts)}: {counted(len(paths), 'file')}")
    introduction = render_prompt(
        "review_task",
        title=without_invisibles(pull_request.title),
        description=_description(pull_request),
        paths=everything[:MOST_PATHS],
        more_paths=max(len(everything) - MOST_PATHS, 0),
        number=number,
        parts=len(diff.parts),
    )
    task = [
        Part(introduction, "ticket"),
        *pieces,
        *_recalled(work, "# Already found by the checks", found, paths),
        *_recalled(work, "# Findings of earlier reviews", earlier, paths),
    ]
    # The changed lines name what they call, which is how the index finds it.
    changed = (diff.files[path].new_lines[line - 1] for path in paths for line in sorted(diff.files[path].added_lines))
    query = f"{work.request[:1000]}\n{''.join(changed)[:3000]}"
    prompt = briefing(work, head, render_prompt("review"), task, named=paths[:MOST_NAMED_FILES], query=query)
    prompt = _with_invisibles_named(prompt)
    answer, _ = ask_for_object(work, Activity.REVIEW, prompt, read_review, name=f"review-{number}")
    return answer, list(filter(work.repository.path_rules.local_only, prompt.paths))


def _store_findings(stored: PullRequestReview, findings: list[ReviewFinding]) -> None:
    findings.sort(key=lambda one: (Severity.values.index(one.severity), one.path, one.line))
    for finding in findings:
        finding.review, finding.path, finding.message = stored, storable(finding.path), storable(finding.message)
    ReviewFinding.objects.bulk_create(findings)
