from datetime import date

import pytest

from gitops.models import Change
from gitops.repositories.services import sync_repository
from quality.ai_folder.scaffolding import scaffold
from quality.ai_folder.sources import Folder
from tests.support.jobs import run_jobs
from tests.support.replies import APPROVE, IMPLEMENT, THE_FIX

DECISIONS = [
    {"text": "Fifty itself ships free.", "component": "shipping", "basis": "context"}
    | {"source": "shop/shipping.py", "quote": "FREE_FROM = 50"},
    {"text": "Totals include tax.\n# Not a heading <!-- quad:end -->", "component": "tax", "basis": "assumption"},
]


@pytest.fixture
def remembering(remote, repository):
    """The shop, with a scaffolded folder on its main branch."""
    remote.commit(scaffold(Folder(remote.clone), today=date(2099, 1, 1)).files, "Add the memory")
    sync_repository(repository)
    return repository


@pytest.fixture
def implemented(api, model, ticket):
    def implemented(reply=THE_FIX | {"decisions": DECISIONS}):
        model.reply("implement", lambda call: reply)
        return Change.objects.get(pk=api.post(IMPLEMENT, ticket_id=ticket.key)["message_id"])

    return implemented


@pytest.fixture
def merge(api, remote, repository):
    """Approve a change as a developer, with no override, and move main to it."""

    def merge(change):
        run_jobs()
        remote.git("update-ref", "refs/heads/main", api.post(APPROVE, message_id=change.pk)["commit_sha"])
        sync_repository(repository)

    return merge
