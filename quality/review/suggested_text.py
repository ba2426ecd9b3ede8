"""The words that QUAD offers an approver, for the commit and for its pull request."""

from gitops.changes.approvals import Destination
from gitops.changes.services import Base
from gitops.mirrors.mirror import Mirror
from gitops.models import Change, Repository
from quality.review.commit_messages import plain_body, recent_commits, styled_subject
from quality.review.descriptions import editable_part, title_of
from quality.review.pull_requests.editable_text import MAX_TITLE_LENGTH
from quality.review.pull_requests.merge_state import approvals_in
from tickets.models import Ticket


def suggested_subject(change: Change, ticket: Ticket | None) -> str:
    recent = [commit.subject for commit in recent_commits(change.repository, change.base_commit)]
    key, ticket_type = (ticket.key, (ticket.parent or ticket).ticket_type) if ticket else ("", "")
    return styled_subject(change.commit_message.strip() or change.title, recent, key=key, ticket_type=ticket_type)


def changes_up_to(repository: Repository, commit: str) -> list[Change]:
    """The approved ones that this commit holds and the repository's own branch does not, oldest first."""
    return [approval.change for approval in approvals_in(repository, commit, repository.head_commit)]


def suggested_text(change: Change, ticket: Ticket | None, destination: Destination) -> dict[str, str]:
    """By the names of the approval form's fields. The pull request's text tells of its earlier changes too."""
    repository, mirror = change.repository, Mirror(change.repository)
    head = mirror.branch_head(destination.branch) if destination.may_exist else None
    changes = [*(changes_up_to(repository, head) if head else []), change]
    is_on_the_base = change.base_branch == repository.branch
    fork = change.base_commit if is_on_the_base else mirror.merge_base(repository.head_commit, change.base_commit)
    usual_title = f"{ticket.key}: {ticket.title}" if ticket else changes[0].title
    return {
        "commit_subject": suggested_subject(change, ticket),
        "commit_body": plain_body(change.explanation),
        "branch_name": destination.branch,
        "pull_request_title": title_of(changes, usual_title)[:MAX_TITLE_LENGTH],
        "pull_request_body": editable_part(Base(repository, repository.branch, fork), changes, ticket),
    }
