"""What each release stored opens, whole, in this one. `make.py` writes the backups."""

import json
import re
import zipfile
from pathlib import Path

import pytest

from tests.support.instance import Instance

BACKUPS = sorted(Path(__file__).parent.glob("*.zip"))
# It starts no worker, because the stand-ins that the backup names are long gone.
READ_EVERYTHING = """
import json
from django.apps import apps
from django.test import Client
from agents.gateway.models import Provider
from gitops.models import Repository
from quad.models import User

rows = {model._meta.db_table: len(model._base_manager.all()) for model in apps.get_models(include_auto_created=True)}
client = Client(headers={"Host": "localhost"})
client.force_login(User.objects.get(email="owner@example.com"), backend="django.contrib.auth.backends.ModelBackend")
sample = Repository.objects.get(is_sample=True)
things = [sample, *sample.tickets.all(), *sample.changes.all(), *sample.pull_requests.all()]
pages = {thing.get_absolute_url(): client.get(thing.get_absolute_url()).status_code for thing in things}
print(json.dumps({"rows": rows, "pages": pages, "key": Provider.objects.get().api_key.reveal()}))
"""


def rows_in(backup):
    with zipfile.ZipFile(backup) as archive:
        copies = re.findall(r"^COPY public\.(\w+) .*?\n(.*?)^\\\.$", archive.read("database.sql").decode(), re.M | re.S)
    return {table: rows.count("\n") for table, rows in copies if rows and not table.startswith(("django_", "auth_"))}


def test_there_is_a_first_format():
    assert BACKUPS[0].name == "1.zip"


@pytest.mark.parametrize("backup", BACKUPS, ids=lambda backup: backup.name)
def test_a_released_format_is_restored_and_migrated(backup):
    quad, stored = Instance(), rows_in(backup)
    quad.output("restore", backup)
    found = json.loads(quad.output("shell", "--no-imports", "-c", READ_EVERYTHING))
    assert len(stored) > 40
    assert {table: found["rows"][table] for table in stored} == stored
    assert found["key"] == "stand-in-key-0123456789"
    assert len(found["pages"]) > 8
    assert set(found["pages"].values()) == {200}, found["pages"]
