"""The cast of every test: Acme, with one member for each role and the shop repository, and an outsider."""

import gc
from datetime import UTC, datetime

import pytest
from asgiref.sync import sync_to_async
from django.conf import settings
from django.test import Client

from gitops.repositories.services import sync_repository
from quad.models import Job, Role
from quad.runtime.postgres import EmbeddedDatabase
from tests.support.api import Api
from tests.support.database import copy_database_into
from tests.support.factories import MembershipFactory, OrganizationFactory, RepositoryFactory
from tests.support.jobs import run_jobs
from tests.support.remotes import SHOP, Remote
from tickets.services import create_ticket

pytest_plugins = [f"tests.support.{name}" for name in ("browser", "editor", "models", "scheduling", "tools")]


def pytest_collection_finish():
    """litellm and the tests make a heap so large that walking it at each collection would slow every test."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    """pytest-django asks for this before it creates the database, so tests that need none start none."""
    copy_database_into(settings.HOME)
    with EmbeddedDatabase(settings.HOME, durable=False).in_use():
        yield


@pytest.fixture
def acme(db):
    """The same one in every test, so that they share their installed dependencies."""
    acme = OrganizationFactory(slug="acme", name="Acme")
    acme.created_at = datetime(2026, 1, 1, tzinfo=UTC)
    acme.save()
    return acme


@pytest.fixture
def owner(acme):
    return MembershipFactory(organization=acme, role=Role.ADMIN, user__email="owner@example.com", user__name="Owner")


@pytest.fixture
def maintainer(acme):
    return MembershipFactory(organization=acme, role=Role.MAINTAINER, user__email="maintainer@example.com")


@pytest.fixture
def teammate(acme):
    return MembershipFactory(organization=acme, user__email="teammate@example.com", user__name="Teammate")


@pytest.fixture
def viewer(acme):
    return MembershipFactory(organization=acme, role=Role.VIEWER, user__email="viewer@example.com")


@pytest.fixture
def outsider(db):
    return MembershipFactory(organization__slug="rival", role=Role.ADMIN, user__email="outsider@example.com")


@pytest.fixture
def remote(tmp_path):
    return Remote(tmp_path / "shop", SHOP)


@pytest.fixture
def connect(acme, tmp_path):
    """Connect and fetch a repository of these files, or this remote."""

    def connect(source, name="shop", **fields):
        remote = source if isinstance(source, Remote) else Remote(tmp_path / name, source)
        repository = RepositoryFactory(**{"organization": acme, "name": name, "url": remote.url} | fields)
        sync_repository(repository)
        return repository

    return connect


@pytest.fixture
def repository(connect, remote):
    return connect(remote)


@pytest.fixture
def ticket(repository, teammate):
    description = "shipping_cost(50) in shop/shipping.py returns 5. It should return 0."
    return create_ticket(repository=repository, actor=teammate, title="Fifty ships free", description=description)


@pytest.fixture
def api_as(monkeypatch):
    """Make an API client. Where a server would wait for its workers, it runs the queued jobs itself."""

    @sync_to_async
    def work_instead_of_waiting(job_id):
        run_jobs()
        job = Job.objects.get(pk=job_id)
        return None if job.is_working else job

    monkeypatch.setattr("quad.api.long_polling.wait_until_settled", work_instead_of_waiting)
    return Api


@pytest.fixture
def api(api_as, teammate):
    return api_as(teammate)


@pytest.fixture
def client_as():
    def client_as(member):
        client = Client()
        client.force_login(member.user, backend="django.contrib.auth.backends.ModelBackend")
        return client

    return client_as
