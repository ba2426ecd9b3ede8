"""A repository's rules on which files may be sent to which providers."""

from agents.gateway.prompt import Part
from agents.gateway.routing import models_of
from gitops.git.trees import Tree
from gitops.mirrors.mirror import Mirror
from gitops.mirrors.secrets import secrets_of
from gitops.models import Repository
from quad.models import Membership, Organization
from quad.security.detection.known import KnownSecrets


def may_send(asker: Membership | Organization, repository: Repository, path: str) -> bool:
    """Whether some provider may be shown the file. Only a local-only path costs a query."""
    rules = repository.path_rules
    if rules.never_send(path):
        return False
    organization = asker.organization if isinstance(asker, Membership) else asker
    return not rules.local_only(path) or any(model.provider.is_local for model in models_of(organization))


def known_secrets(repository: Repository | None, *trees: Tree) -> KnownSecrets:
    """Those on the repository's own branch, and in these trees."""
    heads = [Mirror(repository).tree(repository.head_commit)] if repository and repository.head_commit else []
    return secrets_of(*heads, *trees)


def is_never_sent(part: Part, repository: Repository | None) -> bool:
    return repository is not None and any(map(repository.path_rules.never_send, part.paths))


def local_only_paths(part: Part, repository: Repository | None) -> list[str]:
    return [path for path in part.paths if repository and repository.path_rules.local_only(path)]
