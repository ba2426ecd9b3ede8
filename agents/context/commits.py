from agents.gateway.prompt import Part
from gitops.mirrors.mirror import Commit, Mirror
from gitops.models import Repository
from quad.security.masking import mask

MAX_MESSAGE_LENGTH = 600


def commit_heading(sha: str) -> str:
    return f"## commit {sha[:SHORT_SHA]}"


def commit_part(repository: Repository, commit: Commit) -> Part:
    """A message describes the files that it changed, so it inherits their restrictions."""
    options = ("-r", "-z", "--root", "--no-renames", "--no-commit-id", "--name-only")
    listed = Mirror(repository).git("diff-tree", *options, commit.sha).stdout
    paths = tuple(listed.decode(errors="replace").split("\0")[:-1])
    text = f"{commit_heading(commit.sha)}, {commit.date:%Y-%m-%d}\n{mask(commit.message)[:MAX_MESSAGE_LENGTH]}"
    return Part(text, "commit", derived_from=paths, is_optional=True)


SHORT_SHA = 10
