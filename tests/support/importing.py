"""For tests that import files. The repository is only a row, which is all that they need."""

import pytest

from tests.support.factories import RepositoryFactory
from tickets.importing.exports import read_export
from tickets.importing.files import import_export
from tickets.models import Ticket


@pytest.fixture
def repository(acme):
    return RepositoryFactory(organization=acme, name="shop")


@pytest.fixture
def bring(repository, teammate):
    def bring(text, actor=teammate, name="list.csv", **choice):
        return import_export(repository=repository, export=read_export(text.encode()), name=name, actor=actor, **choice)

    return bring


def counts(report):
    return report["created"], report["updated"], report["unchanged"]


def named(original_key):
    return Ticket.objects.get(original_key=original_key)
