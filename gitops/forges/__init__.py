"""Forge clients for GitHub, GitLab, Gitea and plain git, behind one interface."""

from gitops.forges.base import Denied, Forge, ForgeError, RateLimited, Refused, Unsupported, is_outage
from gitops.forges.values import (
    ForgeCheck,
    ForgeFeedback,
    ForgeImage,
    ForgeIssue,
    ForgeLabelEvent,
    ForgePullRequest,
    ForgeRun,
    LineNote,
    Workflow,
)
from gitops.models import Repository

__all__ = [
    "Denied",
    "Forge",
    "ForgeCheck",
    "ForgeError",
    "ForgeFeedback",
    "ForgeImage",
    "ForgeIssue",
    "ForgeLabelEvent",
    "ForgePullRequest",
    "ForgeRun",
    "LineNote",
    "RateLimited",
    "Refused",
    "Unsupported",
    "Workflow",
    "forge_for",
    "is_outage",
]


def forge_for(repository: Repository) -> Forge:
    repository.require_active()
    forge: Forge = repository.forge_class(repository)
    return forge
