"""The labels and comments on a forge that ask QUAD for work. A webhook and a poll both come down to this reading."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from agents.forge_issues.commands import message_in
from gitops.forges import Forge, ForgeFeedback, ForgeIssue

LABEL = "quad"
# Each reading goes back this far before the last, since the forge's clock is not QUAD's.
OVERLAP = timedelta(minutes=10)


@dataclass(frozen=True)
class Event:
    issue: ForgeIssue
    name: str
    author: str
    created_at: datetime
    comment_id: str = ""  # Empty for a label.
    message: str = ""
    replies_before: tuple[str, ...] = ()  # What QUAD had written on the issue by then.


def changed_issues(forge: Forge, since: datetime) -> list[ForgeIssue]:
    """Asked for from the full hour, so that polls repeat one request, which its ETag then answers."""
    listed = forge.list_issues(changed_since=since.replace(minute=0, second=0, microsecond=0))
    return [issue for issue in listed if issue.changed_at >= since]


def _label_events(forge: Forge, issue: ForgeIssue) -> list[Event]:
    """Only the latest, and only while the label is on: to take it off is to take the request back."""
    if LABEL not in map(str.casefold, issue.labels):
        return []
    added = [event for event in forge.list_label_events(issue.number) if event.label.casefold() == LABEL]
    return [Event(issue, f"label {event.forge_id}", event.author, event.created_at) for event in added[-1:]]


def _comment_events(issue: ForgeIssue, comments: list[ForgeFeedback]) -> list[Event]:
    events, replies = [], []
    for comment in comments:
        if comment.is_own:
            replies.append(comment.body)
        elif (message := message_in(comment.body)) is not None:
            name, author, at = f"comment {comment.forge_id}", comment.author, comment.created_at
            events.append(Event(issue, name, author, at, comment.forge_id, message, tuple(replies)))
    return events


def events_on(forge: Forge, issue: ForgeIssue, since: datetime) -> list[Event]:
    """Oldest first."""
    events = [*_label_events(forge, issue), *_comment_events(issue, forge.list_comments(issue.number))]
    return sorted((event for event in events if event.created_at >= since), key=lambda event: event.created_at)
