"""What QUAD writes on an issue.

A reply follows from the state of its request and job, and carries a hidden mark of that state. So it can be worked out
at any time, and is posted once.
"""

import hashlib
import textwrap

from agents.forge_issues.models import IssueRequest, IssueTrigger
from agents.runs.restrictions import may_quote_hidden_files, may_show_question
from gitops.forges import Denied, Forge
from quad.core.absolute_urls import absolute_url
from quad.core.markdown import fenced
from quad.jobs.models import WORKING, Job, State
from quad.security.masking import mask
from quality.evidence.verdicts import HEADLINES, Verdict
from quality.review.gate_replies import question_key
from tickets.services import record_history

WRAP_AT = 90
WITHHELD = "It may quote files that the team keeps to local models, so only QUAD shows the text."


def _mark(state: str) -> str:
    return f"<!-- QUAD reply {hashlib.sha256(state.encode()).hexdigest()[:12]} -->"


def mark_of_job(job: Job) -> str:
    return _mark(f"{job.pk} {job.state} {job.question['key'] if job.question else job.attempt}")


def can_be_answered_in_words(job: Job) -> bool:
    """To spend more or to install a package is a permission, which a member grants with a button."""
    return bool(job.question.get("wants_text")) or job.question["key"] == question_key("size")


def _as_text(text: str) -> str:
    """In a code block, a model's words can mention nobody, show no image, and give the forge no command."""
    lines = (
        textwrap.fill(line, WRAP_AT, break_long_words=False, break_on_hyphens=False) for line in mask(text).split("\n")
    )
    return fenced("\n".join(lines))


def _news_of(job: Job) -> list[str]:
    link = absolute_url(job.get_absolute_url())
    if job.state == State.DONE:
        headline = HEADLINES[Verdict(job.result["evidence"]["verdict"])]
        return [
            f"QUAD has a change ready for review: {absolute_url(job.result['url'])}",
            f"{headline}. Nothing is pushed until someone approves it there.",
        ]
    if job.state == State.WAITING:
        if can_be_answered_in_words(job):
            how = f"To go on, comment `/quad` and your answer, or answer in QUAD: {link}"
        else:
            how = f"A member has to decide this in QUAD: {link}"
        question = _as_text(job.question["text"]) if may_show_question(job) else WITHHELD
        return ["QUAD needs an answer first.", question, how]
    if job.state == State.FAILED:
        how = f"To try again, comment `/quad` as before. The details are in QUAD: {link}"
        cause = WITHHELD if may_quote_hidden_files(job) else _as_text(job.error["message"])
        return ["QUAD could not finish this.", cause, how]
    return [f"The work on this was cancelled in QUAD: {link}", "Comment `/quad` to start it again."]


def _mark_of(request: IssueRequest) -> str:
    """Empty while there is nothing to say."""
    if request.outcome == IssueRequest.Outcome.DECLINED:
        return _mark(f"{request.number} {request.event}")
    return mark_of_job(request.job) if request.job and request.job.state not in WORKING else ""


def due_replies(trigger: IssueTrigger) -> list[IssueRequest]:
    outcomes = IssueRequest.Outcome
    requests = trigger.requests.exclude(outcome__in=[outcomes.EARLIER, outcomes.IGNORED])
    loaded = requests.select_related("job__organization").defer("job__result")  # It holds the whole diff.
    return [request for request in loaded if _mark_of(request) not in ("", request.last_reply)]


def post_reply(request: IssueRequest, forge: Forge) -> None:
    mark = _mark_of(request)
    declined = ["QUAD has started nothing.", _as_text(request.reason), request.link]
    paragraphs = _news_of(request.job) if request.job else declined
    try:
        # Another request may share the job, and an earlier try may have posted and then lost the answer.
        if not any(comment.is_own and mark in comment.body for comment in forge.list_comments(request.number)):
            forge.comment_on_issue(request.number, "\n\n".join(filter(None, [*paragraphs, mark])))
    except Denied as error:  # The issue is locked or gone, or the token may only read: asking again is no use.
        if request.ticket:
            record_history(request.ticket, None, f"could not comment on issue #{request.number}. {mask(error.message)}")
    IssueRequest.objects.filter(pk=request.pk).update(last_reply=mark)
