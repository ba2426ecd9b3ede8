from gitops.forges.base import Forge, ForgeError, ForgePullRequest, RateLimited
from gitops.forges.plain import PlainGit
from gitops.models import Repository

__all__ = ["Forge", "ForgeError", "ForgePullRequest", "RateLimited", "forge_for"]


def forge_for(repository: Repository) -> Forge:
    return PlainGit(repository)
