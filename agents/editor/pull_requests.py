"""The pull request of the branch that a person works on. It opens at once, and its evidence follows."""

from dataclasses import dataclass

from agents.following.verdicts.standing import approvals_in
from agents.review.descriptions import describe, inert
from gitops.changes import Base
from gitops.mirror import Commit, Mirror
from gitops.models import Approval, PullRequest, Repository
from gitops.pull_requests import open_pull_request
from gitops.trees import Tree
from quad.errors import Conflict
from quad.models import Membership
from quality.evidence.models import Evidence
from quality.evidence.services import evidence_for_trees
from tickets.models import Ticket
from tickets.services import link_pull_request

MOST_COMMITS = 250


@dataclass(frozen=True)
class BranchWork:
    """What a branch adds to the repository's own."""

    branch: str
    fork: Base
    tree: Tree
    commits: list[Commit]  # Oldest first.

    @classmethod
    def on(cls, repository: Repository, branch: str) -> "BranchWork":
        mirror = Mirror(repository)
        head = mirror.branch_head(branch)
        commits = mirror.log(head, MOST_COMMITS, since=repository.head_commit) if head else []
        if not (head and commits):
            raise Conflict(f"{branch} holds nothing that {repository.branch} lacks. Commit something first.")
        fork = Base(repository, repository.branch, mirror.merge_base(repository.head_commit, head))
        return cls(branch, fork, mirror.tree(head), commits[::-1])

    @property
    def evidence(self) -> Evidence:
        return evidence_for_trees(self.fork.repository, self.fork.tree().sha, self.tree.sha)

    @property
    def approvals(self) -> list[Approval]:
        return list(approvals_in(self.fork.repository, self.commits[-1].sha, self.fork.commit))


def open_pull_request_of(repository: Repository, branch: str) -> PullRequest | None:
    return repository.pull_requests.filter(head_branch=branch, state=PullRequest.State.OPEN).first()


def publish(work: BranchWork, actor: Membership) -> PullRequest:
    """Open the pull request, or bring its text up to date. One that someone else wrote keeps their words."""
    repository, approvals = work.fork.repository, work.approvals
    tickets = list(Ticket.objects.filter(changes__approval__in=approvals).distinct().order_by("pk"))
    pull_request = open_pull_request_of(repository, work.branch)
    if not (pull_request and pull_request.is_external):
        if approvals:
            body = describe(work.fork, work.tree, approvals, tickets, work.evidence)
        else:
            subjects = "\n".join(f"- {inert(commit.subject)}" for commit in work.commits)
            body = f"## Commits\n\n{subjects}\n\n## Testing\n\n{work.evidence.as_markdown()}"
        first_title = f"{tickets[0].key}: {tickets[0].title}" if tickets else work.commits[0].subject
        title = pull_request.title if pull_request else first_title
        pull_request = open_pull_request(repository=repository, branch=work.branch, title=title, body=body, actor=actor)
    link_pull_request(tickets=tickets, pull_request=pull_request, actor=actor)
    return pull_request
