import pytest

from gitops.changes.services import tree_of
from gitops.models import Change
from quality.suites.services import configure_suites
from tests.agents.editor.actions.shop import FILES
from tests.agents.loop.shop import SUITE
from tests.support.remotes import Remote


@pytest.fixture
def remote(tmp_path):
    return Remote(tmp_path / "shop", FILES)


@pytest.fixture
def repository(connect, remote):
    """Its tests are not run, unless `suite` is used too."""
    repository = connect(remote)
    configure_suites(repository, [{"folder": "elsewhere", "test_command": "true", "setup_command": "true"}])
    return repository


@pytest.fixture
def suite(repository):
    repository.suite_settings.all().delete()
    configure_suites(repository, [SUITE])


class Actions:
    def __init__(self, api):
        self.api, self.usual = api, {"repository": "shop", "path": "shop/cart.py"}

    def __call__(self, action, **body):
        """The answer, with the tree of any change under "tree"."""
        data = self.api.post(f"/api/ai/actions/{action}", **self.usual | body)
        return data | ({"tree": tree_of(Change.objects.get(pk=data["message_id"]))} if "message_id" in data else {})

    def refusal(self, status, action, **body):
        return self.api.refusal(status, f"/api/ai/actions/{action}", **self.usual | body)


@pytest.fixture
def act(api, repository):
    return Actions(api)
