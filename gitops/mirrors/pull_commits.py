"""A pull request's commits, in the mirror. Its head may be in a fork, or on a branch that has been deleted."""

from gitops.git.merging import MergeConflict, merge_trees
from gitops.git.trees import Tree
from gitops.mirrors.mirror import Mirror
from gitops.models import PullRequest
from quad.core.errors import Conflict


def head_tree(pull_request: PullRequest) -> Tree:
    """Fetch the head if the mirror lacks it. Afterwards `head_commit` can be given to any of the mirror's methods."""
    repository, commit = pull_request.repository, pull_request.head_commit
    mirror = Mirror(repository)
    if tree := mirror.find_tree(commit):
        return tree
    ref = repository.forge_class.pull_request_ref.format(pull_request.number)
    mirror.fetch(*filter(None, [ref]))
    if tree := mirror.find_tree(commit):
        return tree
    raise Conflict(
        f"Commit {commit[:10]} is no longer the head of {pull_request.reference}. Refresh the pull request.",
        code="commit_missing",
    )


def base_tip(pull_request: PullRequest) -> str | None:
    """The head of its base branch. Another machine may have fetched a later one than this mirror has."""
    repository = pull_request.repository
    mirror = Mirror(repository)
    if pull_request.base_branch == repository.branch and not mirror.find_tree(repository.head_commit):
        mirror.fetch()
    return mirror.branch_head(pull_request.base_branch)


def landing_commit(mirror: Mirror, tip: str, head: str) -> str:
    """The commit that brought `head` into the branch that ends at `tip`. After a fast-forward, that is `head`."""
    holding = set(mirror.git("rev-list", "--ancestry-path", f"{head}..{tip}", "--").stdout.decode().split())
    line = mirror.git("rev-list", "--first-parent", "--parents", f"{head}..{tip}", "--").stdout.decode().splitlines()
    rows = [row.split() for row in line if row.split()[0] in holding]
    return head if not rows or rows[-1][1] == head else rows[-1][0]


def fork_point(pull_request: PullRequest) -> str:
    """The commit that the pull request's diff starts from: the last that it shared with its base before any merge."""
    head_tree(pull_request)
    mirror, head = Mirror(pull_request.repository), pull_request.head_commit
    merge = pull_request.merge_commit
    tip = merge if merge and mirror.find_tree(merge) else base_tip(pull_request)
    if tip and not mirror.contains(tip, head):
        return mirror.merge_base(tip, head)
    if tip and (landing := landing_commit(mirror, tip, head)) != head:
        return mirror.merge_base(f"{landing}^", head)
    # A fast-forward leaves no trace of where the base was, so go by where it was last seen.
    last_seen = pull_request.conflicts_checked.partition(" ")[0]
    if last_seen and mirror.find_tree(last_seen) and not mirror.contains(last_seen, head):
        return mirror.merge_base(last_seen, head)
    return mirror.merge_base(pull_request.base_commit or tip or pull_request.repository.head_commit, head)


def merge_result(mirror: Mirror, base: str, head: str) -> Tree:
    """What merging the two commits gives, as a forge would work it out. Raises MergeConflict."""
    merged = mirror.git("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", base, head, check=False)
    if merged.returncode not in (0, 1) or not merged.stdout:
        # git before 2.38 cannot merge without a work tree. Unlike git, this takes a renamed file for a deleted one.
        return merge_trees(*map(mirror.tree, (mirror.merge_base(base, head), base, head)))
    tree, *paths = merged.stdout.decode(errors="replace").rstrip("\0").split("\0")
    if merged.returncode:
        raise MergeConflict(dict.fromkeys(paths, "changed on both sides"))
    return mirror.tree(tree)


def clean_merge_result(mirror: Mirror, base: str, head: str) -> Tree | None:
    """None if they conflict."""
    try:
        return merge_result(mirror, base, head)
    except MergeConflict:
        return None
