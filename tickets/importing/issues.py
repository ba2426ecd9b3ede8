"""Keeps tickets in step with the issues on a forge, and tells each issue of its pull request."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from gitops.forges import Denied, Forge, ForgeIssue
from gitops.models import Repository
from quad.core.absolute_urls import absolute_url
from quad.core.locks import exclusive
from tickets.importing.items import Item, fitted_labels, fitted_text, key_in, link_in
from tickets.importing.matching import match
from tickets.importing.storage import import_lock, save_issues
from tickets.importing.vocabulary import meaning_in_labels, meaning_of
from tickets.models import IssueFeed, IssueMention, Origin, Ticket
from tickets.services import record_history

# An issue may change while a long list is being read, after its own page and before another's.
OVERLAP = timedelta(minutes=10)
CUT_NOTICE = "\n\n… (cut here; the issue has the rest)"


def _fitted_body(body: str) -> str:
    """Nobody can be asked to shorten an issue, and one long issue must not hold up the rest."""
    body = body.replace("\r\n", "\n")
    if len(encoded := body.encode()) <= settings.MAX_TEXT_BYTES:
        return body
    return encoded[: settings.MAX_TEXT_BYTES - len(CUT_NOTICE.encode())].decode(errors="ignore") + CUT_NOTICE


def description_of(issue: ForgeIssue) -> str:
    return _fitted_body(fitted_text(issue.title, issue.body)["description"])


def _item(issue: ForgeIssue) -> Item:
    ticket_type = meaning_of("ticket_type", issue.issue_type) or meaning_in_labels("ticket_type", issue.labels)
    fields = {
        "title": fitted_text(issue.title, None)["title"] or f"Issue #{issue.number}",
        "description": description_of(issue),
        "labels": fitted_labels(issue.labels),
    }
    if_known = {
        "ticket_type": ticket_type,
        "priority": meaning_in_labels("priority", issue.labels),
        "original_url": link_in(issue.url),
    }
    fields |= {name: value for name, value in if_known.items() if value}
    return Item(
        f"Issue #{issue.number}",
        fields,
        key=key_in(issue.url) or f"issue#{issue.number}",
        source_id=f"{issue.number}@{issue.created_at.timestamp():.0f}",
        issue_number=issue.number,
        is_open=issue.is_open,
        is_cancelled=issue.state_reason in ("not_planned", "duplicate"),
    )


def _is_wanted(feed: IssueFeed, issue: ForgeIssue) -> bool:
    has_label = {label.casefold() for label in feed.labels} & {label.casefold() for label in issue.labels}
    return bool(has_label or not feed.labels) and (issue.is_open or feed.includes_closed)


def _keep_text(item: Item, origin: Origin) -> None:
    """The agent works from the ticket, so a stranger must not reword what a writer has asked for."""
    item.fields["title"] = origin.stated["title"]
    del item.fields["description"]


def read_issues(feed: IssueFeed, forge: Forge) -> dict[str, int]:
    """The caller holds the repository's import lock."""
    repository = feed.repository
    origins = Origin.objects.filter(repository=repository)
    # Not by label, because a ticket follows its issue even when that has lost the label.
    listed = forge.list_issues(changed_since=feed.read_until - OVERLAP if feed.read_until else None)
    issues = {_item(issue): issue for issue in listed}
    known = match(list(issues), origins)
    for item, origin in known.items():
        if origin.is_requested and not forge.can_write(issues[item].author):
            _keep_text(item, origin)
    numbers = set(origins.exclude(issue_number=None).values_list("issue_number", flat=True))
    deleted = set(feed.imported_numbers) - numbers
    items = [
        item
        for item, issue in issues.items()
        if item in known or (_is_wanted(feed, issue) and issue.number not in deleted)
    ]
    numbers |= {*deleted, *(item.issue_number for item in items)}
    newest = max((issue.changed_at for issue in listed), default=feed.read_until)
    with transaction.atomic():
        plan = save_issues(repository=repository, items=items)
        # If someone has chosen other issues meanwhile, the next reading must start from the beginning.
        same_choice = IssueFeed.objects.filter(pk=feed.pk, labels=feed.labels, includes_closed=feed.includes_closed)
        same_choice.update(
            read_until=newest, imported_numbers=sorted(filter(None, numbers)), checked_at=timezone.now(), problem=""
        )
    return plan.counts


def import_requested_issue(repository: Repository, issue: ForgeIssue) -> Ticket:
    """Its ticket, new or brought up to date, whether or not the repository's issues are followed."""
    with exclusive(import_lock(repository)), transaction.atomic():
        (entry,) = save_issues(repository=repository, items=[_item(issue)]).rows
        Origin.objects.filter(pk=entry.ticket.pk).update(is_requested=True)
    return Ticket.objects.get(pk=entry.ticket.pk)


def _post(mention: IssueMention, number: int, forge: Forge) -> None:
    pull_request = mention.pull_request
    address = pull_request.forge_url or absolute_url(pull_request.get_absolute_url())
    sentence = f"QUAD opened pull request {address} for this issue"
    # An earlier try may have posted and then lost the answer.
    if not any(comment.is_own and sentence in comment.body for comment in forge.list_comments(number)):
        forge.comment_on_issue(number, f"{sentence} ({mention.origin.ticket.key}).")


def post_mentions(feed: IssueFeed, forge: Forge) -> None:
    """The caller holds the repository's import lock. What an outage keeps back is posted at the next poll."""
    waiting = IssueMention.objects.filter(origin__repository=feed.repository, is_pending=True)
    for mention in waiting.select_related("origin__ticket", "pull_request__repository__organization").order_by("pk"):
        number = mention.origin.issue_number or 0
        try:
            _post(mention, number, forge)
        except Denied as error:  # The issue is locked or gone, or the token may only read: asking again is no use.
            record_history(mention.origin.ticket, None, f"could not comment on issue #{number}. {error.message}")
        waiting.filter(pk=mention.pk).update(is_pending=False)
