"""A pull request's commits, in the mirror. Its head may be in a fork, or on a branch that has been deleted."""

from gitops.merging import merge_trees
from gitops.mirror import Mirror
from gitops.models import PullRequest
from gitops.trees import Tree
from quad.errors import Conflict


def head_tree(pull_request: PullRequest) -> Tree:
    """Fetch the head if the mirror lacks it. Afterwards `head_commit` can be given to any of the mirror's methods."""
    repository, commit = pull_request.repository, pull_request.head_commit
    mirror = Mirror(repository)
    if tree := mirror.find_tree(commit):
        return tree
    mirror.fetch(*([f"refs/pull/{pull_request.number}/head"] if repository.is_hosted else []))
    if tree := mirror.find_tree(commit):
        return tree
    raise Conflict(
        f"Commit {commit[:10]} is no longer the head of #{pull_request.number}. Refresh the pull request.",
        code="commit_missing",
    )


def fork_point(pull_request: PullRequest) -> str:
    """The commit that the pull request's diff starts from."""
    head_tree(pull_request)
    mirror, head = Mirror(pull_request.repository), pull_request.head_commit
    target = mirror.branch_head(pull_request.base_branch)
    if target is None or pull_request.state != PullRequest.State.OPEN or mirror.contains(target, head):
        target = pull_request.base_commit or target or pull_request.repository.head_commit
    return mirror.merge_base(target, head)


def conflicts_with(pull_request: PullRequest, base_commit: str) -> bool:
    mirror, head = Mirror(pull_request.repository), head_tree(pull_request)
    base = mirror.tree(base_commit)
    merged = mirror.git("merge-tree", "--write-tree", base_commit, pull_request.head_commit, check=False)
    if merged.returncode in (0, 1):
        return bool(merged.returncode)
    try:  # git before 2.38 cannot merge without a work tree. Unlike git, this takes a renamed file for a deleted one.
        merge_trees(mirror.tree(mirror.merge_base(base_commit, pull_request.head_commit)), base, head)
    except Conflict:
        return True
    return False
