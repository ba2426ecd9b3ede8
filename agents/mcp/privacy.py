"""What an outside agent may be shown. Nobody knows which model it runs on, so it counts as a hosted provider."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from agents.gateway.privacy import known_secrets
from gitops.git.trees import Tree
from gitops.mirrors.mirror import Mirror
from gitops.models import Repository
from quad.core.errors import Forbidden
from quad.models import Membership
from quad.security.detection.known import KnownSecrets
from quad.security.masking import mask
from quad.security.stored_secrets import reread_stored_secrets
from tickets.models import Ticket
from tickets.selectors.access import access_ticket

WITHHELD = "Withheld, because it may quote files that the team keeps from outside models. A person can read it in QUAD."

_PATH = re.compile(r"[\w./@+-]*\w")


class Redactor:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository

    def hides(self, *paths: str) -> bool:
        return any(map(self.repository.path_rules.restricts, paths))

    @property
    def hides_output(self) -> bool:
        """Tests and local models have the local-only files, and may quote one without naming it."""
        return bool(self.repository.local_only.strip())

    @cached_property
    def known(self) -> KnownSecrets:
        reread_stored_secrets()
        return known_secrets(self.repository)

    @cached_property
    def _head(self) -> Tree:
        return Mirror(self.repository).tree(self.repository.head_commit)

    def names_hidden_file(self, text: str) -> bool:
        return any(word in self._head and self.hides(word) for word in _PATH.findall(text))

    def test_names(self, names: Iterable[str]) -> list[str]:
        """Less those of hidden files, by base name, since runners leave folders out. Parameters may quote a file."""
        if not self.hides_output:
            return list(names)
        hidden = filter(self.repository.path_rules.local_only, self._head)
        stems = {path.rpartition("/")[2].partition(".")[0] for path in hidden} - {""}
        kept = (name.partition("[")[0] for name in names if stems.isdisjoint(re.findall(r"[\w-]+", name)))
        return list(dict.fromkeys(kept))

    def masked(self, data: Any) -> Any:
        """Every string in it."""
        if isinstance(data, dict):
            return {name: self.masked(value) for name, value in data.items()}
        if isinstance(data, list | tuple):
            return [self.masked(value) for value in data]
        return mask(data, known=self.known) if isinstance(data, str) else data


def access_visible_ticket(member: Membership, key: str) -> Ticket:
    ticket = access_ticket(member, key)
    if Redactor(ticket.repository).hides(*ticket.derived_from):
        raise Forbidden(
            f"{ticket.key} was written from files that the team keeps from outside models. Only people can read it.",
            code="restricted",
        )
    return ticket
