"""The pull request of the branch that a person works on. It opens at once, and its evidence follows."""

from dataclasses import dataclass

from gitops.changes.services import Base
from gitops.git.trees import Tree
from gitops.mirrors.mirror import Commit, Mirror
from gitops.models import Approval, PullRequest, Repository
from gitops.pull_requests.services import open_pull_request
from quad.core.errors import Conflict
from quad.models import Membership
from quality.evidence.models import Evidence
from quality.evidence.services import evidence_for_trees
from quality.review.descriptions import describe, neutralize_markdown
from quality.review.pull_requests.merge_state import approvals_in
from tickets.models import Ticket
from tickets.services import link_pull_request

MAX_COMMITS = 250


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
        commits = mirror.log(head, MAX_COMMITS, since=repository.head_commit) if head else []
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


def publish(ctx: BranchWork, actor: Membership) -> PullRequest:
    """Open the pull request, or bring its text up to date. One that someone else wrote keeps their words."""
    repository, approvals = ctx.fork.repository, ctx.approvals
    tickets = list(Ticket.objects.filter(changes__approval__in=approvals).distinct().order_by("pk"))
    pull_request = open_pull_request_of(repository, ctx.branch)
    if not (pull_request and pull_request.is_external):
        if approvals:
            body = describe(ctx.fork, ctx.tree, approvals, tickets, ctx.evidence)
        else:
            subjects = "\n".join(f"- {neutralize_markdown(commit.subject)}" for commit in ctx.commits)
            body = f"## Commits\n\n{subjects}\n\n## Testing\n\n{ctx.evidence.as_markdown()}"
        first_title = f"{tickets[0].key}: {tickets[0].title}" if tickets else ctx.commits[0].subject
        title = pull_request.title if pull_request else first_title
        pull_request = open_pull_request(repository=repository, branch=ctx.branch, title=title, body=body, actor=actor)
    link_pull_request(tickets=tickets, pull_request=pull_request, actor=actor)
    return pull_request
