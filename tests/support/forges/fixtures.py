"""Import these into a conftest.py. `github`, `gitlab`, `gitea` and `hosted` are the shop repository on a forge."""

import pytest

from gitops.repositories.forms import NewRepositoryForm
from gitops.repositories.jobs import start_sync
from tests.support.forges.gitea import running_gitea
from tests.support.forges.github import running_github
from tests.support.forges.gitlab import running_gitlab
from tests.support.jobs import result_of, run_jobs
from tests.support.remotes import SHOP


@pytest.fixture(scope="session")
def gitea_server():
    with running_gitea() as server:
        yield server


@pytest.fixture
def gitea(gitea_server, tmp_path):
    return gitea_server.host(tmp_path / "gitea", SHOP)


@pytest.fixture
def github(tmp_path):
    with running_github(tmp_path / "github", SHOP) as stand_in:
        yield stand_in


@pytest.fixture
def gitlab(tmp_path):
    with running_gitlab(tmp_path / "gitlab", SHOP) as stand_in:
        yield stand_in


@pytest.fixture(params=["github", "gitlab", "gitea"])
def hosted(request, tmp_path):
    """A test that takes this is part of the contract that every forge meets."""
    if request.param == "gitea":
        yield request.getfixturevalue("gitea")
        return
    with {"github": running_github, "gitlab": running_gitlab}[request.param](
        tmp_path / request.param, SHOP
    ) as stand_in:
        yield stand_in


@pytest.fixture
def connect_hosted(owner):
    """Connect through the form, as the operator, who alone may name a loopback address."""
    owner.user.is_superuser = True
    owner.user.save()

    def connect_hosted(hosted, **fields):
        given = {"name": "shop", "project_key": "SHOP", "url": hosted.url, "forge": hosted.forge}
        form = NewRepositoryForm(given | {"new_token": hosted.token} | fields, actor=owner)
        assert form.is_valid(), form.errors
        repository = form.connect()
        run_jobs()
        repository.refresh_from_db()
        return repository

    return connect_hosted


def poll(repository):
    """What happens every two minutes."""
    result_of(start_sync(repository, repository.organization))
    repository.refresh_from_db()
