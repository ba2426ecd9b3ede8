"""What the functions in tests/url_roles work with. Whatever one of them stores is undone after its request."""

from dataclasses import dataclass
from typing import Any

from gitops.models import Change, Repository
from quad.models import Membership
from tests.support.api import Api
from tests.support.providers.server import ModelServer
from tickets.models import Ticket
from tickets.services import create_ticket


@dataclass(frozen=True)
class Scene:
    member: Membership  # Who is about to ask.
    repository: Repository
    ticket: Ticket  # Its change is approved, and has pull request 1.
    open_change: Change  # Another ticket's. It has a decision, and a.txt as a minor drift.
    api: Api
    model: ModelServer
    connect: Any

    def new_ticket(self):
        return create_ticket(repository=self.repository, actor=self.member, title="Tax is rounded")


def on_the_open_change(**fields):
    return lambda scene: {"change_id": scene.open_change.pk, **fields}
