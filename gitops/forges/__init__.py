from django.utils.module_loading import import_string

from gitops.forges.base import Denied, Forge, ForgeError, RateLimited, Refused, Unsupported
from gitops.forges.values import ForgeCheck, ForgeFeedback, ForgeIssue, ForgePullRequest, ForgeRun, LineNote, Workflow
from gitops.models import Repository

__all__ = [
    "Denied",
    "Forge",
    "ForgeCheck",
    "ForgeError",
    "ForgeFeedback",
    "ForgeIssue",
    "ForgePullRequest",
    "ForgeRun",
    "LineNote",
    "RateLimited",
    "Refused",
    "Unsupported",
    "Workflow",
    "forge_for",
]

# Loaded on first use, because importing PyGithub and httpx would slow the start of every command.
_ADAPTERS: dict[str, str] = {
    Repository.Forge.GIT: "gitops.forges.plain.PlainGit",
    Repository.Forge.GITHUB: "gitops.forges.github.GitHub",
    Repository.Forge.GITEA: "gitops.forges.gitea.Gitea",
}


def forge_for(repository: Repository) -> Forge:
    forge: Forge = import_string(_ADAPTERS[repository.forge])(repository)
    return forge
